"""Constraints that compare the items of lists: difference, equality, order and precedence."""

import numpy as np

from cpbenchy.flatten.arithmetic import affine, check_difference, choose, few_values, possible_values
from cpbenchy.flatten.counting import limit_counts
from cpbenchy.flatten.formulas import Formula, all_along, any_along, any_of, equal, member
from cpbenchy.flatten.logic import indicators, literals, require
from cpbenchy.problem import FALSE, Linear, Problem
from cpbenchy.problem.constraints import AllDifferent, Lex, RunningOr
from cpbenchy.support.arrays import Ints, as_rows, side_by_side

_FEW_PAIRS = 50_000
_CODE_LIMIT = 1 << 30


def all_different(problem: Problem, terms: Linear) -> None:
    if terms.shape[-1] > 1:
        problem.add(AllDifferent(affine(problem, terms).reshape(-1, terms.shape[-1])))


def all_different_except(problem: Problem, terms: Linear, exempt: Linear) -> None:
    """Only the `exempt` values may occur more than once."""
    terms, length = affine(problem, terms), terms.shape[-1]
    values = few_values(problem, terms)
    if values is not None:
        is_exempt = indicators(problem, member(Linear.of(values), exempt[..., None, :]))
        limit_counts(problem, terms, Linear.of(values[:, None]), {"le": is_exempt * length + 1})
    else:
        spare_values = Linear.of(problem.bounds(terms)[1].max() + 1 + np.arange(length))
        all_different(problem, choose(problem, member(terms, exempt[..., None, :]), spare_values, terms))


def pairwise_different(terms: Linear) -> Formula:
    first, second = np.triu_indices(terms.shape[-1], 1)
    return all_along(~equal(terms[..., first], terms[..., second]))


def different_lists(problem: Problem, lists: Linear, exempt: Linear | None = None) -> None:
    """No two of the lists along the second last axis are equal, unless they equal an `exempt` one."""
    count = lists.shape[-2]
    if exempt is None and lists.offset.size * count > 2 * _FEW_PAIRS:
        lists = _as_numbers(problem, lists)
        if lists.shape[-1] == 1:
            return all_different(problem, lists[..., 0])
    first, second = np.triu_indices(count, 1)
    differ = any_along(~equal(lists[..., first, :], lists[..., second, :]))
    if exempt is not None:
        is_exempt = literals(problem, any_along(all_along(equal(lists[..., None, :], exempt[..., None, :, :]))))
        differ = any_of(is_exempt[..., first], differ)
    require(problem, differ)


def _as_numbers(problem: Problem, lists: Linear) -> Linear:
    """Shorter lists that are equal where these are: runs of items become the digits of one number."""
    low, high = (bound.reshape(-1, lists.shape[-1]) for bound in problem.bounds(lists))
    low, high = low.min(axis=0), high.max(axis=0)
    weights: list[list[int]] = [[]]
    weight = 1
    for radix in (high - low + 1).tolist():
        if weights[-1] and weight * radix > _CODE_LIMIT:
            weights.append([])
            weight = 1
        weights[-1].append(weight)
        weight *= radix
    digits, numbers, end = lists - low, [], 0
    for run in weights:
        start, end = end, end + len(run)
        numbers.append(affine(problem, (digits[..., start:end] * np.array(run)).sum())[..., None])
    return Linear.concatenate(numbers)


def all_equal(terms: Linear) -> Formula:
    if terms.shape[-1] == 2:
        return equal(terms[..., 0], terms[..., 1])
    return all_along(equal(terms[..., :-1], terms[..., 1:]))


def not_all_equal(problem: Problem, terms: Linear) -> None:
    terms = affine(problem, terms)
    values = possible_values(problem, terms, 2 * terms.shape[-1])
    if values is None:
        require(problem, ~all_equal(terms))
    else:
        require(problem, any_along(~literals(problem, equal(terms[..., None], values)).swapaxes(-1, -2)))


def lex_ordered(problem: Problem, lists: Linear, relation: str) -> None:
    """Each list along the second last axis is lt, le, ge or gt the next one."""
    first, second = lists[..., :-1, :], lists[..., 1:, :]
    if relation in ("ge", "gt"):
        first, second = second, first
    if first.offset.size:
        check_difference(problem, first, second)
        first, second = (side.reshape(-1, lists.shape[-1]) for side in (first, second))
        problem.add(Lex(first, second, is_strict=relation in ("lt", "gt")))
    elif relation in ("lt", "gt"):  # empty lists are equal
        require(problem, np.full(first.shape[:-1], FALSE))


def seen_so_far(problem: Problem, truths: Ints) -> Ints:
    """Literals that say whether any of the literals up to that position along the last axis is true."""
    seen = problem.add_variables(truths.shape)
    if seen.size:
        problem.add(RunningOr(as_rows(seen), as_rows(truths)))
    return seen


def precedence(problem: Problem, terms: Linear, values: Linear, covered: bool) -> None:
    """No value occurs before the first occurrence of the one before it. If `covered`, the last value occurs."""
    takes = literals(problem, equal(terms[..., None, :], values[..., None]))
    seen = seen_so_far(problem, takes[..., :-1, :])
    require(problem, side_by_side(np.array([FALSE]), seen[..., :-1]), when=takes[..., 1:, :])
    if covered and values.shape[-1]:
        require(problem, any_along(takes[..., -1, :]))
