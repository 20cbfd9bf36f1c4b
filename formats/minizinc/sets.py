"""The set builtins. A set is a row of 0/1 values, one for each value that any set of the constraint can hold."""

from collections.abc import Callable
from typing import Any

import numpy as np

from cpbenchy.flatten.comparison import seen_so_far
from cpbenchy.flatten.connection import element
from cpbenchy.flatten.formulas import Formula, all_along, all_of, any_along, any_of, between, compare, equal
from cpbenchy.flatten.logic import indicators, literals
from cpbenchy.formats.minizinc.reader import Set, Variable, check_set_cells, set_size, size_of
from cpbenchy.problem import FALSE, Linear, Problem
from cpbenchy.problem.domain import Domain, union
from cpbenchy.support.arrays import Ints, side_by_side, spans, unique


def members(domain: Domain | None) -> Ints:
    set_size(domain)
    lows, highs = np.array(domain or (), np.int64).reshape(-1, 2).T
    return spans(lows, highs - lows + 1)


def as_rows(sets: list[Set | Variable]) -> tuple[Ints, Linear]:
    """The values that the sets can hold, and for each set whether it holds each."""
    check_set_cells(len(sets) * size_of(union(part for one in sets for part in one.domain or ())))
    own = [members(one.domain) for one in sets]
    universe = unique(np.concatenate([np.zeros(1, np.int64), *own]))  # never empty, which spares a special case
    holds = np.full((len(sets), len(universe)), FALSE)
    for row, one, values in zip(holds, sets, own, strict=True):
        row[universe.searchsorted(values)] = ~FALSE if isinstance(one, Set) else one.number
    return universe, Linear.of_literals(holds)


def _before(p: Problem, truths: Ints) -> Ints:
    """Whether any earlier literal is true."""
    return side_by_side(np.array([FALSE]), seen_so_far(p, truths)[:-1])


def _less(p: Problem, universe: Ints, a: Linear, b: Linear) -> Formula:
    """Sets compare as their sorted lists. Where they first differ, the set that holds the value is the smaller,
    unless the other has ended."""
    differ, in_a, in_b = (literals(p, formula) for formula in (~equal(a, b), equal(a, 1), equal(b, 1)))
    a_goes_on, b_goes_on = (_before(p, holds[::-1])[::-1] for holds in (in_a, in_b))
    return any_along(all_of(differ, ~_before(p, differ), any_of(all_of(in_a, b_goes_on), all_of(in_b, ~a_goes_on))))


def _combination(holds: Callable[[Linear, Linear], Formula]) -> Callable[..., Formula]:
    return lambda p, universe, a, b, result: all_along(equal(indicators(p, holds(a, b)), result))


def _element(p: Problem, universe: Ints, index: Linear, sets: Linear, result: Linear) -> Formula:
    if not len(sets):
        return between(index, 1, 0)
    return all_along(equal(element(p, sets.transposed(), (index - 1).broadcast_to(result.shape)), result))


# In a signature, s is a set and l a list of sets.
PREDICATES: dict[str, tuple[str, Callable[..., Any]]] = {
    "set_in": ("xs", lambda p, universe, x, s: any_along(all_of(equal(x, universe), equal(s, 1)))),
    "set_card": ("sx", lambda p, universe, s, size: equal(s.sum(), size)),
    "set_eq": ("ss", lambda p, universe, a, b: all_along(equal(a, b))),
    "set_ne": ("ss", lambda p, universe, a, b: any_along(~equal(a, b))),
    "set_subset": ("ss", lambda p, universe, a, b: all_along(compare(a, "le", b))),
    "set_superset": ("ss", lambda p, universe, a, b: all_along(compare(a, "ge", b))),
    "set_lt": ("ss", _less),
    "set_le": ("ss", lambda p, universe, a, b: ~_less(p, universe, b, a)),
    "set_union": ("sss", _combination(lambda a, b: compare(a + b, "ge", 1))),
    "set_intersect": ("sss", _combination(lambda a, b: compare(a + b, "ge", 2))),
    "set_diff": ("sss", _combination(lambda a, b: compare(a, "gt", b))),
    "set_symdiff": ("sss", _combination(lambda a, b: ~equal(a, b))),
    "array_set_element": ("xls", _element),
    "array_var_set_element": ("xls", _element),
}
