"""Sets of integers, as sorted and separate closed intervals."""

from collections.abc import Iterable

Domain = tuple[tuple[int, int], ...]

# Stands for an open end. No value in a Problem's 64-bit arrays reaches it.
INFINITY = 1 << 62


def union(intervals: Iterable[tuple[int, int]]) -> Domain:
    merged: list[tuple[int, int]] = []
    for low, high in sorted(intervals):
        if low > high:
            continue
        if merged and low <= merged[-1][1] + 1:
            merged[-1] = (merged[-1][0], max(high, merged[-1][1]))
        else:
            merged.append((low, high))
    return tuple(merged)


def of_values(values: Iterable[int]) -> Domain:
    return union((value, value) for value in values)


def clipped(domain: Domain, low: int, high: int) -> Domain:
    return union((max(first, low), min(last, high)) for first, last in domain)


def complement(domain: Domain) -> Domain:
    lows = [-INFINITY, *(high + 1 for _, high in domain)]
    highs = [*(low - 1 for low, _ in domain), INFINITY]
    return union(zip(lows, highs, strict=True))
