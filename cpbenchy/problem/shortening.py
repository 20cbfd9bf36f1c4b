"""Making constraints smaller once most variables are fixed, since their lists then hold mostly constants."""

import numpy as np

from cpbenchy.problem import constraints as kinds
from cpbenchy.problem.domain import INFINITY, of_values
from cpbenchy.problem.evaluation import Assignment, count_true
from cpbenchy.problem.fields import changed, fields_of, some_of
from cpbenchy.problem.linear import Linear
from cpbenchy.problem.problem import FALSE, TRUE, Problem
from cpbenchy.support.arrays import Ints, Mask, distinct, groups

_MANY_CONSTANTS = 32  # in one list; with fewer, a constraint is left as it is
_MOST_PAIRS = 100_000  # of an open term and a gap or a path; beyond that the shorter form may be the larger one


def narrow_bounds(problem: Problem, constraint: kinds.Constraint) -> None:
    """Turn the linear constraints that have only one variable left into bounds on it.

    The constraints stay too, so a variable whose bounds would cross can keep its old ones.
    """
    if isinstance(constraint, kinds.LinearRows) and not constraint.conditions.size:
        _, sums, domain = constraint
        if domain and sums.width and sums.offset.dtype != object:
            sums = sums[(count_true(sums.variables != 0) == 1) & (np.abs(sums.coefficients[:, 0]) == 1)]
            variables, low, high = sums.variables[:, 0], problem.low.copy(), problem.high.copy()
            ends = (np.array([[domain[0][0]], [domain[-1][1]]]) - sums.offset) * sums.coefficients[:, 0]
            np.maximum.at(low, variables, ends.min(axis=0))
            np.minimum.at(high, variables, ends.max(axis=0))
            is_usable = (low <= high) & (problem.sparse == 0)
            problem.low[is_usable], problem.high[is_usable] = low[is_usable], high[is_usable]


def add_shortened(problem: Problem, constraint: kinds.Constraint, has_solution: bool) -> None:
    """`has_solution` says that the constraint is known to hold for some values of the open variables."""
    match constraint:
        case kinds.Clauses(literals):
            if len(literals := literals[count_true(literals == TRUE) == 0]):
                problem.add(kinds.Clauses(literals))
        case kinds.AllDifferent(terms) | kinds.Counts(terms) | kinds.Circuit(terms):
            is_constant = (terms.variables != 0).sum(axis=2) == 0
            counts = count_true(is_constant)
            is_left = np.ones(len(terms), bool)
            for row in ((counts > _MANY_CONSTANTS) & (counts < terms.shape[1])).nonzero()[0]:
                is_left[row] = not _add_one(problem, some_of(constraint, np.array([row])), is_constant[row])
            if is_left.any():
                problem.add(some_of(constraint, is_left.nonzero()[0]))
        case kinds.NoOverlap((tasks, *_)) if has_solution:
            _add_nearby_tasks(problem, constraint, tasks)
        case kinds.Cumulative(tasks, _, capacity) if has_solution and capacity.is_constant:
            _add_nearby_tasks(problem, constraint, tasks)
        case _:
            problem.add(constraint)


def _add_nearby_tasks(problem: Problem, whole: kinds.NoOverlap | kinds.Cumulative, tasks: kinds.Intervals) -> None:
    """Without the fixed tasks that end before all open ones can start, or start after all of them have ended."""
    is_open = (whole.present != TRUE) & (whole.present != FALSE)
    for _, part in fields_of(whole):
        if isinstance(part, Linear) and part.shape == is_open.shape:
            is_open |= part.variables.any(axis=2)
    earliest, latest = problem.bounds(tasks.starts)[0], problem.bounds(tasks.ends)[1]
    first = earliest.min(axis=1, keepdims=True, where=is_open, initial=INFINITY)
    last = latest.max(axis=1, keepdims=True, where=is_open, initial=-INFINITY)
    is_kept = is_open | ((latest > first) & (earliest < last))
    order, counts = np.argsort(~is_kept, axis=1, kind="stable"), is_kept.sum(axis=1)
    # Rows whose lengths have the same number of bits make one array. The shorter ones keep a few needless tasks.
    for rows in groups(np.frexp(counts)[1]):
        problem.add(_with_columns(some_of(whole, rows), order[rows, : max(counts[rows].max(), 1)]))


def _with_columns(constraint: kinds.Constraint, columns: Ints) -> kinds.Constraint:
    rows = np.arange(len(columns))[:, None]
    return changed(constraint, lambda _, part: part[rows, columns] if len(part.shape) > 1 else part)


def _add_one(problem: Problem, one: kinds.AllDifferent | kinds.Counts | kinds.Circuit, is_constant: Mask) -> bool:
    """Add a shorter form of a single constraint. Returns False if there is none."""
    if isinstance(one, kinds.Counts):
        return _add_counts(problem, one, is_constant)
    if isinstance(one, kinds.AllDifferent):
        return _add_all_different(problem, one.terms[0], is_constant)
    return _add_circuit(problem, one.successors[0], is_constant)


def _add_counts(problem: Problem, one: kinds.Counts, is_constant: Mask) -> bool:
    """What the constants add to each total is subtracted from its limits."""
    if not one.values.is_constant:
        return False
    fixed = one._replace(terms=one.terms[:, is_constant], weights=one.weights[:, is_constant])
    totals = Assignment(np.zeros(1, np.int64)).result(fixed).astype(np.int64)
    limits = tuple(limit - totals for limit in one.limits)
    problem.add(one._replace(terms=one.terms[:, ~is_constant], weights=one.weights[:, ~is_constant], limits=limits))
    return True


def _add_all_different(problem: Problem, terms: Linear, is_constant: Mask) -> bool:
    """The open terms lie in the gaps between the constants."""
    ends = np.concatenate([[-INFINITY - 1], np.sort(terms.offset[is_constant]), [INFINITY + 1]])
    terms = terms[~is_constant]
    gaps = (ends[1:] > ends[:-1] + 1).nonzero()[0]
    if (ends[1:] == ends[:-1]).any():
        return _add_contradiction(problem)
    if len(gaps) * len(terms) > _MOST_PAIRS:
        return False
    free = tuple(zip((ends[gaps] + 1).tolist(), (ends[gaps + 1] - 1).tolist(), strict=True))
    problem.add(kinds.LinearRows(np.empty((len(terms), 0), np.int64), terms, free))
    if len(terms) > 1:
        problem.add(kinds.AllDifferent(terms[None]))
    return True


def _add_circuit(problem: Problem, successors: Linear, is_constant: Mask) -> bool:
    """Each fixed path becomes one arc. An open node can only go on to the first node of a path."""
    nodes, open_nodes, taken = np.arange(len(successors)), (~is_constant).nonzero()[0], successors.offset[is_constant]
    if taken.min() < 0 or taken.max() >= len(nodes) or (entries := np.bincount(taken, minlength=len(nodes))).max() > 1:
        return _add_contradiction(problem)
    steps = lasts = np.where(is_constant, successors.offset, nodes)
    for _ in range(len(nodes).bit_length()):  # each round doubles the distance, up to the last node of each path
        lasts = lasts[lasts]
    if len(open_nodes) ** 2 > _MOST_PAIRS or (is_constant[lasts] & (steps != nodes)).any():  # a cycle is closed already
        return False
    firsts = (entries == 0).nonzero()[0]
    tails, heads, paths = open_nodes.repeat(len(firsts)), np.tile(firsts, len(open_nodes)), firsts[is_constant[firsts]]
    no_conditions = np.empty((len(open_nodes), 0), np.int64)
    problem.add(kinds.LinearRows(no_conditions, successors[open_nodes], of_values(firsts.tolist())))
    takes = problem.add_variables(tails.shape)
    problem.add(kinds.Reified(takes, successors[tails] - heads, ((0, 0),)))
    ends = np.concatenate([tails, paths, heads, lasts[paths]])
    tails, heads = distinct(ends)[1].reshape(2, -1)
    problem.add(kinds.Arcs(np.append(takes, np.full(len(paths), TRUE))[None], tails, heads))
    return True


def _add_contradiction(problem: Problem) -> bool:
    problem.add(kinds.Clauses(np.array([[FALSE]])))
    return True
