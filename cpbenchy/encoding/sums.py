"""Bounded sums of different lengths, in the one form from which they are all encoded."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cpbenchy.support.arrays import Ints, Mask, starts_of


class Sums(NamedTuple):
    """Where a row's guard is true, the sum of its terms lies between `low` and `high`.

    A term counts from 0 to its `reach`: it is `coefficient * variable`, less the least value of that.
    The terms lie end to end, and no row is empty. Wide sums have Python's integers for numbers.
    """

    guards: Ints
    low: Ints
    high: Ints
    counts: Ints  # of terms
    variables: Ints
    coefficients: Ints
    reach: Ints

    @staticmethod
    def joined(parts: Sequence[Sums]) -> Sums:
        return Sums(*map(np.concatenate, zip(*parts, strict=True)))

    @property
    def rows(self) -> Ints:
        """For each term."""
        return np.arange(len(self.counts)).repeat(self.counts)

    @property
    def most(self) -> Ints:
        return self.by_row(np.add, self.reach)

    def by_row(self, operation: np.ufunc, of_terms: Any) -> Any:
        return operation.reduceat(of_terms, starts_of(self.counts))

    def where(self, is_kept: Mask) -> Sums:
        if is_kept.all():
            return self
        of_terms = is_kept.repeat(self.counts)
        return Sums(*(part[is_kept] for part in self[:4]), *(part[of_terms] for part in self[4:]))

    def mirrored(self, is_chosen: Mask) -> Sums:
        """The chosen rows with all their terms negated, so that lower and upper bounds change places."""
        most = self.most
        return self._replace(
            low=np.where(is_chosen, most - self.high, self.low),
            high=np.where(is_chosen, most - self.low, self.high),
            coefficients=np.where(is_chosen.repeat(self.counts), -self.coefficients, self.coefficients),
        )

    def reduced(self) -> Sums:
        """With each row divided by the greatest common divisor of its coefficients."""
        divisors = self.by_row(np.gcd, np.abs(self.coefficients))
        of_terms = divisors.repeat(self.counts)
        return self._replace(
            low=-(-self.low // divisors),
            high=self.high // divisors,
            coefficients=self.coefficients // of_terms,
            reach=self.reach // of_terms,
        )

    def signed_bounds(self) -> tuple[Ints, Ints]:
        """The bounds on the sum of `coefficient * (variable - its lower bound)`."""
        shift = self.by_row(np.add, self.reach * (self.coefficients < 0))
        return self.low - shift, self.high - shift
