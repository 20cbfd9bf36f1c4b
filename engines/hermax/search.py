"""The engines of the MaxSAT Evaluation that hermax ships, through their native classes.

They report nothing until they are done, so a SAT solver runs beside each for a first solution.
"""

from collections.abc import Callable

import numpy as np

from cpbenchy.engines.clausal import clause_blocks, costs_of
from cpbenchy.search.task import Task
from cpbenchy.support.errors import EngineError, UsageError

_UNSATISFIABLE, _OPTIMUM = 20, 30


def uwrmaxsat(task: Task) -> bool:
    from hermax.core.urmaxsat_py import UWrMaxSAT

    solver = UWrMaxSAT()
    _load(task, solver.newVar, solver.addClause, lambda wish, weight: solver.addClause([wish], weight))
    return _report(task, solver.solve(), lambda variable: bool(solver.getValue(variable)))


def evalmaxsat(task: Task) -> bool:
    from hermax.core.evalmaxsat_latest import EvalMaxSAT

    solver = EvalMaxSAT()
    _load(task, solver.newVar, solver.addClause, lambda wish, weight: solver.addClause([wish], weight))
    solver.setNInputVars(task.problem.variable_count)
    return _report(task, _OPTIMUM if solver.solve() else _UNSATISFIABLE, solver.getValue)


def aperture(task: Task) -> bool:
    from hermax.core._aperture_native import Aperture

    solver = Aperture()
    _load(task, solver.new_var, solver.add_clause, lambda wish, cost: solver.set_soft(-wish, cost))
    return _report(task, solver.solve(), lambda variable: solver.value(variable) == variable)


def _load(
    task: Task,
    add_variable: Callable[[], object],
    add_clause: Callable[[list[int]], object],
    add_wish: Callable[[int, int], object],
) -> None:
    problem = task.problem
    if params := task.params:
        raise UsageError(f"hermax's engines take no parameters, found {min(params)}")
    for _ in range(problem.variable_count):
        add_variable()
    for clauses in clause_blocks(problem):
        for clause in clauses:
            add_clause(clause)
    costs = costs_of(problem)
    for wish, weight in zip(costs.wishes, costs.weights, strict=True):
        add_wish(wish, weight)
    add_wish(problem.variable_count, 1)  # on a spare variable, since UWrMaxSat crashes without any
    task.ready()


def _report(task: Task, status: int, is_true: Callable[[int], bool]) -> bool:
    if status == _OPTIMUM:
        task.submit(np.array([0, *map(is_true, range(1, task.problem.variable_count))], np.int64))
    elif status != _UNSATISFIABLE:
        raise EngineError(f"the solver gave up, with status {status}")
    return True
