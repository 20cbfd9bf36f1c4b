"""The best solution so far, in memory that a race shares with the engines that it forks."""

import mmap

import numpy as np

from cpbenchy.support.arrays import Ints


class Noticeboard:
    def __init__(self, variable_count: int) -> None:
        self._cells = np.frombuffer(mmap.mmap(-1, 8 * (variable_count + 2)), np.int64)
        self._seen = 0

    def post(self, values: Ints) -> None:
        """The edition is written before the values and after them, so that a reader can tell a torn copy."""
        self._cells[0] += 1
        self._cells[2:] = values
        self._cells[1] = self._cells[0]

    def news(self) -> Ints | None:
        if (edition := int(self._cells[1])) == self._seen:
            return None
        values = self._cells[2:].copy()
        if self._cells[0] != edition:
            return None
        self._seen = edition
        return values
