"""The built-in plugin `engines`: it chooses the solver, creates it and runs it."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

from cpbenchy.engines import ENGINES, OTHER_SOLVERS, auto
from cpbenchy.engines.built_in import built_in_engine
from cpbenchy.plugins.markers import hookimpl
from cpbenchy.search.catalogue import Catalogue, parts_of
from cpbenchy.search.failures import engine_failure, warn_of_dropping
from cpbenchy.support.errors import Unsupported, UsageError
from cpbenchy.support.importing import imported

if TYPE_CHECKING:
    from collections.abc import Generator

    from cpbenchy.search.engine import Engine
    from cpbenchy.search.shape import Shape
    from cpbenchy.worker.context import WorkerContext

_checked: WeakKeyDictionary[WorkerContext, str] = WeakKeyDictionary()  # the solver of each run that is known to work


@hookimpl(trylast=True)
def cpbenchy_worker_start(ctx: WorkerContext) -> None:
    """Refuse an unknown solver before a long load, unless another plugin may know it."""
    catalogue, name = _catalogue(ctx), ctx.spec.solver.lower()
    if "+" in name or catalogue.knows(name) or len(ctx.plugins.hook.cpbenchy_worker_solver.get_hookimpls()) == 1:
        catalogue.check(name)
        _checked[ctx] = name


@hookimpl(trylast=True)
def cpbenchy_worker_solver(ctx: WorkerContext) -> Any:
    from cpbenchy.search.formulations import ModelFormulation, ProblemFormulation
    from cpbenchy.worker.portfolio import Portfolio, with_cores

    catalogue, name, proof = _catalogue(ctx), _solver_for(ctx), ctx.options.get("proof")
    if name != _checked.get(ctx):
        catalogue.check(name)
    flat = ProblemFormulation(ctx.problem) if ctx.problem else None
    shape = flat.shape if flat and not ctx.model_is_taken else None
    engines = _engines(name, catalogue, shape, ctx)
    if proof:
        engines = [_prover(ctx, engines[:1] if name == auto.AUTO else engines)]
    if len(engines) == 1 and isinstance(engines[0], imported(OTHER_SOLVERS)):
        ctx.engine = engines[0].label
        return engines[0].create(ctx.model, flat and flat.shape.bits)
    ctx.wants_all_solutions = bool(ctx.options.get("all_solutions") and shape and not shape.has_objective)
    can_copy = not (proof or ctx.wants_all_solutions or is_fixed_search(ctx))
    members = with_cores(engines, shape, ctx.spec.cores, can_copy)
    ctx.engine = "+".join(member.engine.label for member in members)
    formulation = flat if flat and shape else ModelFormulation(ctx.model, ctx.reader)
    main = catalogue.main_of(ctx.spec.solver).parameter_prefix
    return Portfolio(ctx, formulation, members, main, catalogue.prefixes(ctx.spec.solver))


def _catalogue(ctx: WorkerContext) -> Catalogue:
    return Catalogue(ctx.plugins.get_plugins(), ctx.spec.programs)


def is_fixed_search(ctx: WorkerContext) -> bool:
    """`fzn-cpbenchy` sets the option, since there MiniZinc's flags decide."""
    is_asked = ctx.options.get("fixed_search", ctx.spec.solver.lower() == auto.FIXED)
    return bool(is_asked and ctx.problem and ctx.problem.search)


def _solver_for(ctx: WorkerContext) -> str:
    problem, is_fixed = None if ctx.model_is_taken else ctx.problem, is_fixed_search(ctx)
    if is_fixed and not problem:
        print("cpbenchy: warning: a plugin uses the CPMpy model, so search annotations are ignored", file=sys.stderr)
    lists_all = bool(ctx.options.get("all_solutions") and problem and problem.objective is None)
    return auto.solver_for(ctx.spec.solver.lower(), problem, is_fixed, lists_all)


def _prover(ctx: WorkerContext, engines: list[Engine]) -> Engine:
    is_plain_cnf = ctx.spec.instance.format == "cnf" and ctx.is_read_by_format
    if len(engines) > 1 or not (engines[0].writes_proofs and is_plain_cnf):
        names = " or ".join([auto.AUTO, *(name for name in ENGINES if built_in_engine(name).writes_proofs)])
        raise UsageError(
            f"--proof needs a CNF that no plugin has changed, and the solver {names}, "
            "or a program whose command has {instance} and {proof}"
        )
    return engines[0]


def _engines(solver: str, catalogue: Catalogue, shape: Shape | None, ctx: WorkerContext) -> list[Engine]:
    """Of several, those that cannot take the instance are left out."""
    engines: list[Engine] = []
    refusals: list[str] = []
    for part in (parts := parts_of(solver)):
        try:
            chosen = auto.choose(shape) if part in auto.CHOICES else [catalogue.engine(part)]
        except Unsupported as error:
            refusals.append(error.message)
            continue
        for engine in chosen:
            # A program's claims about the file would not hold for what a loader has made of it.
            format = None if engine.is_program and not ctx.is_read_by_format else ctx.spec.instance.format
            if substitute := engine.substitute(shape, is_alone=len(parts) == 1):
                engines.append(substitute)
            elif refusal := _refusal(engine, shape, format, is_alone=len(set(parts)) == 1):
                refusals.append(refusal)
            else:
                engines.append(engine)
    if not engines:
        raise Unsupported("; ".join(refusals))
    is_silent = shape and shape.has_objective and all(engine.is_silent for engine in engines)
    return [catalogue.engine(auto.FIRST_SOLUTIONS), *engines] if is_silent else engines


def _refusal(engine: Engine, shape: Shape | None, format: str | None, is_alone: bool) -> str | None:
    """A crash in `takes` costs the other engines no answer."""
    try:
        return engine.refusal(shape, format)
    except Exception as error:
        if is_alone or engine.is_built_in:
            raise
        sys.excepthook(type(error), error, error.__traceback__)
        warn_of_dropping(engine.name, failure := engine_failure(engine.name, error))
        return str(failure)


@hookimpl(specname="cpbenchy_worker_solver", wrapper=True, tryfirst=True)
def host_the_solver(ctx: WorkerContext) -> Generator[None, Any, Any]:
    """Whoever has created a CPMpy solver, it gets the run's `o` lines and stopping."""
    solver = yield
    if solver is not None and not hasattr(solver, "members"):
        from cpbenchy.engines.cpmpy.hosting import host

        host(solver, ctx)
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
