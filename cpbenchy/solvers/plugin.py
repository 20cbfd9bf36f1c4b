"""The built-in plugin `engines`: it chooses the solver, creates it and runs it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from cpbenchy.errors import Unsupported, UsageError, did_you_mean
from cpbenchy.importing import imported
from cpbenchy.markers import hookimpl
from cpbenchy.solvers import engines, packages
from cpbenchy.solvers.engines import ENGINES
from cpbenchy.solvers.fixed import solver_for

if TYPE_CHECKING:
    from collections.abc import Generator

    from cpbenchy.solvers.shape import Shape
    from cpbenchy.worker.context import WorkerContext

_BRIDGE = "cpmpy:"


def _cpmpy() -> Any:
    return imported("cpbenchy.solvers.cpmpy_solvers")


def is_direct(name: str) -> bool:
    return name in engines.CHOICES or "+" in name or name.partition(":")[0] in ENGINES


@hookimpl(trylast=True)
def cpbenchy_worker_start(ctx: WorkerContext) -> None:
    """Refuse an unknown solver before a long load, unless another plugin may know it."""
    name = ctx.spec.solver.lower()
    if is_direct(name) or len(ctx.plugins.hook.cpbenchy_worker_solver.get_hookimpls()) == 1:
        check_solver(name)


def check_solver(name: str) -> None:
    if not is_direct(name):
        _cpmpy().check_installed(name.removeprefix(_BRIDGE))
    elif name not in engines.CHOICES:
        for part in engines.named_in(name):
            if part not in ENGINES:
                raise UsageError(f"expected engines joined by +, found {part!r}{did_you_mean(part, ENGINES)}")
            if reason := packages.obstacle(engines.engine_of(part).package):
                raise UsageError(f"the solver {part} cannot run, since {reason}")


@hookimpl(trylast=True)
def cpbenchy_worker_solver(ctx: WorkerContext) -> Any:
    from cpbenchy.solvers.direct import DirectSolver
    from cpbenchy.solvers.shape import Shape

    name, shape = solver_for(ctx), ctx.problem and Shape(ctx.problem)
    names = _direct_engines(name, shape) if shape and not ctx.model_is_taken else []
    if ctx.options.get("proof") and name == "auto":
        del names[1:]
    can_prove = ctx.spec.instance.format == "cnf" and len(names) == 1 and names[0].startswith("pysat")
    if ctx.options.get("proof") and (ctx.options.get("loader") or not can_prove):
        raise UsageError("--proof needs a CNF that no plugin has changed, and the solver auto or pysat")
    if shape and names:
        ctx.wants_all_solutions = bool(ctx.options.get("all_solutions")) and not shape.has_objective
        ctx.engine = "+".join(names)
        return DirectSolver(ctx, shape, names, engines.main_of(ctx.spec.solver.lower()))
    if "+" in name:
        raise UsageError(f"{name} cannot take a CPMpy model, or one that a plugin has asked for; name one solver")
    name = engines.main_of(name)
    ctx.engine = _BRIDGE + name.removeprefix(_BRIDGE)
    return _cpmpy().create(name.removeprefix(_BRIDGE), ctx.model, shape and shape.bits)


def _direct_engines(name: str, shape: Shape) -> list[str]:
    """None if the run has to go through CPMpy."""
    if name == "auto":
        if names := engines.choose(shape):
            return names
        if engines.is_exact_for("ortools", shape):
            raise UsageError(f"no engine can take this instance, since {packages.obstacle('ortools')}")
        reason = packages.obstacle("exact") or "it takes only linear constraints"
        raise Unsupported(f"sums of {shape.bits} bits, which need the solver Exact, but {reason}")
    if not is_direct(name) or ("+" not in name and engines.engine_of(name).takes < shape.kind):
        return []
    obstacles = {one: _obstacle(one, shape) for one in name.split("+")}
    if not (names := [one for one, obstacle in obstacles.items() if not obstacle]):
        raise Unsupported("; ".join(map(str, obstacles.values())))
    is_silent = shape.has_objective and all(engines.engine_of(one).is_silent for one in names)
    return ["pysat", *names] if is_silent else names


def _obstacle(name: str, shape: Shape) -> str | None:
    engine = engines.engine_of(name)
    if engine.takes < shape.kind:
        return f"these kinds of constraints with {name}"
    if engine.structure not in (None, shape.structure):
        return f"this instance with {name}, which takes only a {engine.structure}"
    if not engines.is_exact_for(name, shape):
        return f"sums of {shape.bits} bits, which {name} cannot handle exactly"
    return None


@hookimpl(specname="cpbenchy_worker_solver", wrapper=True, tryfirst=True)
def tame_the_solver(ctx: WorkerContext) -> Generator[None, Any, Any]:
    """Whoever has created a CPMpy solver, it gets the run's `o` lines and stopping."""
    solver = yield
    if solver is not None and not hasattr(solver, "engines"):
        imported("cpbenchy.solvers.anytime:make_anytime")(solver, ctx)
    return solver


@hookimpl(specname="cpbenchy_worker_solve", tryfirst=True)
def offer_the_start(ctx: WorkerContext) -> None:
    problem = ctx.problem
    if problem and problem.start is not None and not ctx.model_is_taken:
        from cpbenchy.problem.checking import is_solution
        from cpbenchy.solvers.race import ProblemSolution

        if is_solution(problem, problem.start):
            ctx.offer(ProblemSolution(problem, problem.start))
            if problem.objective is not None:
                ctx.bound = int(problem.bounds(problem.objective)[problem.maximize])


@hookimpl(trylast=True)
def cpbenchy_worker_solve(ctx: WorkerContext) -> Any:
    if not isinstance(ctx.solver_args.get("time_limit", 1), int | float):
        raise UsageError(f"expected seconds for time_limit, found {ctx.solver_args['time_limit']!r}")
    ctx.solver.solve(**ctx.solver_args)
    return ctx.solver
