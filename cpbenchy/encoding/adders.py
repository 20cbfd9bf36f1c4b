"""Sums as networks of binary adders. They propagate little, but grow only with the number of digits."""

import numpy as np

from cpbenchy.encoding import gates
from cpbenchy.encoding.formula import Formula
from cpbenchy.encoding.integers import Integers, bit_lengths
from cpbenchy.encoding.sums import Sums
from cpbenchy.problem import FALSE
from cpbenchy.support.arrays import Ints, groups

_CLAUSES_OF_AN_ADDER = 14


def clause_counts(integers: Integers, sums: Sums) -> Ints:
    """An estimate for each row, in which half of the digits of a coefficient are ones."""
    ones = (_lengths(np.abs(sums.coefficients)) + 1) / 2
    return _CLAUSES_OF_AN_ADDER * sums.by_row(np.add, ones * bit_lengths(integers.spreads(sums.variables)))


def encode(integers: Integers, sums: Sums) -> None:
    """The positive and the negative terms are added apart, and the two totals are compared."""
    sizes = bit_lengths(_lengths(sums.most))
    for rows in groups(sizes):  # the totals of a group are padded to one width
        _encode_alike(integers, sums.where(sizes == sizes[rows[0]]))


def _encode_alike(integers: Integers, sums: Sums) -> None:
    formula, (low, high) = integers.formula, sums.signed_bounds()
    terms, shifts = gates.digits_of(np.abs(sums.coefficients)).nonzero()
    digits = integers.digits(sums.variables[terms])
    copies, columns = digits.nonzero()
    owners = (2 * sums.rows + (sums.coefficients < 0))[terms[copies]]
    totals = _totals(formula, 2 * len(low), owners, shifts[copies] + columns, digits[copies, columns])
    positive, negative, is_equation = totals[::2], totals[1::2], low == high
    sides = _shifted(formula, positive[is_equation], negative[is_equation], high[is_equation])
    gates.require_same(formula, sums.guards[is_equation], *sides)
    for is_bound, first, second, gap in (
        (sums.high < sums.most, positive, negative, high),
        (sums.low > 0, negative, positive, -low),
    ):
        if len(rows := (is_bound & ~is_equation).nonzero()[0]):
            is_strict = gap[rows] == -1
            sides = _shifted(formula, first[rows], second[rows], gap[rows] + is_strict)
            gates.require_at_most(formula, sums.guards[rows], *sides, is_strict)


def _shifted(formula: Formula, first: Ints, second: Ints, gap: Ints) -> tuple[Ints, Ints]:
    """Two natural numbers that compare as `first` and `second + gap` do."""
    lack, excess = gates.digits_of(np.maximum(-gap, 0)), gates.digits_of(np.maximum(gap, 0))
    return gates.plus(formula, first, lack), gates.plus(formula, second, excess)


def _totals(formula: Formula, count: int, owners: Ints, columns: Ints, literals: Ints) -> Ints:
    """For each owner, the binary number that is the sum of its literals, each worth 2 to the power of its column."""
    width = int(columns.max()) + len(columns).bit_length() + 1
    cells = owners * width + columns
    while True:  # three literals of a column become one there and one in the next, until two are left
        order = cells.argsort(kind="stable")
        cells, literals = cells[order], literals[order]
        ranks = np.arange(len(cells)) - cells.searchsorted(cells)
        if not len(thirds := (ranks % 3 == 2).nonzero()[0]):
            break
        triples = thirds[:, None] - np.arange(3)
        literals = np.concatenate([np.delete(literals, triples), *gates.full_adder(formula, literals[triples])])
        cells = np.concatenate([np.delete(cells, triples), cells[thirds], cells[thirds] + 1])
    owners, columns = np.divmod(cells, width)
    numbers = np.full((2, count, columns.max() + 1), FALSE)
    numbers[ranks, owners, columns] = literals
    return gates.plus(formula, *numbers)


def _lengths(numbers: Ints) -> Ints:
    if numbers.dtype == object:
        return np.array([int(number).bit_length() for number in numbers], np.int64)
    return bit_lengths(numbers)
