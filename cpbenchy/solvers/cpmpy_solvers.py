"""Running any CPMpy solver as an anytime solver that can be stopped."""

from __future__ import annotations

import inspect
import math
import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import cpmpy
from cpmpy.exceptions import CPMpyException, NotSupportedError

from cpbenchy.errors import EngineError, Unsupported, UsageError, did_you_mean
from cpbenchy.solvers.cpsat import safe_parameters
from cpbenchy.solvers.direct import arguments_for, cpmpy_status
from cpbenchy.solvers.engines import ENGINES
from cpbenchy.worker.child import Child, Send, with_news

if TYPE_CHECKING:
    from cpbenchy.bridge.solutions import SolutionReader
    from cpbenchy.worker.context import WorkerContext

_PACKAGES = {
    "choco": "pychoco",
    "cplex": "docplex cplex",
    "cpo": "docplex",
    "gcs": "gcspy",
    "gurobi": "gurobipy",
    "highs": "highspy",
    "pumpkin": "pumpkin-solver",
    "pysat": "python-sat",
    "rc2": "python-sat pypblib",
    "scip": "pyscipopt",
    "z3": "z3-solver",
}
# The others call a solution optimal within a tolerance, so they are made to refute a better one.
_PROVE_EXACTLY = ("choco", "exact", "gcs", "pumpkin", "rc2", "z3")
# The largest sums that a solver handles exactly. CPMpy's own arithmetic has 64 bits; MIP solvers have tolerances.
_BITS = {**dict.fromkeys(("ortools", "exact", "z3"), 61), **dict.fromkeys(("cplex", "gurobi", "highs", "scip"), 24)}
_USUAL_BITS = 31
_USUAL_TOLERANCE = 1e-4
_FIRST_SLICE_S = 0.5


def check_installed(name: str) -> None:
    solvers, (base, _, subsolver) = dict(cpmpy.SolverLookup.base_solvers()), name.partition(":")
    if base not in solvers:
        if base in ENGINES:
            raise Unsupported(f"anything but clauses that no plugin has changed, for {base}")
        choices = list(dict.fromkeys(["auto", *ENGINES, *solvers]))
        raise UsageError(f"unknown solver {base!r}{did_you_mean(base, choices)}\nThe solvers are: {', '.join(choices)}")
    if not solvers[base].supported():
        raise UsageError(
            f"the solver {base} is not installed, or lacks a licence: pip install {_PACKAGES.get(base, base)}"
        )
    choices = list(solvers[base].solvernames()) if subsolver and hasattr(solvers[base], "solvernames") else []
    if subsolver and subsolver not in choices:
        raise UsageError(f"{base} has no solver {subsolver!r}; its solvers are: {', '.join(choices) or 'none'}")


def create(name: str, model: Any, bits: int | None) -> Any:
    """`bits` is as in `Shape`, if it is known."""
    check_installed(name)
    if bits and bits > _BITS.get(name.partition(":")[0], _USUAL_BITS):
        raise Unsupported(f"sums of {bits} bits, which {name} cannot handle exactly")
    try:
        solver = cpmpy.SolverLookup.get(name, cpmpy.Model(model.constraints))
        if model.has_objective():
            # A solver that knows no objective is asked for better solutions until there is none.
            with suppress(NotImplementedError, NotSupportedError):
                solver.objective(model.objective_, minimize=model.objective_is_min)
    except (CPMpyException, NotImplementedError, AssertionError, TypeError) as error:  # each refuses in its own way
        raise _refusal(name, error) from error
    except ImportError as error:
        raise UsageError(f"{name} needs another package for this instance: {error}") from error
    return solver


def _refusal(name: str, cause: object) -> Unsupported:
    return Unsupported(f"a model that {name} cannot take: {' '.join(str(cause).split())[:200]}")


def solve(ctx: WorkerContext) -> None:
    solver, reader, started = ctx.solver, ctx.reader, time.monotonic()
    args = arguments_for(solver.name, ctx.solver_args, solver.name)
    if solver.name == "ortools":
        return _solve_here(ctx, args)
    deadline = started + args.pop("time_limit", math.inf)
    child = Child(lambda send: send(_search(solver, reader, args, send)))
    ctx.on_stop(child.kill)
    try:
        while not child.is_over and time.monotonic() < deadline:
            for message in child.receive() if with_news([child], deadline - time.monotonic()) else ():
                if message is True:
                    ctx.search_is_complete()
                elif message is not False:
                    ctx.offer(reader.solution(*message))
    finally:
        child.close()
        solver.cpm_status = cpmpy_status(solver.name, ctx.status, time.monotonic() - started)
        solver.objective_value_ = ctx.objective


def _solve_here(ctx: WorkerContext, args: dict[str, Any]) -> None:
    """OR-Tools releases the GIL, so it needs no child process, and plugins can read its statistics afterwards."""
    solver, reader, shown = ctx.solver, ctx.reader, args.pop("display", None)

    def found() -> None:
        # CP-SAT checks its solutions, but a plugin's own solver may hold another model than the run's.
        if solution := reader.read(verify=ctx.engine is None):
            ctx.offer(solution)
        solver.print_display(shown)

    ctx.on_stop(solver.ort_solver.stop_search)
    for key in args.keys() - inspect.signature(solver.solve).parameters.keys():
        if not hasattr(solver.ort_solver.parameters, key):
            raise UsageError(f"CP-SAT has no parameter {key!r}{did_you_mean(key, dir(solver.ort_solver.parameters))}")
    if fault := solver.ort_model.validate():
        raise _refusal("ortools", fault)
    solver.solve(display=found, **safe_parameters(bits=None) | args)
    adopt_outcome(ctx, solver)


def _search(solver: Any, reader: SolutionReader, args: dict[str, Any], send: Send) -> bool:
    """Send each solution, and return whether none better is left."""

    def report(final: bool = False) -> Any:
        solution = reader.read(verify=True)
        if solution:
            send((solution.all_values, solution.objective))
        elif final:
            raise EngineError(f"{solver.name} gave an assignment that is no solution")
        return solution

    has_callback = "display" in inspect.signature(solver.solve).parameters and solver.has_objective()
    if has_callback:
        args = args | {"display": report}
    # A solver without a callback shows its solutions only when it returns, so it gets ever longer slices of time.
    slice_s = _FIRST_SLICE_S if solver.has_objective() and not has_callback else None
    while True:
        started = time.monotonic()
        try:
            found = solver.solve(**({"time_limit": slice_s} if slice_s else {}) | args)
        except NotSupportedError as error:
            raise _refusal(solver.name, error) from error
        status = solver.status().exitstatus.name
        if found:
            objective = report(final=True).objective
            is_proven = status == "OPTIMAL" and solver.has_objective() and solver.name.startswith(_PROVE_EXACTLY)
            if objective is None or is_proven:
                return True
            solver.add(reader.better_than(objective))
        elif status == "UNSATISFIABLE":
            return True
        elif not slice_s or time.monotonic() - started < slice_s / 2:
            return False  # it has given up, for a reason other than time
        if slice_s:
            slice_s *= 2


def adopt_outcome(ctx: WorkerContext, solver: Any) -> None:
    """Take the solution and the verdict from a solver, or a model, that has been solved in this process."""
    if ctx.terminated and ctx.status == "unknown":
        return
    status = solver.status().exitstatus.name if hasattr(solver, "status") else "NOT_RUN"
    solution = None if status == "UNSATISFIABLE" else ctx.solution_on_model()
    if solution:
        ctx.offer(solution)
    is_optimal = solution and status == "OPTIMAL" and solver.objective_value() == ctx.objective and _has_no_gap(solver)
    # After a solution, UNSATISFIABLE may be about constraints that a plugin has added on its way.
    if is_optimal or (status == "UNSATISFIABLE" and ctx.status == "unknown"):
        ctx.search_is_complete()
    elif status in ("OPTIMAL", "FEASIBLE") and ctx.status == "unknown":
        raise EngineError("the solver's assignment is no solution of ctx.model")


def _has_no_gap(solver: Any) -> bool:
    if native := getattr(solver, "ort_solver", None):
        return native.best_objective_bound == native.objective_value
    is_exact = solver.status().solver_name.startswith(("ortools", *_PROVE_EXACTLY))
    return is_exact or abs(solver.objective_value()) * _USUAL_TOLERANCE < 0.5
