"""Data files as plain Python values."""

import math
import re
from typing import Any

from cpbenchy.errors import FormatError, InstanceError, Unsupported
from cpbenchy.formats.minizinc.syntax import TOO_DEEP, Call, Name, Parser

MAX_IMPLIED = 5_000_000


class _Known(dict[str, Any]):
    """The values so far. Names and ranges let a short file stand for a huge one, so what they add is counted."""

    def __init__(self) -> None:
        self.sizes: dict[str, int] = {}
        self.implied = 0
        self.members: set[str] = set()  # the names without a value, which are taken for members of enums

    def imply(self, size: int) -> None:
        self.implied += size
        if self.implied > MAX_IMPLIED:
            raise Unsupported(f"names and ranges that stand for more than {MAX_IMPLIED:,} items")


def parse_dzn(text: str) -> dict[str, Any]:
    parser = Parser(text)
    values = _Known()
    while parser.next:
        start, name = parser.position, parser.name()
        parser.expect("=")
        expression = parser.expression()
        if parser.next:
            parser.expect(";")
        try:
            if name in values:
                raise FormatError(f"expected one assignment to {name}, found another")
            before = values.implied
            values[str(name)] = value = _value(expression, values, is_whole=True)
            if name in values.members:
                raise Unsupported(f"a use of {name} before its assignment")
            if not isinstance(value, int | float | range):
                written = len(value) if isinstance(value, str) else (parser.position - start) // 2
                values.sizes[name] = written + values.implied - before
        except RecursionError:  # long chains of operators, in brackets within each other
            raise Unsupported(TOO_DEEP, line=parser.line(start)) from None
        except InstanceError as error:
            error.line = parser.line(start)
            raise
        except (TypeError, ValueError, ZeroDivisionError, OverflowError) as error:
            raise FormatError(
                f"expected operands that fit in the value of {name}: {error}", line=parser.line(start)
            ) from None
    return dict(values)


def _value(expression: Any, known: _Known, is_whole: bool = False) -> Any:
    if isinstance(expression, Name):
        if expression == "_":
            raise Unsupported("_ in a data file")
        if expression not in known:
            known.members.add(expression)
        known.imply(known.sizes.get(expression, 0))
        return known.get(expression, str(expression))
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
    arguments = expression.arguments
    if re.fullmatch(r"array[1-6]d", expression.name):  # an index set may be assigned later, or only in the model
        arguments = [str(one) if isinstance(one, Name) and one not in known else one for one in arguments]
    operands = [_value(operand, known) for operand in arguments]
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
