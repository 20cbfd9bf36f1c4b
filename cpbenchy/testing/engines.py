"""A property test of an engine against brute force, in one call."""

import io
import shutil
import tempfile
import threading
from contextlib import redirect_stderr, suppress
from typing import Any

from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable

from cpbenchy.plugins.loader import Loader
from cpbenchy.plugins.markers import hookimpl
from cpbenchy.registry.formats import FORMATS, programs
from cpbenchy.runs.spec import RunSpec
from cpbenchy.search.catalogue import Catalogue
from cpbenchy.search.engine import Engine
from cpbenchy.search.policy import policy
from cpbenchy.support.errors import Unsupported
from cpbenchy.support.importing import created
from cpbenchy.testing.case import Case
from cpbenchy.testing.harness import run_here
from cpbenchy.testing.kinds import one_of_each_kind, typical_cases
from cpbenchy.testing.strategies import QUIET, instances
from cpbenchy.worker.context import WorkerContext

_MORE_FOR_PROOFS = 4
_AFTER_THE_OPTIMUM_S = 0.05  # for a false bound to follow it


def check_engine(
    engine: Engine | type[Engine],
    cases: st.SearchStrategy[Case] | None = None,
    loader: Loader | type[Loader] | None = None,
    examples: int = 40,
    time_limit: float = 0.5,
    complete: bool = False,
    params: dict[str, Any] | None = None,
) -> None:
    """Run the engine alone on small instances, and raise `AssertionError` at a crash, a false bound or a false proof.

    With `complete`, it must also close each instance within the time limit. Without `cases`, it gets `examples`
    instances of each format that it takes, but CPMpy models. A format that needs another program, as MiniZinc
    does, is tested only if the engine names it in `formats`.
    """
    test = _Test(created(engine), created(loader), time_limit, complete, params or {})
    skipped = [name for name, program in programs().items() if not (test.engine.formats and shutil.which(program))]
    flat = [name for name, row in FORMATS.items() if name not in skipped and not row.runs_code]
    formats = [name for name in flat if not test.engine.refusal(None, name)]
    groups = [(instances(name), typical_cases(name)) for name in formats] if cases is None else []
    for strategy, typical in groups if cases is None else [(cases, one_of_each_kind(cases))]:
        test.run_on(strategy, examples - examples // 2)
        with suppress(Unsatisfiable):  # there are none such
            test.run_on(strategy.filter(_has_several_costs), examples // 2 or 1)
        if test.proofs:  # a false one may be rare, and an engine that ends by itself is quick to test
            test.run_on(strategy, _MORE_FOR_PROOFS * examples)
        for case in typical:
            test.run(case)
    assert test.taken, f"{test.engine.name} took none of the instances, so nothing was tested; give check_engine cases="
    assert test.solved, f"{test.engine.name} found no solution on any of {test.taken} instances in {time_limit} s each"


def _has_several_costs(case: Case) -> bool:
    """On most tiny instances, a wrong search still ends at the optimum."""
    return len(set((case.solutions or {}).values())) >= 3


class _Test:
    def __init__(
        self, engine: Engine, loader: Loader | None, time_limit: float, complete: bool, params: dict[str, Any]
    ) -> None:
        self.engine, self.loader, self.params = engine, loader, params
        self.time_limit, self.complete = time_limit, complete
        self.taken = self.solved = self.proofs = 0

    def run_on(self, strategy: st.SearchStrategy[Case], count: int) -> None:
        @settings(QUIET, max_examples=count)
        @given(strategy)
        def holds(case: Case) -> None:
            self.run(case)

        holds()

    def run(self, case: Case) -> None:
        with tempfile.TemporaryDirectory() as folder, redirect_stderr(io.StringIO()):
            spec = RunSpec(case.save(folder), self.engine.name, self.params, seed=0)
            ctx = run_here(spec, {}, {"the engine": self.engine}, _Referee(self, case))
        if isinstance(ctx.exception, Unsupported) and not ctx.best:
            return
        self.taken, self.solved = self.taken + 1, self.solved + bool(ctx.best)
        self.proofs += ctx.incumbent.is_proven
        if fault := self._fault(case, ctx):
            raise AssertionError(f"{self.engine.name} {fault}, on this instance:\n{case.text}")

    def _fault(self, case: Case, ctx: WorkerContext) -> str | None:
        if ctx.exception:
            return f"failed: {ctx.error}"
        if case.status == "unknown":
            return None
        if ctx.status == "unsat" and case.is_satisfiable:
            return "claimed that there is no solution, but there is one"
        if ctx.status == "optimal" and ctx.objective != case.optimum:
            return f"claimed that {ctx.objective} is optimal, but the optimum is {case.optimum}"
        sign = -1 if case.sense == "max" else 1
        if ctx.bound is not None and case.optimum is not None and sign * ctx.bound > sign * case.optimum:
            return f"claimed the bound {ctx.bound}, but the optimum is {case.optimum}"
        if self.complete and ctx.status != case.status:
            return f"ended with the status {ctx.status} after at most {self.time_limit} s, and not with {case.status}"
        return None


class _Referee:
    """Loads the instance, and keeps the time."""

    def __init__(self, test: _Test, case: Case) -> None:
        self.test, self.case, self.timers = test, case, list[threading.Timer]()

    @hookimpl
    def cpbenchy_worker_load(self, ctx: WorkerContext) -> Any:
        return self.test.loader and self.test.loader.load(ctx.spec.instance)

    @hookimpl
    def cpbenchy_worker_solver_args(self) -> dict[str, Any]:
        Catalogue().engine(policy().main).prepare({})  # or `task.solve` would import it in each run
        return {"time_limit": self.test.time_limit}

    @hookimpl
    def cpbenchy_worker_solution(self, ctx: WorkerContext, objective: int | None) -> None:
        if objective == self.case.optimum and not self.test.complete:
            self.timers.append(timer := threading.Timer(_AFTER_THE_OPTIMUM_S, ctx.stop, ["signal"]))
            timer.start()

    @hookimpl
    def cpbenchy_worker_finish(self) -> None:
        for timer in self.timers:
            timer.cancel()
