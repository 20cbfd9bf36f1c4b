"""Arrays and sets, written as MiniZinc writes them in a solution."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

from cpbenchy.formats.minizinc.words import listed_set


class Axis(NamedTuple):
    """An index set."""

    labels: Sequence[Any]  # a range, or the names from an enum

    @property
    def is_plain(self) -> bool:
        return isinstance(self.labels, range) and self.labels.start == 1

    def __str__(self) -> str:
        return f"{self.labels[0]}..{self.labels[-1]}"


def integer_set(values: list[int]) -> str:
    return f"{values[0]}..{values[-1]}" if values and values[-1] - values[0] < len(values) else listed_set(values)


def array(axes: list[Axis], items: list[Any], is_nested: bool) -> str:
    """Within another value, MiniZinc drops the index sets. They are kept here, or it could not read the array back."""
    if not items or (len(axes) == 1 and axes[0].is_plain):
        return f"[{_joined('%s', items)}]"
    if is_nested or len(axes) > 2:
        return f"array{len(axes)}d({', '.join(map(str, axes))}, [{_joined('%s', items)}])"
    if len(axes) == 1:
        return f"[{_joined('%s: %s', axes[0].labels, items)}]"
    return _matrix(axes[0], axes[1], items)


def _joined(form: str, *columns: Sequence[Any]) -> str:
    """One call of `%` is several times as fast as one for each item."""
    values: list[Any] = [None] * (len(columns) * len(columns[0]))
    for place, column in enumerate(columns):
        values[place :: len(columns)] = column
    return (f"{form}, " * len(columns[0]))[:-2] % tuple(values)


def _matrix(rows: Axis, columns: Axis, items: list[Any]) -> str:
    """Each column is as wide as its widest cell."""
    count, labels = len(columns.labels), () if columns.is_plain else columns.labels
    parts = [items[place::count] for place in range(count)]
    widths = [_width(part) for part in parts]
    widths = [max(width, len(str(label))) for width, label in zip(widths, labels, strict=False)] or widths
    form, margin = ", ".join([f"%{width}s" for width in widths]), 0
    if not rows.is_plain:
        margin = _width(rows.labels) + 2
        form = f"%{margin - 2}s: {form}"
        items = list(chain.from_iterable(zip(rows.labels, *parts, strict=True)))
    heading = "".join([f"{label:>{width}}: " for label, width in zip(labels, widths, strict=False)])
    body = f"| {form}\n " * len(rows.labels) % tuple(items)
    return f"\n[| {' ' * margin}{heading}\n {body}|]" if heading else f"\n[{body}|]"


def _width(cells: Sequence[Any]) -> int:
    return max(len(str(min(cells))), len(str(max(cells)))) if type(cells[0]) is int else max(map(len, cells))
