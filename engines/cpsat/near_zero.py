"""Smaller versions of a Problem that multiplies wide variables.

Bounds say little about a polynomial, so a search that starts at one end of a wide domain creeps through it value by
value. The solutions of such instances mostly have small factors, and a search among those alone finds one at once.
"""

from collections.abc import Iterator

import numpy as np

from cpbenchy.flatten.formulas import between
from cpbenchy.flatten.logic import require
from cpbenchy.problem import Linear, Problem
from cpbenchy.problem.constraints import Operation
from cpbenchy.support.arrays import unique

_RADII = (1 << 4, 1 << 8, 1 << 12)
_WIDE = 1 << 15
_MOST_CONSTRAINTS = 5000  # with more, loading the Problem again would take longer than it may save


def near_zero(problem: Problem) -> Iterator[Problem]:
    """In each, the wide factors keep only their values nearest to zero, and more of them than in the one before."""
    operations = [one for one in problem.constraints if isinstance(one, Operation)]
    if not operations or problem.constraint_count() > _MOST_CONSTRAINTS:
        return
    is_free = problem.high - problem.low > _WIDE
    is_free[np.concatenate([one.result for one in operations])] = False
    factors = unique(np.concatenate([side.variables.ravel() for one in operations for side in (one.left, one.right)]))
    factors = factors[is_free[factors]]
    centres = np.clip(0, problem.low[factors], problem.high[factors])
    for radius in _RADII if len(factors) else ():
        smaller = problem.copy()
        require(smaller, between(Linear.of_variables(factors), centres - radius, centres + radius))
        yield smaller
