"""Checking an assignment from a heuristic, or from an engine that has no check of its own."""

from functools import reduce
from typing import Any

import numpy as np

from cpbenchy.problem.constraints import (
    AllDifferent,
    Automaton,
    Circuit,
    Clauses,
    Constraint,
    Cumulative,
    Element,
    Implications,
    Intervals,
    LinearRows,
    Maximum,
    NoOverlap,
    Operation,
    Soft,
    Table,
)
from cpbenchy.problem.domain import INFINITY
from cpbenchy.problem.problem import Problem
from cpbenchy.support.arrays import Ints, Mask, distinct


def mend_penalties(problem: Problem, values: Ints) -> None:
    """Pay for the soft constraints that are violated, and for no other."""
    if soft := [constraint for constraint in problem.constraints if isinstance(constraint, Soft)]:
        truths = _truths(values)
        for violated, rows in soft:
            values[violated] = ~_holds(rows, values, truths)


def is_solution(problem: Problem, values: Ints) -> bool:
    if len(values) != problem.variable_count or (values < problem.low).any() or (values > problem.high).any():
        return False
    if not _avoid_the_holes(problem, values):
        return False
    truths = _truths(values)
    return all(_holds(constraint, values, truths).all() for constraint in problem.constraints)


def _avoid_the_holes(problem: Problem, values: Ints) -> bool:
    """Each value lies in the last interval of its domain that starts no later."""
    holed = problem.sparse.nonzero()[0]
    firsts, domains = distinct(problem.sparse[holed])
    owners, lows, highs = problem.intervals(holed[firsts])
    ranks = distinct(np.column_stack([np.append(owners, domains), np.append(lows, values[holed])]))[1]
    return bool((values[holed] <= highs[ranks[: len(lows)].searchsorted(ranks[len(lows) :], "right") - 1]).all())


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
        case Operation(operator, result, left, right):
            return _is_result(operator, values[result], left.value(values), right.value(values))
        case Element(result, position, items):
            return (
                (items.value(values) == values[result, None])
                & (np.arange(items.shape[1]) == position.value(values)[:, None])
            ).any(axis=1)
        case AllDifferent(terms):
            return np.diff(np.sort(terms.value(values), axis=1), axis=1).all(axis=1)
        case Table(variables, tuples, allowed):
            return _are_among(values[variables], tuples) == allowed
        case Automaton(variables, transitions, finals):
            return _are_accepted(values[variables], transitions, finals)
        case Circuit(tails, heads, literals):
            return np.bool_(_is_circuit(tails, heads, truths[literals]))
        case NoOverlap(dimensions, present):
            return np.bool_(_are_apart(dimensions, truths[present], values))
        case Cumulative(tasks, demands, capacity, present):
            return _peaks(tasks, demands.value(values) * truths[present], values) <= capacity.value(values)
    raise TypeError(f"no check for {type(constraint).__name__}")


def _is_result(operator: str, results: Ints, left: Ints, right: Ints) -> Mask:
    if operator == "product":
        return results == left * right
    quotients = np.sign(left) * (np.abs(left) // np.maximum(right, 1))
    return (right > 0) & (results == (quotients if operator == "quotient" else left - quotients * right))


def _are_among(rows: Ints, tuples: Ints) -> Mask:
    for column in range(rows.shape[1]):  # far quicker than sorting a large table
        tuples = tuples[np.isin(tuples[:, column], rows[:, column])]
    known = set(map(tuple, tuples.tolist()))
    return np.array([tuple(row) in known for row in rows.tolist()], bool)


def _are_accepted(words: Ints, transitions: Ints, finals: Ints) -> Mask:
    steps = {(state, value): target for state, value, target in transitions.tolist()}
    return np.isin(
        [reduce(lambda state, value: steps.get((state, value), -1), word, 0) for word in words.tolist()], finals
    )


def _is_circuit(tails: Ints, heads: Ints, is_chosen: Mask) -> bool:
    nodes = np.union1d(tails, heads)
    if not all(np.array_equal(np.sort(ends[is_chosen]), nodes) for ends in (tails, heads)):
        return False
    is_step = is_chosen & (tails != heads)
    successors = dict(zip(tails[is_step].tolist(), heads[is_step].tolist(), strict=True))
    node = next(iter(successors), None)
    while node in successors:
        node = successors.pop(node)
    return not successors


def _are_apart(dimensions: tuple[Intervals, ...], is_present: Mask, values: Ints) -> bool:
    """Sweeps along the dimension in which the fewest boxes meet, and compares only those."""
    rows = is_present.nonzero()[0]
    starts, ends = (np.array([one[part].value(values)[is_present] for one in dimensions]) for part in (0, 2))
    sweeps = (_sweep(rows, *both) for both in zip(starts, ends, strict=True))
    order, counts = min(sweeps, key=lambda sweep: sweep[1].sum())
    places = np.arange(len(order))
    for distance in range(1, counts.max(initial=0) + 1):
        places = places[counts[places] >= distance]
        first, second = order[places], order[places + distance]
        if ((starts[:, first] < ends[:, second]) & (starts[:, second] < ends[:, first])).all(axis=0).any():
            return False
    return True


def _sweep(rows: Ints, starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """The boxes in order of constraint and start, and for each how many of the next ones start before its end."""
    start_ranks, end_ranks = np.split(distinct(np.column_stack([np.tile(rows, 2), np.append(starts, ends)]))[1], 2)
    order = start_ranks.argsort()
    return order, np.maximum(start_ranks[order].searchsorted(end_ranks[order]) - np.arange(len(order)) - 1, 0)


def _peaks(tasks: Intervals, demands: Ints, values: Ints) -> Ints:
    times = np.hstack([tasks.ends.value(values), tasks.starts.value(values)])
    order = times.argsort(axis=1, kind="stable")  # at one time, ends come before starts
    return np.take_along_axis(np.hstack([-demands, demands]), order, axis=1).cumsum(axis=1).max(axis=1, initial=0)
