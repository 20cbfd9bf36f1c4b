"""Finding the values that a solution lacks, as when a plugin knows only the instance's own variables."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from cpbenchy.problem import Problem
from cpbenchy.problem.problem import NamedArray
from cpbenchy.search.formulations import Formulation, ModelFormulation, ProblemFormulation, ProblemSolution
from cpbenchy.search.task import Found, Task
from cpbenchy.support.arrays import Ints

if TYPE_CHECKING:
    from cpbenchy.cpmpy_bridge.solutions import SolutionReader
    from cpbenchy.search.incumbent import Solution


def model_for_plugins(problem: Problem) -> Any:
    """A solution that is shown on this model also gives values to the variables that its decompositions have added."""
    from cpbenchy.cpmpy_bridge.model import ProblemModel

    return ProblemModel(problem, extend=_extended)


def solution_on(model: Any, problem: Problem | None, reader: SolutionReader | None) -> Solution | None:
    """The solution that the model's variables hold, if they hold one. With a reader, it is checked on the model."""
    if reader and (solution := _checked_on_model(model, reader)):
        return solution
    own_values = [variable.value() for variable in getattr(model, "own_variables", ())]
    if not (problem and own_values) or None in own_values or (values := completed(problem, own_values)) is None:
        return None
    if not reader:
        return ProblemSolution(problem, values)
    model.show(_extended(model.basic_problem, values))
    # The model can have still more variables: a plugin's, or those that number the nodes of a circuit.
    return _checked_on_model(model, reader) or _completed_on_model(model, reader, own_values)


def completed(problem: Problem, own_values: Sequence[int]) -> Ints | None:
    """The best values of all variables. An engine finds those that the definitions do not give."""
    found = _reported(formulation := ProblemFormulation(problem), own_values)
    return found.assignment if found and formulation.checked(found.assignment) else None


def _extended(lowered: Problem, values: Ints) -> Ints:
    """A solution of a lowered Problem, from one that lacks the variables that lowering has added."""
    if len(values) == lowered.variable_count:
        return values
    problem = lowered.copy()
    problem.named = [NamedArray("", np.arange(1, len(values)))]
    whole = completed(problem, values[1:].tolist())
    assert whole is not None, "lowering keeps all solutions"
    return whole


def _checked_on_model(model: Any, reader: SolutionReader) -> Solution | None:
    """A solver confirms the constraints that CPMpy cannot evaluate."""
    if not (solution := reader.read(verify=True)) or reader.can_evaluate:
        return solution
    return _completed_on_model(model, reader, solution.numbers().tolist())


def _completed_on_model(model: Any, reader: SolutionReader, own_values: Sequence[int]) -> Solution | None:
    found = _reported(formulation := ModelFormulation(model, reader), own_values)
    return formulation.trusted(found.assignment, found.objective) if found else None


def _reported(formulation: Formulation, own_values: Sequence[int]) -> Found | None:
    return Task(formulation, lambda message: None).report([int(value) for value in own_values])
