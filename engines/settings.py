"""The built-in plugin `solvers`: the cores, the seed, and the parameters that suit a competition."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from cpbenchy.engines.built_in import cpmpy_engine
from cpbenchy.engines.plugin import is_fixed_search
from cpbenchy.plugins.markers import hookimpl

if TYPE_CHECKING:
    from cpbenchy.worker.context import WorkerContext


@hookimpl(trylast=True)
def cpbenchy_worker_solver_args(ctx: WorkerContext) -> dict[str, Any]:
    if not ctx.is_direct:
        engine = cpmpy_engine(getattr(ctx.solver, "name", ""))
        return dict(engine.settings(None, ctx.spec, ctx.spec.cores))
    args: dict[str, Any] = {}
    for engine, cores, _ in ctx.solver.members:  # a later copy has no more cores than an earlier one
        settings = engine.settings(ctx.solver.formulation.shape, ctx.spec, cores)
        settings |= engine.fixed_search_params if is_fixed_search(ctx) else {}
        settings |= engine.logging_params if ctx.options.get("log_search") else {}
        prefix = "" if engine.parameter_prefix == ctx.solver.name else f"{engine.parameter_prefix}."
        args |= {prefix + key: value for key, value in settings.items()}
    return args
