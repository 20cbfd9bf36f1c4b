"""Sums as trees of partial sums in the order encoding. They propagate bounds fully, but grow with the values.

On 0/1 terms this is the generalised totalizer, and on two terms it is the order encoding of Tamura and others.
"""

from typing import NamedTuple

import numpy as np

from cpbenchy.encoding.formula import Formula
from cpbenchy.encoding.integers import Integers
from cpbenchy.encoding.sums import Sums
from cpbenchy.problem import FALSE, TRUE, Linear
from cpbenchy.support.arrays import Ints, distinct, spans, starts_of

MOST_REACH = 1 << 32


class _Tree:
    """Which nodes are added to which. The terms are the first nodes, and each sum of two is a further one.

    Each row has an upper bound. A node's value is clipped to `floor..cap`, beyond which the row is decided.
    """

    def __init__(self, sums: Sums) -> None:
        rows, reach, most = sums.rows, sums.reach, sums.most
        nodes, counts = np.lexsort((reach, rows)), sums.counts
        # A term that outweighs the others, such as the result of the sum, is compared with their total.
        waits = 3 * reach[nodes[counts.cumsum() - 1]] > most
        self.levels: list[tuple[Ints, Ints]] = []
        while (pairs := np.where(counts > 2, (counts - waits) // 2, 0)).any():
            places = starts_of(counts).repeat(pairs) + 2 * spans(0 * pairs, pairs)
            left, right = nodes[places], nodes[places + 1]
            self.levels.append((left, right))
            nodes[places] = len(rows) + np.arange(len(places))
            nodes, counts = np.delete(nodes, places + 1), counts - pairs
            rows, reach = np.append(rows, rows[left]), np.append(reach, reach[left] + reach[right])
        self.rows, self.roots, self.is_two_sided = rows, nodes.reshape(-1, 2), sums.low > 0
        decided_at = np.where(self.is_two_sided, sums.low - 1, sums.high)
        self.floor = np.maximum((decided_at - most)[rows] + reach, 0)
        self.cap = np.minimum(sums.high[rows] + 1, reach)


def clause_counts(integers: Integers, sums: Sums) -> Ints:
    """An estimate for each row."""
    tree = _Tree(sums)
    sizes, end = (tree.cap - tree.floor + 1).astype(float), len(sums.variables)
    sizes[:end] = np.minimum(sizes[:end], integers.sizes(sums.variables))
    steps = np.where(integers.sizes(sums.variables) == 2, sums.reach, np.abs(sums.coefficients))
    clauses = np.zeros(len(sizes))
    for left, right in tree.levels:
        new = slice(end, end := end + len(left))
        steps = np.append(steps, np.gcd(steps[left], steps[right]))
        clauses[new] = sizes[left] * sizes[right]
        sizes[new] = np.minimum(sizes[new] // steps[new] + 1, clauses[new])
    return (np.bincount(tree.rows, clauses) + sizes[tree.roots].min(axis=1)) * (1 + tree.is_two_sided)


class _Ladders(NamedTuple):
    """For each node, its values in rising order, each with the literals for `node >= value` and `node > value`."""

    sizes: Ints
    values: Ints
    reached: Ints
    passed: Ints

    @staticmethod
    def of(owners: Ints, values: Ints, reached: Ints) -> "_Ladders":
        passed = np.where(np.diff(owners, append=-1) == 0, np.roll(reached, -1), FALSE)
        return _Ladders(np.bincount(owners), values, reached, passed)


def encode(integers: Integers, sums: Sums) -> None:
    """The rows have upper bounds and at least two terms, whose variables are small."""
    formula, problem, tree = integers.formula, integers.problem, _Tree(sums)
    least = np.where(sums.coefficients > 0, problem.low[sums.variables], problem.high[sums.variables])
    terms = Linear(sums.variables[:, None], sums.coefficients[:, None], -least * sums.coefficients)
    owners, values, reached = integers.steps(terms)
    values = values.clip(tree.floor[owners], tree.cap[owners])
    is_new = (np.diff(owners, prepend=-1) | np.diff(values, prepend=0)) != 0
    ladders = _Ladders.of(owners[is_new], values[is_new], reached[is_new])
    for left, right in tree.levels:
        added = _add_pairs(formula, tree, ladders, left, right)
        ladders = _Ladders(*map(np.concatenate, zip(ladders, added, strict=True)))
    _compare_roots(formula, sums, tree, ladders)


def _add_pairs(formula: Formula, tree: _Tree, ladders: _Ladders, left: Ints, right: Ints) -> _Ladders:
    sizes, starts = ladders.sizes, starts_of(ladders.sizes)
    new = len(sizes) + np.arange(len(left))
    owners, ranks = formula.ranges(sizes[left] * sizes[right])
    first, column = np.divmod(ranks, sizes[right][owners])
    first, second = starts[left][owners] + first, starts[right][owners] + column
    floor, cap = tree.floor[new], tree.cap[new]
    totals = (ladders.values[first] + ladders.values[second]).clip(floor[owners], cap[owners])
    kept, places = distinct((starts_of(cap - floor + 1) - floor)[owners] + totals)
    reached = formula.fresh_where(np.diff(owners[kept], prepend=-1) == 0, TRUE)
    added = _Ladders.of(owners[kept], totals[kept], reached)
    formula.add(added.reached, ~added.passed)
    # Of neighbouring pairs with the same clipped total, one clause implies the others.
    is_first = (column == 0) | (np.diff(places, prepend=-1) != 0)
    at = is_first.nonzero()[0]
    formula.add(~ladders.reached[first[at]], ~ladders.reached[second[at]], added.reached[places[at]])
    at = (np.roll(is_first, -1) & tree.is_two_sided[tree.rows[new]][owners]).nonzero()[0]
    formula.add(ladders.passed[first[at]], ladders.passed[second[at]], ~added.passed[places[at]])
    return added


def _compare_roots(formula: Formula, sums: Sums, tree: _Tree, ladders: _Ladders) -> None:
    """Each value of the root with fewer of them bounds the other root."""
    sizes, starts = ladders.sizes, starts_of(ladders.sizes)
    short, long = np.take_along_axis(tree.roots, sizes[tree.roots].argsort(axis=1), axis=1).T
    bases = np.arange(len(sizes)) * 4 * MOST_REACH
    keys = bases.repeat(sizes) + ladders.values

    def other_reaches(rows: Ints, values: Ints) -> Ints:
        places = keys.searchsorted(bases[long][rows] + values)
        return np.where(places < (starts + sizes)[long][rows], ladders.reached.take(places, mode="clip"), FALSE)

    rows, places = np.arange(len(short)).repeat(sizes[short]), spans(starts[short], sizes[short])
    too_much = other_reaches(rows, sums.high[rows] + 1 - ladders.values[places])
    formula.add(~sums.guards[rows], ~ladders.reached[places], ~too_much)
    rows, places = rows[tree.is_two_sided[rows]], places[tree.is_two_sided[rows]]
    enough = other_reaches(rows, sums.low[rows] - ladders.values[places])
    formula.add(~sums.guards[rows], ladders.passed[places], enough)
