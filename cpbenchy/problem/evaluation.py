"""The values of functions under an assignment, and the truth of clauses and sums.

Every variable must lie within its bounds, so that nothing overflows. Where a function is undefined, any value results.
"""

import numpy as np

from cpbenchy.problem import constraints as kinds
from cpbenchy.problem.domain import INFINITY, Domain
from cpbenchy.problem.linear import Linear
from cpbenchy.support.arrays import Ints, Mask, distinct


class Assignment:
    def __init__(self, values: Ints) -> None:
        """It changes the array that it is given."""
        self.values = values
        self.truths = np.concatenate([values != 0, values[::-1] == 0])  # by literal, so `~v` counts from the end

    def set(self, variables: Ints, values: Ints | Mask) -> None:
        self.values[variables], self.truths[variables], self.truths[~variables] = values, values != 0, values == 0

    def of(self, linear: Linear) -> Ints:
        return linear.value(self.values)

    def all_true(self, literals: Ints) -> Mask:
        """For each row."""
        return count_true(self.truths[literals]) == literals.shape[1]

    def satisfies(self, rows: kinds.Clauses | kinds.LinearRows) -> Mask:
        if isinstance(rows, kinds.Clauses):
            return count_true(self.truths[rows.literals]) > 0
        return are_within(self.of(rows.sums), rows.domain) | ~self.all_true(rows.conditions)

    def result(self, function: kinds.Function | kinds.Counts) -> Ints | Mask:
        """What the result should be. For `Counts`, the totals."""
        of = self.of
        match function:
            case kinds.Soft(_, rows):
                return ~self.satisfies(rows)
            case kinds.Reified(_, sums, domain):
                return are_within(of(sums), domain)
            case kinds.Conjunction(_, literals):
                return self.all_true(literals)
            case kinds.RunningOr(_, literals):
                return np.logical_or.accumulate(self.truths[literals], axis=1)
            case kinds.Sum(_, sums):
                return of(sums)
            case kinds.Choice(_, conditions, if_true, if_false):
                return np.where(self.truths[conditions], of(if_true), of(if_false))
            case kinds.Operation(operator, _, left, right):
                return operate(operator, of(left), of(right))
            case kinds.Maximum(_, terms):
                return of(terms).max(axis=1)
            case kinds.Element(_, position, items) | kinds.VariableElement(_, position, items):
                return of(items[np.arange(len(items)), of(position).clip(0, items.shape[1] - 1)])
            case kinds.DistinctCount(_, terms, ignored):
                ordered = np.sort(of(terms), axis=1)
                is_new = np.diff(ordered, axis=1, prepend=ordered[:, :1] - 1) != 0
                return (is_new & (ordered[..., None] != of(ignored)[:, None]).all(axis=2)).sum(axis=1)
            case kinds.Counts(terms, weights, values):
                return _totals(of(terms), weights, of(values))
        raise TypeError(f"{type(function).__name__} is no function")


def count_true(truths: Mask) -> Ints:
    """In each row. On short rows this is several times quicker than `any` or `sum`."""
    return np.einsum("ij->i", truths, dtype=np.uint8 if truths.shape[1] < 256 else np.int64)


def ranks_by_row(first: Ints, second: Ints) -> tuple[Ints, Ints]:
    """Numbers from 0 for the cells of two arrays. They are ordered by row and then by value, and equal if those are."""
    cells = np.hstack([part.reshape(len(part), -1) for part in (first, second)])
    rows = np.arange(len(cells)).repeat(cells.shape[1])
    ranks, width = distinct(np.column_stack([rows, cells.ravel()]))[1].reshape(cells.shape), first[0].size
    return ranks[:, :width].reshape(first.shape), ranks[:, width:].reshape(second.shape)


def are_within(totals: Ints, domain: Domain) -> Mask:
    if len(domain) > 2 and totals.dtype != object:
        return np.array([(low, high + 1) for low, high in domain]).ravel().searchsorted(totals, "right") % 2 == 1
    inside = np.zeros(totals.shape, bool)
    for low, high in domain:  # a wide sum can go beyond what stands for an open end
        inside |= ((low == -INFINITY) | (totals >= low)) & ((high == INFINITY) | (totals <= high))
    return inside


def operate(operator: str, left: Ints, right: Ints) -> Ints:
    if operator == "product":
        return left * right
    quotients = np.sign(left) * (np.abs(left) // np.maximum(right, 1))
    return quotients if operator == "quotient" else left - quotients * right


def _totals(terms: Ints, weights: Ints, sets: Ints) -> Ints:
    term_ranks, members = ranks_by_row(terms, np.sort(sets, axis=2))
    by_rank = np.zeros(terms.size + sets.size, np.int64)
    np.add.at(by_rank, term_ranks.ravel(), weights.ravel())
    return (by_rank[members] * (np.diff(members, axis=2, prepend=-1) != 0)).sum(axis=2)
