"""The values of the incumbent, in memory that a race shares with the engines that it forks."""

import mmap

import numpy as np

from cpbenchy.support.arrays import Ints

_STARTED, _FINISHED, _VALUES = 0, 1, slice(2, None)  # the first two cells count the writes


class SharedAssignment:
    """It has one writer and no lock, since a reader can be paused or killed at any moment."""

    def __init__(self, variable_count: int) -> None:
        self._cells = np.frombuffer(mmap.mmap(-1, 8 * (variable_count + 2)), np.int64)
        self._last_read = 0

    def write(self, values: Ints) -> None:
        self._cells[_STARTED] += 1
        self._cells[_VALUES] = values
        self._cells[_FINISHED] = self._cells[_STARTED]

    def read_if_changed(self) -> Ints | None:
        if (version := int(self._cells[_FINISHED])) == self._last_read:
            return None
        values = self._cells[_VALUES].copy()
        if self._cells[_STARTED] != version:  # a write has begun meanwhile, so the copy may mix two solutions
            return None
        self._last_read = version
        return values
