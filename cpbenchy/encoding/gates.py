"""Logic gates and binary numbers. A number is a row of literals, with the lowest digit first.

`TRUE` is -1 and `FALSE` is 0, so `literal ^ constant` negates the literal where the constant is true.
"""

from itertools import combinations, product

import numpy as np

from cpbenchy.encoding.formula import Formula, is_constant
from cpbenchy.problem import FALSE, TRUE
from cpbenchy.support.arrays import Ints, Mask, side_by_side


def both(formula: Formula, first: Ints, second: Ints) -> Ints:
    first, second = np.broadcast_arrays(first, second)
    is_open = ~is_constant(first) & ~is_constant(second)
    result = formula.fresh_where(is_open, first & second)
    if is_open.any():
        first, second, new = first[is_open], second[is_open], result[is_open]
        formula.add(~new, np.stack([first, second]))
        formula.add(new, ~first, ~second)
    return result


def either(formula: Formula, first: Ints, second: Ints) -> Ints:
    return ~both(formula, ~first, ~second)


def every(formula: Formula, literals: Ints) -> Ints:
    """For each row, whether all of its literals are true."""
    result = formula.fresh(len(literals))
    formula.add(~result[:, None], literals)
    formula.add_along(side_by_side(result[:, None], ~literals))
    return result


def differ(formula: Formula, first: Ints, second: Ints) -> Ints:
    is_open = ~is_constant(first) & ~is_constant(second)
    result = formula.fresh_where(is_open, first ^ second)
    _add_even_parity(formula, first[is_open], second[is_open], result[is_open])
    return result


def _add_even_parity(formula: Formula, *literals: Ints) -> None:
    if len(literals[0]):
        odd = np.array([signs for signs in product((FALSE, TRUE), repeat=len(literals)) if sum(signs) % 2])
        formula.add(*(literal[:, None] ^ signs for literal, signs in zip(literals, odd.T, strict=True)))


def full_adder(formula: Formula, inputs: Ints) -> tuple[Ints, Ints]:
    """The sum and the carry of each row of three literals."""
    inputs = np.take_along_axis(inputs, is_constant(inputs).argsort(axis=1, kind="stable"), axis=1)
    is_full = ~is_constant(inputs[:, 2])
    total, carry = formula.fresh_where(is_full, FALSE), formula.fresh_where(is_full, FALSE)
    if not is_full.all():
        first, second, constant = inputs[~is_full].T
        total[~is_full] = differ(formula, first, second) ^ constant
        carry[~is_full] = both(formula, first ^ constant, second ^ constant) ^ constant
    if is_full.any():
        _add_even_parity(formula, *inputs[is_full].T, total[is_full])
        signs = np.array([[FALSE], [TRUE]])
        for first, second in combinations(inputs[is_full].T, 2):
            formula.add(~first ^ signs, ~second ^ signs, carry[is_full] ^ signs)
    return total, carry


def digits_of(numbers: Ints, width: int | None = None) -> Ints:
    """Natural numbers of any size as constant literals."""
    width = int(numbers.max(initial=0)).bit_length() if width is None else width
    return -(numbers[:, None] >> np.arange(width) & 1).astype(np.int64)


def aligned(*numbers: Ints) -> list[Ints]:
    width = max(number.shape[1] for number in numbers)
    return [side_by_side(number, np.full(width - number.shape[1], FALSE)) for number in numbers]


def plus(formula: Formula, first: Ints, second: Ints) -> Ints:
    if not (first.any() and second.any()):
        return second if second.any() else first
    first, second = aligned(first, second)
    digits, carry = [], np.full(len(first), FALSE)
    for one, other in zip(first.T, second.T, strict=True):
        digit, carry = full_adder(formula, np.column_stack([one, other, carry]))
        digits.append(digit)
    return np.column_stack([*digits, carry])


def reaches(formula: Formula, numbers: Ints, constants: Ints) -> Ints:
    """Whether each number is at least its constant, which is a natural number."""
    numbers, digits = aligned(numbers, digits_of(constants))
    result = np.full(len(numbers), TRUE)
    for digit, constant in zip(numbers.T, digits.T, strict=True):
        result = either(formula, digit ^ constant, result ^ constant) ^ constant
    return result


def require_at_most(formula: Formula, guards: Ints, first: Ints, second: Ints, is_strict: Mask) -> None:
    """Where the guard is true, the first number is at most the second, or below it."""
    first, second = aligned(first, second)
    # `tied[i]`: no digit from i upwards makes the first number the smaller one.
    tied = side_by_side(
        np.where(is_strict, FALSE, TRUE)[:, None], formula.fresh(len(first), first.shape[1] - 1), guards[:, None]
    )
    formula.add(~tied[:, 1:], ~first, second)
    formula.add(~tied[:, 1:], np.stack([~first, second]), tied[:, :-1])


def require_different(formula: Formula, guards: Ints, first: Ints, second: Ints) -> None:
    first, second = aligned(first, second)
    is_apart = formula.fresh(*first.shape)
    formula.add_along(side_by_side(~guards[:, None], is_apart))
    formula.add(~is_apart, first, second)
    formula.add(~is_apart, ~first, ~second)


def require_same(formula: Formula, guards: Ints, first: Ints, second: Ints) -> None:
    first, second = aligned(first, second)
    formula.add(~guards[:, None], ~first, second)
    formula.add(~guards[:, None], first, ~second)
