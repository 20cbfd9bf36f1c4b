"""Functions and constraints that count or weigh the items of a list."""

import numpy as np

from cpbenchy.flatten.arithmetic import affine, check_difference, product
from cpbenchy.flatten.formulas import Formula, all_of, between, compare, equal, member
from cpbenchy.flatten.logic import indicators, require
from cpbenchy.problem import Linear, Problem
from cpbenchy.problem.constraints import Counts, DistinctCount
from cpbenchy.problem.linear import check_magnitude

Limits = dict[str, Linear]  # by relation, as in `compare`


def limit_counts(problem: Problem, terms: Linear, sets: Linear, limits: Limits, weights: Linear | None = None) -> None:
    """For each set of values, the number or the total weight of the terms that take one of them meets the limits.

    The last axis of `sets` holds the members, and the axis before it the sets, as does the last axis of each limit.
    """
    if not (terms.offset.size and sets.offset.size) or (weights is not None and not weights.is_constant):
        return require(problem, meet_limits(total_weights(problem, terms, sets, weights), limits))
    outer, count = terms.shape[:-1], sets.shape[-2]
    terms = affine(problem, terms)
    check_difference(problem, terms, sets)
    amounts = np.broadcast_to(1 if weights is None else weights.offset, terms.shape).reshape(-1, terms.shape[-1])
    rows = tuple(limit.broadcast_to((*outer, count)).reshape(-1, count) for limit in limits.values())
    reach = np.abs(amounts).sum(axis=1, keepdims=True, dtype=float)
    check_magnitude([reach + np.abs(bound) for limit in rows for bound in problem.bounds(limit)])
    sets = sets.broadcast_to((*outer, *sets.shape[-2:])).reshape(-1, *sets.shape[-2:])
    problem.add(Counts(terms.reshape(*amounts.shape), amounts, sets, tuple(limits), rows))


def meet_limits(totals: Linear, limits: Limits) -> Formula:
    if limits.keys() == {"ge", "le"}:
        return between(totals, limits["ge"], limits["le"])
    return all_of(*(compare(totals, relation, limit) for relation, limit in limits.items()))


def total_weights(problem: Problem, terms: Linear, sets: Linear, weights: Linear | None = None) -> Linear:
    """The totals of `limit_counts`, as sums of literals."""
    terms = terms[..., None, :]
    takes = indicators(problem, equal(terms, sets) if sets.shape[-1] == 1 else member(terms, sets[..., None, :]))
    return (takes if weights is None else product(problem, takes, weights[..., None, :])).sum()


def count(problem: Problem, terms: Linear, values: Linear) -> Linear:
    """How many of the terms take one of the values."""
    return total_weights(problem, terms, values[..., None, :])[..., 0]


def occurrences(problem: Problem, terms: Linear, values: Linear, weights: Linear | None = None) -> Linear:
    """For each value, the number of terms that take it, or their total weight."""
    return total_weights(problem, terms, values[..., None], weights)


def distinct_count(problem: Problem, terms: Linear, ignored: Linear | None = None) -> Linear:
    """How many different values the terms take, apart from the `ignored` ones. There is at least one term."""
    outer, length = terms.shape[:-1], terms.shape[-1]
    low, high = problem.bounds(terms)
    most = np.minimum(high.max(axis=-1) - low.min(axis=-1) + 1, length)
    result = problem.add_variables(outer, int(ignored is None), most)
    ignored = Linear.of(np.zeros(0, np.int64)) if ignored is None else ignored
    ignored = ignored.broadcast_to((*outer, ignored.shape[-1])).reshape(result.size, ignored.shape[-1])
    check_difference(problem, terms, terms, ignored)
    problem.add(DistinctCount(result.ravel(), affine(problem, terms).reshape(-1, length), ignored))
    return Linear.of_variables(result)
