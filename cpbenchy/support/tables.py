"""Rows as aligned text, CSV or JSON. Names and messages stay text in each."""

import csv
import json
import re
import sys
from collections.abc import Sequence
from typing import Any

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def printable(text: str) -> str:
    """A terminal would obey control characters."""
    return text if text.isprintable() else _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def print_rows(columns: Sequence[str], rows: Sequence[Sequence[Any]], style: str) -> None:
    if style == "json":
        lines = (json.dumps(dict(zip(columns, row, strict=True))) for row in rows)
        print("[", ",\n".join(lines), "]", sep="\n")
    elif style == "csv":
        csv.writer(sys.stdout, lineterminator="\n").writerows([columns, *([*map(_csv_cell, row)] for row in rows)])
    else:
        print(*_aligned(columns, rows), sep="\n")


def _aligned(columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> list[str]:
    padded = []
    for place, name in enumerate(columns):
        values = [row[place] for row in rows]
        cells = [name, *map(_text_cell, values)]
        width, is_numeric = max(map(len, cells)), any(type(value) in (int, float) for value in values)
        padded.append([cell.rjust(width) if is_numeric else cell.ljust(width) for cell in cells])
    return ["  ".join(line).rstrip() for line in zip(*padded, strict=True)]


def _text_cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else printable(str(value))


def _csv_cell(value: Any) -> Any:
    if isinstance(value, str):  # a spreadsheet would run it as a formula
        return printable(f"'{value}" if value.lstrip(" ").startswith(_FORMULA_STARTS) else value)
    return json.dumps(value) if isinstance(value, dict | list) else value
