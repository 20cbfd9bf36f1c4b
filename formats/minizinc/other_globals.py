"""The meaning of the standard globals that MiniZinc decomposes for cpbenchy, but leaves whole for other solvers.

The tables and their signatures are as in `predicates`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from cpbenchy.flatten import arithmetic, comparison, connection, counting
from cpbenchy.flatten.formulas import Formula, Within, all_along, all_of, any_along, any_of, between, compare, equal
from cpbenchy.flatten.logic import indicators, literals, require
from cpbenchy.formats.minizinc.predicates import alike
from cpbenchy.formats.minizinc.reader import Set
from cpbenchy.problem import Linear, Problem
from cpbenchy.support.errors import FormatError

_COUNT_RELATIONS = {"eq": "eq", "neq": "ne", "leq": "le", "lt": "lt", "geq": "ge", "gt": "gt"}
_ORDERS = {"increasing": "le", "decreasing": "ge", "strictly_increasing": "lt", "strictly_decreasing": "gt"}


def _count(relation: str) -> Callable[..., Formula]:
    return lambda p, x, value, bound: compare(bound, relation, counting.count(p, x, value[:, None]))


def _bounded_count(relation: str) -> Callable[..., Formula]:
    return lambda p, bound, x, value: _count(relation)(p, x, value, bound)


def _ordered(relation: str) -> Callable[..., Formula]:
    return lambda p, x: all_along(compare(x[:, :-1], relation, x[:, 1:]))


def _cardinality(is_closed: bool) -> Callable[..., Formula]:
    def cardinality(p: Problem, x: Linear, cover: Linear, *ends: Linear) -> Formula:
        fits = all_along(between(counting.occurrences(p, x, alike(cover, *ends)), ends[0], ends[-1]))
        return all_of(fits, all_along(any_along(equal(x[..., None], cover[:, None, :])))) if is_closed else fits

    return cardinality


def _lex(is_strict: bool) -> Callable[..., Formula]:
    def lex(p: Problem, x: Linear, y: Linear) -> Formula:
        """An array comes before those that it begins."""
        length, wins_a_tie = min(x.shape[1], y.shape[1]), x.shape[1] + is_strict <= y.shape[1]
        x, y = x[:, :length], y[:, :length]
        differ = literals(p, ~equal(x, y))
        is_first = connection.ranked(p, differ, "first") if length > 1 else differ
        return any_of(any_along(all_of(is_first, compare(x, "lt", y))), *[all_along(~differ)] * wins_a_tie)

    return lex


def _sliding_sum(p: Problem, low: Linear, high: Linear, width: Linear, x: Linear) -> Formula:
    if len(width.shape) != 1 or (size := int(width.offset[0])) < 0:
        raise FormatError("expected a natural number as the length of the windows in sliding_sum, found something else")
    windows = np.arange(x.shape[1] - size + 1)[:, None] + np.arange(size)
    return all_along(between(x[:, windows].sum(), low[:, None], high[:, None]))


def _sort(p: Problem, x: Linear, y: Linear) -> Formula:
    counts = (counting.occurrences(p, one, y) for one in (alike(x, y), y))
    return all_of(_ordered("le")(p, y), all_along(equal(*counts)))


def _knapsack(p: Problem, weights: Linear, profits: Linear, x: Linear, weight: Linear, profit: Linear) -> Formula:
    totals = ((alike(x, factors) * factors.offset).sum() for factors in (weights, profits))
    signs = all_along(compare(x, "ge", 0)), compare(weight, "ge", 0), compare(profit, "ge", 0)
    return all_of(*signs, *map(equal, totals, (weight, profit)))


def _bin_packing(p: Problem, capacity: Linear, items: Linear, weights: Linear) -> Formula:
    """Without a list of bins, it goes by the bin of each item."""
    return all_along(compare(counting.occurrences(p, items, items, alike(weights, items)), "le", capacity[:, None]))


def _loads(relation: str) -> Callable[..., Formula]:
    def loads(p: Problem, bins: Linear, items: Linear, weights: Linear, first: Linear) -> Formula:
        require(p, between(items - first[:, None], 0, bins.shape[1] - 1))
        totals = counting.occurrences(p, items, first[:, None] + np.arange(bins.shape[1]), alike(weights, items))
        return all_along(compare(totals, relation, bins))

    return loads


def _extreme_index(sign: int) -> Callable[..., None]:
    def extreme_index(p: Problem, x: Linear, index: Linear, first: Linear) -> None:
        is_extreme = literals(p, equal(x * sign, arithmetic.maximum(p, x * sign)[:, None]))
        connection.points_at(p, index - first, connection.ranked(p, is_extreme, "first"))

    return extreme_index


def _precede_chain(p: Problem, values: Linear, x: Linear) -> None:
    if x.shape[1] and values.shape[1]:
        comparison.precedence(p, x, values, covered=False)


def _precede_in_sequence(p: Problem, x: Linear) -> Formula:
    _precede_chain(p, Linear.of(np.arange(1, x.shape[1] + 1)).broadcast_to(x.shape), x)
    return all_along(compare(x, "le", x.shape[1]))


def _different_except(p: Problem, x: Linear, exempt: Set) -> Formula:
    first, second = np.triu_indices(x.shape[1], 1)
    return all_along(any_of(Within(x[:, first], exempt.domain), ~equal(x[:, first], x[:, second])))


def _distinct_count(p: Problem, count: Linear, x: Linear) -> Formula:
    return equal(count, counting.distinct_count(p, x) if x.shape[1] else 0)


OTHER_RELATIONS: dict[str, tuple[str, Callable[..., Formula]]] = {
    **{f"fzn_count_{name}{par}": ("axx", _count(r)) for name, r in _COUNT_RELATIONS.items() for par in ("", "_par")},
    **{f"fzn_{name}_{kind}": ("a", _ordered(r)) for name, r in _ORDERS.items() for kind in ("int", "bool")},
    **{f"fzn_lex_less_{kind}": ("aa", _lex(is_strict=True)) for kind in ("int", "bool")},
    **{f"fzn_lex_lesseq_{kind}": ("aa", _lex(is_strict=False)) for kind in ("int", "bool")},
    **{f"fzn_member_{kind}": ("ax", lambda p, x, y: any_along(equal(x, y[:, None]))) for kind in ("int", "bool")},
    "fzn_all_different_int": ("a", lambda p, x: comparison.pairwise_different(x)),  # only where it is reified
    "fzn_all_equal_int": ("a", _ordered("eq")),
    "fzn_alldifferent_except": ("aS", _different_except),
    "fzn_among": ("xaS", lambda p, count, x, values: equal(count, indicators(p, Within(x, values.domain)).sum())),
    "fzn_at_least_int": ("xax", _bounded_count("le")),
    "fzn_at_most_int": ("xax", _bounded_count("ge")),
    "fzn_exactly_int": ("xax", _bounded_count("eq")),
    "fzn_nvalue": ("xa", _distinct_count),
    "fzn_global_cardinality": ("aAa", _cardinality(is_closed=False)),
    "fzn_global_cardinality_closed": ("aAa", _cardinality(is_closed=True)),
    "fzn_global_cardinality_low_up": ("aAAA", _cardinality(is_closed=False)),
    "fzn_global_cardinality_low_up_closed": ("aAAA", _cardinality(is_closed=True)),
    "fzn_sort": ("aa", _sort),
    "fzn_knapsack": ("AAaxx", _knapsack),
    "fzn_bin_packing": ("XaA", _bin_packing),
}
OTHER_CONSTRAINTS: dict[str, tuple[str, Callable[..., Any]]] = {
    "fzn_sliding_sum": ("XXTa", _sliding_sum),
    "fzn_value_precede_int": (
        "XXa",
        lambda p, s, t, x: _precede_chain(p, Linear.concatenate([s[:, None], t[:, None]]), x),
    ),
    "fzn_value_precede_chain_int": ("Aa", _precede_chain),
    "fzn_seq_precede_chain_int": ("a", _precede_in_sequence),
    "cpbenchy_bin_packing_load": ("aaAX", _loads("eq")),
    "cpbenchy_bin_packing_capa": ("AaAX", _loads("le")),
    "cpbenchy_maximum_arg": ("axX", _extreme_index(1)),
    "cpbenchy_minimum_arg": ("axX", _extreme_index(-1)),
}
