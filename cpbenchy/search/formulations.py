"""The two forms in which engines get an instance: a Problem, or a CPMpy model of a loader or a plugin.

In both, an assignment is an array with a value for each variable, auxiliary ones included.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cpbenchy.flatten.formulas import DIFFERENCES
from cpbenchy.flatten.lowering import lowered
from cpbenchy.problem import Definitions, Problem
from cpbenchy.problem.checking import are_in_domains, are_met, mend_literals, mend_penalties
from cpbenchy.problem.constraints import BASIC_KINDS, Constraint, LinearRows
from cpbenchy.problem.domain import Domain
from cpbenchy.problem.fields import FEW_ROWS, joined
from cpbenchy.problem.restriction import Restrictions
from cpbenchy.search.shape import Shape
from cpbenchy.support.arrays import Ints
from cpbenchy.support.importing import imported

if TYPE_CHECKING:
    from cpbenchy.cpmpy_bridge.solutions import ModelSolution, SolutionReader

Labels = Sequence[str] | None


class Part(NamedTuple):
    """What is left to search when some variables are fixed."""

    formulation: Formulation
    start: Ints | None  # the best solution so far, as an assignment of the part
    lifted: Callable[[Ints], Ints]  # from an assignment of the part to one of the whole


class ProblemSolution:
    def __init__(self, problem: Problem, values: Ints) -> None:
        self.problem, self.all_values = problem, values
        self.objective, self.maximize = problem.objective_value(values), problem.maximize

    def names(self) -> list[str]:
        return self.problem.own_names

    def values(self) -> list[Any]:
        return self.problem.own_values(self.all_values)

    def name_runs(self) -> list[tuple[str, Ints | Sequence[str]]]:
        named = self.problem.named
        return [("", one.cell_names()) if one.suffixes is None else (one.name, one.suffixes) for one in named]

    def numbers(self) -> Ints:
        return self.all_values[self.problem.own_variables()]

    def assign(self, model: Any) -> None:
        model.show(self.all_values)


class ProblemFormulation:
    can_check = True

    def __init__(self, problem: Problem) -> None:
        self.problem, self.size, self.maximize = problem, problem.variable_count, problem.maximize
        self.has_objective = problem.objective is not None

    @cached_property
    def shape(self) -> Shape:
        return Shape(self.problem)

    @cached_property
    def model(self) -> Any:
        return self.problem.to_cpmpy()

    @cached_property
    def reader(self) -> SolutionReader:
        from cpbenchy.cpmpy_bridge.solutions import SolutionReader

        return SolutionReader(self.model)

    @cached_property
    def own(self) -> Ints:
        """The places of the instance's own variables in an assignment."""
        return self.problem.own_variables()

    def names(self) -> list[str]:
        return self.problem.own_names

    def domains(self) -> list[Domain]:
        return list(map(self.problem.domain, self.own.tolist()))

    def labels(self) -> list[Labels]:
        return [one.labels for one in self.problem.named for _ in range(len(one.defined()))]

    @cached_property
    def definitions(self) -> Definitions:
        return Definitions(self.problem)

    def decisions(self) -> Ints:
        return self.definitions.decisions

    def lowered(self, kinds: Collection[type]) -> Problem:
        """For basic kinds it goes on from `shape.basic`, which the worker has lowered once for all engines."""
        return lowered(self.shape.basic if BASIC_KINDS.issuperset(kinds) else self.problem, kinds)

    def can_complete(self, places: Ints) -> bool:
        """Whether the definitions give all other variables."""
        is_given = np.zeros(self.size, bool)
        is_given[places] = True
        return bool(is_given[self._definitions_from(places).decisions].all())

    def completed(self, places: Ints, numbers: Ints) -> ProblemSolution | None:
        """The solution with these values, if there is one."""
        values = self.problem.low.copy()
        values[places] = numbers
        is_solution = self._definitions_from(places).complete_and_check(values)
        return ProblemSolution(self.problem, values) if is_solution and (values[places] == numbers).all() else None

    def checked(self, values: Ints) -> ProblemSolution | None:
        if len(values) != self.size or not are_in_domains(self.problem, slice(None), values):
            return None
        mend_literals(self.problem, values)
        mend_penalties(self.problem, values)
        return ProblemSolution(self.problem, values) if are_met(self._constraints, values) else None

    def trusted(self, values: Ints, objective: int | None) -> ProblemSolution:
        """The solution for an assignment that has been checked and mended."""
        return ProblemSolution(self.problem, values)

    def received(self, values: Ints, objective: int | None, is_checked: bool) -> ProblemSolution | None:
        """The solution for an assignment that an engine has sent to the worker, or None if it is none."""
        if not is_checked:
            return self.checked(values)
        mend_penalties(self.problem, values)
        return ProblemSolution(self.problem, values)

    def from_model(self, solution: ModelSolution) -> Ints:
        return self.model.assignment()

    def assignment_of(self, solution: object) -> Ints | None:
        return solution.all_values if isinstance(solution, ProblemSolution) else None

    def part(self, places: Ints, numbers: Ints, best: Ints | None) -> Part | None:
        """What is left with these variables fixed, or None if their values alone violate a constraint.

        If the best solution has these values, it is the part's start. Otherwise the part admits only better ones.
        """
        fitting = best if best is not None and (best[places] == numbers).all() else None
        if not (restriction := self._restrictions.with_fixed(places, numbers, fitting)):
            return None
        problem, start = restriction.problem, None
        if fitting is not None:
            start = restriction.narrowed(fitting)
        elif best is not None and (objective := problem.objective) is not None:
            gain = objective[None]
            gain.offset = gain.offset - (self.problem.objective_value(best) or 0)
            problem.add(LinearRows(np.empty((1, 0), np.int64), gain, DIFFERENCES["gt" if self.maximize else "lt"]))
        return Part(ProblemFormulation(problem), start, restriction.lifted)

    def keeping_values(self) -> AbstractContextManager[None]:
        return nullcontext()

    def _definitions_from(self, places: Ints) -> Definitions:
        return self._from_own if len(places) == len(self.own) else self.definitions

    @cached_property
    def _constraints(self) -> list[Constraint]:
        return joined(self.problem.constraints, most_rows=FEW_ROWS)

    @cached_property
    def _from_own(self) -> Definitions:
        return Definitions(self.problem, given=self.own)

    @cached_property
    def _restrictions(self) -> Restrictions:
        return Restrictions(self._from_own)


class ModelFormulation:
    """Checking an assignment puts it on the model's variables. So only engines check, each in its own process."""

    shape = None

    def __init__(self, model: Any, reader: SolutionReader) -> None:
        self.model, self.reader, self.size, self.maximize = model, reader, len(reader.variables), reader.maximize
        self.own = np.array(reader.own_positions, np.int64)
        self.has_objective, self._checking = reader.objective is not None, threading.Lock()

    @property
    def can_check(self) -> bool:
        """If not, `checked` may pass an assignment that is no solution, so a solver has to confirm it."""
        return self.reader.can_evaluate

    def names(self) -> list[str]:
        return [variable.name for variable in self._own_variables()]

    def domains(self) -> list[Domain]:
        return [((int(variable.lb), int(variable.ub)),) for variable in self._own_variables()]

    def labels(self) -> list[Labels]:
        return [getattr(variable, "labels", None) for variable in self._own_variables()]

    def decisions(self) -> Ints:
        return np.arange(self.size)

    def can_complete(self, places: Ints) -> bool:
        return self.can_check and len(places) == self.size

    def completed(self, places: Ints, numbers: Ints) -> ModelSolution | None:
        return self.checked(numbers[places.argsort()])

    def checked(self, values: Ints) -> ModelSolution | None:
        with self._checking, self.keeping_values():
            self.reader.assign(values.tolist())
            try:
                return self.reader.read(verify=True)
            except imported("cpmpy.exceptions:IncompleteFunctionError"):  # the objective divides by zero, or the like
                return None

    def received(self, values: Ints, objective: int | None, is_checked: bool) -> ModelSolution:
        return self.trusted(values, objective)

    def trusted(self, values: Ints, objective: int | None) -> ModelSolution:
        pairs = zip(self.reader.variables, values.tolist(), strict=True)
        return self.reader.solution([bool(value) if one.is_bool() else value for one, value in pairs], objective)

    def from_model(self, solution: ModelSolution) -> Ints:
        return np.array(solution.all_values, np.int64)

    def assignment_of(self, solution: Any) -> Ints | None:
        return self.from_model(solution) if getattr(solution, "reader", None) is self.reader else None

    def part(self, places: Ints, numbers: Ints, best: Ints | None) -> Part:
        """It takes the constraints from the reader, since an engine may have added others to `task.model`."""
        sense = "maximize" if self.maximize else "minimize"
        part = imported("cpmpy:Model")(self.reader.constraints, **{sense: self.reader.objective})
        part += [self.reader.variables[place] == value for place, value in zip(places, numbers.tolist(), strict=True)]
        return Part(ModelFormulation(part, self.reader), best, lambda values: values)

    @contextmanager
    def keeping_values(self) -> Iterator[None]:
        """Restore the variables' values afterwards, since an engine may still need those that its own solver found."""
        values = [variable._value for variable in self.reader.variables]
        try:
            yield
        finally:
            self.reader.assign(values)

    def _own_variables(self) -> list[Any]:
        return [self.reader.variables[place] for place in self.reader.own_positions]


Formulation = ProblemFormulation | ModelFormulation
