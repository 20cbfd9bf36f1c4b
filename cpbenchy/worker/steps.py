"""The steps of a run, and its one ending."""

import atexit
import gc
import io
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from cpbenchy.plugins.markers import hookimpl
from cpbenchy.processes.supervisor import Supervisor
from cpbenchy.support.errors import EngineError, FormatError, InstanceError, Unsupported, UsageError, describe
from cpbenchy.worker.announcing import is_output, is_outside
from cpbenchy.worker.context import WorkerContext
from cpbenchy.worker.guarding import Guards
from cpbenchy.worker.reporting import STATUS_BY_LIMIT, report_of

_UNWINDING_S = 0.1  # for the main thread to leave a search that has been stopped
_FEW_VARIABLES = 5000  # for CPMpy to create within some hundredths of a second


def work(ctx: WorkerContext) -> int:
    """Do the run, and return its exit code. If it is stopped, the process ends instead."""
    return _Run(ctx).run()


class _Run:
    def __init__(self, ctx: WorkerContext) -> None:
        self.ctx, self.hook = ctx, ctx.plugins.hook
        self.ending = threading.Lock()  # whoever takes it ends the run
        self.steps_are_over = threading.Event()
        self.step: tuple[str, float] | None = None  # the timed step under way, and when it began
        self.failure: BaseException | None = None
        self.guards = Guards(ctx)

    def run(self) -> int:
        self.guards.cover_new_plugins()
        if isinstance(self.ctx.supervisor, Supervisor):
            threading.Thread(target=self._watch, args=(self.ctx.supervisor,), name="watchdog", daemon=True).start()
        try:
            self.hook.cpbenchy_worker_start(ctx=self.ctx)
            self.guards.cover_new_plugins()  # that hook may have registered more
            self._timed("parse_s", self._load)
            self._timed("transform_s", self._create_solver)
            self._timed("solve_s", self._solve)
        except Exception as error:
            self.failure = error
        self.steps_are_over.set()
        self.ending.acquire()  # after a stop this waits until the watchdog has ended the process
        return self._finish()

    def _watch(self, supervisor: Supervisor) -> None:
        reason = supervisor.wait_for_stop()
        if self.ending.acquire(blocking=False):
            self.ctx.stop(reason)
            # Plugins that wrap the search get to do their second half.
            if not self.step or self.step[0] == "solve_s":
                self.steps_are_over.wait(self.ctx.finishing_s + _UNWINDING_S)
            supervisor.exit(self._finish())

    # The steps

    def _timed(self, name: str, step: Callable[[], None]) -> None:
        if not self.ctx.terminated:
            self.step = (name, time.monotonic())
            try:
                step()
            finally:
                self._note_time()
                self.step = None

    def _note_time(self) -> None:
        if step := self.step:
            self.ctx.times[step[0]] = time.monotonic() - step[1]

    def _restart_clock(self) -> None:
        """What an engine has done until now was transforming."""
        if step := self.step:
            self.step = (step[0], time.monotonic())
            self.ctx.times["transform_s"] += self.step[1] - step[1]

    def _load(self) -> None:
        ctx = self.ctx
        if any(impl.wrapper or impl.hookwrapper for impl in self.hook.cpbenchy_worker_load.get_hookimpls()):
            ctx.plugins.register(_ModelForWrappers(), "model-for-wrappers")
        loaded = self.hook.cpbenchy_worker_load(ctx=ctx)
        if loaded is None:
            raise UsageError(f"{ctx.spec.instance.path}: no plugin has loaded it")
        if _is_problem(loaded):
            ctx.problem = loaded
        elif hasattr(loaded, "has_objective"):
            ctx.model = loaded
        else:
            raise UsageError(f"expected a cpmpy.Model or a Problem from loading, found {type(loaded).__name__}")
        ctx.emit("loaded")

    def _create_solver(self) -> None:
        ctx = self.ctx
        ctx.solver = self.hook.cpbenchy_worker_solver(ctx=ctx)
        if ctx.solver is None:
            raise UsageError("no plugin has created a solver")
        # Importing CPMpy and creating the variables would not fit in the grace period, so it is done ahead of a stop.
        # A small instance may be over sooner than that.
        late_plugins = self._outsiders("solution") + self._outsiders("finish")
        can_wait = (
            ctx.problem and ctx.problem.variable_count <= _FEW_VARIABLES and not any(map(is_output, late_plugins))
        )
        if self._outsiders("solve") or (late_plugins and not can_wait):
            _ = ctx.model
        ctx.may_need_model = bool(late_plugins)
        ctx.emit("transformed")

    def _outsiders(self, step: str) -> list[object]:
        impls = getattr(self.hook, f"cpbenchy_worker_{step}").get_hookimpls()
        return [impl.plugin for impl in impls if is_outside(impl.plugin)]

    def _solve(self) -> None:
        ctx = self.ctx
        for args in reversed(self.hook.cpbenchy_worker_solver_args(ctx=ctx)):
            ctx.solver_args.update(args)
        ctx.solver_args.update(ctx.spec.params)
        ctx.on_search(self._restart_clock)
        if not ctx.is_direct:  # those load in their own processes, and say when they are done
            ctx.search_begins()
        ctx.take_early_report()
        if self.hook.cpbenchy_worker_solve(ctx=ctx) is not ctx.solver and not ctx.terminated:
            self._take_what_is_left()

    def _take_what_is_left(self) -> None:
        """A plugin that searched in a way of its own may have left a solution on the variables, and set the status."""
        ctx, claim = self.ctx, self.ctx.status
        if ctx.incumbent.is_proven or (claim == "unsat" and not ctx.best):
            return
        if left := ctx.solution_on_model():
            ctx.offer(left)
            if claim == "optimal" and left.objective is not None:
                ctx.status = claim
        elif ctx.has_values_on_model() and not ctx.best:
            ctx.refuse_report("they violate a constraint or a domain")

    # The ending

    def _finish(self) -> int:
        ctx, failure = self.ctx, self.failure
        self._note_time()
        if failure:
            ctx.exception, ctx.error = failure, self._report_failure(failure)
        if ctx.close(is_search_running=not self.steps_are_over.is_set()):
            # A plugin's proof is about its last report, so it counts only if its reports did.
            is_proven = ctx.status == "optimal" and (ctx.incumbent.is_proven or not ctx.has_false_report)
            ctx.status = "optimal" if is_proven else "feasible"
        elif failure:
            ctx.status = "memout" if isinstance(failure, MemoryError) else "error"
        elif ctx.status not in ("unsat", "timeout"):
            reason = ctx.terminated or ("walltime" if ctx.time_left() < 0.1 else "")
            ctx.status = STATUS_BY_LIMIT.get(reason, "unknown")
        if ctx.status == "error" and not isinstance(failure, Unsupported):
            ctx.exit_code = 2 if isinstance(failure, FormatError | UsageError) else 1
        done = self._answer_first() if ctx.terminated else []
        ctx.plugins.subset_hook_caller("cpbenchy_worker_finish", done)(ctx=ctx)
        if ctx.events_file and not ctx.is_late:  # otherwise the result is read from the output
            ctx.emit("result", **report_of(ctx))
        has_outsiders = ctx.options.get("loader") or any(map(is_outside, ctx.plugins.get_plugins()))
        if (has_outsiders or ctx.terminated) and isinstance(ctx.supervisor, Supervisor):
            _tidy_up(flushes_files=bool(has_outsiders))
        # An answer that could not be written, as on a full disk, must not look like success.
        return 1 if ("output", "cpbenchy_worker_finish") in self.guards.failures.known else ctx.exit_code

    def _report_failure(self, failure: BaseException) -> str:
        if isinstance(failure, InstanceError):
            failure.path = failure.path or self.ctx.spec.instance.path
        message = "out of memory" if isinstance(failure, MemoryError) else describe(failure)
        if not self.ctx.reports_failures:
            return message
        if isinstance(failure, InstanceError):
            print(message if isinstance(failure, FormatError) else f"unsupported: {message}", file=sys.stderr)
        elif isinstance(failure, UsageError | EngineError | MemoryError):
            print(f"cpbenchy: error: {message}", file=sys.stderr)
        else:
            sys.excepthook(type(failure), failure, failure.__traceback__)
        return message

    def _answer_first(self) -> list[object]:
        """The grace period is short, so the outputs come even before the plugins that ask to be first.

        Returns the plugins that have finished.
        """
        others = [plugin for plugin in self.ctx.plugins.get_plugins() if not is_output(plugin)]
        self.ctx.plugins.subset_hook_caller("cpbenchy_worker_finish", others)(ctx=self.ctx)
        return list(filter(is_output, self.ctx.plugins.get_plugins()))


def _tidy_up(flushes_files: bool) -> None:
    """The process ends without Python's own shutdown, on which temporary folders and a plugin's open files rely."""
    for thing in gc.get_objects() if flushes_files else ():
        if type(thing) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with suppress(OSError, ValueError):
                thing.flush()
    atexit._run_exitfuncs()


class _ModelForWrappers:
    """The innermost wrapper of the load hook: those around it expect a `cpmpy.Model`."""

    @hookimpl(wrapper=True, trylast=True)
    def cpbenchy_worker_load(self, ctx: WorkerContext) -> Any:
        loaded = yield
        if not _is_problem(loaded):
            return loaded
        ctx.problem = loaded
        return ctx.model


def _is_problem(loaded: object) -> bool:
    from cpbenchy.problem import Problem

    return isinstance(loaded, Problem)
