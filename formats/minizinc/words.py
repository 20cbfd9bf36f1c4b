"""The values of many FlatZinc items as text, computed in bulk."""

from collections.abc import Callable, Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np

from cpbenchy.formats.minizinc.reader import Set, Variable
from cpbenchy.formats.minizinc.sets import members
from cpbenchy.support.arrays import Ints, starts_of

_TRUTHS = np.array(["false", "true"], object)


def listed_set(values: Sequence[Any]) -> str:
    return "{" + ",".join(map(str, values)) + "}"


class Words:
    """For a list of integers, Booleans, sets and variables. All work that needs no solution is done once."""

    def __init__(self, items: list[Any], spell_set: Callable[[list[int]], str] = listed_set) -> None:
        self.spell_set = spell_set
        self.fixed = np.array([None if type(item) is Variable else self._constant(item) for item in items], object)
        kinds = np.array([item.kind if type(item) is Variable else "" for item in items], str)
        self.places = {kind: (kinds == kind).nonzero()[0] for kind in ("int", "bool", "set")}
        integers, booleans, sets = ([items[place] for place in places.tolist()] for places in self.places.values())
        self.integers, self.booleans = (
            np.array([one.number for one in some], np.int64) for some in (integers, booleans)
        )
        # A set has a variable for each value that it can hold.
        self.bits = np.fromiter(chain.from_iterable(one.number for one in sets), np.int64)
        self.members = np.fromiter(chain.from_iterable(members(one.domain) for one in sets), np.int64)
        self.first_bits = starts_of(np.array([len(one.number) for one in sets], np.int64))

    def _constant(self, item: Any) -> Any:
        if type(item) is Set:
            return self.spell_set(members(item.domain).tolist())
        return _TRUTHS[int(item)] if type(item) is bool else item

    def __call__(self, values: Ints) -> list[Any]:
        """From a value for each variable of the Problem. Integers stay numbers, which `%s` formats most quickly."""
        words = self.fixed.copy()
        words[self.places["int"]] = values[self.integers]
        words[self.places["bool"]] = _TRUTHS[values[self.booleans]]
        present = values[self.bits].nonzero()[0]
        held, starts = self.members[present].tolist(), present.searchsorted(self.first_bits).tolist()
        words[self.places["set"]] = [self.spell_set(held[a:b]) for a, b in pairwise([*starts, len(held)])]
        return words.tolist()
