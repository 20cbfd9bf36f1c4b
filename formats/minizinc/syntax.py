"""The expressions that FlatZinc and data files share."""

import re
from typing import Any, NamedTuple

from cpbenchy.support.errors import FormatError, InstanceError, Unsupported, excerpt

MAX_DEPTH = 100
MAX_DIGITS = 400
TOO_DEEP = f"an expression nested more than {MAX_DEPTH} deep"
COMMENT = r"%.*|/\*(?s:.*?)(?:\*/|\Z)"
STRING = r""""(?>[^"\\\n]|\\.)*+"?"""
KEYWORDS = frozenset(
    "ann annotation any array bool case constraint default diff div else elseif endif enum false float function if in "  # noqa: SIM905
    "include int intersect let list maximize minimize mod not of op opt output par predicate record satisfy set solve "
    "string subset superset symdiff test then true tuple type union var where xor".split()
)
_STRING = re.compile(r'"(?>[^"\\\n]|\\.)*+"', re.S)
# A comment or a string that is never closed is one token, so that its end is looked for only once.
_TOKEN = re.compile(
    r"""(?>\s+|%[^\n]*|/\*.*?\*/)*+
    (0x[0-9a-fA-F]+ | 0o[0-7]+ | [0-9]+(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)? | \w+ | '[^'\n]*' | "(?>[^"\\\n]|\\.)*+"?
    | /\*.* | \.\. | :: | \+\+ | <> | \S | \Z)""",
    re.X | re.S,
)
_WORDS = {"true": True, "false": False, "<>": None, "infinity": float("inf")}
_ESCAPES = {"n": "\n", "t": "\t", '"': '"', "'": "'", "\\": "\\"}
_BINDING = {"union": 1, "..": 2, "+": 3, "-": 3, "*": 4, "div": 4, "mod": 4, "++": 5}


class Name(str):
    """An identifier. Any other `str` is a string."""


class Call(NamedTuple):
    """A call, or an operator with its operands. `{}` is a set, `[||]` a matrix of rows, and `()` a tuple."""

    name: str
    arguments: list[Any]


def _height(value: Any) -> int:
    parts = value.arguments if isinstance(value, Call) else value
    return 1 + max(map(_height, parts), default=0) if isinstance(parts, list) else 0


class Parser:
    def __init__(self, text: str) -> None:
        self.text, self.tokens = text, [*_TOKEN.findall(text), ""]
        self.position = 0

    @property
    def next(self) -> str:
        """Empty at the end of the file."""
        return self.tokens[self.position]

    def line(self, position: int | None = None) -> int:
        """Slow, and so only for messages."""
        matches = zip(
            range((self.position if position is None else position) + 1), _TOKEN.finditer(self.text), strict=False
        )
        return self.text.rstrip().count("\n", 0, max(match.start(1) for _, match in matches)) + 1

    def fault(self, expected: str) -> InstanceError:
        found = excerpt(self.next) if self.next else "the end of the file"
        return FormatError(f"expected {expected}, found {found}", line=self.line())

    def accept(self, token: str) -> bool:
        found = self.tokens[self.position] == token
        self.position += found
        return found

    def expect(self, *tokens: str) -> None:
        for token in tokens:
            if not self.accept(token):
                raise self.fault(repr(token))

    def name(self) -> Name:
        if not (self.next.isidentifier() or (self.next.startswith("'") and len(self.next) > 1)):
            raise self.fault("a name")
        self.position += 1
        return Name(self.tokens[self.position - 1].strip("'"))

    def expression(self, depth: int = 0, binding: int = 0) -> Any:
        value, below = self._operand(depth), None
        while _BINDING.get(operator := self.tokens[self.position], 0) > binding:
            self.position += 1
            # Each operator of a chain puts the first operand a level deeper.
            depth, below = depth + 1, _height(value) if below is None else below
            if depth + below > MAX_DEPTH:
                raise Unsupported(TOO_DEEP, line=self.line())
            value = Call(operator, [value, self.expression(depth, _BINDING[operator])])
        return value

    def items(self, closing: str, depth: int = 0) -> list[Any]:
        """Up to the closing token. An item with a label, as in `[1: a]` or `(x: 1)`, is a call of `:`."""
        items = []
        while not self.accept(closing):
            item, inner = self.expression(depth + 1), depth
            while self.accept(":") and self.next != closing:
                item = Call(":", [item, self.expression(inner := inner + 1)])
            if self.tokens[self.position - 1] == ":":  # a row of column labels
                item = Call(":", [item])
            items.append(item)
            if not self.accept(",") and self.next != closing:
                raise self.fault(f"',' or {closing!r}")
        return items

    def _operand(self, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise Unsupported(TOO_DEEP, line=self.line())
        token = self.tokens[self.position]
        if token.isidentifier() and token not in _WORDS:
            self.position += 1
            return Call(token, self.items(")", depth)) if self.accept("(") else Name(token)
        if "0" <= token[:1] <= "9":
            if len(token) > MAX_DIGITS:
                raise Unsupported(f"a number of more than {MAX_DIGITS} digits", line=self.line())
            self.position += 1
            return int(token) if token.isdigit() else int(token, 0) if token[1] in "xo" else float(token)
        if self.accept("-") or self.accept("+"):
            value = self._operand(depth + 1)
            return value if token == "+" else -value if type(value) in (int, float) else Call("-", [0, value])
        if self.accept("["):
            return self._rows(depth) if self.accept("|") else self.items("]", depth)
        if self.accept("{"):
            return Call("{}", self.items("}", depth))
        if self.accept("("):
            items = self.items(")", depth)
            is_bracket = (
                len(items) == 1 and self.tokens[self.position - 2] != "," and getattr(items[0], "name", "") != ":"
            )
            return items[0] if is_bracket else Call("()", items)
        if token in _WORDS or _STRING.fullmatch(token):
            self.position += 1
            return _WORDS[token] if token in _WORDS else re.sub(r"\\(.)", self._unescaped, token[1:-1])
        if token.startswith("'"):
            return self.name()
        raise self.fault("a value")

    def _rows(self, depth: int) -> Call:
        """After `[|`. In three dimensions, each plane is between bars of its own."""
        if self.next != "|" or self.tokens[self.position + 1] == "]":
            rows = []
            while not self.accept("]"):
                rows.append(self.items("|", depth))
            return Call("[||]", [] if rows == [[]] else rows)
        planes: list[list[Any]] = []
        while self.accept("|") and not self.accept("]"):
            planes.append([self.items("|", depth)])
            while not self.accept(",") and self.next != "|":
                planes[-1].append(self.items("|", depth))
        return Call("[||]", planes)

    def _unescaped(self, escape: re.Match[str]) -> str:
        if escape[1] not in _ESCAPES:
            raise Unsupported(f"{escape[0]} in a string", line=self.line(self.position - 1))
        return _ESCAPES[escape[1]]
