"""Making any CPMpy solver an anytime solver that can be stopped, whoever calls its `solve()`."""

from __future__ import annotations

import inspect
import math
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from cpmpy.exceptions import NotSupportedError

from cpbenchy.errors import EngineError
from cpbenchy.processes.child import Child, Send, with_news
from cpbenchy.solvers.cpmpy_solvers import refusal
from cpbenchy.solvers.cpsat import safe_parameters, sat_parameters
from cpbenchy.solvers.direct import arguments_for, cpmpy_status

if TYPE_CHECKING:
    from cpbenchy.worker.context import WorkerContext

# The others call a solution optimal within a tolerance, so they are made to refute a better one.
_PROVE_EXACTLY = ("choco", "exact", "gcs", "ortools", "pumpkin", "rc2", "z3")
_FIRST_SLICE_S = 0.5
_LOOK_S = 0.05  # between two looks at whether the outputs are behind


def make_anytime(solver: Any, ctx: WorkerContext) -> None:
    """The object stays what it is to plugins, with another `solve()`."""
    driver, base = _Driver(solver, ctx), type(solver)

    def restricting(name: str) -> Callable[..., Any]:
        def method(*args: Any, **kwargs: Any) -> Any:
            driver.is_restricted |= not driver.is_solving
            return getattr(base, name)(*args, **kwargs)

        return method

    methods = {name: restricting(name) for name in ("add", "__add__", "objective") if hasattr(base, name)}
    solver.__class__ = type(base.__name__, (base,), {**methods, "solve": staticmethod(driver.solve)})


class _Driver:
    def __init__(self, solver: Any, ctx: WorkerContext) -> None:
        self.solver, self.ctx, self.reader, self.native_solve = solver, ctx, ctx.reader, solver.solve
        self.name, self.accepts = getattr(solver, "name", ""), inspect.signature(solver.solve).parameters
        # CP-SAT checks its solutions, but a plugin's own solver may hold another model than the run's.
        self.verify = ctx.engine != "cpmpy:ortools"
        self.is_restricted = False  # a plugin has added to it since, so what it proves is not about the instance
        self.is_solving = False

    def solve(self, time_limit: float | None = None, display: Any = None, **args: Any) -> bool:
        args = self._prepared(arguments_for(self.name, args, self.name))
        self.is_solving = True
        try:
            if self.is_restricted or args.get("assumptions") or args.get("solution_callback"):
                return self._solve_here(time_limit, display, args)
            return self._solve_in_child(time_limit, display, args)
        finally:
            self.is_solving = False

    def _prepared(self, args: dict[str, Any]) -> dict[str, Any]:
        if self.name != "ortools":
            return args
        if fault := self.solver.ort_model.validate():
            raise refusal("ortools", fault)
        parameters = {key: value for key, value in args.items() if key not in self.accepts}
        self.solver.ort_solver.parameters = sat_parameters(safe_parameters(bits=None) | parameters)
        return {key: value for key, value in args.items() if key in self.accepts}

    def _solve_in_child(self, time_limit: float | None, display: Any, args: dict[str, Any]) -> bool:
        ctx, solver, started = self.ctx, self.solver, time.monotonic()
        deadline, last, is_complete = started + (math.inf if time_limit is None else time_limit), None, False
        child = Child(lambda send: send(self._search(args, send)))
        ctx.on_stop(child.kill)
        try:
            while not child.is_over and time.monotonic() < deadline:
                for message in child.receive() if with_news([child], min(deadline - time.monotonic(), _LOOK_S)) else ():
                    if isinstance(message, bool):
                        is_complete = message
                        continue
                    ctx.offer(last := self.reader.solution(*message), can_wait=True)
                    if display:
                        solver.print_display(display)
                ctx.update_outputs(can_wait=True)
        finally:
            child.close()
            if is_complete and (last.objective == ctx.objective if last else not ctx.best):
                ctx.search_is_complete()
            solver.cpm_status = cpmpy_status(self.name, ctx.status, time.monotonic() - started)
            solver.objective_value_ = ctx.objective
        ctx.update_outputs(can_wait=False)
        return ctx.best is not None

    def _solve_here(self, time_limit: float | None, display: Any, args: dict[str, Any]) -> bool:
        """For a plugin that works with the solver's state, such as its cores, which a child would take with it."""
        ctx, solver = self.ctx, self.solver

        def found() -> None:
            if solution := self.reader.read(verify=self.verify):
                ctx.offer(solution)

        def found_and_shown() -> None:
            found()
            solver.print_display(display)

        if self.name == "ortools":
            ctx.on_stop(solver.ort_solver.stop_search)
        if "display" in self.accepts:
            args = args | {"display": found_and_shown}
        has_solution = self.native_solve(time_limit=None if time_limit == math.inf else time_limit, **args)
        if has_solution:
            found()
        is_complete = self._is_proven() if has_solution else solver.status().exitstatus.name == "UNSATISFIABLE"
        if is_complete and not (self.is_restricted or args.get("assumptions")) and has_solution == bool(ctx.best):
            ctx.search_is_complete()
        return has_solution

    def _search(self, args: dict[str, Any], send: Send) -> bool:
        """In the child: send each solution, and return whether none better is left."""
        solver = self.solver

        def report() -> Any:
            if solution := self.reader.read(self.verify):
                send((solution.all_values, solution.objective))
            return solution

        optimises = self.reader.objective is not None and solver.has_objective()
        if has_callback := optimises and "display" in self.accepts:
            args = args | {"display": report}
        # A solver without a callback shows its solutions only when it returns, so it gets ever longer slices of time.
        slice_s = _FIRST_SLICE_S if optimises and not has_callback else None
        while True:
            started = time.monotonic()
            try:
                found = self.native_solve(**({"time_limit": slice_s} if slice_s else {}), **args)
            except NotSupportedError as error:
                raise refusal(self.name, error) from error
            status = solver.status().exitstatus.name
            if found:
                if not (solution := report()):
                    raise EngineError(f"{self.name} gave an assignment that is no solution of the model")
                if solution.objective is None or (self._is_proven() and self._agrees_on(solution.objective)):
                    return True
                if has_callback and (status != "OPTIMAL" or self.name == "ortools"):
                    return False  # it has reached a limit that the user set
                solver.add(self.reader.better_than(solution.objective))
            elif status == "UNSATISFIABLE":
                return True
            elif not slice_s or time.monotonic() - started < slice_s / 2:
                return False  # it has given up, for a reason other than time
            if slice_s:
                slice_s *= 2

    def _is_proven(self) -> bool:
        solver = self.solver
        if not (solver.has_objective() and solver.status().exitstatus.name == "OPTIMAL"):
            return False
        if self.name == "ortools":  # it also says OPTIMAL at a gap limit
            return solver.ort_solver.best_objective_bound == solver.ort_solver.objective_value
        return self.name.startswith(_PROVE_EXACTLY)

    def _agrees_on(self, objective: int) -> bool:
        """A plugin's own solver may have another objective than the model."""
        return self.ctx.engine is not None or self.solver.objective_value() == objective
