"""Instances for `check_output` and `cpbenchy conform`."""

from collections.abc import Collection
from itertools import product
from random import Random

from hypothesis import strategies as st

from cpbenchy.testing import Case, Generator


def _text(capacity: int, weights: list[int]) -> str:
    return "".join(f"{number}\n" for number in (len(weights), capacity, *weights))


def _by_brute_force(capacity: int, weights: list[int]) -> Case:
    counts = [
        max(bins) + 1
        for bins in product(range(len(weights)), repeat=len(weights))
        if all(sum(w for w, own in zip(weights, bins, strict=True) if own == place) <= capacity for place in bins)
    ]
    return Case("bpp", _text(capacity, weights), "optimal" if counts else "unsat", min(counts, default=None), "min")


def _small(traits: Collection[str]) -> st.SearchStrategy[Case]:
    return st.builds(_by_brute_force, st.integers(5, 12), st.lists(st.integers(1, 7), min_size=1, max_size=4))


def _hard(traits: Collection[str], size: int, random: Random) -> Case:
    return Case("bpp", _text(1000, [random.randint(250, 500) for _ in range(size // 2 + 1)]), sense="min")


GENERATORS = {"bpp": Generator(_small, _hard, comment="#")}
