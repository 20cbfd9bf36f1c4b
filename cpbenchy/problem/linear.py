"""Arrays of linear expressions, which index and broadcast as numpy arrays do."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from cpbenchy.problem.domain import INFINITY
from cpbenchy.support.arrays import Ints, as_rows, distinct, side_by_side
from cpbenchy.support.errors import Unsupported


class TooLarge(Unsupported):
    """Tighter bounds may help."""


def check_magnitude(estimate: Any) -> None:
    """Refuse numbers that could wrap around in numpy. The estimate is a float array, which cannot wrap."""
    if np.abs(estimate).max(initial=0) >= INFINITY // 2:
        raise TooLarge("arithmetic on integers of more than 61 bits")


class Linear:
    """For each index, `offset + sum(coefficients * variables)`, summed over the last axis of those two.

    Variable 0 is always zero, so it pads short expressions.
    """

    __slots__ = ("coefficients", "offset", "variables")
    __array_ufunc__ = None  # so that `array + linear` comes here

    def __init__(self, variables: Ints, coefficients: Ints, offset: Ints) -> None:
        self.variables, self.coefficients, self.offset = variables, coefficients, np.asarray(offset)

    @staticmethod
    def of_variables(variables: Ints) -> Linear:
        column = np.asarray(variables)[..., None]
        return Linear(column, np.ones(column.shape, np.int64), np.zeros(column.shape[:-1], np.int64))

    @staticmethod
    def of_literals(literals: Ints) -> Linear:
        """1 where the literal is true, and 0 elsewhere."""
        negated = (literals < 0).astype(np.int64)
        return Linear((literals ^ -negated)[..., None], (1 - 2 * negated)[..., None], negated)

    @staticmethod
    def of(value: Linear | Ints | int) -> Linear:
        """The value itself, or a constant."""
        if isinstance(value, Linear):
            return value
        offset = np.asarray(value, np.int64)
        no_terms = np.empty((*offset.shape, 0), np.int64)
        return Linear(no_terms, no_terms, offset)

    @staticmethod
    def concatenate(parts: Sequence[Linear]) -> Linear:
        """Join along the last axis."""
        width = max(part.width for part in parts)
        padded = [part.padded(width) for part in parts]
        return Linear(
            np.concatenate([part.variables for part in padded], axis=-2),
            np.concatenate([part.coefficients for part in padded], axis=-2),
            np.concatenate([part.offset for part in padded], axis=-1),
        )

    @property
    def shape(self) -> tuple[int, ...]:
        return self.offset.shape

    @property
    def arrays(self) -> tuple[Ints, Ints, Ints]:
        return self.variables, self.coefficients, self.offset

    @property
    def width(self) -> int:
        """The number of terms in each expression."""
        return self.variables.shape[-1]

    @property
    def is_constant(self) -> bool:
        return not self.variables.any()

    def __len__(self) -> int:
        return len(self.offset)

    def __getitem__(self, index: Any) -> Linear:
        with_terms = (*index, slice(None)) if isinstance(index, tuple) else (index, slice(None))
        return Linear(self.variables[with_terms], self.coefficients[with_terms], self.offset[index])

    def reshape(self, *shape: int) -> Linear:
        offset = self.offset.reshape(shape)
        with_terms = (*offset.shape, self.width)
        return Linear(self.variables.reshape(with_terms), self.coefficients.reshape(with_terms), offset)

    def broadcast_to(self, shape: tuple[int, ...]) -> Linear:
        if shape == self.shape:
            return self
        variables, coefficients = (
            np.broadcast_to(a, (*shape, self.width)) for a in (self.variables, self.coefficients)
        )
        return Linear(variables, coefficients, np.broadcast_to(self.offset, shape))

    def transposed(self) -> Linear:
        """With the last two axes swapped."""
        return Linear(self.variables.swapaxes(-2, -3), self.coefficients.swapaxes(-2, -3), self.offset.swapaxes(-1, -2))

    def padded(self, width: int) -> Linear:
        if width == self.width:
            return self
        zeros = np.zeros(width - self.width, np.int64)
        return Linear(side_by_side(self.variables, zeros), side_by_side(self.coefficients, zeros + 1), self.offset)

    def trimmed(self) -> Linear:
        """Without the terms that are padding in every expression."""
        used = as_rows(self.variables).any(axis=0)
        return self if used.all() else Linear(self.variables[..., used], self.coefficients[..., used], self.offset)

    def value(self, values: Ints) -> Ints:
        return np.einsum("...k,...k->...", self.coefficients, values[self.variables]) + self.offset

    def plain_variables(self) -> Ints:
        """Where an expression is nothing but a variable, that variable, and 0 elsewhere."""
        if not self.width:
            return np.zeros(self.shape, np.int64)
        is_plain = (self.coefficients[..., 0] == 1) & (self.offset == 0) & ~self.variables[..., 1:].any(axis=-1)
        return self.variables[..., 0] * is_plain

    def merged(self) -> Linear:
        """A single expression with one term for each variable, and none that is zero."""
        firsts, ranks = distinct(self.variables)
        coefficients = np.zeros(len(firsts), self.coefficients.dtype)
        np.add.at(coefficients, ranks, self.coefficients)
        used = (coefficients != 0) & (self.variables[firsts] != 0)
        return Linear(self.variables[firsts][used], coefficients[used], self.offset)

    def __add__(self, other: Linear | Ints | int) -> Linear:
        other = Linear.of(other)
        offset = self.offset + other.offset
        check_magnitude(offset)
        first, second = self.trimmed().broadcast_to(offset.shape), other.trimmed().broadcast_to(offset.shape)
        if not (first.width and second.width):
            only = first if first.width else second
            return Linear(only.variables, only.coefficients, offset)
        variables = np.concatenate([first.variables, second.variables], axis=-1)
        return Linear(variables, np.concatenate([first.coefficients, second.coefficients], axis=-1), offset)

    __radd__ = __add__

    def __neg__(self) -> Linear:
        return Linear(self.variables, -self.coefficients, -self.offset)

    def __sub__(self, other: Linear | Ints | int) -> Linear:
        return self + -Linear.of(other)

    def __rsub__(self, other: Ints | int) -> Linear:
        return -self + other

    def __mul__(self, factor: Ints | int) -> Linear:
        factor = np.asarray(factor, np.int64)
        check_magnitude(self.offset * factor.astype(float))
        check_magnitude(self.coefficients * factor[..., None].astype(float))
        coefficients = self.coefficients * factor[..., None]
        variables = np.where(coefficients, self.variables, 0)
        return Linear(variables, np.where(variables, coefficients, 1), self.offset * factor)

    def sum(self) -> Linear:
        """The sum over the last axis."""
        check_magnitude(self.offset.sum(axis=-1, dtype=float))
        shape = (*self.shape[:-1], self.shape[-1] * self.width)
        return Linear(
            self.variables.reshape(shape), self.coefficients.reshape(shape), self.offset.sum(axis=-1)
        ).trimmed()


def reach(coefficients: Ints, offset: Ints) -> Any:
    """For each expression over 0/1 variables, about how far from 0 it can get. Exact if the numbers are wide."""
    kind = object if object in (coefficients.dtype, offset.dtype) else float
    return np.abs(coefficients).sum(axis=-1, dtype=kind) + np.abs(offset.astype(kind))


def weighted_sum(literals: Ints, weights: Ints, offset: Ints | int = 0) -> Linear:
    """`offset + sum(weights * literals)` along the last axis, wide if it has to be."""
    offset = np.asarray(offset, object if isinstance(offset, int) and abs(offset) >= INFINITY else None)
    kind = object if np.any(reach(weights, offset) >= INFINITY // 4) else np.int64
    weights, negated = weights.astype(kind, copy=False), literals < 0
    offset = np.asarray(offset.astype(kind) + np.asarray((weights * negated).sum(axis=-1), kind), kind)
    return Linear(np.where(negated, ~literals, literals), np.where(negated, -weights, weights), offset)
