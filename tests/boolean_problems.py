"""Looking into the Problems of CNF, WCNF, OPB and WBO files."""

import itertools
from contextlib import contextmanager
from functools import partial

import numpy as np
import pytest

from cpbenchy.problem import Definitions
from cpbenchy.problem.checking import is_solution
from cpbenchy.support import files

BROKEN = object()  # the cost of an assignment that is no solution


def solutions_of(problem):
    assignments = itertools.product((0, 1), repeat=len(problem.own_variables()))
    return {values: cost for values, cost in zip(assignments, costs_of(problem), strict=True) if cost is not BROKEN}


@contextmanager
def in_small_blocks(size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "line_blocks", partial(files.line_blocks, size=size))
        yield


def costs_of(problem):
    """What the Problem makes of each assignment of its own variables."""
    own = problem.own_variables()
    costs, definitions = [], Definitions(problem, own)
    for assignment in itertools.product((0, 1), repeat=len(own)):
        values = np.zeros(problem.variable_count, np.int64)
        values[own] = assignment
        definitions.complete(values)
        costs.append(problem.objective_value(values) if is_solution(problem, values) else BROKEN)
    return costs
