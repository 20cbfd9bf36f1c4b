"""What is left of a Problem when some of its variables are fixed."""

from typing import Any

import numpy as np

from cpbenchy.problem import constraints as kinds
from cpbenchy.problem.checking import are_in_domains, holds
from cpbenchy.problem.definitions import Definitions
from cpbenchy.problem.evaluation import Assignment
from cpbenchy.problem.fields import LITERALS, VARIABLES, changed, joined, scope_of, some_of
from cpbenchy.problem.linear import Linear
from cpbenchy.problem.problem import FALSE, TRUE, Problem
from cpbenchy.problem.shortening import add_shortened, narrow_bounds
from cpbenchy.support.arrays import Ints, Mask, distinct


class Restrictions:
    """Makes many restrictions of one Problem. Variables that the definitions compute cannot be fixed."""

    def __init__(self, definitions: Definitions) -> None:
        self.definitions, self.problem = definitions, definitions.problem
        self._constraints = [(one, scope_of(one)) for one in joined(self.problem.constraints)]

    def with_fixed(self, variables: Ints, numbers: Ints, solution: Ints | None = None) -> "Restriction | None":
        """None if the fixed values alone violate a constraint. A solution that has these values saves that check."""
        problem = self.problem
        is_open = problem.low < problem.high
        is_open[variables] = False
        for _, results, inputs in self.definitions.steps:
            is_open[results] = False
            is_open[results[_rows_with(is_open, inputs)]] = True
            is_open[0] = False
        left = [(constraint, _rows_with(is_open, scope)) for constraint, scope in self._constraints]
        assignment = self._checked(variables, numbers, is_open, left) if solution is None else Assignment(solution)
        if not assignment:
            return None
        constraints = [some_of(*pair) for pair in left if len(pair[1])]
        return Restriction(problem, constraints, assignment, is_open, has_solution=solution is not None)

    def _checked(
        self, variables: Ints, numbers: Ints, is_open: Mask, left: list[tuple[kinds.Constraint, Ints]]
    ) -> Assignment | None:
        """The values that follow from the fixed ones, if they meet all constraints but those that are left."""
        problem, values = self.problem, self.problem.low.copy()
        if not are_in_domains(problem, variables, numbers):
            return None
        values[variables] = numbers
        assignment, holed = self.definitions.complete(values), (~is_open & (problem.sparse != 0)).nonzero()[0]
        are_met = (np.delete(holds(constraint, assignment), rows).all() for constraint, rows in left)
        return assignment if are_in_domains(problem, holed, values[holed]) and all(are_met) else None


def _rows_with(is_open: Mask, scopes: Ints) -> Ints:
    """The positions of the rows that have an open variable."""
    rows = is_open.take(scopes.ravel()).nonzero()[0] // max(scopes.shape[1], 1)
    return np.concatenate([rows[:1], rows[1:][rows[1:] != rows[:-1]]])


class Restriction:
    """Its `problem` has the open variables under new numbers, their constraints, and the same objective values."""

    def __init__(
        self, whole: Problem, left: list[kinds.Constraint], assignment: Assignment, is_open: Mask, has_solution: bool
    ) -> None:
        self.problem = part = Problem()
        self._assignment, self._open = assignment, is_open.nonzero()[0]
        self._numbers = np.zeros(whole.variable_count, np.int64)
        self._numbers[self._open] = new = part.add_variables(
            self._open.shape, whole.low[self._open], whole.high[self._open]
        )
        part.sparse[new], part.sparse_domains = whole.sparse[self._open], whole.sparse_domains.copy()
        left = [changed(constraint, self._field) for constraint in left]
        for constraint in left:
            narrow_bounds(part, constraint)
        for constraint in left:
            # `mend_literals` needs these in the order of their creation, which joining has lost. So all are exact.
            if isinstance(constraint, kinds.Reified | kinds.Conjunction):
                constraint = constraint._replace(relied_on=kinds.BOTH_WAYS)
            add_shortened(part, constraint, has_solution)
        part.objective = None if whole.objective is None else self._linear(whole.objective)
        part.maximize = whole.maximize
        part.name("open", self._still_open(whole.own_variables()))
        phases = (one._replace(variables=self._still_open(one.variables)) for one in whole.search if not one.members)
        part.search = [phase._replace(scopes=()) for phase in phases if len(phase.variables)]

    def lifted(self, values: Ints) -> Ints:
        """The assignment of the whole Problem for one of the restriction."""
        whole = self._assignment.values.copy()
        whole[self._open] = values[1 : len(self._open) + 1]
        return whole

    def narrowed(self, whole: Ints) -> Ints:
        """The values of the open variables, from an assignment of the whole Problem."""
        return np.append(0, whole[self._open])

    def _still_open(self, variables: Ints) -> Ints:
        return (numbers := self._numbers[variables])[numbers != 0]

    def _field(self, name: str, part: Any) -> Any:
        if isinstance(part, Linear):
            return self._linear(part)
        if name in LITERALS:
            numbers = self._numbers[np.maximum(part, ~part)]
            constants = np.where(self._assignment.truths[part], TRUE, FALSE)
            return np.where(numbers == 0, constants, np.where(part < 0, ~numbers, numbers))
        if name in VARIABLES:  # these places take no constant, so each value gets a variable
            numbers = self._numbers[part]
            firsts, ranks = distinct(values := self._assignment.values[part[numbers == 0]])
            numbers[numbers == 0] = self.problem.add_variables(firsts.shape, values[firsts], values[firsts])[ranks]
            return numbers
        return part

    def _linear(self, linear: Linear) -> Linear:
        """The fixed terms go into the offset, and the others move to the front."""
        numbers = self._numbers[linear.variables]
        fixed = self._assignment.values[linear.variables] * (numbers == 0)
        offset = np.einsum("...k,...k->...", linear.coefficients, fixed) + linear.offset
        is_open = numbers != 0
        counts = is_open.sum(axis=-1)
        is_used = np.arange(counts.max(initial=0)) < np.asarray(counts)[..., None]
        variables, coefficients = np.zeros(is_used.shape, np.int64), np.ones(is_used.shape, linear.coefficients.dtype)
        variables[is_used], coefficients[is_used] = numbers[is_open], linear.coefficients[is_open]
        return Linear(variables, coefficients, np.asarray(offset, linear.offset.dtype))
