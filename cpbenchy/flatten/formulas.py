"""Arrays of Boolean formulas. They stay unflattened until it is known whether they must hold or need a literal."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from cpbenchy.problem import Linear
from cpbenchy.problem.domain import INFINITY, Domain, complement, union
from cpbenchy.support.arrays import Ints


class Within(NamedTuple):
    sums: Linear
    domain: Domain
    sides: tuple[Linear, ...] = ()  # of an equation as it is written, since it may define one of them

    def __invert__(self) -> Within:
        return Within(self.sums, complement(self.domain))


class Junction(NamedTuple):
    """All, or any, of the parts. With `along`, the operands lie along the last axis of its one part."""

    is_all: bool
    parts: tuple[Formula, ...]
    along: bool = False

    def __invert__(self) -> Junction:
        return Junction(not self.is_all, tuple(~part for part in self.parts), self.along)


Formula = Within | Junction | Ints  # an array holds literals

DIFFERENCES: dict[str, Domain] = {
    "lt": ((-INFINITY, -1),),
    "le": ((-INFINITY, 0),),
    "ge": ((0, INFINITY),),
    "gt": ((1, INFINITY),),
    "eq": ((0, 0),),
    "ne": complement(((0, 0),)),
}


def compare(left: Linear, relation: str, right: Linear | Ints | int) -> Within:
    """The relation is lt, le, ge, gt, eq or ne."""
    return Within(left - right, DIFFERENCES[relation], (left, Linear.of(right)) if relation == "eq" else ())


def equal(left: Linear, right: Linear | Ints | int) -> Within:
    return compare(left, "eq", right)


def all_of(*parts: Formula) -> Junction:
    return Junction(True, parts)


def any_of(*parts: Formula) -> Junction:
    return Junction(False, parts)


def all_along(part: Formula) -> Junction:
    return Junction(True, (part,), along=True)


def any_along(part: Formula) -> Junction:
    return Junction(False, (part,), along=True)


def implies(premise: Formula, conclusion: Formula) -> Junction:
    return any_of(~premise, conclusion)


def between(value: Linear, low: Linear | Ints | int, high: Linear | Ints | int) -> Formula:
    low, high = Linear.of(low), Linear.of(high)
    if low.is_constant and high.is_constant and low.offset.size:
        widths = high.offset - low.offset
        if (widths == widths.flat[0]).all():
            return Within(value - low, union([(0, int(widths.flat[0]))]))
    return all_of(compare(value, "ge", low), compare(value, "le", high))


def member(value: Linear, low: Linear, high: Linear | None = None) -> Formula:
    """The value is one of those along the last axis of `low`, or in one of the ranges from `low` to `high`."""
    ends = (low, low if high is None else high)
    first = (0,) * (len(low.shape) - 1)
    if all(end.is_constant and (end.offset == end.offset[first]).all() for end in ends):
        shape = np.broadcast_shapes(value.shape, low.shape[:-1])
        return Within(value.broadcast_to(shape), union(zip(*(end.offset[first].tolist() for end in ends), strict=True)))
    return any_along(equal(value[..., None], low) if high is None else between(value[..., None], low, high))
