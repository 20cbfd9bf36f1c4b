"""What the writers of CNF, WCNF and OPB share. Variable i of the encoding is variable i of the file."""

from collections.abc import Iterator

import numpy as np

from cpbenchy.encoding import Target, encoded
from cpbenchy.encoding.encoding import has_form
from cpbenchy.formats import notes
from cpbenchy.problem import Problem
from cpbenchy.problem import constraints as kinds
from cpbenchy.problem.evaluation import Assignment
from cpbenchy.problem.problem import NamedArray
from cpbenchy.problem.written import Written
from cpbenchy.support.arrays import Ints, starts_of

_HOW_TO_READ = (
    "The comments of the file give each of the instance's variables as a sum, such as y = 2 + 3*[5] + 1*[-6]. "
    "There [5] is 1 if variable 5 of the file is true, and [-6] is 1 if variable 6 is false. Otherwise they are 0."
)


class BooleanForm:
    """A Problem on 0/1 variables, with a cost to minimise. A writer may add a variable after its own."""

    def __init__(self, original: Problem, target: Target) -> None:
        self.original, self.has_cost = original, original.objective is not None and target != "cnf"
        self._encoding = encoded(original, target)
        self._keeps_numbers = has_form(original, target) and all(map(_is_numbered, original.named))
        self.problem = self._encoding.problem
        self.variable_count, self.constraints = self.problem.variable_count - 1, list(self.problem.constraints)
        self.left_out: list[kinds.Soft] = []  # the file has no variables for their results
        self.sign, self.offset = -1 if self.has_cost and self.problem.maximize else 1, 0

    def cost(self) -> tuple[Ints, Ints, int]:
        """Distinct variables, their coefficients, and a constant."""
        assert self.problem.objective is not None
        merged = self.problem.objective.merged()
        return merged.variables, self.sign * merged.coefficients, self.sign * int(merged.offset)

    def always_true(self) -> Ints:
        """An array with a new variable that is fixed to 1. A term on it stands for a constant."""
        self.variable_count += 1
        variable = np.array([self.variable_count])
        self.constraints.append(kinds.Clauses(variable[:, None]))
        return variable

    def written(self) -> Written:
        said = notes.on_assumed_bounds(self.original)
        if self.has_cost:
            said.append(notes.on_objective(self.sign, self.offset))
        elif self.original.objective is not None:
            said.append("CNF has no objective, so the instance's objective is dropped. Write WCNF or OPB to keep it.")
        said.append("The instance's variables keep their numbers." if self._keeps_numbers else _HOW_TO_READ)
        return Written(said, self.sign, self.offset, decoded=self._decoded, variable_count=self.variable_count)

    def meanings(self) -> Iterator[str]:
        if self._keeps_numbers:
            return
        names, offsets, counts, literals, weights = self._encoding.meanings()
        literals = literals + (literals < 0)
        for name, offset, start, count in zip(names, offsets, starts_of(counts), counts, strict=True):
            terms = map(" + {}*[{}]".format, *(part[start : start + count].tolist() for part in (weights, literals)))
            yield f"{name} = {offset}{''.join(terms)}"
        yield from notes.on_symbols(self.original)

    def _decoded(self, given: Ints) -> Ints:
        values = np.zeros(self.problem.variable_count, np.int64)
        values[1 : len(given)] = given[1 : len(values)]
        assignment = Assignment(values)
        for soft in self.left_out:
            assignment.set(soft.result, assignment.result(soft))
        return self._encoding.decoded(values)


def _is_numbered(array: NamedArray) -> bool:
    """Whether variable i is called `xi`."""
    has_numbers = isinstance(array.suffixes, np.ndarray) and np.array_equal(array.suffixes, array.variables)
    return not array.variables.size or (array.name == "x" and has_numbers)
