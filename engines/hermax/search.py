"""The engines of the MaxSAT Evaluation that hermax ships, through their native classes.

They report nothing until they are done, so a SAT solver runs beside each for a first solution.
"""

from collections.abc import Callable

import numpy as np

from cpbenchy.engines.clausal import clause_blocks, costs_of
from cpbenchy.engines.encoded import LIMIT, Encoded
from cpbenchy.engines.hermax import BITS
from cpbenchy.search.shape import CLAUSAL
from cpbenchy.search.task import Task
from cpbenchy.support.errors import EngineError, Unsupported, UsageError

_UNSATISFIABLE, _OPTIMUM = 20, 30


def uwrmaxsat(task: Task) -> bool:
    from hermax.core.urmaxsat_py import UWrMaxSAT

    solver = UWrMaxSAT()
    instance = _load(task, solver.newVar, solver.addClause, lambda wish, weight: solver.addClause([wish], weight))
    return _report(instance, solver.solve(), lambda variable: bool(solver.getValue(variable)))


def evalmaxsat(task: Task) -> bool:
    from hermax.core.evalmaxsat_latest import EvalMaxSAT

    solver = EvalMaxSAT()
    instance = _load(task, solver.newVar, solver.addClause, lambda wish, weight: solver.addClause([wish], weight))
    solver.setNInputVars(instance.problem.variable_count)
    return _report(instance, _OPTIMUM if solver.solve() else _UNSATISFIABLE, solver.getValue)


def aperture(task: Task) -> bool:
    from hermax.core._aperture_native import Aperture

    solver = Aperture()
    instance = _load(task, solver.new_var, solver.add_clause, lambda wish, cost: solver.set_soft(-wish, cost))
    return _report(instance, solver.solve(), lambda variable: solver.value(variable) == variable)


def _load(
    task: Task,
    add_variable: Callable[[], object],
    add_clause: Callable[[list[int]], object],
    add_wish: Callable[[int, int], object],
) -> Encoded:
    if params := task.params.keys() - {LIMIT}:
        raise UsageError(f"hermax's engines take no parameters, found {min(params)}")
    instance = Encoded(task, "wcnf", CLAUSAL)
    problem, costs = instance.problem, costs_of(instance.problem)
    if (bits := sum(costs.weights).bit_length()) > BITS:
        raise Unsupported(f"sums of {bits} bits, which hermax's engines cannot handle exactly")
    for _ in range(problem.variable_count):
        add_variable()
    for clauses in clause_blocks(problem.constraints):
        for clause in clauses:
            add_clause(clause)
    for wish, weight in zip(costs.wishes, costs.weights, strict=True):
        add_wish(wish, weight)
    add_wish(problem.variable_count, 1)  # on a spare variable, since UWrMaxSat crashes without any
    task.ready()
    return instance


def _report(instance: Encoded, status: int, is_true: Callable[[int], bool]) -> bool:
    if status == _OPTIMUM:
        instance.submit(np.array([0, *map(is_true, range(1, instance.problem.variable_count))], np.int64))
    elif status != _UNSATISFIABLE:
        raise EngineError(f"the solver gave up, with status {status}")
    return True
