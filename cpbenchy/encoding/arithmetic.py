"""Products, quotients, remainders and maxima."""

import numpy as np

from cpbenchy.encoding import gates
from cpbenchy.encoding.integers import Integers, parts_of
from cpbenchy.encoding.linear import one_of
from cpbenchy.flatten.arithmetic import product, sizes
from cpbenchy.flatten.formulas import compare, equal
from cpbenchy.flatten.logic import literals, require
from cpbenchy.problem import TRUE, Linear, Problem
from cpbenchy.problem.constraints import LinearRows
from cpbenchy.problem.evaluation import operate
from cpbenchy.support.arrays import Ints, side_by_side

_MOST_PAIRS = 2500  # of the operands' values, for which an operation is encoded value by value


def operation(integers: Integers, operator: str, result: Ints, left: Linear, right: Linear) -> None:
    variables = np.stack([parts_of(left)[0], parts_of(right)[0], result])
    counts, results = integers.sizes(variables[:2]).astype(float), Linear.of_variables(result)
    is_few = integers.is_small(variables).all(axis=0)
    is_few &= np.where(variables[0] == variables[1], counts[0], counts.prod(axis=0)) <= _MOST_PAIRS
    if operator != "product":
        require(integers.problem, compare(right, "ge", 1))
    else:
        for side, (factor, other) in enumerate([(left, right), (right, left)]):
            is_switch = (counts[side] == 2) & (counts[1 - side] > 2)
            _switched(integers, results[is_switch], factor[is_switch], other[is_switch])
        rest = (counts == 2).sum(axis=0) != 1
        rest |= counts.min(axis=0) == 1
        results, left, right, is_few = results[rest], left[rest], right[rest], is_few[rest]
    if is_few.any():
        _tabulated(integers, operator, results[is_few], left[is_few], right[is_few])
    if not is_few.all() and operator == "product":
        _long_product(integers, results[~is_few], left[~is_few], right[~is_few])
    elif not is_few.all():
        _division(integers.problem, operator, results[~is_few], left[~is_few], right[~is_few])


def _switched(integers: Integers, results: Linear, factor: Linear, other: Linear) -> None:
    """The factor has two values."""
    if len(results):
        low, high = integers.problem.bounds(factor)
        is_high = integers.at_least(factor, high)
        for condition, value in (~is_high, low), (is_high, high):
            integers.problem.add(LinearRows(condition[:, None], results - other * value, ((0, 0),)))


def _tabulated(integers: Integers, operator: str, results: Linear, left: Linear, right: Linear) -> None:
    """A clause for each pair of values. A square has only the pairs that agree."""
    (variables, factors), (other_variables, other_factors) = parts_of(left), parts_of(right)
    is_square = variables == other_variables
    rows, firsts, takes_first = integers.values(left)
    partners = Linear((other_variables * ~is_square)[:, None], other_factors[:, None], right.offset)
    owners, seconds, takes_second = integers.values(partners[rows])
    rows, firsts = rows[owners], firsts[owners]
    seconds += is_square[rows] * ((firsts - left.offset[rows]) // factors[rows]) * other_factors[rows]
    outcomes = integers.equals(results[rows], operate(operator, firsts, seconds))
    integers.formula.add(~takes_first[owners], ~takes_second, outcomes)


def _long_product(integers: Integers, results: Linear, left: Linear, right: Linear) -> None:
    """`(a + f * x) * (b + g * y)` is a sum over the digits of x and y, and over the products of two digits."""
    problem, sides = integers.problem, []
    for side in left, right:
        variables, factors = parts_of(side)
        digits = integers.digits(variables)
        worths = factors.astype(object)[:, None] << np.arange(digits.shape[1])
        sides.append((digits, worths, (factors * problem.low[variables] + side.offset).astype(object)[:, None]))
    (first, first_worths, a), (second, second_worths, b) = sides
    integers.formula.expect(first.size * second.shape[1])
    pairs = gates.both(integers.formula, first[:, :, None], second[:, None, :]).reshape(len(first), -1)
    pair_worths = (first_worths[:, :, None] * second_worths[:, None, :]).reshape(pairs.shape)
    variables = side_by_side(pairs, first, second, results.variables)
    weights = side_by_side(pair_worths, first_worths * b, second_worths * a, -results.coefficients)
    problem.add(LinearRows(np.empty((len(first), 0), np.int64), Linear(variables, weights, (a * b)[:, 0]), ((0, 0),)))


def _division(problem: Problem, operator: str, results: Linear, dividend: Linear, divisor: Linear) -> None:
    (low, high), (least, most) = problem.bounds(dividend), (np.maximum(one, 1) for one in problem.bounds(divisor))
    if operator == "quotient":
        bounds = low.clip(1 - most, 0), high.clip(0, most - 1)
    else:
        bounds = -(np.maximum(-low, 0) // least), np.maximum(high, 0) // least
    other = Linear.of_variables(problem.add_variables(results.shape, *bounds))
    quotient, remainder = (results, other) if operator == "quotient" else (other, results)
    require(problem, equal(dividend, product(problem, quotient, divisor, sizes(problem, dividend)) + remainder))
    is_natural = literals(problem, compare(dividend, "ge", 0))
    for condition, size in (is_natural, remainder), (~is_natural, -remainder):
        require(problem, compare(size, "ge", 0), when=condition)
        require(problem, compare(size, "lt", divisor), when=condition)


def maximum(integers: Integers, result: Ints, terms: Linear) -> None:
    """The result is at least each term, and some term is at least the result."""
    problem, formula, results = integers.problem, integers.formula, Linear.of_variables(result)
    if terms.width == 2 and (terms.variables == terms.variables[:, :1]).all():  # as in the distance of two variables
        variables = terms.variables[:, 0]
        is_few = integers.sizes(variables).prod(axis=1, dtype=float) <= _MOST_PAIRS
        is_few &= integers.is_small(side_by_side(variables, result[:, None])).all(axis=1)
        _tabulated_maximum(integers, results[is_few], terms[is_few])
        result, results, terms = result[~is_few], results[~is_few], terms[~is_few]
    if not len(result):
        return
    require(problem, compare(results[:, None], "ge", terms))
    if terms.width <= 1 and integers.is_small(side_by_side(parts_of(terms)[0], result[:, None])).all():
        rows, values, reached = integers.steps(results)
        formula.expect(len(rows) * terms.shape[1])
        formula.add_along(side_by_side(~reached[:, None], integers.at_least(terms[rows], values[:, None])))
    else:
        is_greatest = one_of(formula, np.full(len(result), TRUE), terms.shape[1])
        require(problem, compare(results[:, None], "le", terms), when=is_greatest)


def _tabulated_maximum(integers: Integers, results: Linear, terms: Linear) -> None:
    rows, firsts, takes_first = integers.values(Linear.of_variables(terms.variables[:, 0, 0]))
    owners, seconds, takes_second = integers.values(Linear.of_variables(terms.variables[rows, 0, 1]))
    rows, pairs = rows[owners], np.column_stack([firsts[owners], seconds])
    values = np.einsum("ijk,ik->ji", terms.coefficients[rows], pairs) + terms.offset[rows].T
    integers.formula.add(~takes_first[owners], ~takes_second, integers.equals(results[rows], values.max(axis=0)))
