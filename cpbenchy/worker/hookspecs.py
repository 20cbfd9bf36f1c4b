"""The hooks of the worker, in the order of their calls. Their time counts against the run's limits.

A hook that raises is reported with its plugin's name. If it was the search, the run ends with an error. So does a run
of an experiment at any hook up to the search. Otherwise the hook counts as having returned None.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from cpbenchy.plugins.markers import hookspec

if TYPE_CHECKING:
    from cpbenchy.worker.context import WorkerContext


@hookspec
def cpbenchy_worker_start(ctx: WorkerContext) -> None:
    """Nothing is loaded yet, and the worker has imported neither CPMpy nor a solver."""


@hookspec(firstresult=True)
def cpbenchy_worker_load(ctx: WorkerContext) -> Any:
    """Return `ctx.spec.instance` as a `cpmpy.Model` or a `Problem`, or None to let the next plugin try.

    Raise `FormatError` to refuse a broken file, and `Unsupported` for a legal one. A wrapper always gets a
    `cpmpy.Model`, which sends the run through CPMpy. Timed as `parse_s`.
    """


@hookspec(firstresult=True)
def cpbenchy_worker_solver(ctx: WorkerContext) -> Any:
    """Return a CPMpy solver that holds `ctx.model`, or None to let the next plugin try.

    Changes to `ctx.model` count up to here, and taking it sends the run through CPMpy. Timed as `transform_s`.
    """


@hookspec
def cpbenchy_worker_solver_args(ctx: WorkerContext) -> dict[str, Any] | None:
    """Return arguments for the solver's `solve()`. For each key the run's `params` win, then the first one called."""


@hookspec(firstresult=True)
def cpbenchy_worker_solve(ctx: WorkerContext) -> Any:
    """Solve `ctx.solver` with `ctx.solver_args` and return anything but None, or None to let the next plugin try.

    The outcome is read from the solver afterwards. Timed as `solve_s`.
    """


@hookspec
def cpbenchy_worker_solution(ctx: WorkerContext, objective: int | None) -> None:
    """A better solution was found: it is in `ctx.solution`, and on the variables of `ctx.model`."""


@hookspec
def cpbenchy_worker_finish(ctx: WorkerContext) -> None:
    """Called last and exactly once, with `ctx.status`, `ctx.objective` and `ctx.solution` final.

    After a stop it is called from another thread, and has to be done within the grace period.
    """
