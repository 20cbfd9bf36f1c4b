"""The engines of the MaxSAT Evaluation that hermax ships, through their native classes.

They report nothing until they are done, so a SAT solver runs beside each for a first solution.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from cpbenchy.errors import EngineError, UsageError
from cpbenchy.problem import Problem
from cpbenchy.solvers.clausal import clause_blocks, costs_of
from cpbenchy.solvers.engines import Link

_UNSATISFIABLE, _OPTIMUM = 20, 30


def uwrmaxsat(problem: Problem, params: dict[str, Any], link: Link) -> bool:
    from hermax.core.urmaxsat_py import UWrMaxSAT

    solver = UWrMaxSAT()
    _load(problem, params, link, solver.newVar, solver.addClause, lambda wish, weight: solver.addClause([wish], weight))
    return _report(problem, link, solver.solve(), lambda variable: bool(solver.getValue(variable)))


def evalmaxsat(problem: Problem, params: dict[str, Any], link: Link) -> bool:
    from hermax.core.evalmaxsat_latest import EvalMaxSAT

    solver = EvalMaxSAT()
    _load(problem, params, link, solver.newVar, solver.addClause, lambda wish, weight: solver.addClause([wish], weight))
    solver.setNInputVars(problem.variable_count)
    return _report(problem, link, _OPTIMUM if solver.solve() else _UNSATISFIABLE, solver.getValue)


def aperture(problem: Problem, params: dict[str, Any], link: Link) -> bool:
    from hermax.core._aperture_native import Aperture

    solver = Aperture()
    _load(problem, params, link, solver.new_var, solver.add_clause, lambda wish, cost: solver.set_soft(-wish, cost))
    return _report(problem, link, solver.solve(), lambda variable: solver.value(variable) == variable)


def _load(
    problem: Problem,
    params: dict[str, Any],
    link: Link,
    add_variable: Callable[[], object],
    add_clause: Callable[[list[int]], object],
    add_wish: Callable[[int, int], object],
) -> None:
    if params:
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
    link.ready()


def _report(problem: Problem, link: Link, status: int, is_true: Callable[[int], bool]) -> bool:
    if status == _OPTIMUM:
        link.found(np.array([0, *map(is_true, range(1, problem.variable_count))], np.int64))
    elif status != _UNSATISFIABLE:
        raise EngineError(f"the solver gave up, with status {status}")
    return True
