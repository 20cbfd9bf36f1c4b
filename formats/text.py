"""Writing text in bulk.

A `Text` is an array of strings. Its last axis holds their bytes, and bytes of 0 are padding that `write` leaves out.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from cpbenchy.problem import Linear
from cpbenchy.problem.fields import Kind, count_of, fields_of, some_of
from cpbenchy.support.arrays import Ints, Mask, side_by_side

Text = NDArray[Any]

_CELLS_AT_ONCE = 1 << 15


def words(strings: Sequence[str]) -> Text:
    packed = np.array([string.encode() for string in strings], np.bytes_)
    return packed.view(np.uint8).reshape(len(packed), packed.itemsize)


@cache
def _groups_of_digits() -> Text:
    """Four digits in each entry: first each number as the start of a longer one, and then with leading zeros."""
    numbers = range(10_000)
    return words([*(str(number or "") for number in numbers), *(f"{number:04}" for number in numbers)]).view("u4")[:, 0]


def digits(numbers: Ints, plus: str = "\0") -> Text:
    """The integers, of any size. `plus` is the sign of those that are not negative."""
    numbers = np.asarray(numbers)
    if numbers.dtype == object:
        spelt = words([f"{plus * (number >= 0)}{number}" for number in numbers.ravel().tolist()])
        return spelt.reshape(*numbers.shape, spelt.shape[1])
    rest = np.abs(numbers.astype(np.int64, copy=False))
    count = (len(str(rest.max(initial=0))) + 3) // 4
    groups = np.empty((*numbers.shape, count + 1), "<u4")
    groups[..., 0] = np.where(numbers < 0, ord("-"), ord(plus)) | (numbers == 0) * (ord("0") << 8)
    for place in range(count, 0, -1):
        higher = rest // 10_000
        groups[..., place] = _groups_of_digits()[rest - 10_000 * (higher - (higher > 0))]
        rest = higher
    return groups.view(np.uint8)


def joined(*parts: Text | str) -> Text:
    """The parts one after another, broadcast as numpy does."""
    texts: list[Text] = [np.frombuffer(one.encode(), np.uint8) if isinstance(one, str) else one for one in parts]
    return side_by_side(*texts)


def only(where: Mask, *parts: Text | str) -> Text:
    """The joined parts where the mask is true, and nothing elsewhere."""
    return joined(*parts) * np.asarray(where)[..., None]


def either(where: Mask, if_true: Text | str, if_false: Text | str) -> Text:
    return joined(only(where, if_true), only(~where, if_false))


def listed(items: Text, separator: str = "", where: Mask | None = None) -> Text:
    """One string for each row of items. With `where`, only those items are listed."""
    if where is not None and not where.all():
        items = only(where, only(where.cumsum(axis=-1) > 1, separator), items)
    elif separator:
        items = joined(separator, items)
        items[..., :1, : len(separator)] = 0
    return items.reshape(*items.shape[:-2], items.shape[-2] * items.shape[-1])


def write(file: BinaryIO, *parts: Text | str) -> None:
    file.write(joined(*parts).tobytes().translate(None, b"\0"))


def write_lines(file: BinaryIO, lines: Iterable[str]) -> None:
    file.writelines(f"{line}\n".encode() for line in lines)


def slices(count: int, width: int = 1) -> Iterator[slice]:
    """So many rows in parts whose text is small."""
    step = max(_CELLS_AT_ONCE // max(width, 1), 1)
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


def pieces(constraint: Kind) -> Iterator[Kind]:
    """The constraint's rows in parts whose text is small."""
    count = count_of(constraint)
    parts = (part for _, part in fields_of(constraint))
    cells = sum(part.variables.size + part.offset.size if isinstance(part, Linear) else part.size for part in parts)
    return (some_of(constraint, np.arange(one.start, one.stop)) for one in slices(count, cells // max(count, 1)))
