"""Checking an assignment from a heuristic, or from an engine that has no check of its own."""

from typing import Any

import numpy as np

from cpbenchy.arrays import Ints, Mask
from cpbenchy.problem.constraints import (
    Clauses,
    Constraint,
    Cumulative,
    Implications,
    Intervals,
    LinearRows,
    Maximum,
    NoOverlap,
    Soft,
)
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
            totals = sums.value(values)
            holds = ~truths[conditions].all(axis=1)
            for low, high in domain:
                holds |= ((low == -INFINITY) | (totals >= low)) & ((high == INFINITY) | (totals <= high))
            return holds
        case Soft(violated, rows):
            return _holds(rows, values, truths) != truths[violated]
        case Maximum(result, terms):
            return values[result] == terms.value(values).max(axis=1)
        case NoOverlap((tasks,), present):
            return _peaks(tasks, truths[present].astype(np.int64), values) <= 1
        case Cumulative(tasks, demands, capacity):
            return _peaks(tasks, demands.value(values), values) <= capacity.value(values)
    raise TypeError(f"no check for {type(constraint).__name__}")


def _peaks(tasks: Intervals, demands: Ints, values: Ints) -> Ints:
    times = np.hstack([tasks.ends.value(values), tasks.starts.value(values)])
    order = times.argsort(axis=1, kind="stable")  # at one time, ends come before starts
    return np.take_along_axis(np.hstack([-demands, demands]), order, axis=1).cumsum(axis=1).max(axis=1)
