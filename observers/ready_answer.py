"""Keeping an output's answer ready with the supervisor, which prints it if the worker cannot."""

from __future__ import annotations

import threading
import time
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from cpbenchy.processes.supervisor import NoSupervisor, Supervisor
    from cpbenchy.search.incumbent import Solution

_QUICK_S = 0.05  # lines that took longer to format are not formatted again at the end


class ReadyAnswer:
    """The state of one output in one run. Its `path` is that of a file, or None for standard output."""

    def __init__(self, supervisor: Supervisor | NoSupervisor, path: str | None) -> None:
        self._supervisor, self.path = supervisor, path
        self.lock = threading.RLock()  # a stop can come from another thread while a long solution is being written
        self.announced: Solution | None = None  # the last solution that the output has told of
        self.is_final = False  # the output has begun its final answer
        self._announcing: Solution | None = None
        self._was_in_time: bool | None = None
        self._slow_lines: tuple[object, list[str]] | None = None

    def write(self, text: str, has_status: bool) -> None:
        self._supervisor.write(self.path, text, has_status)
        self.announced = self._announcing or self.announced  # so its `o` line is not repeated if the output then fails

    @contextmanager
    def announcing(self, solution: Solution | None, last_words: Callable[[], tuple[str, int | None]]) -> Iterator[None]:
        """What is written inside appears only once the supervisor has the answer that goes with it.

        `last_words` returns that answer and its exit code. It is called last, since an output may note the values
        for its answer after it has written its `o` line.
        """
        self._supervisor.begin_announcing(self.path)
        self._announcing = solution
        try:
            yield
            self.announced = solution
        finally:
            self._announcing = self._slow_lines = None
            try:
                self._supervisor.set_last_words(*last_words(), path=self.path)
            finally:
                self._supervisor.end_announcing()

    def lines(self, key: object, format_lines: Callable[[], list[str]]) -> list[str]:
        """Format the lines, unless that was slow the last time and the key is the same."""
        if (kept := self._slow_lines) and kept[0] == key:
            return kept[1]
        began, lines = time.monotonic(), format_lines()
        self._slow_lines = (key, lines) if time.monotonic() > began + _QUICK_S else None
        return lines

    def confirm(self, exit_code: int) -> bool:
        """Tell the supervisor, once, that the answer is whole. Returns False if it has printed the last words."""
        if self._was_in_time is None:
            self._was_in_time = self._supervisor.answered(self.path, exit_code)
        return self._was_in_time
