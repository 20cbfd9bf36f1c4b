"""`ctx.solver` on the direct path: some engines, behind the surface of a CPMpy solver."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from cpbenchy.errors import UsageError
from cpbenchy.solvers.engines import ENGINES, engine_of, seed_of
from cpbenchy.solvers.race import Race

if TYPE_CHECKING:
    from cpbenchy.solvers.shape import Shape
    from cpbenchy.worker.context import WorkerContext


class DirectSolver:
    def __init__(self, ctx: WorkerContext, shape: Shape, engines: list[str], name: str) -> None:
        """The parameters without an engine's prefix are for the engine `name`."""
        assert ctx.problem is not None
        self.ctx, self.problem, self.engines, self.name = ctx, ctx.problem, engines, name
        self.shape, self.has_run, self._runtime_s = shape, False, 0.0

    def solve(self, time_limit: float | None = None, display: Callable[[], object] | None = None, **args: Any) -> bool:
        started, self.has_run = time.monotonic(), True
        params = {engine: arguments_for(engine, args, self.name) for engine in self.engines}
        for engine in filter(lambda name: engine_of(name).takes_only_seed, params):
            seed_of(engine, params[engine])  # now, since on an easy instance that engine never starts
        if self.ctx.wants_all_solutions and "ortools" in params:
            params["ortools"] |= {"enumerate_all_solutions": True, "num_workers": 1}  # it cannot with more
        try:
            Race(self.ctx, params, display).run(started + (math.inf if time_limit is None else time_limit))
        finally:
            self._runtime_s = time.monotonic() - started
        return self.ctx.status in ("feasible", "optimal")

    def status(self) -> Any:
        return cpmpy_status(self.name, self.ctx.status if self.has_run else None, self._runtime_s)

    def has_objective(self) -> bool:
        return self.problem.objective is not None

    def objective_value(self) -> int | None:
        return self.ctx.objective

    def add(self, constraint: object) -> None:
        raise UsageError("this solver has its constraints already; add to ctx.model in on_solver instead")

    __add__ = add


def arguments_for(engine: str, args: dict[str, Any], main: str) -> dict[str, Any]:
    """A key such as `exact.seed` is for that engine alone, and one without such a prefix is for the main one."""
    engine, main = engine.partition(":")[0], main.partition(":")[0]
    plain = {key: value for key, value in args.items() if engine == main and key.partition(".")[0] not in ENGINES}
    return plain | {key.partition(".")[2]: value for key, value in args.items() if key.startswith(f"{engine}.")}


def cpmpy_status(name: str, status: str | None, runtime_s: float) -> Any:
    from cpmpy.solvers.solver_interface import ExitStatus, SolverStatus

    names = {None: "NOT_RUN", "optimal": "OPTIMAL", "feasible": "FEASIBLE", "unsat": "UNSATISFIABLE"}
    result = SolverStatus(name)
    result.exitstatus = ExitStatus[names.get(status, "UNKNOWN")]
    result.runtime = result.solve_time = runtime_s
    return result
