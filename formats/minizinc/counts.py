"""The globals that count or weigh items. They stay whole unless they are reified.

The tables and their signatures are as in `predicates`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from cpbenchy.flatten import arithmetic, counting
from cpbenchy.flatten.formulas import Formula, Within, all_along, all_of, between, compare, equal, member
from cpbenchy.flatten.logic import indicators, require
from cpbenchy.formats.minizinc.predicates import alike
from cpbenchy.formats.minizinc.reader import Set, size_of
from cpbenchy.formats.minizinc.sets import members
from cpbenchy.problem import Linear, Problem

# In count_leq(x, y, c), it is c that is at most the count. These relations have the count on their left.
_COUNT_RELATIONS = {"eq": "eq", "neq": "ne", "leq": "ge", "lt": "gt", "geq": "le", "gt": "lt"}
_MOST_VALUES_TO_LIST = 10_000


class _Tally(NamedTuple):
    """The arguments of `counting.limit_counts`, and what else the global states."""

    terms: Linear
    sets: Linear
    limits: counting.Limits
    weights: Linear | None = None
    conditions: tuple[Formula, ...] = ()
    redundant: tuple[Formula, ...] = ()  # these follow from the rest, and help propagation


def _whole(tally: Callable[..., _Tally]) -> Callable[..., None]:
    def whole(p: Problem, *arguments: Any) -> None:
        terms, sets, limits, weights, conditions, redundant = tally(p, *arguments)
        counting.limit_counts(p, terms, sets, limits, weights)
        require(p, all_of(*conditions, *redundant))

    return whole


def _formula(tally: Callable[..., _Tally]) -> Callable[..., Formula]:
    def formula(p: Problem, *arguments: Any) -> Formula:
        terms, sets, limits, weights, conditions, _ = tally(p, *arguments)
        return all_of(
            all_along(counting.meet_limits(counting.total_weights(p, terms, sets, weights), limits)), *conditions
        )

    return formula


def _count(relation: str) -> Callable[..., _Tally]:
    return lambda p, x, value, limit: _Tally(x, value[:, None, None], {relation: limit[:, None]})


def _limit_first(relation: str) -> Callable[..., _Tally]:
    return lambda p, limit, x, value: _count(relation)(p, x, value, limit)


def _cardinality(is_closed: bool) -> Callable[..., _Tally]:
    def cardinality(p: Problem, x: Linear, cover: Linear, *ends: Linear) -> _Tally:
        sets = alike(cover, *ends)[..., None]
        conditions = (all_along(member(x, cover[:, None, :])),) if is_closed else ()
        if len(ends) == 2:
            return _Tally(x, sets, {"ge": ends[0], "le": ends[1]}, conditions=conditions)
        is_distinct = np.diff(np.sort(cover.offset), axis=1).all(axis=1)
        total = compare(ends[0][is_distinct].sum(), "le", x.shape[1])
        return _Tally(x, sets, {"eq": ends[0]}, conditions=conditions, redundant=(total,))

    return cardinality


def _bin_packing(p: Problem, capacity: Linear, items: Linear, weights: Linear) -> _Tally:
    """There is no list of bins. If there can be many, it goes by the bin of each item."""
    values = arithmetic.few_values(p, items) if items.shape[1] else None
    bins = items if values is None else Linear.of(values)
    return _Tally(items, bins[..., None], {"le": capacity[:, None]}, alike(weights, items))


def _loads(relation: str) -> Callable[..., _Tally]:
    def loads(p: Problem, limits: Linear, items: Linear, weights: Linear, first: Linear) -> _Tally:
        bins = first[:, None] + np.arange(limits.shape[1])
        is_in_a_bin = all_along(between(items - first[:, None], 0, limits.shape[1] - 1))
        total = compare(alike(weights, items).sum(), relation, limits.sum())
        return _Tally(items, bins[..., None], {relation: limits}, weights, (is_in_a_bin,), (total,))

    return loads


def _is_among(p: Problem, count: Linear, x: Linear, values: Set) -> Formula:
    return equal(indicators(p, Within(x, values.domain)).sum(), count)


def _among(p: Problem, count: Linear, x: Linear, values: Set) -> Formula | None:
    if not 0 < size_of(values.domain) <= _MOST_VALUES_TO_LIST:
        return _is_among(p, count, x, values)
    counting.limit_counts(p, x, Linear.of(members(values.domain)[None]), {"eq": count[:, None]})
    return None


def _distinct_count(p: Problem, count: Linear, x: Linear) -> Formula:
    return equal(counting.distinct_count(p, x), count) if x.shape[1] else equal(count, 0)


_TALLIES: dict[str, tuple[str, Callable[..., _Tally]]] = {
    **{f"fzn_count_{name}{par}": ("axx", _count(r)) for name, r in _COUNT_RELATIONS.items() for par in ("", "_par")},
    "fzn_at_least_int": ("xax", _limit_first("ge")),
    "fzn_at_most_int": ("xax", _limit_first("le")),
    "fzn_exactly_int": ("xax", _limit_first("eq")),
    "fzn_global_cardinality": ("aAa", _cardinality(is_closed=False)),
    "fzn_global_cardinality_closed": ("aAa", _cardinality(is_closed=True)),
    "fzn_global_cardinality_low_up": ("aAAA", _cardinality(is_closed=False)),
    "fzn_global_cardinality_low_up_closed": ("aAAA", _cardinality(is_closed=True)),
    "fzn_bin_packing": ("XaA", _bin_packing),
    "cpbenchy_bin_packing_load": ("aaAX", _loads("eq")),
    "cpbenchy_bin_packing_capa": ("AaAX", _loads("le")),
}
COUNT_RELATIONS: dict[str, tuple[str, Callable[..., Formula]]] = {
    **{name: (signature, _formula(tally)) for name, (signature, tally) in _TALLIES.items()},
    "fzn_among": ("xaS", _is_among),
    "fzn_nvalue": ("xa", _distinct_count),
}
COUNT_CONSTRAINTS: dict[str, tuple[str, Callable[..., Any]]] = {
    **{name: (signature, _whole(tally)) for name, (signature, tally) in _TALLIES.items()},
    "fzn_among": ("xaS", _among),
    "fzn_nvalue": ("xa", _distinct_count),
}
# The library bounds the results of these first. It then needs another name for the constraint itself.
COUNT_CONSTRAINTS |= {
    f"cpbenchy_{name}": COUNT_CONSTRAINTS[f"fzn_{name}"]
    for name in ("count_eq", "among", "nvalue", "global_cardinality")
}
