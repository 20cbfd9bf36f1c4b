"""Names for the variables of a Problem in a format that has identifiers and arrays."""

import math
import re
from collections import defaultdict
from collections.abc import Collection
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from cpbenchy.support.arrays import Ints, distinct

_LONGEST = 100  # each name is padded to the longest one while it is written
_IDENTIFIER = re.compile(rf"[A-Za-z]\w{{0,{_LONGEST - 1}}}", re.A)
_CELL = re.compile(r"(\w+)\[(-?\d{1,9}(?:(?:,|\]\[)-?\d{1,9}){0,5})\]", re.A)


class Array(NamedTuple):
    name: str
    places: Ints  # of its cells among the own names
    indices: Ints  # a row for each of those cells
    first: Ints  # the least index in each dimension
    shape: tuple[int, ...]


class Identifiers:
    """Names such as `x[0][1]` and `x[0,1]` are gathered into arrays. A name that the format cannot hold is changed."""

    def __init__(self, own_names: list[str], reserved: Collection[str], counts_from_zero: bool) -> None:
        self.arrays: list[Array] = []
        self.names = list(own_names)  # as the file has them
        self.renamed: list[int] = []
        self._taken, self._numbers = set(reserved), count(1)
        cells = defaultdict(list)
        for place, name in enumerate(own_names):
            if "[" in name and (cell := _CELL.fullmatch(name)):
                indices = cell[2].replace("][", ",")
                cells[cell[1], indices.count(",") + 1].append((place, indices))
            elif not self._take(name):
                self.renamed.append(place)
        for (name, dimensions), members in cells.items():
            places = np.array([place for place, _ in members])
            rows = np.array(",".join(text for _, text in members).split(","), np.int64).reshape(-1, dimensions)
            first = rows.min(axis=0) * (not counts_from_zero)
            shape = tuple((rows.max(axis=0) - first + 1).tolist())
            is_array = (rows >= first).all() and len(distinct(rows)[0]) == len(rows)
            if is_array and math.prod(shape) <= 10_000 + 100 * len(rows) and self._take(name):
                self.arrays.append(Array(name, places, rows, first, shape))
                for place, text in members:
                    self.names[place] = f"{name}[{text.replace(',', '][') if counts_from_zero else text}]"
            else:
                self.renamed += places.tolist()
        for place in self.renamed:
            plain = re.sub(r"\W+", "_", own_names[place], flags=re.A).strip("_")[: _LONGEST - 20]
            self.names[place] = self.new(plain if plain[:1].isalpha() else f"v_{plain}")
        self.prefix = "aux"  # no name so far starts with it
        while any(name.startswith(self.prefix) for name in self._taken):
            self.prefix += "_"

    def new(self, wanted: str) -> str:
        """This identifier if it is free, and otherwise a similar one."""
        numbered = (f"{wanted}_{number}" for number in self._numbers)
        return next(filter(self._take, chain([wanted], numbered)))

    def _take(self, name: str) -> bool:
        if is_free := name not in self._taken and _IDENTIFIER.fullmatch(name) is not None:
            self._taken.add(name)
        return is_free
