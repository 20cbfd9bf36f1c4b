"""From an XCSP3 instance as written to a Problem."""

import sys
from contextlib import suppress
from dataclasses import replace

import numpy as np

from cpbenchy.flatten.logic import require
from cpbenchy.formats.xcsp3.instance import Instance
from cpbenchy.formats.xcsp3.reader import read_xcsp3
from cpbenchy.formats.xcsp3.translation.bounds import Tightened
from cpbenchy.formats.xcsp3.translation.constraints import Constraints
from cpbenchy.formats.xcsp3.translation.expressions import Expressions
from cpbenchy.formats.xcsp3.trees import MAX_DEPTH
from cpbenchy.problem import FALSE, Problem
from cpbenchy.problem.domain import INFINITY, of_values
from cpbenchy.problem.linear import TooLarge
from cpbenchy.support.errors import located


def load_xcsp3(path: str) -> Problem:
    return translate(read_xcsp3(path))


def translate(instance: Instance) -> Problem:
    """The instance's variables keep their numbers."""
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 20 * MAX_DEPTH))
    with suppress(TooLarge):
        return _translate(instance, INFINITY)
    tightened = Tightened(instance)  # only now, since this goes through the constraints one by one
    if not tightened.is_feasible:
        lows = [of_values([domain[0][0]]) for domain in instance.domains]
        problem = _translate(replace(instance, domains=lows, constraints=[], objective=None), INFINITY)
        require(problem, np.array([FALSE]))
        return problem
    return _translate(tightened.instance, tightened.largest_product)


def _translate(instance: Instance, largest_product: int) -> Problem:
    problem = Problem()
    problem.add_sparse_variables(instance.domains, instance.domain_indices)
    for name, variables, symbolic in instance.declarations:
        problem.name(name, variables, instance.symbols if symbolic else None)
    expressions = Expressions(problem, instance, largest_product)
    for batch in [*instance.constraints, *([instance.objective] if instance.objective else [])]:
        with located(instance.path, int(batch.lines[0])):
            Constraints(batch, expressions).translate()
    return problem
