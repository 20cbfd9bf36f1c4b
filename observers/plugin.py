"""The built-in plugin `output`: it answers as the instance's competition asks.

Under `cpbenchy solve` it stays silent while another output takes its place, unless that one fails to answer. In an
experiment it always writes `logs/<run_id>.out`, which is what gets checked.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from cpbenchy.observers.competition import CompetitionOutput, chosen_output, default_output
from cpbenchy.plugins.markers import hookimpl

if TYPE_CHECKING:
    from collections.abc import Generator

    from cpbenchy.worker.context import WorkerContext

is_output = True


@hookimpl(tryfirst=True)
def cpbenchy_worker_start(ctx: WorkerContext) -> None:
    if ctx.options.get("stdout"):
        ctx.supervisor.set_last_words(_on_stdout(ctx).last_words)
        ctx.plugins.register(_RecordsAsComments(), "records-as-comments")


@hookimpl(tryfirst=True)
def cpbenchy_worker_solve(ctx: WorkerContext) -> None:
    default_output(ctx).cpbenchy_worker_solve(ctx)


@hookimpl(tryfirst=True)
def cpbenchy_worker_solution(ctx: WorkerContext, objective: int | None) -> None:
    default_output(ctx).cpbenchy_worker_solution(ctx, objective)


@hookimpl(tryfirst=True)
def cpbenchy_worker_finish(ctx: WorkerContext) -> None:
    if not ctx.has_answered:
        default_output(ctx).answer(ctx)


@hookimpl(specname="cpbenchy_worker_finish", wrapper=True)
def set_the_exit_code(ctx: WorkerContext) -> Generator[None, object, object]:
    if ctx.options.get("stdout"):
        ctx.exit_code = _on_stdout(ctx).exit_code_for(ctx, ctx.status)
    return (yield)


class _RecordsAsComments:
    """`cpbenchy solve` has no result to hold what plugins record. This is no output, so it finishes after them."""

    @hookimpl(wrapper=True)
    def cpbenchy_worker_finish(self, ctx: WorkerContext) -> Generator[None, object, object]:
        results = yield
        output = _on_stdout(ctx)
        for key, value in list(ctx.extra.items()):
            output.write(ctx, *output.comments(f"{key} = {value}"))
        return results


def _on_stdout(ctx: WorkerContext) -> CompetitionOutput:
    return chosen_output(ctx) or default_output(ctx)
