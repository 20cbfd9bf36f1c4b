"""Checking an assignment on the Boolean and linear kinds, for the engines that have no check of their own."""

from typing import Any

import numpy as np

from cpbenchy.arrays import Ints, Mask
from cpbenchy.problem.constraints import Clauses, Constraint, Implications, LinearRows, Soft
from cpbenchy.problem.domain import INFINITY
from cpbenchy.problem.problem import Problem


def mend_penalties(problem: Problem, values: Ints) -> None:
    """Pay for the soft constraints that are violated, and for no other."""
    if soft := [constraint for constraint in problem.constraints if isinstance(constraint, Soft)]:
        truths = _truths(values)
        for violated, rows in soft:
            values[violated] = ~_holds(rows, values, truths)


def is_solution(problem: Problem, values: Ints) -> bool:
    if len(values) != problem.variable_count or (values < problem.low).any() or (values > problem.high).any():
        return False
    truths = _truths(values)
    return all(_holds(constraint, values, truths).all() for constraint in problem.constraints)


def _truths(values: Ints) -> Mask:
    """Indexed by literals: `~v` counts from the end."""
    return np.concatenate([values != 0, values[::-1] == 0])


def _holds(constraint: Constraint, values: Ints, truths: Mask) -> Any:
    """For each of the constraints, whether it holds."""
    match constraint:
        case Clauses(literals):
            return truths[literals].any(axis=1)
        case Implications(conditions, literals):
            return ~truths[conditions].all(axis=1) | truths[literals].all(axis=1)
        case LinearRows(conditions, sums, domain):
            totals = (sums.coefficients * values[sums.variables]).sum(axis=1) + sums.offset
            holds = ~truths[conditions].all(axis=1)
            for low, high in domain:
                holds |= ((low == -INFINITY) | (totals >= low)) & ((high == INFINITY) | (totals <= high))
            return holds
        case Soft(violated, rows):
            return _holds(rows, values, truths) != truths[violated]
    raise TypeError(f"no check for {type(constraint).__name__}")
