"""From an XCSP3 instance as written to a Problem."""

import sys

from cpbenchy.errors import located
from cpbenchy.formats.xcsp3.instance import Instance
from cpbenchy.formats.xcsp3.reader import read_xcsp3
from cpbenchy.formats.xcsp3.translation.constraints import Constraints
from cpbenchy.formats.xcsp3.translation.expressions import Expressions
from cpbenchy.formats.xcsp3.trees import MAX_DEPTH
from cpbenchy.problem import Problem


def load_xcsp3(path: str) -> Problem:
    return translate(read_xcsp3(path))


def translate(instance: Instance) -> Problem:
    """The instance's variables keep their numbers."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 20 * MAX_DEPTH))
    problem = Problem()
    problem.add_sparse_variables(instance.domains, instance.domain_indices)
    for name, variables, symbolic in instance.declarations:
        problem.name(name, variables, instance.symbols if symbolic else None)
    expressions = Expressions(problem, instance)
    for batch in [*instance.constraints, *([instance.objective] if instance.objective else [])]:
        with located(instance.path, int(batch.lines[0])):
            Constraints(batch, expressions).translate()
    return problem
