"""What the writers of CNF, WCNF and OPB share. Variable i of the encoding is variable i of the file."""

from collections.abc import Iterator

import numpy as np

from cpbenchy.flatten.lowering import lowered
from cpbenchy.formats import notes
from cpbenchy.problem import Problem
from cpbenchy.problem import constraints as kinds
from cpbenchy.problem.evaluation import Assignment
from cpbenchy.problem.written import Written
from cpbenchy.support.arrays import Ints
from cpbenchy.support.errors import Unsupported


class BooleanForm:
    """A Problem on 0/1 variables, with a cost to minimise. A writer may number further variables after its own."""

    def __init__(self, original: Problem, target: str) -> None:
        self.original, self.has_cost = original, original.objective is not None and target != "cnf"
        self.problem = lowered(original, {kinds.Clauses, kinds.Soft, kinds.LinearRows})
        if self.problem.low.min() < 0 or self.problem.high.max() > 1:
            raise Unsupported("integer variables")
        self.variable_count = self.problem.variable_count - 1
        self.constraints = [*self._fixed_values(), *self.problem.constraints]
        self.left_out: list[kinds.Soft] = []  # the file has no variables for their results
        self.sign, self.offset = -1 if self.has_cost and self.problem.maximize else 1, 0

    def _fixed_values(self) -> Iterator[kinds.Constraint]:
        true, false = np.flatnonzero(self.problem.low > 0), np.flatnonzero(self.problem.high < 1)[1:]
        yield kinds.Clauses(np.concatenate([true, ~false])[:, None])

    def new_variables(self, count: int) -> Ints:
        self.variable_count += count
        return np.arange(self.variable_count - count, self.variable_count) + 1

    def cost(self) -> tuple[Ints, Ints, int]:
        """Distinct variables, their coefficients, and a constant."""
        assert self.problem.objective is not None
        merged = self.problem.objective.merged()
        return merged.variables, self.sign * merged.coefficients, self.sign * int(merged.offset)

    def always_true(self) -> Ints:
        """An array with a new variable that is fixed to 1. A term on it stands for a constant."""
        variable = self.new_variables(1)
        self.constraints.append(kinds.Clauses(variable[:, None]))
        return variable

    def written(self) -> Written:
        said = notes.on_assumed_bounds(self.original)
        if self.has_cost:
            said.append(notes.on_objective(self.sign, self.offset))
        elif self.original.objective is not None:
            said.append("CNF has no objective, so the instance's objective is dropped. Write WCNF or OPB to keep it.")
        return Written(said, self.sign, self.offset, decoded=self._decoded)

    def meanings(self) -> Iterator[str]:
        return iter(())

    def _decoded(self, given: Ints) -> Ints:
        values = np.zeros(self.problem.variable_count, np.int64)
        values[1 : len(given)] = given[1 : len(values)]
        assignment = Assignment(values)
        for soft in self.left_out:
            assignment.set(soft.result, assignment.result(soft))
        return values
