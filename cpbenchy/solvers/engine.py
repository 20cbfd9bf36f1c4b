"""What all direct engines share: the forked search, and the surface of a CPMpy solver."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from cpbenchy.errors import UsageError

if TYPE_CHECKING:
    from cpbenchy.arrays import Ints
    from cpbenchy.problem import Problem
    from cpbenchy.worker.child import Send
    from cpbenchy.worker.context import WorkerContext


class ProblemSolution:
    def __init__(self, problem: Problem, values: Ints) -> None:
        self.problem, self.values = problem, values
        self.objective, self.maximize = problem.objective_value(values), problem.maximize

    def by_name(self) -> dict[str, Any]:
        return self.problem.solution(self.values)

    def assign(self, model: Any) -> None:
        model.show(self.values)


class Engine:
    """A subclass loads the Problem in `__init__`, and implements `search`."""

    name: str

    def __init__(self, ctx: WorkerContext) -> None:
        assert ctx.problem is not None
        self.ctx, self.problem = ctx, ctx.problem
        self.has_run, self._runtime_s = False, 0.0

    def search(self, args: dict[str, Any], found: Callable[[Ints], None]) -> bool:
        """Call `found` with the values of all variables for each solution. Return whether none better is left.

        Runs in a child process, which is killed at a stop.
        """
        raise NotImplementedError

    def solve(self, time_limit: float | None = None, display: Callable[[], object] | None = None, **args: Any) -> bool:
        started, self.has_run = time.monotonic(), True
        try:
            for message in follow(self.ctx, lambda send: send(self.search(args, send)), time_limit):
                if message is True:
                    self.ctx.search_is_complete()
                elif message is not False:
                    self.ctx.offer(ProblemSolution(self.problem, message))
                    if display:
                        display()
        finally:
            self._runtime_s = time.monotonic() - started
        return self.ctx.status in ("feasible", "optimal")

    def complete(self, model: Any) -> ProblemSolution | None:
        """The solution in which the instance's own variables have the values that they have in the model."""
        from cpbenchy.solvers.cpsat import completed

        own_values = [variable.value() for variable in model.own_variables]
        values = None if None in own_values else completed(self.problem, own_values)
        return None if values is None else ProblemSolution(self.problem, values)

    def status(self) -> Any:
        return cpmpy_status(self.name, self.ctx.status if self.has_run else None, self._runtime_s)

    def has_objective(self) -> bool:
        return self.problem.objective is not None

    def objective_value(self) -> int | None:
        return self.ctx.objective

    def add(self, constraint: object) -> None:
        raise UsageError("this solver has its constraints already; add to ctx.model in on_solver instead")

    __add__ = add


def follow(ctx: WorkerContext, search: Callable[[Send], None], time_limit: float | None) -> Iterator[Any]:
    """What the search sends from a child process, until it ends, the time is up or the run is stopped."""
    from cpbenchy.worker.child import Child

    child = Child(search)
    ctx.on_stop(child.kill)
    timer = threading.Timer(min(math.inf if time_limit is None else time_limit, threading.TIMEOUT_MAX), child.kill)
    timer.daemon = True
    timer.start()
    try:
        yield from child
    finally:
        timer.cancel()


def cpmpy_status(name: str, status: str | None, runtime_s: float) -> Any:
    from cpmpy.solvers.solver_interface import ExitStatus, SolverStatus

    names = {None: "NOT_RUN", "optimal": "OPTIMAL", "feasible": "FEASIBLE", "unsat": "UNSATISFIABLE"}
    result = SolverStatus(name)
    result.exitstatus = ExitStatus[names.get(status, "UNKNOWN")]
    result.runtime = result.solve_time = runtime_s
    return result
