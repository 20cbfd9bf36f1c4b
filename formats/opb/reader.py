"""From the text to flat arrays of statements, terms and factors.

Each number is cut down to `0` and all spaces go, so that `+3 ~x12 >= -1 ;` becomes `+0~x0>=-0;`. One regular
expression checks the grammar on that skeleton, and numpy reads the parts off it.
"""

import re
from typing import NamedTuple

import numpy as np

from cpbenchy.formats.numbers import naturals
from cpbenchy.support import files
from cpbenchy.support.arrays import Ints, Mask
from cpbenchy.support.errors import FormatError, excerpt, located

FIRST_NAMED = 10**9  # a variable that is not called x1, x2... gets a number from here on
# What a statement is: a constraint by its relation, or one of the three that start with a word.
KINDS = (">=", "<=", "!=", "=", ">", "<", "min:", "max:", "soft:")
_CODES = b"GLN=><mMS"
_SPELLINGS = {**dict(zip(KINDS, _CODES.decode(), strict=True)), "≥": "G", "≤": "L", "≠": "N", "==": "="}

_COMMENT = re.compile(rb"^[ \t]*\*.*|(?<=;)[ \t]*\*.*", re.M)
_OTHER_LETTER = rb"(?!\xe2\x89[\xa0\xa4\xa5])[\xc2-\xf4][\x80-\xbf]+"  # in UTF-8, but for the three relations
_NAME = rb'"[^"\n]*"|(?:[A-Za-z_]|%b)(?:[\w.]|\[[\w,.]*\]|%b)*' % (_OTHER_LETTER, _OTHER_LETTER)
_WORD = re.compile(rb"((?i:min|max|soft)[ \t]*:|%b|[0-9][A-Za-wyz_])" % _NAME)
_NUMBERED = re.compile(rb"x[1-9][0-9]{0,8}")
_ODD_X = re.compile(rb"x(?![1-9][0-9]{0,8}+[^x0-9\[])")
_TERMS = rb"(?>[-+]?0(?>\*?~?x0)++)*+"
_STATEMENTS = re.compile(rb"(?>(?:(?:\[\+?0\])?%b[GLN=><][-+]?0|[mM]%b|S(?:\+?0)?);)*+" % (_TERMS, _TERMS))
_KIND_OF_CODE = np.array([_CODES.find(byte) for byte in range(256)])


class Statements(NamedTuple):
    """Each array has an entry for each statement, term or factor of the file, in order."""

    kinds: Ints  # indices into KINDS
    bounds: Ints  # the right-hand side, or after `soft:` the top cost; 0 without one
    has_bound: Mask
    weights: Ints  # -1 unless the constraint is soft
    term_counts: Ints
    coefficients: Ints
    factor_counts: Ints
    factors: Ints  # the number of a variable, or `~number` where it is negated


class Text(NamedTuple):
    statements: Statements
    names: list[str]  # of the variables from FIRST_NAMED on
    declared_variables: int  # x1 up to this exist, even if no statement has them


def read_opb(path: str) -> Text:
    with located(path):
        return _Reader().read(path)


class _Words(dict[bytes, bytes]):
    """What each word of the general format becomes in the restricted one."""

    def __init__(self) -> None:
        self.names: list[str] = []

    def __missing__(self, word: bytes) -> bytes:
        if word.endswith(b":"):
            self[word] = _SPELLINGS[word[:-1].strip().lower().decode() + ":"].encode()
        elif word[:1].isdigit():
            self[word] = b"?"  # 1e5 must not become 1 times e5
        elif _NUMBERED.fullmatch(word):
            self[word] = word
        elif not (word.isascii() or word.startswith(b'"') or _is_identifier(word)):
            self[word] = b"?"  # a typographic minus or space must not become a variable, or part of one
        else:
            self[word] = b"x%d " % (FIRST_NAMED + len(self.names))
            self.names.append(word.decode(errors="replace"))
        return self[word]


class _Reader:
    def __init__(self) -> None:
        self.words = _Words()
        self.declared: dict[bytes, int] = {}
        self.has_objective = False

    def read(self, path: str) -> Text:
        parts, unfinished, line, last_line = [], bytearray(), 1, 0
        for _, block in files.line_blocks(path):
            if not (unfinished or self.declared or last_line):  # the header is in the comments before any statement
                header = re.search(rb"#variable=.*", re.split(rb"(?m)^[ \t]*[^*\s]", block, maxsplit=1)[0])
                counts = re.findall(rb"#(variable|constraint)=\s*(\d{1,18})", header[0] if header else b"")
                self.declared = {key: int(count) for key, count in counts}
            block = _COMMENT.sub(b"", block) if b"*" in block else block
            if unfinished and b";" not in block:
                unfinished += block
                files.check_size(len(unfinished), files.MAX_LINE_BYTES, "a statement", line=line)
                continue
            text = bytes(unfinished) + block
            end = text.rfind(b";") + 1
            with located(line=line):
                parts.append(self._statements(text[:end], line))
            unfinished, line = bytearray(text[end:]), line + text.count(b"\n", 0, end)
            if end:
                last_line = line
            blank = len(unfinished) - len(unfinished.lstrip())
            unfinished, line = unfinished[blank:], line + unfinished.count(b"\n", 0, blank)
        if unfinished:
            found = excerpt(unfinished[:1000].decode(errors="replace"))
            raise FormatError(f"expected ';' after {found}, found the end of the file", line=line)
        statements = Statements(*map(np.concatenate, zip(*parts, strict=True)))
        if not (len(statements.kinds) or self.declared):
            raise FormatError("expected a header or a constraint, found the end of the file", line=1)
        # More constraints than declared is a sloppy header, and fewer is a file that was cut short.
        found, declared = (statements.kinds < KINDS.index("min:")).sum(), self.declared.get(b"constraint", 0)
        if found < declared:
            raise FormatError(
                f"expected {declared} constraints as the header declares, found {found}", line=last_line or 1
            )
        # The header counts x1 to xN. Files that count from x0 exist too, and for other names it says nothing.
        names = self.words.names
        numbered = max(self.declared.get(b"variable", 0) - len(names), 0) if names in ([], ["x0"]) else 0
        return Text(statements, names, numbered)

    def _restricted(self, text: bytes) -> bytes:
        """The text with only numbered variables, and with one character for each relation and keyword."""
        keyword = re.match(rb"\s*(min|max|soft):", text)
        rest = text[keyword.end() :] if keyword else text
        if rest.translate(None, b"0123456789x~+-*<>=![]; \t\n") or _ODD_X.search(rest):
            pieces = _WORD.split(text)
            pieces[1::2] = map(self.words.__getitem__, pieces[1::2])
            text = b"".join(pieces)
        elif keyword:
            text = text[: keyword.start(1)] + _SPELLINGS[f"{keyword[1].decode()}:"].encode() + rest
        for spelling in ("≥", "≤", "≠", ">=", "<=", "!=", "=="):
            if spelling.encode()[0] in text:  # far quicker than a search for two bytes
                text = text.replace(spelling.encode(), _SPELLINGS[spelling].encode())
        return text

    def _statements(self, written: bytes, line: int) -> Statements:
        text = self._restricted(written)
        padded = np.frombuffer(b" " + text, np.uint8)
        is_digit = padded - 48 < 10
        kept = np.where(is_digit[1:], np.uint8(48), padded[1:])[~(is_digit[1:] & is_digit[:-1])]
        skeleton = kept.tobytes().translate(None, b" \t\n\f")
        well_formed = _STATEMENTS.match(skeleton)
        assert well_formed
        if well_formed.end() < len(skeleton):
            wrong = skeleton.count(b";", 0, well_formed.end())
            raise _fault(written, wrong, line, "terms, a relation and an integer, as in '+2 x1 -1 x2 >= 1 ;'")

        chars = np.frombuffer(b";;" + skeleton, np.uint8)
        places, numbers = (chars == 48).nonzero()[0], naturals(text, line)
        before, after = chars[places - 1], chars[places + 1]
        numbers = np.where(before == ord("-"), -numbers, numbers)
        is_factor = before == ord("x")
        is_weight, is_bound = after == ord("]"), ~is_factor & (after == ord(";"))
        is_coefficient = ~(is_factor | is_weight | is_bound)
        ends = (chars == ord(";")).nonzero()[0][2:]

        def per_statement(which: Mask, default: int) -> Ints:
            result = np.full(len(ends), default, numbers.dtype)
            result[ends.searchsorted(places[which])] = numbers[which]
            return result

        kinds = _KIND_OF_CODE[np.frombuffer(skeleton.translate(None, b"0x~+-*[];"), np.uint8)]
        for heading in (kinds >= KINDS.index("min:")).nonzero()[0].tolist():
            if self.has_objective:
                raise _fault(written, heading, line, "one objective")
            self.has_objective = True
        has_bound = np.zeros(len(ends), bool)
        has_bound[ends.searchsorted(places[is_bound])] = True
        factors = numbers[is_factor].astype(np.int64, copy=False)
        return Statements(
            kinds,
            per_statement(is_bound, 0),
            has_bound,
            per_statement(is_weight, -1),
            np.diff(places[is_coefficient].searchsorted(ends), prepend=0),
            numbers[is_coefficient],
            np.diff(is_factor.cumsum()[is_coefficient], append=len(factors)),
            np.where(chars[places[is_factor] - 2] == ord("~"), ~factors, factors),
        )


def _is_identifier(word: bytes) -> bool:
    return word.translate(None, b".[,]").decode(errors="replace").isidentifier()


def _fault(text: bytes, statement: int, line: int, expected: str) -> FormatError:
    pieces = text.split(b";", statement + 1)
    start = len(text) - len(b";".join(pieces[statement:]).lstrip())
    found = b" ".join(pieces[statement].split()).decode(errors="replace") + " ;"
    shown = found if len(found) <= 80 else f"{found[:38]} ... {found[-38:]}"
    return FormatError(f"expected {expected}, found {shown!r}", line=line + text.count(b"\n", 0, start))
