"""What a run tells while it goes on. Events travel as lines of a file, which also works across a cluster."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple


class Event(NamedTuple):
    t: float  # seconds since the run started
    kind: str
    data: dict[str, Any]


def json_line(record: Any) -> bytes:
    # numpy's numbers and arrays are what plugins most often have in hand.
    return json.dumps(record, default=lambda v: v.tolist() if hasattr(v, "tolist") else str(v)).encode() + b"\n"


def append_event(path: str | os.PathLike[str], event: Event) -> None:
    line = json_line(event._asdict())
    with open(path, "ab", buffering=0) as file:  # one write, so that the lines of several threads never mix
        file.write(line)


def read_events(path: str | os.PathLike[str]) -> list[Event]:
    return list(Tail(path).events())


class Tail:
    """Follows a file that another process writes."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path, self.size, self._unfinished = path, 0, bytearray()

    def lines(self, most_bytes: int = -1) -> list[bytes]:
        """The whole lines that are new since the last call."""
        with suppress(FileNotFoundError), open(self.path, "rb") as file:
            if os.fstat(file.fileno()).st_size < self.size:  # the run has started again
                self.size, self._unfinished = 0, bytearray()
            file.seek(self.size)
            self.size += len(new := file.read(most_bytes))
            self._unfinished += new
            if b"\n" in new:
                *lines, rest = bytes(self._unfinished).split(b"\n")
                self._unfinished = bytearray(rest)
                return lines
        return []

    def events(self) -> Iterator[Event]:
        for line in self.lines():
            with suppress(ValueError, TypeError):  # a line that a kill or a full disk has cut short
                yield Event(**json.loads(line))
