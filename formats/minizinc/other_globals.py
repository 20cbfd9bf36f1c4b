"""The meaning of the lexicographic orders, and of standard globals that MiniZinc leaves whole only for other solvers.

The tables and their signatures are as in `predicates`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from cpbenchy.flatten import arithmetic, comparison, connection, counting
from cpbenchy.flatten.formulas import Formula, Within, all_along, all_of, any_along, any_of, between, compare, equal
from cpbenchy.flatten.logic import literals
from cpbenchy.formats.minizinc.counts import COUNT_CONSTRAINTS, COUNT_RELATIONS
from cpbenchy.formats.minizinc.predicates import alike
from cpbenchy.formats.minizinc.reader import Set
from cpbenchy.problem import Linear, Problem
from cpbenchy.support.errors import FormatError

_ORDERS = {"increasing": "le", "decreasing": "ge", "strictly_increasing": "lt", "strictly_decreasing": "gt"}


def _ordered(relation: str) -> Callable[..., Formula]:
    return lambda p, x: all_along(compare(x[:, :-1], relation, x[:, 1:]))


def _common_parts(x: Linear, y: Linear, is_strict: bool) -> tuple[Linear, Linear, bool]:
    """The arrays cut to one length, and whether those may be equal. An array comes before those that it begins."""
    length = min(x.shape[1], y.shape[1])
    return x[:, :length], y[:, :length], x.shape[1] + is_strict <= y.shape[1]


def _whole_lex(is_strict: bool) -> Callable[..., None]:
    def lex(p: Problem, x: Linear, y: Linear) -> None:
        x, y, wins_a_tie = _common_parts(x, y, is_strict)
        comparison.lex_ordered(
            p, Linear.concatenate([x, y]).reshape(len(x), 2, x.shape[1]), "le" if wins_a_tie else "lt"
        )

    return lex


def _lex(is_strict: bool) -> Callable[..., Formula]:
    def lex(p: Problem, x: Linear, y: Linear) -> Formula:
        x, y, wins_a_tie = _common_parts(x, y, is_strict)
        differ = literals(p, ~equal(x, y))
        is_first = connection.ranked(p, differ, "first") if x.shape[1] > 1 else differ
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


OTHER_RELATIONS: dict[str, tuple[str, Callable[..., Formula]]] = {
    **COUNT_RELATIONS,
    **{f"fzn_{name}_{kind}": ("a", _ordered(r)) for name, r in _ORDERS.items() for kind in ("int", "bool")},
    **{f"fzn_lex_less_{kind}": ("aa", _lex(is_strict=True)) for kind in ("int", "bool")},
    **{f"fzn_lex_lesseq_{kind}": ("aa", _lex(is_strict=False)) for kind in ("int", "bool")},
    **{f"fzn_member_{kind}": ("ax", lambda p, x, y: any_along(equal(x, y[:, None]))) for kind in ("int", "bool")},
    "fzn_all_different_int": ("a", lambda p, x: comparison.pairwise_different(x)),  # only where it is reified
    "fzn_all_equal_int": ("a", _ordered("eq")),
    "fzn_alldifferent_except": ("aS", _different_except),
    "fzn_sort": ("aa", _sort),
    "fzn_knapsack": ("AAaxx", _knapsack),
}
OTHER_CONSTRAINTS: dict[str, tuple[str, Callable[..., Any]]] = {
    **COUNT_CONSTRAINTS,
    **{f"fzn_lex_less_{kind}": ("aa", _whole_lex(is_strict=True)) for kind in ("int", "bool")},
    **{f"fzn_lex_lesseq_{kind}": ("aa", _whole_lex(is_strict=False)) for kind in ("int", "bool")},
    "fzn_sliding_sum": ("XXTa", _sliding_sum),
    "fzn_value_precede_int": (
        "XXa",
        lambda p, s, t, x: _precede_chain(p, Linear.concatenate([s[:, None], t[:, None]]), x),
    ),
    "fzn_value_precede_chain_int": ("Aa", _precede_chain),
    "fzn_seq_precede_chain_int": ("a", _precede_in_sequence),
    "cpbenchy_maximum_arg": ("axX", _extreme_index(1)),
    "cpbenchy_minimum_arg": ("axX", _extreme_index(-1)),
}
