"""The built-in plugin `check`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cpbenchy.observer import Observer
from cpbenchy.plugins.markers import hookimpl

if TYPE_CHECKING:
    from cpbenchy.config import Config
    from cpbenchy.session import Run
    from cpbenchy.worker.context import WorkerContext


class CheckSolutions(Observer):
    """Has each solution of an experiment evaluated on the instance as written, once its run is measured."""

    @hookimpl
    def cpbenchy_configure(self, config: Config) -> None:
        if config.command == "solve":
            config.pluginmanager.register(_CheckTheAnswer(), "check-the-answer")

    def on_start(self, run: Run) -> None:
        run.is_checked = True


class _CheckTheAnswer(Observer):
    """`cpbenchy solve` has no parent, so there the check follows the answer in the worker."""

    def on_finish(self, ctx: WorkerContext) -> None:
        from cpbenchy.checking.checker import Answer
        from cpbenchy.checking.verdict import judge
        from cpbenchy.observers.competition import default_output

        if ctx.best:
            objectives = [] if ctx.objective is None else [ctx.objective]
            verdict = judge(ctx.spec.instance, Answer("", "SATISFIABLE", objectives, default_output(ctx).solution(ctx)))
            ctx.record("checked", verdict.is_verified or str(verdict.violation or verdict.obstacle))
