"""The built-in plugin `engines`: it chooses the solver, creates it and runs it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from cpbenchy.markers import hookimpl
from cpbenchy.plugins.references import imported
from cpbenchy.solvers.engine import Engine

if TYPE_CHECKING:
    from collections.abc import Generator

    from cpbenchy.worker.context import WorkerContext

ENGINES = {"ortools": "cpbenchy.solvers.cpsat:CpSat"}
_AUTO = "ortools"
_BRIDGE = "cpmpy:"


def _name(ctx: WorkerContext) -> str:
    return _AUTO if ctx.spec.solver.lower() == "auto" else ctx.spec.solver.lower()


def _cpmpy() -> Any:
    return imported("cpbenchy.solvers.cpmpy_solvers")


@hookimpl(trylast=True)
def cpbenchy_worker_start(ctx: WorkerContext) -> None:
    """Refuse an unknown solver before a long load, unless another plugin may know it."""
    if _name(ctx) not in ENGINES and len(ctx.plugins.hook.cpbenchy_worker_solver.get_hookimpls()) == 1:
        _cpmpy().check_installed(_name(ctx).removeprefix(_BRIDGE), ENGINES)


@hookimpl(trylast=True)
def cpbenchy_worker_solver(ctx: WorkerContext) -> Any:
    name = _name(ctx)
    if name in ENGINES and not ctx.model_is_taken:
        ctx.engine = name
        return imported(ENGINES[name])(ctx)
    name = name.removeprefix(_BRIDGE)
    _cpmpy().check_installed(name, ENGINES)
    ctx.engine = _BRIDGE + name
    return _cpmpy().create(name, ctx.model)


@hookimpl(trylast=True)
def cpbenchy_worker_solve(ctx: WorkerContext) -> Any:
    args = _own_arguments(ctx)
    if isinstance(ctx.solver, Engine):
        ctx.solver.solve(**args)
    else:
        _cpmpy().solve(ctx, args)
    return ctx.solver


@hookimpl(specname="cpbenchy_worker_solve", wrapper=True, trylast=True)
def adopt_outcome(ctx: WorkerContext) -> Generator[None, Any, Any]:
    """If a plugin has done the solving, take the outcome from the solver and the variables."""
    result = yield
    if result is not ctx.solver or ctx.status == "unknown":
        if not isinstance(ctx.solver, Engine):
            _cpmpy().adopt_outcome(ctx, ctx.solver)
        elif not ctx.solver.has_run:
            _cpmpy().adopt_outcome(ctx, ctx.model)
    return result


def _own_arguments(ctx: WorkerContext) -> dict[str, Any]:
    """A key such as `ortools.linearization_level` is for that engine alone."""
    own = (ctx.engine or "").removeprefix(_BRIDGE) + "."
    others = tuple(f"{name}." for name in ENGINES if f"{name}." != own)
    return {key.removeprefix(own): value for key, value in ctx.solver_args.items() if not key.startswith(others)}
