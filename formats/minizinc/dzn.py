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
        known.imply(known.sizes.get(expression, 0))
        return known.get(expression, str(expression))
    if isinstance(expression, list):
        labels = [
            item.arguments[0] for item in expression if _is_labelled(item) and type(item.arguments[0]) is not Name
        ]
        if not all(type(label) is int for label in labels) or labels != sorted(labels):
            raise Unsupported("index labels that are not in order")
        return [_value(item.arguments[1] if _is_labelled(item) else item, known) for item in expression]
    if not isinstance(expression, Call):
        return expression
    if expression.name == "()" and all(map(_is_labelled, expression.arguments)):
        return {str(label): _value(item, known) for _, (label, item) in expression.arguments}
    if expression.name == "++":  # its operands may be the parts of an enum
        left, right = (_value(part, known, is_whole) for part in expression.arguments)
        if not isinstance(left, list | str | tuple):
            raise TypeError("++ joins arrays or strings")
        return left + right
    operands = _value(expression.arguments, known)
    match expression.name, operands:
        case "{}", _:
            is_enum = is_whole and operands and all(isinstance(item, Name) for item in expression.arguments)
            is_new = is_enum and all(isinstance(item, str) for item in operands) and not _enum_of(operands[0], known)
            return operands if is_new else set(operands)
        case "[||]", _:
            if len(set(map(len, operands))) > 1:
                raise FormatError("expected rows of one length, found others")
            return operands
        case "()", _:
            return tuple(operands)
        case "..", [int(low), int(high)]:
            return range(low, high + 1)
        case "..", [str(low), str(high)] if names := _enum_of(low, known):
            members = names[names.index(low) : names.index(high) + 1]
            known.imply(len(members))
            return set(members)
        case "..", [low, high]:
            return low, high
        case "union", [left, right]:
            known.imply(sum(max(one.stop - one.start, 0) for one in operands if isinstance(one, range)))
            return {*left, *right}
        case "+" | "-" | "*" | "div" | "mod", [int() | float() as a, int() | float() as b] if abs(a) < 2**63 > abs(b):
            if expression.name in "+-*":
                return a * b if expression.name == "*" else a + b if expression.name == "+" else a - b
            quotient = abs(a) // abs(b) * (1 if a * b >= 0 else -1)
            return quotient if expression.name == "div" else a - b * quotient
        case "anon_enum", [int(size)]:
            return range(1, size + 1)
        case name, [*index_sets, list(items)] if re.fullmatch(r"array[1-6]d", name):
            return _nested(items, [len(one) if isinstance(one, range | set | list) else None for one in index_sets])
    raise Unsupported(f"{expression.name} with these operands in a data file")


def _enum_of(name: str, known: dict[str, Any]) -> list[str] | None:
    return next(
        (one for one in known.values() if isinstance(one, list) and one[:1] and type(one[0]) is str and name in one),
        None,
    )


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
