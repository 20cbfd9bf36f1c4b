"""OR-Tools' CP-SAT, through its model proto. Its usual Python module is avoided, since that imports pandas."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from ortools.sat.python import cp_model_helper as native

from cpbenchy.engines.cpsat.model import build_proto
from cpbenchy.engines.cpsat.near_zero import near_zero
from cpbenchy.engines.cpsat.strategies import Strategies
from cpbenchy.problem import Problem
from cpbenchy.search.task import Task
from cpbenchy.support.arrays import Ints
from cpbenchy.support.errors import EngineError, Unsupported, UsageError, did_you_mean

_BITS_OF_A_DOUBLE = 50  # with room for its rounding
_SECONDS_NEAR_ZERO = 0.2
# With the other value, CP-SAT still says OPTIMAL, but of a solution that need not be.
_NEEDED_FOR_PROOFS = {
    "fix_variables_to_their_hinted_value": False,
    "instantiate_all_variables": True,
    "use_exact_lp_reason": True,
}


def safe_parameters(bits: int | None) -> dict[str, Any]:
    """What CP-SAT needs so that it proves no false optimum, and leaves the signals alone. `bits` is as in `Shape`."""
    parameters: dict[str, Any] = {"absolute_gap_limit": 0, "catch_sigint_signal": False}
    parameters["keep_all_feasible_solutions_in_presolve"] = True  # its reasoning by dominance can drop every optimum
    parameters["no_overlap_2d_boolean_relations_limit"] = 0  # these relations can cut off solutions
    return parameters | ({"presolve_inclusion_work_limit": 0} if bits is None or bits > 30 else {})


def search(task: Task) -> bool:
    problem, params = task.problem, dict(task.params)
    if task.wants_all_solutions:
        params |= {"enumerate_all_solutions": True, "num_workers": 1}  # it cannot with more
    if task.time_limit < math.inf:
        params["max_time_in_seconds"] = float(task.time_limit)
    bits = task.formulation.shape.bits if task.formulation.shape else 64
    parameters = sat_parameters(safe_parameters(bits) | params)
    if fixed_search := Strategies(problem) if parameters.search_branching.name == "FIXED_SEARCH" else None:
        parameters = sat_parameters(safe_parameters(bits) | fixed_search.parameters() | params)
    best = task.start
    if best is None and not (fixed_search or parameters.enumerate_all_solutions):
        best = _first_near_zero(problem, safe_parameters(bits) | params)
    proto = build_proto(problem, best, fixed_search)
    task.ready()
    if best is not None and task.start is None:
        task.submit(best)
    if parameters.enumerate_all_solutions and problem.objective is None:
        return _list_all(problem, proto, parameters, task)

    def on_solution(callback: Any) -> None:
        task.submit(_values(callback.Response(), problem))

    def on_bound(inner: float) -> None:
        """It can prove another engine's solution optimal."""
        if problem.objective is not None and bits <= _BITS_OF_A_DOUBLE:
            task.report_bound(int(problem.objective.offset) + math.floor(inner) * (-1 if problem.maximize else 1))

    response = _solve(proto, parameters, on_solution, on_bound)
    if response.status.name in ("OPTIMAL", "FEASIBLE"):
        task.submit(values := _values(response, problem))
        # CP-SAT also says OPTIMAL when a gap limit is reached, so only its exact bound counts.
        return response.status.name == "OPTIMAL" and _reaches(problem, values, response)
    return response.status.name == "INFEASIBLE"


def _first_near_zero(problem: Problem, params: dict[str, Any]) -> Ints | None:
    for smaller in near_zero(problem):
        parameters = sat_parameters(params | {"max_time_in_seconds": _SECONDS_NEAR_ZERO})
        response = _solve(build_proto(smaller), parameters, lambda _: None, lambda _: None)
        if response.status.name in ("OPTIMAL", "FEASIBLE"):
            return _values(response, problem)
    return None


def _solve(proto: Any, parameters: Any, on_solution: Callable[[Any], None], on_bound: Callable[[float], None]) -> Any:
    class Callback(native.SolutionCallback):  # type: ignore[misc]
        def OnSolutionCallback(self) -> None:
            on_solution(self)

    solver, callback = native.SolveWrapper(), Callback()
    solver.set_parameters(parameters)
    solver.add_solution_callback(callback)
    solver.add_best_bound_callback(on_bound)
    response = solver.solve(proto)
    if response.status.name == "MODEL_INVALID":
        if fault := native.CpSatHelper.validate_model(proto):
            raise Unsupported(f"a model that CP-SAT refuses: {' '.join(fault.split())[:200]}")
        raise UsageError(f"CP-SAT refuses its parameters: {response.solution_info}")
    return response


def _list_all(problem: Problem, proto: Any, parameters: Any, task: Task) -> bool:
    """Each assignment of the named variables once. CP-SAT also lists those of the others, which can be countless."""
    own = np.append(0, problem.own_variables())
    seen: set[tuple[int, ...]] = set()
    forbidden = proto.constraints.add().table
    forbidden.negated = True
    forbidden.vars.extend(own.tolist())
    repeats = 0

    def found(callback: Any) -> None:
        nonlocal repeats
        values = _values(callback.Response(), problem)
        if (key := tuple(values[own].tolist())) not in seen:
            seen.add(key)
            task.submit(values)
        elif (repeats := repeats + 1) > 10 + len(seen) // 4:  # by then, starting again without them is cheaper
            callback.StopSearch()

    while (status := _solve(proto, parameters, found, lambda _: None).status.name) == "FEASIBLE" and repeats:
        forbidden.values.clear()
        forbidden.values.extend([value for key in seen for value in key])
        repeats = 0
    return status in ("OPTIMAL", "INFEASIBLE")


def _values(response: Any, problem: Problem) -> Ints:
    # Going through text is 15 times quicker than taking the numbers one by one.
    values = np.fromstring(str(response.solution)[1:-1], np.int64, sep=",")
    if len(values) < problem.variable_count:
        raise EngineError(f"CP-SAT gave {len(values)} values for {problem.variable_count} variables")
    return values[: problem.variable_count]


def _reaches(problem: Problem, values: Ints, response: Any) -> bool:
    objective = problem.objective_value(values)
    if objective is None or problem.objective is None:
        return True
    inner = (objective - int(problem.objective.offset)) * (-1 if problem.maximize else 1)
    return inner <= response.inner_objective_lower_bound


def sat_parameters(args: dict[str, Any]) -> Any:
    parameters = native.SatParameters()
    for key, value in args.items():
        if key == "solution_callback":
            raise UsageError("solution_callback needs CPMpy's interface: use -s cpmpy:ortools, or pass display")
        if not isinstance(getattr(native.SatParameters, key, None), property):
            raise UsageError(f"CP-SAT has no parameter {key!r}{did_you_mean(key, dir(parameters))}")
        default = getattr(parameters, key)
        try:
            if hasattr(default, "extend"):
                default.extend(value.split(",") if isinstance(value, str) else list(value))
            elif hasattr(default, "name"):  # an enum
                member = getattr(default, value.upper()) if isinstance(value, str) else type(default)(value)
                setattr(parameters, key, member)
            else:
                setattr(parameters, key, value)
        except (TypeError, ValueError, AttributeError):
            raise UsageError(f"CP-SAT's parameter {key} cannot be {value!r}; its default is {default}") from None
    for key, needed in _NEEDED_FOR_PROOFS.items():
        if getattr(parameters, key) != needed:
            raise UsageError(f"CP-SAT's parameter {key} must stay {needed}, or it proves false optima")
    return parameters
