"""Taking a solution from a plugin, which knows the instance's own variables but not the auxiliary ones."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cpbenchy.problem import Problem
from cpbenchy.search.formulations import ModelFormulation, ProblemFormulation, ProblemSolution
from cpbenchy.search.task import Task
from cpbenchy.support.arrays import Ints

if TYPE_CHECKING:
    from cpbenchy.worker.context import Solution, WorkerContext


def solution_on(ctx: WorkerContext) -> Solution | None:
    """The solution that the variables of the run's model hold, if they hold one."""
    model, has_problem = ctx.model, isinstance(getattr(ctx.solver, "formulation", None), ProblemFormulation)
    if not has_problem and (solution := _checked_on_model(ctx)):
        return solution
    own_values = [variable.value() for variable in getattr(model, "own_variables", ())]
    if not (ctx.problem and own_values) or None in own_values or (values := completed(ctx.problem, own_values)) is None:
        return None
    whole = ProblemSolution(ctx.problem, values)
    if has_problem:
        return whole
    whole.assign(model)
    return _checked_on_model(ctx)


def _checked_on_model(ctx: WorkerContext) -> Solution | None:
    """A solver confirms the constraints that CPMpy cannot evaluate."""
    if not (solution := ctx.reader.read(verify=True)) or ctx.reader.can_evaluate:
        return solution
    formulation = ModelFormulation(ctx.model, ctx.reader)
    values = dict(zip(solution.names(), solution.numbers().tolist(), strict=True))
    found = Task(formulation, lambda message: None).report(values)
    return formulation.received(found.assignment, found.objective, is_checked=True) if found else None


def completed(problem: Problem, own_values: list[int]) -> Ints | None:
    """The best values of all variables, which an engine mostly finds by propagation."""
    formulation = ProblemFormulation(problem)
    found = Task(formulation, lambda message: None).report([int(value) for value in own_values])
    return found.assignment if found else None
