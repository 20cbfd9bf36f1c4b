"""An assignment of millions of 0/1 variables as lines of literals, such as `x1 -x2`, in a few numpy calls."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from cpbenchy.arrays import Ints, spelt

_WORDS_PER_LINE = 300  # of 11 characters at most for SAT, which allows 4096 in a line


def literal_lines(joined_names: str, truths: Ints) -> list[str]:
    """Each of the names is followed by a newline."""
    text, signs = _all_false(joined_names)
    text = text.copy()
    text[signs] *= truths == 0
    return text.tobytes().translate(None, b"\0").decode().split("\n")[:-1]


def numbered(count: int) -> str:
    return spelt("", np.arange(1, count + 1))


@lru_cache(maxsize=1)
def _all_false(joined_names: str) -> tuple[NDArray[np.uint8], Ints]:
    """The bytes of the lines, and the places of their minus signs."""
    text = np.frombuffer(bytearray(("\n" + joined_names).encode().replace(b"\n", b"\n-")), np.uint8)
    breaks = np.flatnonzero(text == ord("\n"))
    text[breaks] = ord(" ")
    text[breaks[::_WORDS_PER_LINE]] = text[breaks[-1]] = ord("\n")
    return text[1:-1], breaks[:-1]
