"""Taking a solution from a plugin, which knows the instance's own variables but not the auxiliary ones."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any

import numpy as np

from cpbenchy.arrays import Ints
from cpbenchy.importing import imported
from cpbenchy.problem import Linear, Problem
from cpbenchy.problem.constraints import LinearRows
from cpbenchy.solvers import engines
from cpbenchy.solvers.race import ProblemSolution
from cpbenchy.solvers.shape import Shape

if TYPE_CHECKING:
    from cpbenchy.worker.context import Solution, WorkerContext


def solution_on(ctx: WorkerContext) -> Solution | None:
    """The solution that the variables of the run's model hold, if they hold one."""
    model = ctx.model
    if not ctx.is_direct and (solution := ctx.reader.read(verify=True)):
        return solution
    own_values = [variable.value() for variable in getattr(model, "own_variables", ())]
    if not (ctx.problem and own_values) or None in own_values or (values := completed(ctx.problem, own_values)) is None:
        return None
    whole = ProblemSolution(ctx.problem, values)
    if ctx.is_direct:
        return whole
    whole.assign(model)
    return ctx.reader.read(verify=True)


def completed(problem: Problem, own_values: list[int], best: bool = False) -> Ints | None:
    """The values of all variables, which an engine mostly finds by propagation."""
    own = Linear.of_variables(problem.own_variables())
    if not all(abs(value) < 2**62 for value in own_values):
        return None
    fixed = copy.copy(problem)
    equalities = LinearRows(np.empty((len(own), 0), np.int64), own - np.array(own_values, np.int64), ((0, 0),))
    fixed.constraints, fixed.objective = [*problem.constraints, equalities], problem.objective if best else None
    messages: list[Any] = []
    for name in engines.choose(Shape(fixed))[:1]:
        link = engines.Link(messages.append, "", None, None, is_alone=True)
        imported(engines.engine_of(name).search)(fixed, {"num_workers": 1} if name == "ortools" else {}, link)
    return dict(messages).get("solution")
