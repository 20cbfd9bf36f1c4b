"""The `c`, `o`, `s` and `v` lines that most competitions read."""

from __future__ import annotations

import threading
import time
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Any, ClassVar

from cpbenchy.formats import FORMATS, number, status_line
from cpbenchy.plugins.markers import hookimpl
from cpbenchy.support.errors import Unsupported
from cpbenchy.support.importing import imported
from cpbenchy.worker.observer import Observer

if TYPE_CHECKING:
    from collections.abc import Collection, Iterator, Mapping
    from pathlib import Path

    from cpbenchy.search.incumbent import Solution
    from cpbenchy.worker.context import WorkerContext

_QUICK_S = 0.05  # lines that took longer to format are not formatted again at the end


class CompetitionOutput(Observer):
    """The base of all competition outputs. A subclass sets `name` and `formats`, and overrides `solution`.

    Under `cpbenchy solve` it takes the place of the default output for its formats.
    """

    name = "competition"
    formats: Collection[str] | None = ()
    exit_codes: ClassVar[Mapping[str, int]] = {}  # by `s` line; without any, those of the format's default output
    knows_unsupported = True
    last_words = "s UNKNOWN\n"  # printed in its place if the worker fails before it has a solution
    is_output = True  # after a stop, such plugins finish before all others

    _announced: Solution | None = None
    _has_finished = False
    _owes_last_words = False  # for the solution that it is announcing
    _slow_lines: tuple[object, list[str]] = (None, [])

    def solution(self, ctx: WorkerContext) -> list[str]:
        """The text of the `v` lines. It is also called for each `o` line, so that the answer is ready for a stop."""
        raise NotImplementedError(f"{type(self).__name__} has no solution(self, ctx)")

    def on_solution(self, ctx: WorkerContext, objective: int | None) -> None:
        if objective is not None:
            self.write(ctx, "o " + number(objective))

    def on_finish(self, ctx: WorkerContext) -> None:
        status = status_line(ctx.status, ctx.objective is not None)
        if ctx.status in ("optimal", "feasible"):
            self.write(ctx, status, *self._v_lines(ctx))
        elif isinstance(ctx.exception, Unsupported) and self.knows_unsupported:
            self.write(ctx, *self.comments(f"unsupported: {ctx.error}"), "s UNSUPPORTED")
        else:
            reasons = "" if ctx.status == "unsat" else ctx.error or _NO_ANSWER[ctx.status]
            self.write(ctx, *self.comments(reasons), status)
        self._answered(ctx)  # a whole answer need not wait for whatever else a subclass does in `on_finish`

    def comments(self, text: str) -> list[str]:
        return [f"c {line}" for line in text.splitlines()]

    def output(self, ctx_or_run: Any) -> Path:
        """Where the lines go in an experiment."""
        return ctx_or_run.artifact(f"{self.name}.out" if self.name else "out")

    def write(self, ctx: WorkerContext, *lines: str) -> None:
        text = _text(*lines)
        # In MiniZinc's protocol, such a line gives a variable called `s`.
        has_status = self.last_words.startswith("s ") and (text.startswith("s ") or "\ns " in text)
        ctx.supervisor.write(self._path(ctx), text, has_status)
        if self._owes_last_words:
            self._announced = ctx.best
            self._send_last_words(ctx)
        elif has_status and not ctx.best:
            self._answered(ctx)

    def answer_at_a_stop(self, ctx: WorkerContext) -> str:
        """What is left to write if the run ends with the best solution so far, once that is announced."""
        return _text(status_line("feasible", ctx.objective is not None), *self._v_lines(ctx))

    def exit_code_for(self, ctx: WorkerContext, status: str) -> int:
        exit_codes = self.exit_codes or default_output(ctx).exit_codes
        return exit_codes.get(status_line(status, ctx.objective is not None), ctx.exit_code)

    # These hooks come first, so that no other plugin's work delays the lines.

    @hookimpl(tryfirst=True)
    def cpbenchy_worker_solve(self, ctx: WorkerContext) -> None:
        if self._speaks(ctx):
            engine = ctx.engine or "the solver of a plugin"
            ctx.on_search(lambda: self.write(ctx, *self.comments(f"solving with {engine} at {ctx.elapsed():.3f} s")))

    @hookimpl(tryfirst=True)
    def cpbenchy_worker_solution(self, ctx: WorkerContext, objective: int | None) -> None:
        if self._speaks(ctx):
            with self._writing:
                if not self._has_finished:
                    self._announce(ctx)

    @hookimpl(tryfirst=True)
    def cpbenchy_worker_finish(self, ctx: WorkerContext) -> None:
        if self._speaks(ctx):
            self.answer(ctx)

    def answer(self, ctx: WorkerContext) -> None:
        with self._writing:
            if self._has_finished:
                return
            speaker = self if self._speaks(ctx) else chosen_output(ctx) or self  # that one has failed to answer
            if ctx.best and speaker._announced is not ctx.best:
                with suppress(Exception):  # the solution hook has reported that, or `on_finish` will
                    self._announce(ctx)
            self._has_finished = True
            self.on_finish(ctx)
            self._answered(ctx)

    @cached_property
    def _writing(self) -> threading.RLock:
        """A stop can come in the middle of a long solution."""
        return threading.RLock()

    def _announce(self, ctx: WorkerContext) -> None:
        with self._announcing(ctx):
            self.on_solution(ctx, ctx.objective)
            self._announced = ctx.best

    @contextmanager
    def _announcing(self, ctx: WorkerContext) -> Iterator[None]:
        """The lines appear only once the supervisor has the answer that goes with them."""
        ctx.supervisor.begin_announcing(self._path(ctx))
        self._owes_last_words = True
        try:
            yield
        finally:
            # After its `o` line, a subclass may still have noted what its `solution` returns.
            if self._owes_last_words or type(self).on_solution is not CompetitionOutput.on_solution:
                self._send_last_words(ctx)

    def _send_last_words(self, ctx: WorkerContext) -> None:
        self._owes_last_words, self._slow_lines = False, (None, [])
        try:
            ctx.supervisor.set_last_words(*self._last_words(ctx), path=self._path(ctx))
        finally:
            ctx.supervisor.end_announcing()

    def _last_words(self, ctx: WorkerContext) -> tuple[str, int | None]:
        exit_code = self.exit_code_for(ctx, "feasible")
        if self is not default_output(ctx):
            with suppress(Exception):  # it may have only an `on_finish`; any real fault shows there
                return self.answer_at_a_stop(ctx), exit_code
            if not ctx.options.get("stdout"):
                return "", None
        return default_output(ctx).answer_at_a_stop(ctx), exit_code

    def _v_lines(self, ctx: WorkerContext) -> list[str]:
        if (state := (ctx.best, ctx.status)) == self._slow_lines[0]:
            return self._slow_lines[1]
        began, values = time.monotonic(), self.solution(ctx)
        texts = [values] if isinstance(values, str) else values
        lines = [f"v {line}".rstrip() for text in texts for line in str(text).split("\n")]
        self._slow_lines = (state, lines) if time.monotonic() > began + _QUICK_S else (None, [])
        return lines

    def _answered(self, ctx: WorkerContext) -> None:
        if not self._has_finished:  # a subclass may write an early answer, and a better one later
            return
        is_in_time = ctx.supervisor.answered(self._path(ctx), ctx.exit_code)
        if self._path(ctx) is None or self is default_output(ctx):
            ctx.has_answered, ctx.is_late = True, not is_in_time

    def _path(self, ctx: WorkerContext) -> str | None:
        return None if ctx.options.get("stdout") else str(self.output(ctx).absolute())

    def _speaks(self, ctx: WorkerContext) -> bool:
        """Standard output has room for one answer, which is that of the output named last."""
        return not ctx.options.get("stdout") or (chosen_output(ctx) or self) is self


_NO_ANSWER = {
    "timeout": "no solution within the time limit",
    "memout": "no solution within the memory limit",
    "unknown": "stopped without a solution",
}


def _text(*lines: str) -> str:
    return "\n".join([*map(str, lines), ""])


@lru_cache(maxsize=1)
def default_output(ctx: WorkerContext) -> CompetitionOutput:
    row = FORMATS.get(ctx.spec.instance.format or "")
    output: CompetitionOutput = imported(row.output)() if row else PlainOutput()
    output.name = ""
    return output


def chosen_output(ctx: WorkerContext) -> CompetitionOutput | None:
    """The output that replaces the default one."""
    plugins = (plugin for _, plugin in reversed(ctx.plugins.list_name_plugin()))
    return next((plugin for plugin in plugins if isinstance(plugin, CompetitionOutput)), None)


class PlainOutput(CompetitionOutput):
    """`v name = value`, for a format that has no competition."""

    name = "plain"
    formats: Collection[str] | None = None

    def solution(self, ctx: WorkerContext) -> list[str]:
        assert ctx.best
        return [f"{name} = {value}" for name, value in zip(ctx.best.names(), ctx.best.values(), strict=True)]
