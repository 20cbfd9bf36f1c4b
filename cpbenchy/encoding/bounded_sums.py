"""Choosing how each bounded sum is encoded: as a clause, an at-most-one, a totalizer, adders, or a row of OPB."""

from collections.abc import Iterator

import numpy as np

from cpbenchy.encoding import adders, totalizers
from cpbenchy.encoding.at_most_one import at_most_one
from cpbenchy.encoding.integers import Integers
from cpbenchy.encoding.sums import Sums
from cpbenchy.problem import Linear
from cpbenchy.problem.domain import INFINITY
from cpbenchy.support.arrays import Ints, Mask, ragged_rows, side_by_side, starts_of

# A totalizer may have so many times the clauses of the adders, as long as all sums together have at most so many.
_ALLOWANCES = ((40, 300_000), (12, 4_000_000), (4, 8_000_000), (1, np.inf))
_LITERALS_OF_A_CLAUSE = 3
_CLAUSES_AT_ONCE = 300_000
_MOST_VALUES_IN_A_ROW = 64  # of a variable in OPB; one with more stands there in binary


def simplified(integers: Integers, sums: Sums) -> Sums:
    """Encode the rows that need no arithmetic. Each of those that are left has an upper bound."""
    sums = sums.reduced()
    integers.formula.add(~sums.guards[sums.low > sums.high])
    sums = sums.where(sums.low <= sums.high)
    if not integers.formula.keeps_sums:
        for _ in ("upper bounds", "lower bounds"):
            sums = _without_simple_upper_bounds(integers, sums).mirrored(np.ones(len(sums.low), bool))
    sums = sums.mirrored(sums.high >= sums.most)
    return sums.where(sums.high < sums.most)


def _without_simple_upper_bounds(integers: Integers, sums: Sums) -> Sums:
    most, least = sums.most, sums.by_row(np.minimum, sums.reach)
    is_open = sums.by_row(np.logical_and, integers.sizes(sums.variables) == 2) & (sums.high < most)
    is_clause = is_open & (most - least <= sums.high)
    is_choice = is_open & ~is_clause & (2 * least > sums.high) & (sums.by_row(np.maximum, sums.reach) <= sums.high)
    if is_clause.any():
        clauses = sums.where(is_clause)
        integers.formula.add_supports(clauses.guards, clauses.rows, ~_are_raised(integers, clauses))
    if is_choice.any():
        choices = sums.where(is_choice)
        at_most_one(integers.formula, choices.counts, _are_raised(integers, choices), choices.guards)
    return sums._replace(high=np.where(is_clause | is_choice, most, sums.high))


def _are_raised(integers: Integers, sums: Sums) -> Ints:
    """For each term with two values, the literal for the greater one."""
    literals = integers.at_least(Linear.of_variables(sums.variables), integers.problem.high[sums.variables])
    return np.where(sums.coefficients > 0, literals, ~literals)


class Plan:
    """The encoding of each of some simplified sums, and about how many literals it takes."""

    def __init__(self, integers: Integers, sums: Sums) -> None:
        self._integers, self._sums = integers, sums
        if integers.formula.keeps_sums:
            self.literals = sums.counts
            return
        in_binary, in_unary = adders.clause_counts(integers, sums), np.full(len(sums.counts), np.inf)
        can_be_unary = sums.by_row(np.logical_and, integers.is_small(sums.variables)) & (sums.counts > 1)
        can_be_unary &= sums.most < totalizers.MOST_REACH
        if can_be_unary.any():
            in_unary[can_be_unary] = totalizers.clause_counts(integers, _narrow(sums.where(can_be_unary)))
        for factor, most in _ALLOWANCES:
            self._is_unary = in_unary <= factor * in_binary
            self._clauses = np.where(self._is_unary, in_unary, in_binary)
            if self._clauses.sum() <= min(most, integers.formula.room / (2 * _LITERALS_OF_A_CLAUSE)):
                break
        self.literals = self._clauses * _LITERALS_OF_A_CLAUSE

    def carry_out(self) -> None:
        if self._integers.formula.keeps_sums:
            return _keep_as_rows(self._integers, self._sums)
        for part in self._parts(self._is_unary):
            totalizers.encode(self._integers, _narrow(part))
        for part in self._parts(~self._is_unary):
            adders.encode(self._integers, part)

    def _parts(self, is_chosen: Mask) -> Iterator[Sums]:
        """Small enough that the arrays on the way take little memory."""
        sums = self._sums.where(is_chosen)
        cuts = np.diff(self._clauses[is_chosen].cumsum() // _CLAUSES_AT_ONCE).nonzero()[0] + 1
        of_rows = (np.split(part, cuts) for part in sums[:4])
        of_terms = (np.split(part, starts_of(sums.counts)[cuts]) for part in sums[4:])
        return (Sums(*part) for part in zip(*of_rows, *of_terms, strict=True) if len(part[0]))


def _narrow(sums: Sums) -> Sums:
    return Sums(*(part.astype(np.int64, copy=False) for part in sums))


def _keep_as_rows(integers: Integers, sums: Sums) -> None:
    """A guard gets a weight that lets the row hold whenever the guard is false."""
    owners, weights, literals = integers.weighted(
        sums.variables, integers.sizes(sums.variables) <= _MOST_VALUES_IN_A_ROW
    )
    weights, counts = weights * sums.coefficients[owners], np.bincount(sums.rows[owners])
    (low, high), spare = sums.signed_bounds(), sums.most - sums.high
    is_plain = sums.guards == ~0
    is_equation = is_plain & (low == high)
    for is_chosen, sign, bound, relief, domain in (
        (is_equation, 1, low, spare, ((0, 0),)),
        (~is_equation, -1, high, spare, ((0, INFINITY),)),
        (~is_equation & (sums.low > 0), 1, low, sums.low, ((0, INFINITY),)),
    ):
        chosen = is_chosen.nonzero()[0]
        for rows, places in ragged_rows(starts_of(counts)[chosen], counts[chosen], is_plain[chosen]):
            rows, row_literals, row_weights = chosen[rows], literals[places], sign * weights[places]
            if not is_plain[rows[0]]:
                row_literals = side_by_side(row_literals, ~sums.guards[rows, None])
                row_weights = side_by_side(row_weights, relief[rows, None])
            integers.formula.add_sums(row_literals, row_weights, -sign * bound[rows], domain)
