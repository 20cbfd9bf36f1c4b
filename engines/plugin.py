"""The built-in plugin `engines`: it chooses the solver, creates it and runs it."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

from cpbenchy.engines.catalogue import CHOICES, Catalogue, parts_of
from cpbenchy.engines.fixed import is_fixed_search, solver_for
from cpbenchy.plugins.markers import hookimpl
from cpbenchy.support.errors import Unsupported, UsageError, describe
from cpbenchy.support.importing import imported

if TYPE_CHECKING:
    from collections.abc import Generator

    from cpbenchy.search.engine import Engine
    from cpbenchy.search.shape import Shape
    from cpbenchy.worker.context import WorkerContext


@hookimpl(trylast=True)
def cpbenchy_worker_start(ctx: WorkerContext) -> None:
    """Refuse an unknown solver before a long load, unless another plugin may know it."""
    catalogue, name = Catalogue(ctx.plugins.get_plugins()), ctx.spec.solver.lower()
    if "+" in name or catalogue.knows(name) or len(ctx.plugins.hook.cpbenchy_worker_solver.get_hookimpls()) == 1:
        catalogue.check(name)


@hookimpl(trylast=True)
def cpbenchy_worker_solver(ctx: WorkerContext) -> Any:
    from cpbenchy.engines.auto import PROOFS
    from cpbenchy.search.formulations import ModelFormulation, ProblemFormulation
    from cpbenchy.search.portfolio import Portfolio, with_cores

    catalogue, name, proof = Catalogue(ctx.plugins.get_plugins()), solver_for(ctx), ctx.options.get("proof")
    catalogue.check(name)
    flat = ProblemFormulation(ctx.problem) if ctx.problem else None
    shape = flat.shape if flat and not ctx.model_is_taken else None
    engines = _engines(name, catalogue, shape, ctx.spec.instance.format)[: 1 if proof and name == "auto" else None]
    can_prove = ctx.spec.instance.format == "cnf" and [engine.name for engine in engines] == [PROOFS]
    if proof and (ctx.options.get("loader") or not can_prove):
        raise UsageError("--proof needs a CNF that no plugin has changed, and the solver auto or pysat")
    if [engine.name for engine in engines] == ["cpmpy"]:  # plugins expect the solver itself
        ctx.engine = engines[0].label
        return imported("cpbenchy.engines.cpmpy.creating:create")(
            engines[0].variant, ctx.model, flat and flat.shape.bits
        )
    ctx.wants_all_solutions = bool(ctx.options.get("all_solutions") and shape and not shape.has_objective)
    can_copy = not (proof or ctx.wants_all_solutions or is_fixed_search(ctx))
    members = with_cores(engines, shape, ctx.spec.cores, can_copy)
    ctx.engine = "+".join(member.engine.label for member in members)
    formulation = flat if flat and shape else ModelFormulation(ctx.model, ctx.reader)
    main = catalogue.main_of(ctx.spec.solver).parameter_prefix
    return Portfolio(ctx, formulation, members, main, catalogue.prefixes(ctx.spec.solver))


def _engines(solver: str, catalogue: Catalogue, shape: Shape | None, format: str | None) -> list[Engine]:
    """Of several, those that cannot take the instance are left out."""
    from cpbenchy.engines.auto import FIRST_SOLUTIONS, choose

    engines: list[Engine] = []
    refusals: list[str] = []
    for part in (parts := parts_of(solver)):
        try:
            chosen: Any = choose(shape) if part in CHOICES else [catalogue.engine(part)]
        except Unsupported as error:
            refusals.append(error.message)
            continue
        for engine in chosen:
            if getattr(engine, "has_cpmpy_interface", False) and (
                not shape or (len(parts) == 1 and engine.kind < shape.kind)
            ):
                engines.append(catalogue.engine(f"cpmpy:{part}"))
            elif refusal := _refusal(engine, shape, format, is_alone=len(set(parts)) == 1):
                refusals.append(refusal)
            else:
                engines.append(engine)
    if not engines:
        raise Unsupported("; ".join(refusals))
    is_silent = shape and shape.has_objective and all(engine.is_silent for engine in engines)
    return [catalogue.engine(FIRST_SOLUTIONS), *engines] if is_silent else engines


def _refusal(engine: Engine, shape: Shape | None, format: str | None, is_alone: bool) -> str | None:
    """A crash in `takes` costs the other engines no answer."""
    try:
        return engine.refusal(shape, format)
    except Exception as error:
        if is_alone or engine.is_built_in:
            raise
        sys.excepthook(type(error), error, error.__traceback__)
        failure = f"the engine {engine.name} failed: {describe(error)}"
        print(f"cpbenchy: going on without {engine.name}: {failure}", file=sys.stderr)
        return failure


@hookimpl(specname="cpbenchy_worker_solver", wrapper=True, tryfirst=True)
def host_the_solver(ctx: WorkerContext) -> Generator[None, Any, Any]:
    """Whoever has created a CPMpy solver, it gets the run's `o` lines and stopping."""
    solver = yield
    if solver is not None and not hasattr(solver, "members"):
        imported("cpbenchy.engines.cpmpy.hosting:host")(solver, ctx)
    return solver


@hookimpl(specname="cpbenchy_worker_solve", tryfirst=True)
def offer_the_start(ctx: WorkerContext) -> None:
    problem = ctx.problem
    if problem and problem.start is not None and not ctx.model_is_taken:
        from cpbenchy.problem.checking import is_solution
        from cpbenchy.search.formulations import ProblemSolution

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
