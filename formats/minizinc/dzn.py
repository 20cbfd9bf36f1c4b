"""Data files as plain Python values."""

import math
import re
from typing import Any, NamedTuple

from cpbenchy.formats.minizinc.syntax import TOO_DEEP, Call, Name, Parser
from cpbenchy.support.errors import FormatError, InstanceError, Unsupported

MAX_IMPLIED = 5_000_000


_CONSTRUCTS = {
    **dict.fromkeys(("|", "in", "where"), "a comprehension"),
    **{word: f"an expression with {word}" for word in ("if", "let", "not", "intersect", "diff", "symdiff", "/", "^")},
    "[": "an index into an array",
}


class _DataParser(Parser):
    def fault(self, expected: str) -> InstanceError:
        """A data file may hold any expression of MiniZinc, but only plain ones are read here."""
        before = self.tokens[self.position - 1]
        if construct := _CONSTRUCTS.get(before if before in ("if", "let", "not") else self.next):
            is_comprehension = self.next != "|" or "in" in self.tokens[self.position : self.position + 20]
            if is_comprehension and expected not in ("a value", "a name", "'='"):
                return Unsupported(f"{construct} in a data file that is read without its model", line=self.line())
        return super().fault(expected)


class _Assignment(NamedTuple):
    expression: Any
    start: int  # among the tokens
    end: int


class _Known(dict[str, Any]):
    """The values so far. Names and ranges let a short file stand for a huge one, so what they add is counted."""

    def __init__(self, parser: Parser) -> None:
        self.parser, self.assignments = parser, dict[str, _Assignment]()
        self.sizes: dict[str, int] = {}
        self.implied = 0
        self.begun: set[str] = set()

    def imply(self, size: int) -> None:
        self.implied += size
        if self.implied > MAX_IMPLIED:
            raise Unsupported(f"names and ranges that stand for more than {MAX_IMPLIED:,} items")

    def __missing__(self, name: str) -> Any:
        """A value is computed when it is first needed, since the order of the assignments means nothing."""
        if name in self.begun:
            raise FormatError(f"expected a value for {name}, found one that depends on {name} itself")
        self.begun.add(name)
        (expression, start, end), before = self.assignments[name], self.implied
        try:
            self[name] = value = _value(expression, self, is_whole=True)
        except RecursionError:  # long chains of operators or of names
            raise Unsupported(TOO_DEEP) from None
        except InstanceError as error:
            error.line = error.line or self.parser.line(start)
            raise
        except (TypeError, ValueError, ZeroDivisionError, OverflowError) as error:
            message = f"expected operands that fit in the value of {name}: {error}"
            raise FormatError(message, line=self.parser.line(start)) from None
        if not isinstance(value, int | float | range):
            self.sizes[name] = (len(value) if isinstance(value, str) else (end - start) // 2) + self.implied - before
        return value


def parse_dzn(text: str) -> dict[str, Any]:
    known = _Known(parser := _DataParser(text))
    while parser.next:
        start, name = parser.position, str(parser.name())
        parser.expect("=")
        if name in known.assignments:
            raise FormatError(f"expected one assignment to {name}, found another", line=parser.line(start))
        known.assignments[name] = _Assignment(parser.expression(), start, parser.position)
        if parser.next:
            parser.expect(";")
    # Enums come first, because their members may be used anywhere. Of two sets with one member, the larger is the enum.
    for name in sorted(known.assignments, key=lambda name: -_new_names(known.assignments[name].expression, known)):
        try:
            known[name]
        except Unsupported as error:
            error.line = error.line or parser.line(known.assignments[name].start)
            raise
    return {name: known[name] for name in known.assignments}


def _new_names(expression: Any, known: _Known) -> int:
    """How many members it lists, if it may be an enum."""
    match expression:
        case Call("{}", items) if all(isinstance(item, Name) and item not in known.assignments for item in items):
            return len(items)
        case Call("++", [Call("{}") as left, right]):
            return _new_names(left, known) + _new_names(right, known)
    return 0


def _value(expression: Any, known: _Known, is_whole: bool = False) -> Any:
    if isinstance(expression, Name):
        if expression == "_":
            raise Unsupported("_ in a data file")
        if expression not in known.assignments:
            return str(expression)  # a member of an enum, or an index set that only the model knows
        value = known[str(expression)]
        known.imply(known.sizes.get(expression, 0))
        return value
    if isinstance(expression, list):
        _check_labels(expression, known)
        return [_value(item.arguments[1] if _is_labelled(item) else item, known) for item in expression]
    if not isinstance(expression, Call):
        return expression
    if expression.name == "()" and all(map(_is_labelled, expression.arguments)):
        record = {str(label): _value(item, known) for _, (label, item) in expression.arguments}
        if len(record) < len(expression.arguments):
            raise FormatError("expected each field of a record once, found one twice")
        return record
    if expression.name == "[||]":
        return _matrix(expression.arguments, known)
    if expression.name == "++":  # its operands may be the parts of an enum
        left, right = (_value(part, known, is_whole) for part in expression.arguments)
        if not isinstance(left, list | str | tuple):
            raise TypeError("++ joins arrays or strings")
        return left + right
    operands = [_value(operand, known) for operand in expression.arguments]
    match expression.name, operands:
        case "{}", _:
            is_enum = is_whole and operands and all(isinstance(item, Name) for item in expression.arguments)
            is_new = is_enum and all(isinstance(item, str) for item in operands) and not _enum_of(operands[0], known)
            return operands if is_new else set(operands)
        case "()", _:
            return tuple(operands)
        case "..", [int(low), int(high)]:
            return range(low, high + 1)
        case "..", [str(low), str(high)] if names := _enum_of(low, known):
            members = names[names.index(low) : names.index(high) + 1]
            known.imply(len(members))
            return set(members)
        case "..", [int() | float() as low, int() | float() as high] | [str(low), str(high)]:
            return low, high
        case "union", [left, right] if all(isinstance(one, set | range) or _is_enum(one) for one in operands):
            known.imply(sum(max(one.stop - one.start, 0) for one in operands if isinstance(one, range)))
            return {*left, *right}
        case "+" | "-" | "*", [int() | float() as a, int() | float() as b] if abs(a) < 2**63 > abs(b):
            return a * b if expression.name == "*" else a + b if expression.name == "+" else a - b
        case "div" | "mod", [int(a), int(b)] if abs(a) < 2**63 > abs(b):
            quotient = abs(a) // abs(b) * (1 if a * b >= 0 else -1)
            return quotient if expression.name == "div" else a - b * quotient
        case "anon_enum", [int(size)]:
            return range(1, size + 1)
        case name, [*index_sets, list(items)] if re.fullmatch(r"array[1-6]d", name):
            if not all(isinstance(one, range | set | list | str | tuple) for one in index_sets):
                raise FormatError(f"expected index sets in {name}, found something else")
            while items and isinstance(items[0], list):  # only the order of the items counts
                items = [item for row in items for item in row]
            return _nested(items, [len(one) if isinstance(one, range | set | list) else None for one in index_sets])
    raise Unsupported(f"{expression.name} with these operands in a data file")


def _matrix(rows: list[Any], known: _Known) -> list[Any]:
    match rows:
        case [[Call(":", [heading])], *rows]:
            labels = []
            while _is_labelled(heading):
                heading, last = heading.arguments
                labels.append(last)
            _check_labels([Call(":", [label, None]) for label in (heading, *reversed(labels))], known)
            if any(len(row) != len(labels) + 1 for row in rows):
                raise FormatError(f"expected {len(labels) + 1} items in each row as there are labels, found others")
    firsts = [row[0] for row in rows if row]
    if len(set(map(_is_labelled, firsts))) > 1:
        raise FormatError("expected a label on each row or on none, found one on some")
    _check_labels(firsts, known)
    matrix = _value(rows, known)
    inner_rows = [row for plane in matrix for row in plane if isinstance(row, list)]
    if len(set(map(len, matrix))) > 1 or len(set(map(len, inner_rows))) > 1:
        raise FormatError("expected rows of one length, found others")
    return matrix


def _check_labels(items: list[Any], known: _Known) -> None:
    """Index labels are dropped, so they must say no more than the order does. A first one alone says where to start."""
    labels = [_value(item.arguments[0], known) for item in items if _is_labelled(item)]
    if not labels:
        return
    if type(first := labels[0]) is int:
        expected: list[Any] = list(range(first, first + len(labels)))
    elif type(first) is str:
        names = _enum_of(first, known) or list(dict.fromkeys(labels))  # only the model knows the order of its own enums
        expected = names[names.index(first) :][: len(labels)]
    else:
        expected = []
    if labels != expected or not all(map(_is_labelled, items[: len(labels)])) or 1 < len(labels) < len(items):
        raise Unsupported("index labels that are not in order")


def _is_enum(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and type(value[0]) is str


def _enum_of(name: str, known: dict[str, Any]) -> list[str] | None:
    return next((one for one in known.values() if _is_enum(one) and name in one), None)


def _is_labelled(item: Any) -> bool:
    return isinstance(item, Call) and item.name == ":" and len(item.arguments) == 2


def _nested(items: list[Any], sizes: list[int | None]) -> list[Any]:
    """An index set that only the model knows has no size. One of those can be worked out; with more, it stays flat."""
    if sizes.count(None) > 1 or not sizes:
        return items
    known = math.prod(size for size in sizes if size is not None)
    shape = [len(items) // max(known, 1) if size is None else size for size in sizes]
    if math.prod(shape) != len(items):
        raise FormatError(f"expected {'x'.join(map(str, shape))} items in the array, found {len(items)}")
    for size in reversed(shape[1:] if items else ()):
        items = [items[start : start + size] for start in range(0, len(items), size)]
    return items
