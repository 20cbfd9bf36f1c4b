"""All-different and lexicographic order."""

import numpy as np

from cpbenchy.encoding.at_most_one import at_most_one
from cpbenchy.encoding.integers import Integers, parts_of
from cpbenchy.flatten.formulas import compare
from cpbenchy.flatten.logic import require
from cpbenchy.problem import FALSE, TRUE, Linear
from cpbenchy.problem.constraints import LinearRows
from cpbenchy.problem.domain import complement
from cpbenchy.support.arrays import distinct, side_by_side


def all_different(integers: Integers, terms: Linear) -> None:
    """Each value is taken at most once, and in a permutation exactly once. Large terms are compared in pairs."""
    formula, (count, length) = integers.formula, terms.shape
    is_small = integers.is_small(parts_of(terms)[0])
    owners, values, literals = integers.values(terms[is_small])
    rows = is_small.nonzero()[0][owners]
    firsts, ranks = distinct(np.column_stack([rows, values]))
    at_most_one(formula, np.bincount(ranks), literals[ranks.argsort(kind="stable")])
    is_permutation = is_small.all(axis=1) & (np.bincount(rows[firsts], minlength=count) <= length)
    if is_permutation.any():
        is_needed = is_permutation[rows]
        firsts, ranks = distinct(ranks[is_needed])
        formula.add_supports(np.full(len(firsts), TRUE), ranks, literals[is_needed])
    if not is_small.all():
        rows, places = (~is_small).nonzero()
        formula.expect(len(rows) * length)
        pairs, others = (is_small[rows] | (np.arange(length) < places[:, None])).nonzero()
        differences = terms[rows[pairs], places[pairs]] - terms[rows[pairs], others]
        integers.problem.add(LinearRows(np.empty((len(pairs), 0), np.int64), differences, complement(((0, 0),))))


def lex(integers: Integers, first: Linear, second: Linear, is_strict: bool) -> None:
    """`is_open[i]`: no position before i is relied on to put the first list before the second."""
    inner = integers.formula.fresh(len(first), first.shape[1] - 1)
    is_open = side_by_side(np.array([TRUE]), inner, np.array([FALSE if is_strict else TRUE]))
    require(integers.problem, compare(first, "le", second), when=is_open[:, :-1])
    conditions = np.stack([is_open[:, :-1], ~is_open[:, 1:]], axis=-1).reshape(-1, 2)
    smaller = compare(first, "lt", second)
    integers.problem.add(LinearRows(conditions, smaller.sums.reshape(-1), smaller.domain))
