"""The value of each operator of an expression. None stands for a division by zero."""

import math
import operator
from collections.abc import Callable

from cpbenchy.support.errors import Unsupported

MAX_BITS = 4096  # a short text such as pow(9,pow(9,9)) would otherwise compute for hours


def _check_bits(bits: int) -> None:
    if bits > MAX_BITS:
        raise Unsupported(f"a product or power of more than {MAX_BITS} bits")


def product(*factors: int) -> int:
    if 0 in factors:
        return 0
    _check_bits(sum(map(int.bit_length, factors)) - len(factors))
    return math.prod(factors)


def _div(a: int, b: int) -> int | None:
    """Truncates towards zero, unlike `//`."""
    if b == 0:
        return None
    quotient = abs(a) // abs(b)
    return quotient if (a < 0) == (b < 0) else -quotient


def _mod(a: int, b: int) -> int | None:
    quotient = _div(a, b)
    return None if quotient is None else a - b * quotient


def _pow(base: int, exponent: int) -> int | None:
    if exponent < 0:  # 1 / base^-exponent, truncated
        return None if base == 0 else base**-exponent if abs(base) == 1 else 0
    _check_bits((base.bit_length() - 1) * exponent)
    return base**exponent


def _truths(*operands: int) -> tuple[int, ...]:
    # The specification gives other operands no meaning, and the checker's depends on how many there are.
    for operand in operands:
        if operand not in (0, 1):
            raise Unsupported(f"a logical operator on the value {operand}")
    return operands


COMPARISONS: dict[str, Callable[..., bool]] = {
    name: getattr(operator, name) for name in ("lt", "le", "ge", "gt", "eq", "ne")
}

# `in` and `notin` take the members of their set as further operands.
OPERATORS: dict[str, Callable[..., int | None]] = {
    "neg": operator.neg,
    "abs": abs,
    "sqr": lambda a: product(a, a),
    "add": lambda *operands: sum(operands),
    "sub": operator.sub,
    "mul": product,
    "div": _div,
    "mod": _mod,
    "pow": _pow,
    "dist": lambda a, b: abs(a - b),
    "min": lambda *operands: min(operands),
    "max": lambda *operands: max(operands),
    "lt": lambda a, b: int(a < b),
    "le": lambda a, b: int(a <= b),
    "ge": lambda a, b: int(a >= b),
    "gt": lambda a, b: int(a > b),
    "eq": lambda *operands: int(len(set(operands)) == 1),
    "ne": lambda *operands: int(len(set(operands)) == len(operands)),
    "in": lambda a, *members: int(a in members),
    "notin": lambda a, *members: int(a not in members),
    "not": lambda a: 1 - _truths(a)[0],
    "and": lambda *operands: min(_truths(*operands)),
    "or": lambda *operands: max(_truths(*operands)),
    "xor": lambda *operands: sum(_truths(*operands)) % 2,
    "iff": lambda *operands: int(len(set(operands)) == 1),
    "imp": lambda a, b: int(_truths(b)[0] or a == 0),  # to the checker, any premise but 0 is true
    "if": lambda condition, a, b: a if _truths(condition)[0] else b,
}
