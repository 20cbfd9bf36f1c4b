"""Taking a solution from a plugin, which knows the instance's own variables but not the auxiliary ones."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from cpbenchy.problem import Problem
from cpbenchy.search.formulations import ModelFormulation, ProblemFormulation, ProblemSolution
from cpbenchy.search.task import Task
from cpbenchy.support.arrays import Ints

if TYPE_CHECKING:
    from cpbenchy.cpmpy_bridge.solutions import SolutionReader
    from cpbenchy.search.incumbent import Solution


def solution_on(model: Any, problem: Problem | None, reader: SolutionReader | None) -> Solution | None:
    """The solution that the model's variables hold, if they hold one. With a reader, it is checked on the model."""
    if reader and (solution := _checked_on_model(model, reader)):
        return solution
    own_values = [variable.value() for variable in getattr(model, "own_variables", ())]
    if not (problem and own_values) or None in own_values or (values := completed(problem, own_values)) is None:
        return None
    if not reader:
        return ProblemSolution(problem, values)
    # The model has the variables of the decompositions too, and not all of those have a definition.
    model.show(completed(model.basic_problem, own_values))
    return _checked_on_model(model, reader)


def _checked_on_model(model: Any, reader: SolutionReader) -> Solution | None:
    """A solver confirms the constraints that CPMpy cannot evaluate."""
    if not (solution := reader.read(verify=True)) or reader.can_evaluate:
        return solution
    formulation = ModelFormulation(model, reader)
    values = dict(zip(solution.names(), solution.numbers().tolist(), strict=True))
    found = Task(formulation, lambda message: None).report(values)
    return formulation.trusted(found.assignment, found.objective) if found else None


def completed(problem: Problem, own_values: list[int]) -> Ints | None:
    """The best values of all variables. An engine finds those that the definitions do not give."""
    formulation = ProblemFormulation(problem)
    found = Task(formulation, lambda message: None).report([int(value) for value in own_values])
    return found.assignment if found and formulation.checked(found.assignment) else None
