"""Reading the parts that hold only values: domains, tables and transitions."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from cpbenchy.formats.xcsp3.instance import MAX_INTEGER, Table
from cpbenchy.problem.domain import Domain, union
from cpbenchy.support.arrays import Ints, Mask
from cpbenchy.support.errors import FormatError, Unsupported, excerpt

Symbols = Mapping[str, int]

_CHUNK = 1 << 21
_NUMBERS_ONLY = bytes.maketrans(b"(,)*", b"   0")
_SYMBOL = re.compile(r"(?<![-+\w])[^\W\d]\w*")


def without_an_end(word: str) -> Unsupported:
    return Unsupported(f"the infinite value {word!r}; domains and ranges need finite bounds")


def read_value(word: str, symbols: Symbols) -> int:
    if word in symbols:
        return symbols[word]
    if re.fullmatch(r"[-+]?[0-9]{1,18}", word):
        return int(word)
    if re.fullmatch(r"[-+]?infinity", word):
        raise without_an_end(word)
    if re.fullmatch(r"[-+]?[0-9]+", word):
        raise Unsupported(f"the value {excerpt(word)}, which has more than 18 digits")
    raise FormatError(f"expected an integer, found {excerpt(word)}")


def read_domain(text: str, symbols: Symbols) -> Domain:
    """Values and ranges, as in `1 3..5`."""
    intervals = []
    for word in text.split():
        first, dots, last = word.partition("..")
        low = int(first) if first.isascii() and first.isdecimal() and len(first) < 19 else read_value(first, symbols)
        high = read_value(last, symbols) if dots else low
        if low > high:
            raise FormatError(f"expected a range from low to high, found {excerpt(word)}")
        intervals.append((low, high))
    return union(intervals)


def read_table(text: str, arity: int, symbols: Symbols) -> Table | Domain:
    if "%" in text:
        raise Unsupported("a parameter in a table")
    if arity == 1:
        if "*" in text:
            raise Unsupported("* in a table of one variable")
        return read_domain(re.sub(r"[()]", " ", text), symbols)
    if symbols:
        text = _SYMBOL.sub(lambda word: str(read_value(word[0], symbols)), text)
    pieces, start = [], 0
    while start < len(text):
        end = text.find(")", start + _CHUNK) + 1 or len(text)
        pieces.append(_read_rows(text[start:end].encode(), arity))
        start = end
    rows, stars = zip(*pieces or [_read_rows(b"", arity)], strict=True)
    return Table(np.concatenate(rows), np.concatenate(stars) if "*" in text else None)


def _read_rows(data: bytes, arity: int) -> tuple[Ints, Mask]:
    count = data.count(b"(")
    if data.translate(None, b"0123456789+-* \t\r\n") != (b"(" + b"," * (arity - 1) + b")") * count:
        raise _wrong_tuple(data.decode(), arity)
    compact = np.frombuffer(data.translate(None, b" \t\r\n"), np.uint8)
    openings = ((compact == ord("(")) | (compact == ord(","))).nonzero()[0]
    firsts = compact[openings + 1]
    stars = firsts == ord("*")
    # Before each tuple comes the end of another, and for the first that is the end of the text.
    if (compact[openings[::arity] - 1] != ord(")")).any() or _has_bare_sign(data):
        raise _wrong_tuple(data.decode(), arity)
    try:
        values = np.fromstring(data.translate(_NUMBERS_ONLY) + b" 0", np.int64, sep=" ")[:-1]
    except (ValueError, DeprecationWarning):
        raise _wrong_tuple(data.decode(), arity) from None
    empty_cells = (firsts == ord(",")) | (firsts == ord(")"))
    after_stars = compact[openings[stars] + 2]
    bare_stars = ((after_stars == ord(",")) | (after_stars == ord(")"))).sum()
    if len(values) != count * arity or empty_cells.any() or bare_stars != data.count(b"*"):
        raise _wrong_tuple(data.decode(), arity)
    if values.max(initial=0) > MAX_INTEGER or values.min(initial=0) < -MAX_INTEGER:
        raise Unsupported("an integer of more than 18 digits")
    is_small = values.min(initial=0) >= -(2**15) and values.max(initial=0) < 2**15
    rows: Any = values.astype(np.int16) if is_small else values
    return rows.reshape(count, arity), stars.reshape(count, arity)


def _has_bare_sign(data: bytes) -> bool:
    """numpy would give it to the next number, however far away."""
    if b"-" not in data and b"+" not in data:
        return False
    chars = np.frombuffer(data + b" ", np.uint8)
    return bool((((chars[:-1] == ord("-")) | (chars[:-1] == ord("+"))) & (chars[1:] - 48 > 9)).any())


def _wrong_tuple(text: str, arity: int) -> Exception:
    cell = r"\s*(?:[-+]?[0-9]+|\*)\s*"
    good = re.match(rf"(?>\s*\({cell}(?:,{cell}){{{arity - 1}}}\))*+", text)
    found = excerpt("".join(text[good.end() if good else 0 :].partition(")")[:2]))
    if re.search(r"[{≠≤≥<>=∁%]|\.\.", found):
        return Unsupported(f"a smart or compressed tuple, {found}")
    return FormatError(f"expected a tuple of {arity} integers, found {found}")


def read_transitions(text: str, symbols: Symbols) -> list[tuple[str, int, str]]:
    if "%" in text or "{" in text:
        raise Unsupported("a parameter or a set in transitions")
    triple = re.compile(r"\(\s*([^\s(),]+)\s*,\s*([^\s(),]+)\s*,\s*([^\s(),]+)\s*\)")
    if rest := triple.sub("", text).strip():
        raise FormatError(f"expected a transition (state,value,state), found {excerpt(rest)}")
    return [(source, read_value(value, symbols), target) for source, value, target in triple.findall(text)]
