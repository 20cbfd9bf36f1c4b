"""The built-in plugin `output`: it answers as the instance's competition asks.

Under `cpbenchy solve` it stays silent while another output takes its place, unless that one fails to answer. In an
experiment it always writes `logs/<run_id>.out`, which is what gets checked.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from cpbenchy.observers.competition import chosen_output, default_output
from cpbenchy.plugins.markers import hookimpl

if TYPE_CHECKING:
    from collections.abc import Generator

    from cpbenchy.worker.context import WorkerContext

is_output = True
_shown: set[str] = set()  # of the records; after a stop this plugin finishes twice


@hookimpl(tryfirst=True)
def cpbenchy_worker_start(ctx: WorkerContext) -> None:
    if ctx.options.get("stdout"):
        ctx.supervisor.set_last_words((chosen_output(ctx) or default_output(ctx)).last_words)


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
def around_the_answer(ctx: WorkerContext) -> Generator[None, object, object]:
    if not ctx.options.get("stdout"):
        return (yield)
    output = chosen_output(ctx) or default_output(ctx)
    ctx.exit_code = output.exit_code_for(ctx, ctx.status)
    results = yield
    # There is no result to hold what plugins record, so it becomes comments.
    for key in [key for key in ctx.extra if key not in _shown]:
        _shown.add(key)
        output.write(ctx, *output.comments(f"{key} = {ctx.extra[key]}"))
    return results
