"""Tiny CNF, WCNF, OPB and WBO instances, each with the cost of every assignment worked out apart from the readers."""

import itertools
import operator
from collections.abc import Callable
from typing import NamedTuple

from hypothesis import strategies as st

SIZE = 5
RELATIONS = {
    ">=": operator.ge,
    "<=": operator.le,
    "=": operator.eq,
    "!=": operator.ne,
    ">": operator.gt,
    "<": operator.lt,
}
BROKEN = object()  # the cost of an assignment that is no solution


class Case(NamedTuple):
    format: str
    text: str
    cost: Callable  # of the values of x1 to x5; None without an objective
    maximize: bool = False

    def __repr__(self):
        return self.text

    def best(self):
        costs = [self.cost(values) for values in itertools.product((0, 1), repeat=SIZE)]
        costs = [cost for cost in costs if cost is not BROKEN]
        return BROKEN if not costs else None if costs[0] is None else (max if self.maximize else min)(costs)


def is_true(literal, values):
    return values[abs(literal) - 1] == (literal > 0)


literals = st.sampled_from([*range(1, SIZE + 1), *range(-SIZE, 0)])
clauses = st.sampled_from([0, *[1] * 8, *[2] * 12, *[3] * 8, 6]).flatmap(
    lambda n: st.lists(literals, min_size=n, max_size=n)
)


def magnitudes(bits):
    return st.integers(0, 9) | st.builds(lambda b, d: 2**b + d, st.sampled_from(bits), st.integers(-2, 2))


scales = st.sampled_from([(2,), (2,), (31,), (53,), (31, 56), (62, 63), (200,)]).map(magnitudes)


def line(*words):
    return " ".join(map(str, words)) + "\n"


@st.composite
def cnf(draw):
    rows = draw(st.lists(clauses, max_size=14))
    text = line("p cnf", SIZE, len(rows)) + "".join(line(*row, 0) for row in rows)
    return Case("cnf", text, lambda x: None if all(any(is_true(i, x) for i in row) for row in rows) else BROKEN)


@st.composite
def wcnf(draw):
    hard = draw(st.lists(clauses, max_size=4))
    soft = draw(st.lists(st.tuples(draw(scales), clauses), max_size=12))
    soft += [(0, [SIZE]), *soft[: draw(st.integers(0, 2))]]
    top = sum(weight for weight, _ in soft) + 1 if draw(st.booleans()) else None
    rows = draw(st.permutations([*((top or "h", row) for row in hard), *soft]))
    text = (line("p wcnf", SIZE, len(rows), top) if top else "") + "".join(line(w, *row, 0) for w, row in rows)

    def cost(x):
        if not all(any(is_true(i, x) for i in row) for row in hard):
            return BROKEN
        return sum(weight for weight, row in soft if not any(is_true(i, x) for i in row))

    return Case("wcnf", text, cost)


def total(terms, x):
    return sum(weight for weight, factors in terms if all(is_true(i, x) for i in factors))


def written(terms):
    return " ".join(f"{w:+d} " + " ".join(f"{'~' * (i < 0)}x{abs(i)}" for i in factors) for w, factors in terms)


@st.composite
def opb(draw, is_wbo=False):
    weights = draw(scales)
    factors = st.lists(literals, min_size=1, max_size=draw(st.sampled_from([1, 1, 3])))
    sums = st.lists(st.tuples(st.builds(operator.mul, weights, st.sampled_from([1, -1])), factors), max_size=5)
    rows = []
    for terms in draw(st.lists(sums, max_size=4)):
        # A bound at or next to a value that the sum takes, where exactness decides.
        bound = total(terms, draw(st.tuples(*[st.integers(0, 1)] * SIZE))) + draw(st.sampled_from([0, 0, 1, -1]))
        price = draw(st.none() | weights | weights) if is_wbo else None
        rows.append((price, terms, draw(st.sampled_from([">=", *RELATIONS])), bound))
    top = draw(st.none() | weights) if is_wbo else None
    sense, objective = (None, None) if is_wbo else draw(st.tuples(st.sampled_from([None, "min", "max"]), sums))

    text = f"* #variable= {SIZE} #constraint= {len(rows)}\n"
    text += line("soft:", "" if top is None else top, ";") if is_wbo else ""
    text += line(f"{sense}:", written(objective), ";") if sense else ""
    for price, terms, relation, bound in rows:
        text += line("" if price is None else f"[{price}]", written(terms), relation, bound, ";")

    def cost(x):
        prices = [price for price, terms, relation, bound in rows if not RELATIONS[relation](total(terms, x), bound)]
        if None in prices or (top is not None and sum(prices) >= top):
            return BROKEN
        return sum(prices) if is_wbo else total(objective, x) if sense else None

    return Case("wbo" if is_wbo else "opb", text, cost, sense == "max")


CASES = {"cnf": cnf(), "wcnf": wcnf(), "opb": opb(), "wbo": opb(is_wbo=True)}
