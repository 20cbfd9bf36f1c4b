"""The `c`, `o`, `s` and `v` lines that most competitions read."""

from __future__ import annotations

from contextlib import AbstractContextManager, suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar
from weakref import WeakKeyDictionary

from cpbenchy.formats import FORMATS, number, status_line
from cpbenchy.observer import Observer
from cpbenchy.observers.ready_answer import ReadyAnswer
from cpbenchy.plugins.markers import hookimpl
from cpbenchy.support.errors import Unsupported
from cpbenchy.support.importing import imported

if TYPE_CHECKING:
    from collections.abc import Collection, Mapping
    from pathlib import Path

    from cpbenchy.worker.context import WorkerContext

# By run, and then by the output's `id`. A subclass need not call `__init__`, and one object may serve several runs.
_READY: WeakKeyDictionary[WorkerContext, dict[int, ReadyAnswer]] = WeakKeyDictionary()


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
        self._confirm(ctx)  # a whole answer need not wait for whatever else a subclass does in `on_finish`

    def comments(self, text: str) -> list[str]:
        return [f"c {line}" for line in text.splitlines()]

    def output(self, ctx_or_run: Any) -> Path:
        """Where the lines go in an experiment."""
        return ctx_or_run.artifact(f"{self.name}.out" if self.name else "out")

    def write(self, ctx: WorkerContext, *lines: str) -> None:
        text = _text(*lines)
        # In MiniZinc's protocol, such a line gives a variable called `s`.
        has_status = self.last_words.startswith("s ") and (text.startswith("s ") or "\ns " in text)
        self._ready(ctx).write(text, has_status)
        if has_status and not ctx.best:
            self._confirm(ctx)

    def answer_at_a_stop(self, ctx: WorkerContext) -> str:
        """What is left to write if the run ends with the best solution so far, once that is announced."""
        return _text(status_line("feasible", ctx.objective is not None), *self._v_lines(ctx))

    def exit_code_for(self, ctx: WorkerContext, status: str) -> int:
        exit_codes = self.exit_codes or default_output(ctx).exit_codes
        return exit_codes.get(status_line(status, ctx.objective is not None), ctx.exit_code)

    # These hooks come first, so that no other plugin's work delays the lines.

    @hookimpl(tryfirst=True)
    def cpbenchy_worker_solve(self, ctx: WorkerContext) -> None:
        if self._is_active(ctx):
            engine = ctx.engine or "the solver of a plugin"
            ctx.on_search(lambda: self.write(ctx, *self.comments(f"solving with {engine} at {ctx.elapsed():.3f} s")))

    @hookimpl(tryfirst=True)
    def cpbenchy_worker_solution(self, ctx: WorkerContext, objective: int | None) -> None:
        if self._is_active(ctx):
            with (ready := self._ready(ctx)).lock:
                if not ready.is_final:
                    self._announce(ctx)

    @hookimpl(tryfirst=True)
    def cpbenchy_worker_finish(self, ctx: WorkerContext) -> None:
        if self._is_active(ctx):
            self.answer(ctx)

    def answer(self, ctx: WorkerContext) -> None:
        """Give the final answer. The default output also does so in the place of a chosen one that has failed."""
        with (ready := self._ready(ctx)).lock:
            if ready.is_final:
                return
            active = self if self._is_active(ctx) else chosen_output(ctx) or self
            if ctx.best and active._ready(ctx).announced is not ctx.best:
                with suppress(Exception):  # the solution hook has reported that, or `on_finish` will
                    self._announce(ctx)
            ready.is_final = True
            self.on_finish(ctx)
            self._confirm(ctx)

    def _ready(self, ctx: WorkerContext) -> ReadyAnswer:
        answers = _READY.setdefault(ctx, {})
        if id(self) not in answers:
            path = None if ctx.options.get("stdout") else str(self.output(ctx).absolute())
            answers.setdefault(id(self), ReadyAnswer(ctx.supervisor, path))  # a stop's thread may have been quicker
        return answers[id(self)]

    def _announce(self, ctx: WorkerContext) -> None:
        with self._announcing(ctx):
            self.on_solution(ctx, ctx.objective)

    def _announcing(self, ctx: WorkerContext) -> AbstractContextManager[None]:
        return self._ready(ctx).announcing(ctx.best, lambda: self._last_words(ctx))

    def _last_words(self, ctx: WorkerContext) -> tuple[str, int | None]:
        exit_code = self.exit_code_for(ctx, "feasible")
        if self is not default_output(ctx):
            with suppress(Exception):  # it may have only an `on_finish`; any real fault shows there
                return self.answer_at_a_stop(ctx), exit_code
            if not ctx.options.get("stdout"):
                return "", None
        return default_output(ctx).answer_at_a_stop(ctx), exit_code

    def _v_lines(self, ctx: WorkerContext) -> list[str]:
        return self._ready(ctx).lines((ctx.best, ctx.status), lambda: _prefixed(self.solution(ctx)))

    def _confirm(self, ctx: WorkerContext) -> None:
        if not (ready := self._ready(ctx)).is_final:  # a subclass may write an early answer, and a better one later
            return
        is_in_time = ready.confirm(ctx.exit_code)
        if ready.path is None or self is default_output(ctx):
            ctx.has_answered, ctx.is_late = True, not is_in_time

    def _is_active(self, ctx: WorkerContext) -> bool:
        """Standard output has room for one answer, which is that of the output named last."""
        return not ctx.options.get("stdout") or (chosen_output(ctx) or self) is self


_NO_ANSWER = {
    "timeout": "no solution within the time limit",
    "memout": "no solution within the memory limit",
    "unknown": "stopped without a solution",
}


def _text(*lines: str) -> str:
    return "\n".join([*map(str, lines), ""])


def _prefixed(values: list[str] | str) -> list[str]:
    texts = [values] if isinstance(values, str) else values
    return [f"v {line}".rstrip() for text in texts for line in str(text).split("\n")]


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
