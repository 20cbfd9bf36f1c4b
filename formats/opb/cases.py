"""OPB and WBO instances with known answers."""

import operator
from collections.abc import Iterator, Sequence
from functools import partial
from random import Random
from typing import NamedTuple

from hypothesis import strategies as st

from cpbenchy.formats.dimacs.cases import MOST_VARIABLES, cover_rows, is_true, literals, magnitudes
from cpbenchy.testing.case import Case, Generator, Traits, Values, by_brute_force, line

Terms = Sequence[tuple[int, Sequence[int]]]  # each a coefficient and its factors
_RELATIONS = {
    ">=": operator.ge,
    "=": operator.eq,
    "<=": operator.le,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
}


class _Row(NamedTuple):
    terms: Terms
    relation: str
    bound: int
    price: int | None = None

    def holds(self, values: Values) -> bool:
        return _RELATIONS[self.relation](_total(self.terms, values), self.bound)


def _total(terms: Terms, values: Values) -> int:
    return sum(weight for weight, factors in terms if all(is_true(factor, values) for factor in factors))


def _written(terms: Terms) -> str:
    return " ".join(f"{w:+d} " + " ".join(f"{'~' * (i < 0)}x{abs(i)}" for i in factors) for w, factors in terms)


def _text(size: int, rows: Sequence[_Row], heading: str, objective: Terms = ()) -> str:
    """With the header that the competition's files have."""
    sums = [(objective, 0), *((row.terms, row.bound) for row in rows)]
    counts = {"#variable": size, "#constraint": len(rows), "#equal": sum(row.relation == "=" for row in rows)}
    counts["intsize"] = max((abs(bound) + sum(abs(w) for w, _ in terms)).bit_length() for terms, bound in sums)
    if products := {tuple(factors) for terms, _ in sums for _, factors in terms if len(factors) > 1}:
        counts |= {"#product": len(products), "sizeproduct": sum(map(len, products))}
    if heading.startswith("soft"):
        prices = [row.price for row in rows if row.price is not None] or [0]
        counts |= {"#soft": sum(row.price is not None for row in rows), "mincost": min(prices), "maxcost": max(prices)}
        counts["sumcost"] = sum(prices)
    lines = [line("*", *(f"{key}= {count}" for key, count in counts.items()))]
    lines += [line(heading, _written(objective), ";")] if heading else []
    lines += [
        line("" if p is None else f"[{p}]", _written(terms), relation, bound, ";") for terms, relation, bound, p in rows
    ]
    return "".join(lines)


def _opb(size: int, rows: Sequence[_Row], objective: Terms | None = None, sense: str = "min") -> Case:
    text = _text(size, rows, "" if objective is None else f"{sense}:", objective or ())
    cost = None if objective is None else partial(_total, objective)
    return by_brute_force("opb", text, [(0, 1)] * size, lambda x: all(row.holds(x) for row in rows), cost, sense)


def _wbo(size: int, rows: Sequence[_Row], top: int | None = None) -> Case:
    def cost(values: Values) -> int:
        return sum(row.price or 0 for row in rows if not row.holds(values))

    def holds(values: Values) -> bool:
        return all(row.holds(values) for row in rows if row.price is None) and (top is None or cost(values) < top)

    return by_brute_force(
        "wbo", _text(size, rows, "soft:" if top is None else f"soft: {top}"), [(0, 1)] * size, holds, cost
    )


@st.composite
def _small(draw: st.DrawFn, traits: Traits, is_wbo: bool = False) -> Case:
    is_general, size = "general" in traits, draw(st.integers(1, MOST_VARIABLES))
    has_products = "products" in traits or (is_general and draw(st.booleans()))
    weights = draw(magnitudes(traits, least=not is_general))
    factor = literals(size) if is_general or has_products else st.integers(1, size)
    factors = st.lists(factor, min_size=1, max_size=3 if has_products else 1, unique_by=None if is_general else abs)
    term = st.tuples(st.builds(operator.mul, weights, st.sampled_from([1, -1])), factors)
    sums = st.lists(term, min_size=not is_general, max_size=5, unique_by=None if is_general else lambda t: str(t[1]))
    prices = st.none() if not is_wbo else weights if "only-soft" in traits else st.one_of(weights, weights, st.none())
    relations = st.sampled_from([">=", ">=", *(_RELATIONS if is_general else "=")])
    rows = []
    for terms in draw(st.lists(sums, min_size=not is_general, max_size=4)):
        # A bound at or next to a value that the sum takes, where exactness decides.
        bound = _total(terms, draw(st.tuples(*[st.integers(0, 1)] * size))) + draw(st.sampled_from([0, 0, 1, -1]))
        rows.append(_Row(terms, draw(relations), bound, draw(prices)))
    if is_wbo:
        return _wbo(size, rows, draw(st.none() | weights))
    if "decision" in traits or ("optimisation" not in traits and draw(st.integers(0, 2)) == 0):
        return _opb(size, rows)
    return _opb(size, rows, draw(sums), draw(st.sampled_from(["min", "max"])) if is_general else "min")


def _opb_edges(traits: Traits) -> Iterator[Case]:
    objective = None if "decision" in traits else [(2, [1]), (-3, [2])]
    yield _opb(4, [_Row([(1, [1]), (2, [2])], ">=", 2)], objective)  # two variables are only in the header
    yield _opb(2, [_Row([(2, [1]), (2, [2])], "=", 3)], objective)
    yield _opb(2, [_Row([(2**55 + 1, [1]), (-(2**55), [2])], ">=", 1)], objective)
    if objective:  # the best solution is neither the first nor the last in the order of the variables
        yield _opb(3, [_Row([(1, [1]), (1, [2]), (1, [3])], ">=", 1)], [(3, [1]), (1, [2]), (2, [3])])
    if "products" in traits:
        yield _opb(3, [_Row([(2, [1, -2]), (1, [2, 3]), (-1, [-1, -2, 3]), (1, [3])], ">=", 2)], objective)


def _wbo_edges(traits: Traits) -> Iterator[Case]:
    rows = [_Row([(1, [1])], ">=", 1, 3), _Row([(-1, [1])], ">=", 0, 2)]
    yield from (_wbo(1, rows, top) for top in (None, 2, 3))  # the cost must be strictly below the top


def _hard_opb(traits: Traits, size: int, random: Random) -> Case:
    columns = range(1, 4 * size + 1)
    if "decision" in traits:  # a market split
        sums = [[(random.randint(1, 99), [i]) for i in columns[: size // 2 + 2]] for _ in range(size // 16 + 1)]
        return Case("opb", _text(len(sums[0]), [_Row(t, "=", sum(w for w, _ in t) // 2) for t in sums], ""))
    objective = [(random.randint(1, 20), [column]) for column in columns]
    return Case("opb", _text(len(columns), _covers(size, random), "min:", objective), sense="min")


def _hard_wbo(traits: Traits, size: int, random: Random) -> Case:
    wishes = [_Row([(-1, [column])], ">=", 0, random.randint(1, 20)) for column in range(1, 4 * size + 1)]
    rows = _covers(size, random, 100 if "only-soft" in traits else None)
    return Case("wbo", _text(4 * size, rows + wishes, "soft:"), sense="min")


def _covers(size: int, random: Random, price: int | None = None) -> list[_Row]:
    return [_Row([(1, [column]) for column in row], ">=", 1, price) for row in cover_rows(size, random)]


_LEFT_OUT = "products of variables, which a solver may lack; --rules pb26-dec-nlc and pb26-opt-nlc send them"
GENERATORS = {
    "opb": Generator(_small, _hard_opb, _opb_edges, "*", _LEFT_OUT),
    "wbo": Generator(partial(_small, is_wbo=True), _hard_wbo, _wbo_edges, "*"),
}
