"""Tiny CNF, WCNF, OPB and WBO instances, each with the cost of every assignment worked out apart from the readers."""

import gzip
import itertools
import operator
from collections.abc import Callable
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import strategies as st

from cpbenchy import files
from cpbenchy.problem.checking import is_solution, mend_penalties
from cpbenchy.problem.constraints import Implications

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

    def costs(self):
        return [self.cost(values) for values in itertools.product((0, 1), repeat=SIZE)]

    def best(self):
        costs = [cost for cost in self.costs() if cost is not BROKEN]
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


@st.composite
def as_saved(draw, text, comment):
    """The bytes of the same instance, as some editor or tool would write it."""
    first, *lines = text.splitlines()
    for extra in draw(st.lists(st.sampled_from(["", " \t", f"{comment} 1 0 ; é", comment]), max_size=3)):
        lines.insert(draw(st.integers(0, len(lines))), extra)
    text = draw(st.sampled_from(["\n", "\r\n", "\r", " \n"])).join([first, *lines]) + draw(st.sampled_from(["", "\n"]))
    data = text.replace(" ", draw(st.sampled_from([" ", "\t", "  "]))).encode(
        draw(st.sampled_from(["utf-8", "utf-8-sig"]))
    )
    return draw(st.sampled_from([bytes, gzip.compress]))(data)


@st.composite
def mutated(draw, text):
    data = text.encode()
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(data)))
        piece = draw(st.sampled_from([b"", b"\xff", *(bytes([byte]) for byte in b'0 -+hcp%\n;x~*[]=<:"\0')]))
        data = data[:start] + piece + data[start + draw(st.sampled_from([0, 1, 4, 999])) :]
    return data


@contextmanager
def in_small_blocks(size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "line_blocks", partial(files.line_blocks, size=size))
        yield


def costs_of(problem):
    """What the Problem makes of each assignment of its own variables."""
    own = np.concatenate([array.defined() for array in problem.named])
    costs = []
    for assignment in itertools.product((0, 1), repeat=len(own)):
        values = np.zeros(problem.variable_count, np.int64)
        values[own] = assignment
        for constraint in problem.constraints:
            if isinstance(constraint, Implications):  # these define products
                factors = constraint.literals
                values[constraint.conditions[:, 0]] = np.where(factors < 0, 1 - values[~factors], values[factors]).all(
                    1
                )
        mend_penalties(problem, values)
        costs.append(problem.objective_value(values) if is_solution(problem, values) else BROKEN)
    return costs
