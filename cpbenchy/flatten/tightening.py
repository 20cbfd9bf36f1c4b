"""Tightening bounds through arithmetic relations, before a Problem exists. It uses Python's exact integers."""

from __future__ import annotations

import copy
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from cpbenchy.flatten.arithmetic import integer_root

Bounds = tuple[int, int]
Range = tuple[int, int, int]  # a node, and bounds for it
Deductions = Iterator[Range]

# `OPEN` stands for a missing bound. It stays beyond `_LARGEST` when it is divided by any real bound.
OPEN, _LARGEST = 1 << 512, 1 << 128
_MOST_EXPONENT = 129  # which takes any base but 0, 1 and -1 beyond `_LARGEST`
# A cycle such as x < y < x could creep through a domain value by value. So a change is passed on only if it takes
# this share off the range, and only this often for each node.
_LEAST_SHARE, _MOST_CHANGES = 32, 40
_LONG = 8  # nodes of a relation


class Network:
    """Nodes are numbers from 0. Each has bounds, within which it lies in every solution of the relations."""

    def __init__(self) -> None:
        self.bounds: list[Bounds] = []
        self.is_feasible = True
        self._relations: list[tuple[Callable[..., Deductions], tuple[Any, ...]]] = []
        self._users: list[list[int]] = []
        self._changes: list[int] = []
        self._waiting = deque[int](), deque[int]()  # the long relations wait until the short ones are done
        self._is_long: list[bool] = []
        self._is_waiting: set[int] = set()

    def add(self, low: int = -OPEN, high: int = OPEN) -> int:
        self.bounds.append((low, high))
        self._users.append([])
        self._changes.append(0)
        return len(self.bounds) - 1

    def size(self, node: int) -> int:
        return _size(self.bounds[node])

    def linear(self, weights: Sequence[int], nodes: Sequence[int], low: int, high: int) -> None:
        """The weighted sum lies from `low` to `high`."""
        self._post(_linear, nodes, list(zip(weights, nodes, strict=True)), low, high)

    def product(self, left: int, right: int, result: int) -> None:
        if left == right:
            return self.power(left, self.add(2, 2), result)
        self._post(_product, (left, right, result), left, right, result)

    def division(self, dividend: int, divisor: int, quotient: int, remainder: int) -> None:
        """Truncated towards zero."""
        nodes = dividend, divisor, quotient, remainder
        self._post(_division, nodes, *nodes)
        self.product(divisor, quotient, multiple := self.add())
        self.linear((1, 1, -1), (multiple, remainder, dividend), 0, 0)

    def power(self, base: int, exponent: int, result: int) -> None:
        """A negative exponent gives the truncated reciprocal."""
        self._post(_power, (base, exponent, result), base, exponent, result)

    def absolute(self, node: int, result: int) -> None:
        self._post(_absolute, (node, result), node, result)

    def one_of(self, items: Sequence[int], result: int) -> None:
        self._post(_one_of, (*items, result), items, result)

    def extremum(self, items: Sequence[int], result: int, is_maximum: bool) -> None:
        self.one_of(items, result)
        for item in items:
            self.linear((1, -1), (item, result) if is_maximum else (result, item), -OPEN, 0)

    def narrow(self, node: int, low: int, high: int) -> None:
        old_low, old_high = self.bounds[node]
        low = max(old_low, min(low, _LARGEST)) if low >= -_LARGEST else old_low
        high = min(old_high, max(high, -_LARGEST)) if high <= _LARGEST else old_high
        if low > high:
            self.is_feasible = False
        elif low > old_low or high < old_high:
            self.bounds[node] = low, high
            is_closed = old_low == -OPEN < low or old_high == OPEN > high
            is_large = (low - old_low + old_high - high) * _LEAST_SHARE > old_high - old_low
            # Products and powers depend on the order of magnitude and the sign of each end.
            is_large |= _order(low) != _order(old_low) or _order(high) != _order(old_high)
            if is_closed or (is_large and self._changes[node] < _MOST_CHANGES):
                self._changes[node] += 1
                self._wake(self._users[node])

    def tighten(self) -> None:
        while self._is_waiting and self.is_feasible:
            self._is_waiting.remove(number := (self._waiting[0] or self._waiting[1]).popleft())
            deduce, arguments = self._relations[number]
            for deduction in deduce(self.bounds, *arguments):
                self.narrow(*deduction)

    def supposing(self, assumptions: Iterable[Range]) -> Network:
        """A tightened copy in which some nodes have narrower bounds. It takes no further nodes or relations."""
        other = copy.copy(self)
        other.bounds, other._changes = self.bounds.copy(), [0] * len(self.bounds)
        other._waiting, other._is_waiting = (deque(), deque()), set()
        for node, low, high in assumptions:
            other.narrow(node, low, high)
            other._wake(self._users[node])
        other.tighten()
        return other

    def _post(self, deduce: Callable[..., Deductions], nodes: Sequence[int], *arguments: Any) -> None:
        self._is_long.append(len(nodes) > _LONG)
        for node in nodes:
            self._users[node].append(len(self._relations))
        self._wake([len(self._relations)])
        self._relations.append((deduce, arguments))

    def _wake(self, numbers: list[int]) -> None:
        for number in numbers:
            if number not in self._is_waiting:
                self._is_waiting.add(number)
                self._waiting[self._is_long[number]].append(number)


def _order(value: int) -> int:
    return value.bit_length() if value > 0 else -value.bit_length()


def _size(bounds: Bounds) -> int:
    return max(-bounds[0], bounds[1])


def _least_size(bounds: Bounds) -> int:
    return max(bounds[0], -bounds[1], 0)


def _nonzero_ends(bounds: Bounds) -> list[int]:
    """Of the negative part, and of the positive part."""
    low, high = bounds
    return [low, min(high, -1)] * (low < 0) + [max(low, 1), high] * (high > 0)


def _linear(bounds: list[Bounds], terms: list[tuple[int, int]], low: int, high: int) -> Deductions:
    ranges = [(weight * bounds[node][weight < 0], weight * bounds[node][weight >= 0]) for weight, node in terms]
    least, most = sum(ends[0] for ends in ranges), sum(ends[1] for ends in ranges)
    for (weight, node), (own_least, own_most) in zip(terms, ranges, strict=True):
        floor = low - most + own_most if low > -OPEN else -OPEN
        ceiling = high - least + own_least if high < OPEN else OPEN
        if weight and (floor > own_least or ceiling < own_most):
            floor, ceiling = (floor, ceiling) if weight > 0 else (ceiling, floor)
            yield node, -(-floor // weight), ceiling // weight


def _product(bounds: list[Bounds], left: int, right: int, result: int) -> Deductions:
    corners = [a * b for a in bounds[left] for b in bounds[right]]
    yield result, min(corners), max(corners)
    for factor, other in (left, right), (right, left):
        divisors = _nonzero_ends(bounds[other])
        if divisors and (_least_size(bounds[other]) or _least_size(bounds[result])):  # or else any factor gives 0
            pairs = [(value, divisor) for value in bounds[result] for divisor in divisors]
            yield factor, min(-(-a // b) for a, b in pairs), max(a // b for a, b in pairs)


def _division(bounds: list[Bounds], dividend: int, divisor: int, quotient: int, remainder: int) -> Deductions:
    (low, high), most = bounds[dividend], max(_size(bounds[divisor]) - 1, 0)
    yield remainder, min(max(low, -most), 0), max(min(high, most), 0)
    divisors = _nonzero_ends(bounds[divisor])
    if corners := [abs(a) // abs(b) * (1 if a * b > 0 else -1) for a in (low, high) for b in divisors]:
        yield quotient, min(corners), max(corners)


def _raised(base: int, exponent: int) -> int:
    """Of natural numbers."""
    exponent = min(exponent, _MOST_EXPONENT)
    return OPEN if (base.bit_length() - 1) * exponent >= _MOST_EXPONENT else base**exponent


def _power(bounds: list[Bounds], base: int, exponent: int, result: int) -> Deductions:
    (low, _), (first, last) = bounds[base], bounds[exponent]
    least, most = _least_size(bounds[base]), _size(bounds[base])
    largest = max(_raised(most, max(last, 0)), 1)
    smallest = _raised(least, first) if least and first >= 0 else 0
    yield result, smallest if low >= 0 or (first == last and first % 2 == 0) else -largest, largest
    if (limit := _size(bounds[result])) < OPEN:
        if first > 0:
            yield base, -(root := integer_root(limit, first)), root
        if least > 1:
            yield exponent, -OPEN, _exponents_below(least, limit + 1) - 1
    if (needed := _least_size(bounds[result])) > 1:
        yield exponent, _exponents_below(most, needed) if most > 1 else 1, OPEN
        if low >= 0 and last > 0:
            yield base, integer_root(needed - 1, last) + 1, OPEN


def _exponents_below(base: int, limit: int) -> int:
    """How many natural exponents keep the power below the limit. The base is at least 2."""
    count = max(int(math.log(limit, base)) - 1, 0)
    while base**count < limit:
        count += 1
    return count


def _absolute(bounds: list[Bounds], node: int, result: int) -> Deductions:
    yield result, _least_size(bounds[node]), _size(bounds[node])
    (low, high), (least, most) = bounds[node], bounds[result]
    yield node, least if low > -least else -most, -least if high < least else most


def _one_of(bounds: list[Bounds], items: Sequence[int], result: int) -> Deductions:
    if items:
        yield result, min(bounds[item][0] for item in items), max(bounds[item][1] for item in items)
