"""From the text to arrays of clauses."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from cpbenchy.formats.numbers import naturals
from cpbenchy.problem.problem import check_variable_count
from cpbenchy.support import files
from cpbenchy.support.arrays import Ints, Mask, ragged_rows
from cpbenchy.support.errors import FormatError, excerpt, located

_COMMENT = re.compile(rb"^[ \t]*c.*|[ \t]c(?:[ \t].*)?$", re.M | re.I)
_HEADER = re.compile(rb"p[ \t]+(cnf|wcnf)[ \t]+([0-9]{1,18})[ \t]+([0-9]{1,18})(?:[ \t]+([0-9]{1,4000}))?[ \t]*", re.I)
_TRAILER = re.compile(rb"^[ \t]*%[ \t]*$", re.M)
_ZERO = re.compile(rb"0(?<![0-9]0)0*+\s")
_PLAIN = b"0123456789- \n"
_HARD = -1  # in the place of a weight


class _Header(NamedTuple):
    is_weighted: bool = True
    variables: int = 0
    clauses: int = 0
    top: int | None = None


class Batch(NamedTuple):
    """Clauses of one length."""

    literals: Ints
    weights: Ints | None  # None if they are hard


def read_dimacs(path: str, is_maxsat: bool) -> tuple[int, list[Batch]]:
    """The number of variables, and the clauses. A negative literal `-v` becomes `~v`."""
    with located(path):
        reader = _Reader(is_maxsat)
        batches = list(reader.read(path))
    return reader.variable_count, batches


class _Reader:
    def __init__(self, is_maxsat: bool) -> None:
        self.is_maxsat = is_maxsat
        self.header: _Header | None = None
        self.variable_count = self.clause_count = 0
        self.unfinished, self.line = bytearray(), 1  # the text of the clause that is still open, and where it starts
        self.last_line = 1  # that holds anything

    def read(self, path: str) -> Iterator[Batch]:
        blocks = files.line_blocks(path)
        for first_line, block in blocks:
            if block.translate(None, _PLAIN + b"h"):
                block = _COMMENT.sub(b"", block) if b"c" in block or b"C" in block else block
                # SATLIB files end with "%" and a lone "0", which would read as an empty clause.
                if b"%" in block and (trailer := _TRAILER.search(block)):
                    rest = chain([block[trailer.end() :]], (more for _, more in blocks))
                    words = (word for more in rest for word in _COMMENT.sub(b"", more).split(maxsplit=2))
                    if list(islice(words, 2)) not in ([], [b"0"]):
                        line = first_line + block.count(b"\n", 0, trailer.start())
                        raise FormatError("expected nothing but 0 after the line %, found more", line=line)
                    block = block[: trailer.start()]
            if not self.unfinished:
                self.line = first_line
            elif len(self.unfinished) > 1 << 16 and not _ZERO.search(block):  # a long clause is parsed once it ends
                self.unfinished += block
                files.check_size(len(self.unfinished), files.MAX_LINE_BYTES, "a clause", line=self.line)
                continue
            if self.header is None:
                block = self._take_header(block)
            with located(line=self.line):
                yield from self._clauses(bytes(self.unfinished) + block) if self.header else ()
        self._check_end()

    def _take_header(self, block: bytes) -> bytes:
        """The block without its header. Until there is one, blocks must be blank."""
        start = len(block) - len(block.lstrip())
        first, line = block[start:].partition(b"\n")[0], self.line + block.count(b"\n", 0, start)
        if not first:
            return block
        if self.is_maxsat and first[:1] not in b"pP":
            self.header = _Header()
            return block
        match = _HEADER.fullmatch(first)
        is_weighted = match is not None and match[1].lower() == b"wcnf"
        if not match or (is_weighted and not self.is_maxsat) or (match[4] and not is_weighted):
            expected = "p wcnf VARIABLES CLAUSES TOP" if self.is_maxsat else "p cnf VARIABLES CLAUSES"
            raise FormatError(
                f"expected the header {expected!r}, found {excerpt(first.decode(errors='replace'))}", line=line
            )
        self.header = _Header(is_weighted, int(match[2]), int(match[3]), int(match[4]) if match[4] else None)
        self.variable_count = self.header.variables
        check_variable_count(self.variable_count, line)
        return block[:start] + block[start + len(first) :]

    def _clauses(self, text: bytes) -> Iterator[Batch]:
        assert self.header
        places, numbers, is_h = self._tokens(text)
        is_end = numbers == 0
        if self.header.is_weighted:
            # A weight can be 0 too. Zeros in a row take turns: an end, a weight, an end.
            positions = np.arange(len(numbers))
            is_end &= (positions - np.maximum.accumulate(np.where(is_end, 0, positions))) % 2 == 1
        ends = is_end.nonzero()[0]
        starts, taken = np.concatenate([[0], ends + 1])[:-1], int(ends[-1]) + 1 if len(ends) else 0

        def check(wrong: Ints, expected: str) -> None:
            if len(wrong):
                self._refuse(text, places[wrong[0]], expected)

        weights = np.full(len(ends), 1 if self.is_maxsat else _HARD)
        if self.header.is_weighted:
            weights, is_hard = numbers[starts], is_h[starts]
            check(starts[weights < 0], "h or a weight of 0 or more")
            weights[is_hard if self.header.top is None else is_hard | (weights >= self.header.top)] = _HARD
            numbers[starts], is_h[starts] = 0, False
            starts += 1
        check(is_h[:taken].nonzero()[0], "a literal or 0")
        if (variables := np.abs(numbers[:taken])).max(initial=0) > self.variable_count:
            self.variable_count = int(variables.max())
            check_variable_count(self.variable_count, self.line + text.count(b"\n", 0, places[variables.argmax()]))
        literals = numbers[:taken].astype(np.int64, copy=False)
        literals -= literals < 0  # -v becomes ~v
        for rows, cells in ragged_rows(starts, ends - starts, weights == _HARD):
            yield Batch(literals[cells], None if weights[rows[0]] == _HARD else weights[rows])

        self.clause_count += len(ends)
        rest = int(places[taken]) if taken < len(places) else len(text)
        self.unfinished = bytearray(text[rest:])
        if len(places):
            self.last_line = self.line + text.count(b"\n", 0, places[-1])
        if self.unfinished:
            self.line += text.count(b"\n", 0, rest)

    def _tokens(self, text: bytes) -> tuple[Ints, Ints, Mask]:
        """Where each word starts, its value, and whether it is `h`, which has the value 1."""
        padded = np.frombuffer(b" " + text + b" ", np.uint8)
        before, chars, after = padded[:-2], padded[1:-1], padded[2:]
        places = ((chars > 32) & (before <= 32)).nonzero()[0]
        firsts, seconds = chars[places], after[places]
        is_h = ((firsts | 32) == ord("h")) & (seconds <= 32)
        is_signed = ((firsts == ord("-")) | (firsts == ord("+"))) & (seconds - 48 < 10)
        # Those are all the characters other than digits and spaces, unless some word is no number.
        if len(text.translate(None, b"0123456789 \t\n\f")) != is_h.sum() + is_signed.sum():
            wrong = re.search(rb"(?<![^ \t\n\f])(?![-+]?[0-9]+[ \t\n\f]|[hH][ \t\n\f])[^ \t\n\f]", text + b" ")
            self._refuse(text, wrong.start() if wrong else 0, "an integer")
        numbers = naturals(text.translate(bytes.maketrans(b"hH", b"11")) if is_h.any() else text, self.line)
        return places, np.where(firsts == ord("-"), -numbers, numbers), is_h

    def _refuse(self, text: bytes, place: int, expected: str) -> None:
        word = text[place : place + 100].split(b"\n")[0].split(b" ")[0].decode(errors="replace")
        raise FormatError(f"expected {expected}, found {excerpt(word)}", line=self.line + text.count(b"\n", 0, place))

    def _check_end(self) -> None:
        if self.header is None and not self.is_maxsat:
            raise FormatError("expected the header 'p cnf VARIABLES CLAUSES', found the end of the file", line=1)
        if self.unfinished:
            raise FormatError("expected 0 at the end of the clause, found the end of the file", line=self.line)
        # More clauses than declared is a sloppy header, and fewer is a file that was cut short.
        if self.header and self.clause_count < self.header.clauses:
            message = f"expected {self.header.clauses} clauses as the header declares, found {self.clause_count}"
            raise FormatError(message, line=self.last_line)
