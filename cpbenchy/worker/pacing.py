"""Keeping a slow output from holding up the search."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

_FREE_S, _SHARE = 0.5, 0.25


class Allowance:
    """The time that the outputs may spend on announcing solutions: half a second, and a share of the run's time."""

    def __init__(self) -> None:
        self._began, self._spent_s = time.monotonic(), 0.0

    @property
    def is_used_up(self) -> bool:
        return self._spent_s > _FREE_S + _SHARE * (time.monotonic() - self._began)

    @contextmanager
    def spending(self) -> Iterator[None]:
        began = time.monotonic()
        yield
        self._spent_s += time.monotonic() - began
