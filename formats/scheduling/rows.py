"""Lines of small integers, as the scheduling formats have them."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from cpbenchy.support.errors import FormatError, excerpt

_NUMBERS = re.compile(r"(?>\s*-?[0-9]{1,15}(?!\S))*+\s*")
_BANNER = re.compile(r"[-+*=_]{3}\D*|EOF|END OF DATA", re.I)  # such as OR-Library's "+++++ EOF +++++"


class Row(NamedTuple):
    line: int
    text: str

    @property
    def is_numbers(self) -> bool:
        return bool(_NUMBERS.fullmatch(self.text))

    def numbers(self) -> list[int]:
        if not self.is_numbers:
            wrong = next(word for word in self.text.split() if not _NUMBERS.fullmatch(word))
            raise FormatError(f"expected an integer of up to 15 digits, found {excerpt(wrong)}", line=self.line)
        return list(map(int, self.text.split()))


def rows_of(text: str) -> list[Row]:
    """Without blank lines, banners and `#` comments."""
    rows, line, place = [], 1, 0
    for match in re.finditer(r"\S.*", text):  # splitting would cost memory for each blank line
        line, place = line + text.count("\n", place, match.start()), match.start()
        if (content := match[0].partition("#")[0].rstrip()) and not _BANNER.fullmatch(content):
            rows.append(Row(line, content))
    return rows


class Numbers:
    """The integers of some rows, taken one after the other."""

    def __init__(self, rows: Iterable[Row], end: str = "the end of the file") -> None:
        self._rows, self._end = iter(rows), end
        self._left: list[int] = []
        self.line = 1

    def take(self, what: str, low: int = 0, high: int | None = None) -> int:
        if not self._has_more():
            raise FormatError(f"expected {what}, found {self._end}", line=self.line)
        number = self._left.pop()
        if number < low or (high is not None and number > high):
            allowed = f"of {low} or more" if high is None else f"from {low} to {high}"
            raise FormatError(f"expected {what} {allowed}, found {number}", line=self.line)
        return number

    def take_many(self, count: int, what: str, low: int = 0, high: int | None = None) -> list[int]:
        return [self.take(what, low, high) for _ in range(count)]

    def end_row(self) -> None:
        """A record may take several rows, but shares none. Otherwise a lost number could shift all that follow."""
        if self._left:
            raise FormatError(f"expected the end of the row, found {self._left[-1]}", line=self.line)

    def finish(self) -> None:
        if self._has_more():
            raise FormatError(f"expected {self._end}, found {self._left[-1]}", line=self.line)

    def _has_more(self) -> bool:
        while not self._left and (row := next(self._rows, None)):
            self.line, self._left = row.line, row.numbers()[::-1]
        return bool(self._left)


def check_count(rows: list[Row], count: int, what: str, last_line: int) -> None:
    if len(rows) != count:
        line = rows[min(count, len(rows) - 1)].line if rows else last_line
        raise FormatError(f"expected {count} rows of {what}, found {len(rows)}", line=line)
