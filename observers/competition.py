"""The `c`, `o`, `s` and `v` lines that most competitions read."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any, ClassVar

from cpbenchy.errors import Unsupported
from cpbenchy.formats import number, status_line
from cpbenchy.markers import hookimpl
from cpbenchy.observer import Observer

if TYPE_CHECKING:
    from collections.abc import Collection, Mapping
    from pathlib import Path

    from cpbenchy.worker.context import WorkerContext


class CompetitionOutput(Observer):
    """The base of all competition outputs. A subclass sets `name` and `formats`, and overrides `solution`.

    Under `cpbenchy solve` it takes the place of the default output for its formats.
    """

    name = "competition"
    formats: Collection[str] | None = ()
    exit_codes: ClassVar[Mapping[str, int]] = {}  # by `s` line; without any, those of the format's default output
    knows_unsupported = True
    last_words = "s UNKNOWN\n"  # printed in its place if the worker cannot answer
    is_output = True  # after a stop, such plugins finish before all others

    _last_objective: int | None = None
    _has_finished = False

    def solution(self, ctx: WorkerContext) -> list[str]:
        """The text of the `v` lines."""
        raise NotImplementedError(f"{type(self).__name__} has no solution(self, ctx)")

    def on_solution(self, ctx: WorkerContext, objective: int | None) -> None:
        if objective is not None:
            self._last_objective = objective
            self.write(ctx, "o " + number(objective))

    def on_finish(self, ctx: WorkerContext) -> None:
        status = status_line(ctx.status, ctx.objective is not None)
        if ctx.status in ("optimal", "feasible"):
            values = self.solution(ctx)
            lines = [
                f"v {line}".rstrip()
                for text in ([values] if isinstance(values, str) else values)
                for line in str(text).split("\n")
            ]
            if self._last_objective not in (None, ctx.objective):  # a plugin announced one that it did not hand over
                self.on_solution(ctx, ctx.objective)
            self.write(ctx, status, *lines)
        elif isinstance(ctx.exception, Unsupported) and self.knows_unsupported:
            self.write(ctx, *self.comments(f"unsupported: {ctx.error}"), "s UNSUPPORTED")
        else:
            reasons = "" if ctx.status == "unsat" else ctx.error or _NO_ANSWER[ctx.status]
            self.write(ctx, *self.comments(reasons), status)

    def comments(self, text: str) -> list[str]:
        return [f"c {line}" for line in text.splitlines()]

    def output(self, ctx_or_run: Any) -> Path:
        """Where the lines go in an experiment."""
        return ctx_or_run.artifact(f"{self.name}.out" if self.name else "out")

    def write(self, ctx: WorkerContext, *lines: str) -> None:
        text = "".join(f"{line}\n" for line in lines)
        if not ctx.options.get("stdout"):
            with self.output(ctx).open("a", encoding="utf-8") as file:
                file.write(text)
            return
        sys.stdout.write(text)
        sys.stdout.flush()

    # These hooks come first, so that no other plugin's work delays the lines.

    @hookimpl(tryfirst=True)
    def cpbenchy_worker_solve(self, ctx: WorkerContext) -> None:
        if self._speaks(ctx):
            engine = ctx.engine or "the solver of a plugin"
            ctx.on_search(lambda: self.write(ctx, *self.comments(f"solving with {engine} at {ctx.elapsed():.3f} s")))

    @hookimpl(tryfirst=True)
    def cpbenchy_worker_solution(self, ctx: WorkerContext, objective: int | None) -> None:
        if self._speaks(ctx):
            self.on_solution(ctx, objective)

    @hookimpl(tryfirst=True)
    def cpbenchy_worker_finish(self, ctx: WorkerContext) -> None:
        if self._speaks(ctx):
            self.answer(ctx)

    def answer(self, ctx: WorkerContext) -> None:
        if self._has_finished:
            return
        self._has_finished, has_failed = True, True
        try:
            self.on_finish(ctx)
            has_failed = False
        finally:
            if ctx.options.get("stdout") and (ctx.supervisor.has_claimed or not has_failed):
                ctx.answered()

    def _speaks(self, ctx: WorkerContext) -> bool:
        """Standard output has room for one answer, which is that of the output named last."""
        return not ctx.options.get("stdout") or (chosen_output(ctx) or self) is self


_NO_ANSWER = {
    "timeout": "no solution within the time limit",
    "memout": "no solution within the memory limit",
    "unknown": "stopped without a solution",
}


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
