"""The declared names, and the variables that references such as `x[2][1..3]` stand for."""

import math
import re
from collections.abc import Sequence

import numpy as np

from cpbenchy.formats.xcsp3.instance import VARIABLE, Terms
from cpbenchy.formats.xcsp3.tuples import read_value
from cpbenchy.support.arrays import Ints, spans
from cpbenchy.support.errors import FormatError, Unsupported, excerpt

UNDEFINED = VARIABLE  # variable 0
MAX_TERMS = 200_000_000
REFERENCE = re.compile(r"([^\W\d][\w\x02]*)((?:\[(?:\x02*[0-9]+(?:\.\.\x02*[0-9]+)?)?\])*)")


def check_size(counts: np.ndarray) -> None:
    if counts.sum(dtype=float) > MAX_TERMS:
        raise Unsupported(f"a list or group of more than {MAX_TERMS:,} items")


class Names:
    """Variables, arrays and symbols, as places in one row of cells that hold their terms."""

    def __init__(self) -> None:
        self.places: dict[str, tuple[int, ...]] = {}  # the first cell, then the shape
        self.cells = np.empty(1024, np.int64)
        self.used = 0

    def declare(self, name: str, terms: Terms) -> None:
        if name in self.places:
            raise FormatError(f"expected a new id, found {name!r} again")
        self.places[name] = (self.used, *terms.shape)
        start, self.used = self.used, self.used + terms.size
        if self.used > len(self.cells):
            self.cells = np.resize(self.cells, 2 * self.used)
        self.cells[start : self.used] = terms.ravel()

    def place(self, name: str, axes: int) -> tuple[int, ...]:
        if name not in self.places:
            raise FormatError(f"expected a declared variable, found {name!r}")
        if len(self.places[name]) != axes + 1:
            raise FormatError(f"expected {len(self.places[name]) - 1} indices after {name!r}, found {axes}")
        return self.places[name]

    def select(self, names: Sequence[str], which: Ints, forms: Sequence[int], numbers: Ints) -> tuple[Terms, Ints]:
        """The terms of many references of one form, end to end, and how many each gave.

        Reference i is to `names[which[i]]`. `forms` says how many of its `numbers[i]` each bracket holds.
        """
        places = np.array([self.place(name, len(forms)) for name in names])[which]
        owner, cell, columns = np.arange(len(which)), np.zeros(len(which), np.int64), iter(numbers.T)
        bounds, totals = [], np.ones(len(which))
        for size, form in zip(places.T[1:], forms, strict=True):
            low = next(columns) if form else size * 0
            high = next(columns) if form == 2 else low if form else size - 1
            if (wrong := (high >= size) | (low > high)).any():
                i = wrong.argmax()
                found = f"{low[i]}..{high[i]}" if form == 2 else low[i]
                raise FormatError(f"expected an index of {names[which[i]]!r} in 0..{size[i] - 1}, found {found}")
            bounds.append((size, form, low, high))
            totals *= high - low + 1
        check_size(totals)  # before any axis is written out
        for size, form, low, high in bounds:
            if form == 1:
                cell = cell * size[owner] + low[owner]
            else:
                counts = (high - low + 1)[owner]
                cell, owner = spans(cell * size[owner] + low[owner], counts), owner.repeat(counts)
        terms = self.cells[places[owner, 0] + cell]
        if (undefined := terms == UNDEFINED).any():
            if all(form == 1 for form in forms):
                i = undefined.argmax()
                found = names[which[i]] + "".join(f"[{index}]" for index in numbers[i])
                raise FormatError(f"expected a variable, found {found}, which has no domain")
            terms, owner = terms[~undefined], owner[~undefined]  # a range skips the holes of its array
        return terms, np.bincount(owner, minlength=len(which))

    def matrix_width(self, reference: str) -> int:
        """The number of columns of a matrix written like `x[][1..4]`."""
        match = REFERENCE.fullmatch(reference)
        if not match:
            raise Unsupported(f"a matrix written as {reference[:40]!r}")
        brackets = re.findall(r"\[(\d*)(\.\.)?(\d*)\]", match[2])
        start, *shape = self.place(match[1], len(brackets))
        if sum(bool(dots or not low) for low, dots, _ in brackets) != 2:
            raise FormatError(f"expected a matrix of two dimensions, found {excerpt(reference)}")
        index = tuple(
            slice(read_value(low, {}), read_value(high or low, {}) + 1) if low else slice(None)
            for low, _, high in brackets
        )
        cells = self.cells[start : start + math.prod(shape)].reshape(shape)[index]
        if (cells == UNDEFINED).any():  # a list skips them, which would shift the rows
            raise Unsupported("a matrix with undefined cells")
        return [size for size, (low, dots, _) in zip(cells.shape, brackets, strict=True) if dots or not low][1]
