"""An output as the supervisor writes it: whole pieces from the worker, and one answer, whatever becomes of the worker.

With each solution that it announces, the worker hands over its *last words*: the answer to give if it says no more.
"""

from __future__ import annotations

import os
import select
import stat
from collections import deque
from contextlib import suppress


class Transcript:
    def __init__(self, path: str | None) -> None:
        """Without a path, it is standard output."""
        self.last_words = b""
        self.exit_code: int | None = None  # that goes with the last words, if they give a solution
        self.is_answered = False
        self.is_stand_in = False  # the last words were the answer
        self.has_status = False
        self.error: OSError | None = None
        self.backlog_bytes = 0
        self._backlog: deque[memoryview] = deque()
        self._draft: list[bytes] | None = None  # an answer that has begun, and is not known to be whole
        self._is_amid_a_line = False
        try:
            self.descriptor = os.open(path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666) if path else 1
            os.write(self.descriptor, b"")  # fails if it is open only for reading, where `select` would wait forever
            # A pipe that has room takes this much without blocking, even if its reader pauses.
            self._bytes_at_once = None if stat.S_ISREG(os.fstat(self.descriptor).st_mode) else select.PIPE_BUF
        except OSError as error:
            self.error = error

    @property
    def has_solution(self) -> bool:
        return self.exit_code is not None

    @property
    def is_amid_the_answer(self) -> bool:
        """A plugin is printing an answer of its own, for which there is no stand-in."""
        return self.has_status and not self.is_answered

    def add(self, text: bytes, has_status: bool, is_printed: bool) -> None:
        """Text that a plugin has printed may end in the middle of a line. That of an output is whole lines."""
        if self.is_stand_in or (has_status and self.has_status and not is_printed):
            if all(line.startswith((b"c ", b"%")) for line in text.splitlines()):  # only comments can follow
                self._queue(text, starts_a_line=True)
        elif has_status and self.has_solution and not self.is_answered:
            self._draft = [text]  # it replaces the draft of an output that has failed
        elif self._draft is not None:
            self._draft.append(text)
        else:
            self.has_status |= has_status
            self._queue(text, starts_a_line=has_status or not is_printed)

    def forget_earlier_solutions(self) -> None:
        """An `s` line that a plugin has printed so far, perhaps for another solver, is not the answer of the run."""
        if not self.is_answered:
            self._draft, self.has_status, self.exit_code = None, False, None

    def accept_answer(self) -> None:
        """The worker's answer is whole."""
        for number, text in enumerate(self._draft or ()):
            self.has_status = True
            self._queue(text, starts_a_line=not number)
        self._draft, self.is_answered = None, True

    def stand_in(self) -> None:
        """Answer with the last words, unless the worker has answered."""
        if not (self.is_answered or self.has_status):
            self._draft, self.is_answered, self.is_stand_in = None, True, True
            self._queue(self.last_words, starts_a_line=True)

    def write(self, waits: bool = False) -> None:
        """Write as much as the reader takes, or with `waits` all that is left."""
        try:
            while self._backlog and select.select([], [self.descriptor], [], None if waits else 0)[1]:
                with suppress(BlockingIOError):  # the stream is non-blocking, and another writer has taken the room
                    written = os.write(self.descriptor, self._backlog[0][: None if waits else self._bytes_at_once])
                    self.backlog_bytes -= written
                    if rest := self._backlog.popleft()[written:]:
                        self._backlog.appendleft(rest)
        except OSError as error:
            self.error, self.backlog_bytes = error, 0
            self._backlog.clear()

    def _queue(self, text: bytes, starts_a_line: bool) -> None:
        if text and not self.error:
            for piece in [b"\n", text] if starts_a_line and self._is_amid_a_line else [text]:
                self._backlog.append(memoryview(piece))
                self.backlog_bytes += len(piece)
            self._is_amid_a_line = not text.endswith(b"\n")
