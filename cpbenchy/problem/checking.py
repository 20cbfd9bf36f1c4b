"""Checking an assignment from a heuristic, or from an engine that has no check of its own."""

import operator
from collections import defaultdict
from functools import reduce

import numpy as np

from cpbenchy.problem import constraints as kinds
from cpbenchy.problem.evaluation import Assignment, count_true, ranks_by_row
from cpbenchy.problem.fields import count_of
from cpbenchy.problem.problem import Problem
from cpbenchy.support.arrays import Ints, Mask, distinct


def mend_penalties(problem: Problem, values: Ints) -> None:
    """Pay for the soft constraints that are violated, and for no other."""
    _recompute([one for one in problem.constraints if isinstance(one, kinds.Soft)], values)


def mend_literals(problem: Problem, values: Ints) -> None:
    """Give their exact values to the literals that an engine may set needlessly."""
    reified = (one for one in problem.constraints if isinstance(one, kinds.Reified | kinds.Conjunction))
    _recompute([one for one in reified if one.relied_on != kinds.BOTH_WAYS], values)


def _recompute(functions: list[kinds.Function], values: Ints) -> None:
    if functions:
        assignment = Assignment(values)
        for function in functions:
            assignment.set(function.result, assignment.result(function))


def is_solution(problem: Problem, values: Ints) -> bool:
    is_whole = len(values) == problem.variable_count
    return is_whole and are_in_domains(problem, slice(None), values) and are_met(problem.constraints, values)


def are_met(constraints: list[kinds.Constraint], values: Ints) -> bool:
    """The values lie within their bounds."""
    assignment = Assignment(values)
    return all(holds(constraint, assignment).all() for constraint in constraints)


def are_in_domains(problem: Problem, variables: Ints | slice, values: Ints) -> bool:
    if (values < problem.low[variables]).any() or (values > problem.high[variables]).any():
        return False
    if not (has_holes := problem.sparse[variables] != 0).any():
        return True
    # Each value must lie in the last interval of its domain that starts no later.
    holed, values = np.arange(problem.variable_count)[variables][has_holes], values[has_holes]
    firsts, domains = distinct(problem.sparse[holed])
    owners, lows, highs = problem.intervals(holed[firsts])
    ranks = distinct(np.column_stack([np.append(owners, domains), np.append(lows, values)]))[1]
    return bool((values <= highs[ranks[: len(lows)].searchsorted(ranks[len(lows) :], "right") - 1]).all())


def holds(constraint: kinds.Constraint, assignment: Assignment) -> Mask:
    """For each of the constraints, whether it holds."""
    values, truths, of = assignment.values, assignment.truths, assignment.of
    if not (count := count_of(constraint)):
        return np.ones(0, bool)
    if isinstance(constraint, kinds.Function):
        is_right = (values[constraint.result] == assignment.result(constraint)).reshape(count, -1).all(axis=1)
        if isinstance(constraint, kinds.Reified | kinds.Conjunction) and len(constraint.relied_on) == 1:
            is_right |= truths[constraint.result] != constraint.relied_on[0]
        return is_right & _is_defined(constraint, assignment)
    match constraint:
        case kinds.Clauses() | kinds.LinearRows():
            return assignment.satisfies(constraint)
        case kinds.Implications(conditions, literals):
            return ~assignment.all_true(conditions) | assignment.all_true(literals)
        case kinds.AllDifferent(terms):
            return count_true(np.diff(np.sort(of(terms), axis=1), axis=1) == 0) == 0
        case kinds.Counts(relations=relations, limits=limits):
            totals, pairs = assignment.result(constraint), zip(relations, limits, strict=True)
            return np.all([getattr(operator, relation)(totals, of(limit)) for relation, limit in pairs], axis=(0, 2))
        case kinds.Lex(first, second, is_strict):
            signs = np.column_stack([np.sign(of(second) - of(first)), np.full(count, -1 if is_strict else 1)])
            return signs[np.arange(count), (signs != 0).argmax(axis=1)] > 0
        case kinds.Table(variables, tuples, allowed):
            return _are_among(values[variables], tuples) == allowed
        case kinds.ShortTable(terms, tuples, stars, allowed):
            rows = of(terms)
            firsts, ranks = distinct(rows)
            return np.array([_matches(row, tuples, stars) for row in rows[firsts]])[ranks] == allowed
        case kinds.Automaton(variables, transitions, finals):
            return _are_accepted(values[variables], transitions, finals)
        case kinds.NondeterministicAutomaton(variables, transitions, finals):
            return _have_paths(values[variables], transitions, finals)
        case kinds.Inverse(first, second):
            return _point_back(of(first), of(second))
        case kinds.Circuit(successors):
            nodes = np.arange(successors.shape[1])
            return np.array([_is_circuit(nodes, nodes, row) for row in of(successors)])
        case kinds.Arcs(literals, tails, heads):
            nodes = np.union1d(tails, heads)
            return np.array([_is_circuit(nodes, tails[chosen], heads[chosen]) for chosen in truths[literals]])
        case kinds.NoOverlap(dimensions, present) | kinds.Boxes(dimensions, present):
            return _are_apart(dimensions, truths[present], assignment)
        case kinds.Cumulative() | kinds.VariableCumulative():
            tasks, demands, capacity, present = constraint
            return _peaks(of(tasks.starts), of(tasks.ends), of(demands) * truths[present]) <= of(capacity)
    raise TypeError(f"no check for {type(constraint).__name__}")


def _is_defined(function: kinds.Function, assignment: Assignment) -> Mask | bool:
    match function:
        case kinds.Operation("quotient" | "remainder", _, _, divisor):
            return assignment.of(divisor) > 0
        case kinds.Element(_, position, items) | kinds.VariableElement(_, position, items):
            return ((positions := assignment.of(position)) >= 0) & (positions < items.shape[1])
    return True


def _are_among(rows: Ints, tuples: Ints) -> Mask:
    for column in range(rows.shape[1] if len(tuples) > len(rows) else 0):  # far quicker than sorting a large table
        tuples = tuples[np.isin(tuples[:, column], rows[:, column])]
    ranks = distinct(np.concatenate([rows, tuples]))[1]
    return np.bincount(ranks[len(rows) :], minlength=len(ranks))[ranks[: len(rows)]] > 0


def _matches(row: Ints, tuples: Ints, stars: Mask) -> bool:
    return bool((count_true((tuples == row) | stars) == len(row)).any())


def _are_accepted(words: Ints, transitions: Ints, finals: Ints) -> Mask:
    steps = {(state, value): target for state, value, target in transitions.tolist()}
    return np.isin(
        [reduce(lambda state, value: steps.get((state, value), -1), word, 0) for word in words.tolist()], finals
    )


def _have_paths(words: Ints, transitions: Ints, finals: Ints) -> Mask:
    steps = defaultdict(list)
    for state, value, target in transitions.tolist():
        steps[state, value].append(target)

    def after(states: set[int], value: int) -> set[int]:
        return {target for state in states for target in steps[state, value]}

    return np.array([not reduce(after, word, {0}).isdisjoint(finals.tolist()) for word in words.tolist()])


def _point_back(first: Ints, second: Ints) -> Mask:
    positions = first.clip(0, second.shape[1] - 1)
    return ((positions == first) & (np.take_along_axis(second, positions, 1) == np.arange(first.shape[1]))).all(axis=1)


def _is_circuit(nodes: Ints, tails: Ints, heads: Ints) -> bool:
    if not all(np.array_equal(np.sort(ends), nodes) for ends in (tails, heads)):
        return False
    is_step = tails != heads
    if not is_step.any():
        return True
    successors = np.zeros(nodes[-1] + 1, np.int64)
    successors[tails] = heads
    after, first, length = successors.tolist(), int(tails[is_step][0]), 1
    node = after[first]
    while node != first:
        node, length = after[node], length + 1
    return length == np.count_nonzero(is_step)


def _are_apart(dimensions: tuple[kinds.Intervals, ...], is_present: Mask, assignment: Assignment) -> Mask:
    """Sweeps along the dimension in which the fewest boxes meet, and compares only those."""
    rows, are_apart = is_present.nonzero()[0], np.ones(len(is_present), bool)
    ranks = [ranks_by_row(assignment.of(one.starts), assignment.of(one.ends)) for one in dimensions]
    starts, ends = np.array(ranks).swapaxes(0, 1)[..., is_present]
    order, counts = min(map(_sweep, starts, ends), key=lambda sweep: sweep[1].sum())
    places = np.arange(len(order))
    for distance in range(1, counts.max(initial=0) + 1):
        places = places[(counts[places] >= distance) & are_apart[rows[order[places]]]]
        if not len(places):
            break
        first, second = order[places], order[places + distance]
        meet = ((starts[:, first] < ends[:, second]) & (starts[:, second] < ends[:, first])).all(axis=0)
        are_apart[rows[first[meet]]] = False
    return are_apart


def _sweep(starts: Ints, ends: Ints) -> tuple[Ints, Ints]:
    """The boxes in order of their starts, and for each how many of the next ones start before its end."""
    order = starts.argsort()
    return order, np.maximum(starts[order].searchsorted(ends[order]) - np.arange(len(order)) - 1, 0)


def _peaks(starts: Ints, ends: Ints, demands: Ints) -> Ints:
    order = np.hstack([ends, starts]).argsort(axis=1, kind="stable")  # at one time, ends come before starts
    return np.take_along_axis(np.hstack([-demands, demands]), order, axis=1).cumsum(axis=1).max(axis=1, initial=0)
