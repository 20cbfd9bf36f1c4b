"""A Problem of clauses as SAT and MaxSAT solvers take it: literals are `v` and `-v`, and costs are on literals."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cpbenchy.problem import TRUE, Problem
from cpbenchy.problem.constraints import Clauses, Constraint, Implications, Soft
from cpbenchy.support.arrays import Ints, as_rows, side_by_side

_LITERALS_AT_ONCE = 20_000  # as Python's objects they are large


def rows_of(constraint: Constraint) -> Ints:
    """Clauses, implications or soft clauses as a matrix of clauses."""
    match constraint:
        case Soft():
            return rows_of(constraint.relaxed())
        case Implications(conditions, literals):
            return as_rows(side_by_side(~conditions[:, None, :], literals[..., None]))
        case Clauses(literals):
            return literals
    raise TypeError(f"{type(constraint).__name__} is no clause")


def signed(literals: Ints) -> Ints:
    return literals + (literals < 0)


def clause_blocks(constraints: Iterable[Constraint]) -> Iterator[list[list[int]]]:
    for rows in map(rows_of, constraints):
        step = _LITERALS_AT_ONCE // (rows.shape[1] + 1) + 1
        for block in (rows[start : start + step] for start in range(0, len(rows), step)):
            if (numbers := signed(block)).all():
                yield numbers.tolist()
            else:  # it has constants
                yield [list(filter(None, row)) for row in numbers[(block != TRUE).all(axis=1)].tolist()]


class Costs(NamedTuple):
    """The objective is `fixed`, made worse by the weight of each wish that is false."""

    wishes: list[int]
    weights: list[int]  # positive
    fixed: int
    sign: int

    def objective(self, cost: int) -> int:
        return self.fixed + self.sign * cost


def costs_of(problem: Problem) -> Costs:
    """Each variable has one wish at most: solvers differ on what repeated and opposite ones mean."""
    if problem.objective is None:
        return Costs([], [], 0, 1)
    objective, sign = problem.objective.merged(), -1 if problem.maximize else 1
    variables, weights = objective.variables, sign * objective.coefficients
    fixed = int(objective.offset) + sign * sum(weights[weights < 0].tolist())
    return Costs(np.where(weights < 0, variables, -variables).tolist(), np.abs(weights).tolist(), fixed, sign)


def values_of(problem: Problem, model: Sequence[int]) -> Ints:
    """A solver leaves out the variables that it has not seen, and adds its own."""
    literals = np.array(model, np.int64)
    values = np.zeros(problem.variable_count, np.int64)
    values[literals[(literals > 0) & (literals < problem.variable_count)]] = 1
    return values
