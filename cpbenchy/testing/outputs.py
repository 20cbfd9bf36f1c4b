"""A property test of an output observer, in one call."""

import copy
import io
import shutil
import tempfile
import threading
import warnings
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout
from itertools import pairwise
from typing import Any

from hypothesis import given, settings
from hypothesis import strategies as st

from cpbenchy.checking.checker import Checker, Violation
from cpbenchy.checking.verdict import checker_for
from cpbenchy.observer import Observer
from cpbenchy.plugins.loader import Loader
from cpbenchy.plugins.markers import hookimpl
from cpbenchy.registry.formats import FORMATS, programs
from cpbenchy.runs.spec import Instance, RunSpec
from cpbenchy.runs.status import status_line
from cpbenchy.support.errors import EngineError, FormatError, Unsupported, UsageError
from cpbenchy.support.importing import created
from cpbenchy.testing.case import Case
from cpbenchy.testing.harness import run_here
from cpbenchy.testing.kinds import one_of_each_kind, typical_cases
from cpbenchy.testing.strategies import QUIET, hard_case, instances
from cpbenchy.worker.context import WorkerContext

CostOf = Callable[[Instance, list[str]], int | None]
_FAILURES = {
    "a broken file": FormatError("expected a test, found\na broken file"),
    "an unsupported file": Unsupported("a test"),
    "a crash": EngineError("a test"),
    "a lack of memory": MemoryError(),
}
_EARLY_STOPS = {"a time limit": "walltime", "a memory limit": "memory", "a signal": "signal"}
_LATE_STOP = "a signal after a solution"
_BUSY_S = 0.2


def check_output(
    output: Observer | type[Observer],
    cases: st.SearchStrategy[Case] | None = None,
    cost: CostOf | None = None,
    loader: Loader | type[Loader] | None = None,
    examples: int = 20,
) -> None:
    """Solve small instances with this `CompetitionOutput`, end runs in every way, and fail at a fault.

    `cost(instance, v_lines)` returns the objective of the lines, and raises if they are no solution. Without it they
    must be those of the format's own competition. A format of your own needs `cases` and `loader`.
    """
    test = _Test(created(output), cost, created(loader))
    if cases is not None:
        return test.run_all(cases, one_of_each_kind(cases), examples)
    for format in _formats_of(test.output):
        test.run_all(instances(format), typical_cases(format), examples)
        test.run(hard_case(format), "a signal in a long search")


def _formats_of(output: Observer) -> list[str]:
    """Those that can be tested. A warning names the others."""
    name, observed = type(output).__name__, [format for format in FORMATS if output.observes(format)]
    missing = {format: program for format, program in programs().items() if not shutil.which(program)}
    formats = [format for format in observed if format not in missing]
    named = [output.formats] if isinstance(output.formats, str) else output.formats or observed
    reasons = [
        f"{format}, which needs " + (f"the program {missing[format]}" if format in missing else "cases=")
        for format in named
        if format not in formats
    ]
    if not formats:
        raise UsageError(f"{name} observes no format that can be tested" + "".join(f"; not {one}" for one in reasons))
    for reason in reasons:
        warnings.warn(f"{name} is not tested on {reason}", stacklevel=3)
    return formats


class _Test:
    def __init__(self, output: Observer, cost: CostOf | None, loader: Loader | None) -> None:
        self.output, self.cost, self.loader = output, cost, loader
        self.solutions = 0  # that have been checked

    def run_all(self, strategy: st.SearchStrategy[Case], typical: list[Case], examples: int) -> None:
        self.solutions = 0
        self.run_on(strategy, (None, _LATE_STOP), examples)
        self.run_on(strategy, (*_EARLY_STOPS, *_FAILURES), 1)
        for case in typical:
            self.run(case, None)
        assert self.solutions, "no case gave a solution, so the v lines could not be tested"

    def run_on(self, strategy: st.SearchStrategy[Case], endings: tuple[str | None, ...], count: int) -> None:
        @settings(QUIET, max_examples=count)
        @given(strategy)
        def holds(case: Case) -> None:
            for ending in endings:
                self.run(case, ending)

        holds()

    def run(self, case: Case, ending: str | None) -> None:
        out, err, tested = io.StringIO(), io.StringIO(), {"the output": self.output.created_again()}
        with tempfile.TemporaryDirectory() as folder:
            spec, options = RunSpec(case.save(folder)), {"stdout": True, "out": folder}
            with redirect_stdout(out), redirect_stderr(err):
                ctx = run_here(spec, options, tested, _Ending(ending, self.loader))
            try:
                assert "plugin the output failed" not in err.getvalue(), err.getvalue()
                self._judge(case, ending, ctx, out.getvalue())
            except (AssertionError, Violation) as fault:
                situation = f"{ending or 'a whole search'}, with the status {ctx.status}"
                raise AssertionError(f"{fault}\nAfter {situation}, the output was:\n{out.getvalue()[-2000:]}") from None

    def _judge(self, case: Case, ending: str | None, ctx: WorkerContext, text: str) -> None:
        checker = checker_for(case.format)
        speaks_lines = getattr(self.output, "last_words", "s ").startswith("s ")
        answer = (Checker() if speaks_lines else checker).read(text)
        assert not answer.breaches, answer.breaches[0]
        if ending is None and case.status != "unknown":
            assert (ctx.status, ctx.objective) == (case.status, case.optimum), f"expected {case.status} {case.optimum}"
        claims = {status_line(ctx.status, ctx.objective is not None)[2:], *["UNSUPPORTED"] * (ctx.status == "error")}
        assert answer.claim in claims, f"expected {' or '.join(sorted(claims))}, found {answer.claim}"
        if not (ctx.best and answer.has_solution):
            assert not answer.solution, "expected no v line without a solution"
            return
        sign = -1 if ctx.best.maximize else 1
        assert all(sign * a > sign * b for a, b in pairwise(answer.objectives)), "expected o lines that improve"
        if self.cost:
            value = self.cost(ctx.spec.instance, answer.solution)
        elif case.format in FORMATS:
            value = (found := checker.evaluate(ctx.spec.instance, answer.solution)) and found.value
        else:
            raise UsageError(f"no checker knows the format {case.format}, so give check_output cost=")
        printed = answer.objectives[-1:] if speaks_lines or checker.prints_cost else [ctx.objective]
        assert (printed or [None]) == [value], f"expected the last o line to be {value}, the cost of the v lines"
        self.solutions += 1


class _Ending:
    def __init__(self, ending: str | None, loader: Loader | None) -> None:
        self.ending, self.loader = ending, loader
        self.timer: threading.Timer | None = None

    @hookimpl
    def cpbenchy_worker_load(self, ctx: WorkerContext) -> Any:
        if self.ending in _FAILURES:
            raise copy.copy(_FAILURES[self.ending])
        return self.loader and self.loader.load(ctx.spec.instance)

    @hookimpl
    def cpbenchy_worker_solver(self, ctx: WorkerContext) -> None:
        if self.ending in _EARLY_STOPS:
            ctx.stop(_EARLY_STOPS[self.ending])
        elif self.ending not in (None, _LATE_STOP):
            self.timer = threading.Timer(_BUSY_S, ctx.stop, ["signal"])
            ctx.on_search(self.timer.start)

    @hookimpl
    def cpbenchy_worker_solution(self, ctx: WorkerContext) -> None:
        if self.ending == _LATE_STOP:
            ctx.stop("signal")

    @hookimpl
    def cpbenchy_worker_finish(self) -> None:
        if self.timer:
            self.timer.cancel()
