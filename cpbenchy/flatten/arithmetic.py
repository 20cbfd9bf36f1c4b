"""Functions of integers. Each returns its result, and adds the constraints that define it."""

from typing import Literal

import numpy as np

from cpbenchy.flatten.formulas import Formula, Within, all_of, between, compare, equal
from cpbenchy.flatten.logic import indicators, literals, require
from cpbenchy.problem import Linear, Problem
from cpbenchy.problem.constraints import Choice, Maximum, Operation
from cpbenchy.problem.domain import INFINITY, union
from cpbenchy.problem.linear import check_magnitude
from cpbenchy.support.arrays import Ints, distinct, groups, side_by_side, spans, unique

_MOST_EXPONENTS_TO_LIST = 256
_LARGEST_BAND = 1 << 58
_VALUES_PER_TERM = 4
_MOST_TERMS_TO_SHARE = 8


def variables_of(problem: Problem, linear: Linear) -> Ints:
    """Variables that equal the expressions. Equal expressions share one."""
    flat = linear.trimmed().reshape(-1)
    result = flat.plain_variables()
    compound = result == 0
    if compound.any():
        flat = flat[compound]
        firsts, ranks = distinct(side_by_side(flat.variables, flat.coefficients, flat.offset[:, None]))
        new = problem.add_variables(firsts.shape, *problem.bounds(flat[firsts]))
        require(problem, equal(Linear.of_variables(new), flat[firsts]))
        result[compound] = new[ranks]
    return result.reshape(linear.shape)


def affine(problem: Problem, linear: Linear) -> Linear:
    """The same values, with at most one variable in each expression."""
    linear = linear.trimmed()
    return linear if linear.width <= 1 else Linear.of_variables(variables_of(problem, linear))


def possible_values(problem: Problem, terms: Linear, limit: int) -> Ints | None:
    """The sorted values that any of the affine terms can take, or None if there are more than `limit`."""
    terms = terms.padded(1).reshape(-1)
    terms = terms[distinct(side_by_side(terms.variables, terms.coefficients, terms.offset[:, None]))[0]]
    problem.bounds(terms)  # refuses what would overflow below
    owner, low, high = problem.intervals(terms.variables[:, 0])
    steps, offsets = terms.coefficients[owner, 0], terms.offset[owner]
    values = np.empty(0, np.int64)
    for alike in groups(np.stack([steps, offsets], axis=1)):
        ends = np.array(union(unique(np.stack([low[alike], high[alike]], axis=1)).tolist()))
        if (counts := ends[:, 1] - ends[:, 0] + 1).sum(dtype=float) > limit:
            return None
        values = unique(np.concatenate([values, spans(ends[:, 0], counts) * steps[alike[0]] + offsets[alike[0]]]))
        if len(values) > limit:
            return None
    return values


def few_values(problem: Problem, terms: Linear) -> Ints | None:
    """The possible values, if going value by value is not much more work than going pair by pair."""
    return possible_values(problem, terms, _VALUES_PER_TERM * (terms.shape[-1] + 4))


def product(problem: Problem, left: Linear, right: Linear, limit: Ints | int = INFINITY) -> Linear:
    """The caller may know a `limit` that the size of the product exceeds in no solution."""
    if right.is_constant:
        return left * right.offset
    if left.is_constant:
        return right * left.offset
    corners = [(a, b) for a in problem.bounds(left) for b in problem.bounds(right)]
    estimates = np.array([a * b.astype(float) for a, b in corners])
    if np.abs(estimates).max(initial=0) > 2 * _LARGEST_BAND and np.max(limit) <= _LARGEST_BAND // 4:
        return _product_in_bands(problem, left, right, np.broadcast_to(limit, estimates.shape[1:]))
    check_magnitude(estimates)
    products = np.array([a * b for a, b in corners]).clip(-limit, limit)
    return _operation(problem, "product", left, right, products.min(axis=0), products.max(axis=0))


def _product_in_bands(problem: Problem, left: Linear, right: Linear, limit: Ints) -> Linear:
    """Engines multiply the bounds of the factors, which would overflow. But the larger one is, the smaller the other.

    So the sizes of the left factor are cut into bands, and each band gets a product of its own.
    """
    left, right = (affine(problem, side).broadcast_to(limit.shape) for side in (left, right))
    result, least, largest = Linear.of(0 * limit), 1, int(sizes(problem, left).max())
    while least <= largest:
        most = min(least * (_LARGEST_BAND // max(int(limit.max()), 1)), largest)
        is_in_band = literals(problem, Within(left, ((-most, -least), (least, most))))
        factors = _small_copy(problem, left, is_in_band, most), _small_copy(problem, right, is_in_band, limit // least)
        result = choose(problem, is_in_band, product(problem, *factors, limit), result)
        least = most + 1
    return result


def _small_copy(problem: Problem, value: Linear, condition: Ints, most: Ints | int) -> Linear:
    """Under the condition it equals the value, whose size is then required to be at most `most`. Otherwise it is 0."""
    low, high = problem.bounds(value)
    return _choice(problem, condition, value, Linear.of(0), low.clip(-most, 0), high.clip(0, most))


def sizes(problem: Problem, value: Linear) -> Ints:
    """The greatest absolute values."""
    low, high = problem.bounds(value)
    return np.maximum(-low, high)


def check_difference(problem: Problem, first: Linear, *others: Linear) -> None:
    """A decomposition will compare the first with the others, or without those with expressions of its own size.

    If that could overflow, say so now, while a format can still tighten the bounds.
    """
    largest = [float(sizes(problem, side).max(initial=0)) for side in (first, *others)]
    check_magnitude(largest[0] + max(largest[1:] or largest))


def integer_root(value: int, exponent: int) -> int:
    """The greatest natural number whose power is at most the value. The exponent is positive."""
    if exponent >= value.bit_length():
        return min(value, 1)
    root = 1 << -(-value.bit_length() // exponent)
    while root**exponent > value:  # Newton's method, from above
        root = ((exponent - 1) * root + value // root ** (exponent - 1)) // exponent
    return root


def quotient(problem: Problem, dividend: Linear, divisor: Linear) -> Linear:
    """Truncated towards zero. The divisor is required not to be 0."""
    size = _nonzero_size(problem, divisor)
    low, high = problem.bounds(dividend)
    corners = np.array([np.sign(a) * (np.abs(a) // b) for a in (low, high) for b in problem.bounds(size)])
    result = _operation(problem, "quotient", dividend, size, corners.min(axis=0), corners.max(axis=0))
    if (problem.bounds(divisor)[0] >= 0).all():
        return result
    return choose(problem, compare(divisor, "ge", 0), result, -result)


def remainder(problem: Problem, dividend: Linear, divisor: Linear) -> Linear:
    """With the sign of the dividend. The divisor is required not to be 0."""
    size = _nonzero_size(problem, divisor)
    (low, high), most = problem.bounds(dividend), problem.bounds(size)[1] - 1
    return _operation(problem, "remainder", dividend, size, np.clip(low, -most, 0), np.clip(high, 0, most))


def _nonzero_size(problem: Problem, divisor: Linear) -> Linear:
    low, high = problem.bounds(divisor)
    if (low > 0).all():
        return divisor
    size = Linear.of_variables(problem.add_variables(divisor.shape, 1, np.maximum(np.maximum(-low, high), 1)))
    require(problem, equal(size, absolute(problem, divisor)))
    return size


def _operation(
    problem: Problem,
    operator: Literal["product", "quotient", "remainder"],
    left: Linear,
    right: Linear,
    low: Ints,
    high: Ints,
) -> Linear:
    sides = [affine(problem, side).broadcast_to(low.shape)[..., None] for side in (left, right)]
    results, new, operands = _results_for(problem, Linear.concatenate(sides), low, high)
    problem.add(Operation(operator, new, operands[:, 0].trimmed(), operands[:, 1].trimmed()))
    return results


def _results_for(problem: Problem, operands: Linear, low: Ints, high: Ints) -> tuple[Linear, Ints, Linear]:
    """A variable for each list of operands, which equal lists share. Also the new variables, and the list of each."""
    lists = operands.reshape(low.size, operands.shape[-1])
    firsts = ranks = np.arange(len(lists))
    if lists.shape[1] * lists.width <= _MOST_TERMS_TO_SHARE:
        keys = side_by_side(lists.variables, lists.coefficients, lists.offset[..., None])
        firsts, ranks = distinct(keys.reshape(len(lists), keys.shape[1] * keys.shape[2]))
    new = problem.add_variables(firsts.shape, low.ravel()[firsts], high.ravel()[firsts])
    return Linear.of_variables(new[ranks].reshape(low.shape)), new, lists[firsts]


def power(problem: Problem, base: Linear, exponent: Linear, limit: Ints | int = INFINITY) -> Linear:
    """A negative exponent gives the truncated reciprocal, and requires the base not to be 0.

    `limit` is as in `product`.
    """
    shape = np.broadcast_shapes(base.shape, exponent.shape)
    base, exponent = (affine(problem, part).broadcast_to(shape) for part in (base, exponent))
    (low, high), largest = problem.bounds(exponent), sizes(problem, base)
    pairs = unique(np.stack([largest.ravel(), high.clip(0, 64).ravel()], axis=1)).tolist()
    most = max(min(int(np.max(limit)), max(size**last for size, last in pairs)), 1)
    check_magnitude(float(most))
    # With any other exponent, the result is 0, 1 or -1.
    last = most.bit_length() - 1
    listed = possible_values(problem, exponent, _MOST_EXPONENTS_TO_LIST)
    exponents = [one for one in range(last + 1) if listed is None or one in listed]
    result = _unit_power(problem, base, exponent, last) if low.min() < 0 or high.max() > last else None
    for value in exponents:
        is_taken, root = literals(problem, equal(exponent, value)), integer_root(most, value) if value else INFINITY
        candidate = _fixed_power(
            problem, base if largest.max() <= root else _small_copy(problem, base, is_taken, root), value
        )
        result = candidate if result is None else choose(problem, is_taken, candidate, result)
    assert result is not None
    return result


def _unit_power(problem: Problem, base: Linear, exponent: Linear, last: int) -> Linear:
    """For exponents that are negative, or beyond the `last` that a base other than 0, 1 and -1 can take."""
    require(problem, ~equal(base, 0), when=literals(problem, compare(exponent, "lt", 0)))
    require(problem, between(base, -1, 1), when=literals(problem, compare(exponent, "gt", last)))
    is_odd = literals(problem, ~equal(remainder(problem, exponent, Linear.of(np.full(exponent.shape, 2))), 0))
    is_negative = indicators(problem, all_of(equal(base, -1), is_odd))
    return indicators(problem, Within(base, ((-1, -1), (1, 1)))) - is_negative * 2


def _fixed_power(problem: Problem, base: Linear, exponent: int) -> Linear:
    if exponent < 2:
        return base if exponent else Linear.of(np.ones(base.shape, np.int64))
    root = _fixed_power(problem, base, exponent // 2)
    square = product(problem, root, root)
    return product(problem, square, base) if exponent % 2 else square


def maximum(problem: Problem, terms: Linear) -> Linear:
    """Along the last axis."""
    low, high = (bound.max(axis=-1) for bound in problem.bounds(terms))
    if terms.is_constant:
        return Linear.of(high)
    return _maximum(problem, terms, low, high)


def _maximum(problem: Problem, terms: Linear, low: Ints, high: Ints) -> Linear:
    results, new, lists = _results_for(problem, terms, low, high)
    problem.add(Maximum(new, lists))
    return results


def minimum(problem: Problem, terms: Linear) -> Linear:
    return -maximum(problem, -terms)


def absolute(problem: Problem, value: Linear) -> Linear:
    low, high = problem.bounds(value)
    if ((low >= 0) | (high <= 0)).all():
        return value * np.where(low >= 0, 1, -1)
    return _maximum(problem, value[..., None] * np.array([1, -1]), 0 * low, np.maximum(-low, high))


def choose(problem: Problem, condition: Formula, if_true: Linear, if_false: Linear) -> Linear:
    truth = literals(problem, condition)
    if if_true.is_constant and if_false.is_constant:
        return Linear.of_literals(truth) * (if_true.offset - if_false.offset) + if_false
    (low_1, high_1), (low_0, high_0) = problem.bounds(if_true), problem.bounds(if_false)
    return _choice(problem, truth, if_true, if_false, np.minimum(low_1, low_0), np.maximum(high_1, high_0))


def _choice(problem: Problem, truth: Ints, if_true: Linear, if_false: Linear, low: Ints, high: Ints) -> Linear:
    shape = np.broadcast_shapes(truth.shape, if_true.shape, if_false.shape)
    result = problem.add_variables(shape, low, high)
    branches = [branch.broadcast_to(shape).reshape(-1) for branch in (if_true, if_false)]
    check_difference(problem, Linear.of_variables(result), *branches)
    problem.add(Choice(result.ravel(), np.broadcast_to(truth, shape).ravel(), *branches))
    return Linear.of_variables(result)


def odd(problem: Problem, bits: Linear) -> Formula:
    """An odd number of the 0/1 values along the last axis are 1."""
    while bits.shape[-1] > 2:
        pairs = bits.shape[-1] // 2
        differ = indicators(problem, ~equal(bits[..., :pairs], bits[..., pairs : 2 * pairs]))
        bits = Linear.concatenate([differ, bits[..., 2 * pairs :]])
    return equal(bits.sum(), 1)
