"""A 0/1 Problem as hard and priced rows of one form: the coefficients of the true literals add up to a degree."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cpbenchy.engines.clausal import rows_of
from cpbenchy.problem import Linear, Problem
from cpbenchy.problem.constraints import Constraint, LinearRows, Soft
from cpbenchy.problem.domain import INFINITY
from cpbenchy.support.arrays import Ints, side_by_side
from cpbenchy.support.errors import Unsupported


class Rows(NamedTuple):
    """Terms are listed twice, by row and by variable. A negative coefficient is that of the negated variable."""

    degrees: Ints
    prices: Ints  # 0 for a hard row
    largest: Ints  # of its coefficients
    row_starts: Ints
    variables: Ints
    coefficients: Ints
    variable_starts: Ints
    own_rows: Ints
    own_coefficients: Ints


def rows_for(problem: Problem) -> Rows:
    prices = np.zeros(problem.variable_count, np.int64)  # of each variable's being true
    if problem.objective is not None:
        objective = problem.objective.merged()
        prices[objective.variables] = objective.coefficients * (-1 if problem.maximize else 1)
    blocks, is_penalty = [], np.zeros(problem.variable_count, bool)
    for constraint in problem.constraints:
        if isinstance(constraint, Soft):  # its penalty variables stay 0, since each solution is mended
            paid = prices[constraint.result]
            blocks += [(sums[paid > 0], paid[paid > 0]) for sums in _not_negative(constraint.rows)]
            prices[constraint.result] = 0
            is_penalty[constraint.result] = True
        else:
            blocks += [(sums, np.zeros(len(sums), np.int64)) for sums in _not_negative(constraint)]
    priced = prices.nonzero()[0]
    blocks.append((Linear.of_literals(np.where(prices[priced] > 0, ~priced, priced)) - 1, np.abs(prices[priced])))
    rows = _packed(blocks, problem.variable_count)
    if is_penalty[rows.variables].any():
        raise Unsupported("a top cost with the engine walk")
    return rows


def _not_negative(constraint: Constraint) -> Iterator[Linear]:
    if not isinstance(constraint, LinearRows):
        yield Linear.of_literals(rows_of(constraint)).sum() - 1
        return
    conditions, sums, domain = constraint
    if len(domain) != 1:
        raise Unsupported("the relation != with the engine walk")
    for sign, end in zip((1, -1), domain[0], strict=True):
        if abs(end) < INFINITY:
            side = (sums - end) * sign
            shortfall = np.maximum(-side.offset - np.minimum(side.coefficients, 0).sum(axis=1), 0)
            excuses = Linear.of_literals(~conditions).sum() * shortfall
            variables = side_by_side(side.variables, excuses.variables)
            yield Linear(variables, side_by_side(side.coefficients, excuses.coefficients), side.offset + excuses.offset)


def _packed(blocks: list[tuple[Linear, Ints]], variable_count: int) -> Rows:
    widths = np.concatenate([np.full(len(sums), sums.width) for sums, _ in blocks])
    variables, coefficients, offsets = (
        np.concatenate([getattr(sums, name).ravel() for sums, _ in blocks])
        for name in ("variables", "coefficients", "offset")
    )
    # By variable and then by row, so that a variable's terms in one row can be added up.
    order = np.argsort(variables, kind="stable")
    variables, rows = variables[order], np.arange(len(widths)).repeat(widths)[order]
    firsts = np.diff(variables * len(widths) + rows, prepend=-1).nonzero()[0]
    coefficients = np.add.reduceat(coefficients[order], firsts) if len(firsts) else firsts
    is_kept = (coefficients != 0) & (variables[firsts] != 0)
    variables, rows, coefficients = variables[firsts][is_kept], rows[firsts][is_kept], coefficients[is_kept]

    degrees, largest = -offsets, np.ones(len(widths), np.int64)
    np.subtract.at(degrees, rows, np.minimum(coefficients, 0))
    coefficients = np.sign(coefficients) * np.minimum(np.abs(coefficients), np.maximum(degrees[rows], 1))
    np.maximum.at(largest, rows, np.abs(coefficients))
    by_row = np.argsort(rows, kind="stable")
    row_starts, variable_starts = (
        np.append(0, np.bincount(keys, minlength=count).cumsum())
        for keys, count in ((rows, len(widths)), (variables, variable_count))
    )
    prices = np.concatenate([prices for _, prices in blocks])
    return Rows(
        degrees,
        prices,
        largest,
        row_starts,
        variables[by_row],
        coefficients[by_row],
        variable_starts,
        rows,
        coefficients,
    )
