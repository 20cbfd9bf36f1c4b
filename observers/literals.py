"""An assignment of millions of 0/1 variables as lines of literals, such as `x1 -x2`, in bulk.

A block of words is a matrix of bytes with a column for each word. Zeros pad it, and are dropped from the text.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from cpbenchy.support.arrays import Ints

_WORDS_PER_LINE = 300  # of 11 characters at most for SAT, which allows 4096 in a line
_WORDS_AT_ONCE = 100 * _WORDS_PER_LINE  # a block that fits the processor's cache is three times as quick


def literal_lines(names: Iterable[tuple[str, Ints | Sequence[str]]], truths: Ints) -> list[str]:
    """The names come in runs: a prefix, and for each name the number or the text that follows it."""
    lines, done = [], 0
    for prefix, suffixes in names:
        for start in range(0, len(suffixes), _WORDS_AT_ONCE):
            rest = _bytes_of(suffixes[start : start + _WORDS_AT_ONCE])
            head, count = _bytes_of([prefix]), rest.shape[1]
            block = np.empty((1 + len(head) + len(rest) + 1, count), np.uint8)
            block[0] = (truths[done : done + count] == 0) * np.uint8(ord("-"))
            block[1 : 1 + len(head)], block[1 + len(head) : -1], block[-1] = head, rest, ord(" ")
            block[-1, _WORDS_PER_LINE - 1 :: _WORDS_PER_LINE] = ord("\n")
            lines += block.T.tobytes().translate(None, b"\0")[:-1].decode().split("\n")
            done += count
    return lines


def _bytes_of(words: Ints | Sequence[str]) -> NDArray[np.uint8]:
    if not isinstance(words, np.ndarray) or words.min() < 0:
        return np.array([str(word).encode() for word in words])[:, None].view(np.uint8).T
    digits = np.empty((len(str(words.max())), len(words)), np.uint8)
    rest = words.astype(np.min_scalar_type(words.max()))
    for place in range(len(digits)):
        tens = rest // 10
        digits[-1 - place], rest = (rest - 10 * tens + ord("0")) * ((rest > 0) | (place == 0)), tens
    return digits
