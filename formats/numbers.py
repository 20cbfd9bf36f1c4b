"""Reading integers in bulk, for the formats that are mostly integers."""

import re
import sys

import numpy as np

from cpbenchy.support.arrays import Ints
from cpbenchy.support.errors import Unsupported

MAX_DIGITS = 20_000
_DIGITS_ONLY = bytes(byte if 48 <= byte <= 57 else 32 for byte in range(256))


def saturated_naturals(text: bytes) -> Ints:
    """The value of each run of digits, or the largest 64-bit integer for any that is larger."""
    return np.fromstring(text.translate(_DIGITS_ONLY) + b" 0", np.int64, sep=" ")[:-1]


def naturals(text: bytes, first_line: int) -> Ints:
    """The value of each run of digits. If one has more than 18, the array holds Python's integers."""
    numbers = saturated_naturals(text)
    if numbers.max(initial=0) < 10**18:
        return numbers
    words = re.findall(rb"[0-9]+", text)
    if max(map(len, words)) > MAX_DIGITS:
        line = first_line + text.count(b"\n", 0, text.find(max(words, key=len)))
        raise Unsupported(f"an integer of more than {MAX_DIGITS:,} digits", line=line)
    sys.set_int_max_str_digits(0)  # sums of them have to be printed too
    return np.array(list(map(int, words)), object)
