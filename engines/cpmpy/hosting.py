"""A CPMpy solver as `ctx.solver`. Whoever calls its `solve()`, it searches as an engine, and can be stopped."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from cpbenchy.engines import ENGINES
from cpbenchy.engines.cpmpy import CPMpy
from cpbenchy.engines.cpmpy.search import Search
from cpbenchy.search.formulations import ModelFormulation
from cpbenchy.search.task import Task
from cpbenchy.worker.portfolio import arguments_for, cpmpy_status
from cpbenchy.worker.race import Race, Runner

if TYPE_CHECKING:
    from cpbenchy.worker.context import WorkerContext


def host(solver: Any, ctx: WorkerContext) -> None:
    """The object stays what it is to plugins, with another `solve()`."""
    hosted, base = _Hosted(solver, ctx), type(solver)

    def restricting(name: str) -> Callable[..., Any]:
        def method(*args: Any, **kwargs: Any) -> Any:
            hosted.is_restricted |= not hosted.is_solving
            return getattr(base, name)(*args, **kwargs)

        return method

    methods = {name: restricting(name) for name in ("add", "__add__", "objective") if hasattr(base, name)}
    solver.__class__ = type(base.__name__, (base,), {**methods, "solve": staticmethod(hosted.solve)})


class _Hosted(CPMpy):
    def __init__(self, solver: Any, ctx: WorkerContext) -> None:
        super().__init__(getattr(solver, "name", ""))
        self.name, self.solver, self.ctx = CPMpy.name, solver, ctx
        # CP-SAT checks its solutions, which is enough for a model that cpbenchy has built and handed to it.
        verify = ctx.engine != "cpmpy:ortools" or ctx.problem is None
        self._search = Search(solver, ctx.reader, verify, is_a_plugins=ctx.engine is None)
        self.is_restricted = False  # a plugin has added to it since, so what it proves is not about the instance
        self.is_solving = False

    def search(self, task: Task) -> bool:
        return self._search.run(task, task.params)

    def solve(self, time_limit: float | None = None, display: Any = None, **args: Any) -> bool:
        args = self._search.prepared(arguments_for(self.base, args, self.base, {*ENGINES, self.base}))
        self.is_solving = True
        try:
            if self.is_restricted or args.get("assumptions") or args.get("solution_callback"):
                return self._solve_here(time_limit, display, args)
            return self._solve_in_child(time_limit, display, args)
        finally:
            self.is_solving = False

    def _solve_in_child(self, time_limit: float | None, display: Any, args: dict[str, Any]) -> bool:
        ctx, solver, started = self.ctx, self.solver, time.monotonic()
        show = (lambda: solver.print_display(display)) if display else None
        try:
            race = Race(ctx, ModelFormulation(ctx.model, ctx.reader), [Runner(self, args)], show)
            race.run(math.inf if time_limit is None else time_limit)
        finally:
            solver.cpm_status = cpmpy_status(self.variant, ctx.status, time.monotonic() - started)
            solver.objective_value_ = ctx.objective
        return ctx.best is not None

    def _solve_here(self, time_limit: float | None, display: Any, args: dict[str, Any]) -> bool:
        """For a plugin that works with the solver's state, such as its cores, which a child would take with it."""
        ctx, solver, search = self.ctx, self.solver, self._search

        def found() -> None:
            if solution := search.reader.read(verify=search.verify):
                ctx.offer(solution)

        def found_and_shown() -> None:
            found()
            solver.print_display(display)

        if self.base == "ortools":
            ctx.on_stop(solver.ort_solver.stop_search)
        if "display" in search.accepts:
            args = args | {"display": found_and_shown}
        has_solution = search.native_solve(time_limit=None if time_limit == math.inf else time_limit, **args)
        if has_solution:
            found()
        is_complete = search.is_proven() if has_solution else solver.status().exitstatus.name == "UNSATISFIABLE"
        if is_complete and not (self.is_restricted or args.get("assumptions")) and has_solution == bool(ctx.best):
            ctx.search_is_complete()
        return has_solution
