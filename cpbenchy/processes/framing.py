"""Messages of any size in a pipe. Each follows its length, so the reader never takes part of one for the whole."""

from __future__ import annotations

from collections.abc import Iterator

_HEADER = 8  # bytes that give a message's length


def framed(message: bytes) -> list[bytes]:
    return [len(message).to_bytes(_HEADER), message]


class Inbox:
    def __init__(self) -> None:
        self._received = bytearray()

    @property
    def is_amid_a_message(self) -> bool:
        return bool(self._received)

    def add(self, data: bytes) -> Iterator[bytearray]:
        """The messages that these bytes complete."""
        self._received += data
        while len(self._received) >= (end := _HEADER + int.from_bytes(self._received[:_HEADER])):
            message = self._received[_HEADER:end]
            del self._received[:end]
            yield message
