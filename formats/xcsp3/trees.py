"""Parsing the shape of a functional expression."""

import re
from functools import lru_cache

from cpbenchy.formats.xcsp3.instance import LEAF, Tree
from cpbenchy.support.errors import FormatError, Unsupported

MAX_DEPTH = 1000
_ANY = 1 << 60
_ARITIES = {
    **dict.fromkeys(("neg", "abs", "sqr", "not"), (1, 1)),
    **dict.fromkeys(("sub", "div", "mod", "pow", "dist", "lt", "le", "ge", "gt", "imp", "in", "notin"), (2, 2)),
    **dict.fromkeys(("add", "mul", "min", "max", "and", "or", "xor"), (1, _ANY)),
    **dict.fromkeys(("eq", "ne", "iff"), (2, _ANY)),
    "if": (3, 3),
    "set": (0, _ANY),
}
RANGE = Tree("range", (LEAF, LEAF), 2)


@lru_cache(maxsize=4096)
def parse_tree(shape: str) -> Tree:
    """Parse an expression whose leaves are written `?`, such as `eq(?,add(?,?))`."""
    open_calls: list[tuple[str, list[Tree]]] = [("", [])]
    previous = "("
    for token in re.findall(r"[^(),?]*\(|[^(),?]+|.", shape):
        after_operand = previous in ("?", ")")
        if token.endswith("(") and not after_operand:
            if len(open_calls) > MAX_DEPTH:
                raise Unsupported(f"an expression nested more than {MAX_DEPTH} deep")
            open_calls.append((token[:-1], []))
        elif token == "?" and not after_operand:
            open_calls[-1][1].append(LEAF)
        elif token == ")" and previous != "," and len(open_calls) > 1:
            call = _call(*open_calls.pop())
            open_calls[-1][1].append(call)
        elif not (token == "," and after_operand and len(open_calls) > 1):
            raise FormatError(f"expected a well-formed expression, found a stray {token!r} in one")
        previous = token
    if len(open_calls) > 1:
        raise FormatError(f"expected ')' to close {open_calls[-1][0]}(, found the end of the expression")
    (tree,) = open_calls[0][1]
    if tree.operator == "set":
        raise Unsupported("a set outside in() and notin()")
    return tree


def _call(operator: str, children: list[Tree]) -> Tree:
    if not operator:
        raise FormatError("expected an operator before '(', found none")
    if operator not in _ARITIES:
        raise Unsupported(f"the operator {operator}")
    fewest, most = _ARITIES[operator]
    if len(children) < fewest:
        raise FormatError(f"expected at least {fewest} operands for {operator}, found {len(children)}")
    if len(children) > most:
        raise Unsupported(f"{operator} with {len(children)} operands")
    sets = [i for i, child in enumerate(children) if child.operator == "set"]
    if sets != ([1] if operator in ("in", "notin") else []):
        raise Unsupported(f"{operator} with a set as operand" if sets else f"{operator} without a set(...)")
    return Tree(operator, tuple(children), sum(child.leaf_count for child in children))
