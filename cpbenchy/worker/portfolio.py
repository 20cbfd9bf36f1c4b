"""`ctx.solver` unless that is one of CPMpy's: some engines, behind the surface of a CPMpy solver."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Collection
from typing import TYPE_CHECKING, Any, NamedTuple

from cpbenchy.support.errors import UsageError
from cpbenchy.worker.race import Race, Runner

if TYPE_CHECKING:
    from cpbenchy.search.engine import Engine
    from cpbenchy.search.formulations import Formulation
    from cpbenchy.search.shape import Shape
    from cpbenchy.worker.context import WorkerContext


class Member(NamedTuple):
    engine: Engine
    cores: int = 1
    copy: int = 0  # how many of the same engine come before it


class Portfolio:
    def __init__(
        self, ctx: WorkerContext, formulation: Formulation, members: list[Member], name: str, prefixes: Collection[str]
    ) -> None:
        """A parameter that starts with none of the engines' `prefixes` is for the engine `name`."""
        self.ctx, self.formulation, self.members, self.name, self.prefixes = ctx, formulation, members, name, prefixes
        self.has_run, self._runtime_s = False, 0.0

    def solve(self, time_limit: float | None = None, display: Callable[[], object] | None = None, **args: Any) -> bool:
        started, self.has_run, runners = time.monotonic(), True, []
        for engine, cores, copy in self.members:
            engine.check_params(params := arguments_for(engine.parameter_prefix, args, self.name, self.prefixes))
            if copy and engine.copies_differ(self.formulation.shape):
                params = engine.varied(params, copy)
            runners.append(Runner(engine, params, cores, copy))
        try:
            Race(self.ctx, self.formulation, runners, display).run(math.inf if time_limit is None else time_limit)
        finally:
            self._runtime_s = time.monotonic() - started
        return self.ctx.status in ("feasible", "optimal")

    def status(self) -> Any:
        return cpmpy_status(self.name, self.ctx.status if self.has_run else None, self._runtime_s)

    def has_objective(self) -> bool:
        return self.formulation.has_objective

    def objective_value(self) -> int | None:
        return self.ctx.objective

    def add(self, constraint: object) -> None:
        raise UsageError("this solver has its constraints already; add to ctx.model in on_solver instead")

    __add__ = add


def with_cores(engines: list[Engine], shape: Shape | None, cores: int, can_copy: bool) -> list[Member]:
    """Each engine gets a core. Spare ones go to those that can use several, and what is left to further copies."""
    shares, engines = [1] * len(engines), list(engines)
    while sum(shares) < cores and (open := [i for i, one in enumerate(engines) if shares[i] < one.max_cores]):
        shares[min(open, key=shares.__getitem__)] += 1
    originals = [engine for engine in engines if can_copy and engine.copies_differ(shape)]
    for number in range(cores - sum(shares) if originals else 0):
        engines.append(originals[number % len(originals)])
        shares.append(1)
    labels = [engine.label for engine in engines]
    return [Member(engine, shares[i], labels[:i].count(engine.label)) for i, engine in enumerate(engines)]


def arguments_for(engine: str, args: dict[str, Any], main: str, prefixes: Collection[str]) -> dict[str, Any]:
    """A key such as `exact.seed` is for that engine alone, and one without such a prefix is for the main one."""
    plain, own = {}, {}
    for key, value in args.items():
        prefix, dot, rest = key.partition(".")
        if dot and prefix.lower() == engine:
            own[rest] = value
        elif engine == main and not (dot and prefix.lower() in prefixes):
            plain[key] = value
    return plain | own


def cpmpy_status(name: str, status: str | None, runtime_s: float) -> Any:
    from cpmpy.solvers.solver_interface import ExitStatus, SolverStatus

    names = {None: "NOT_RUN", "optimal": "OPTIMAL", "feasible": "FEASIBLE", "unsat": "UNSATISFIABLE"}
    result = SolverStatus(name)
    result.exitstatus = ExitStatus[names.get(status, "UNKNOWN")]
    result.runtime = result.solve_time = runtime_s
    return result
