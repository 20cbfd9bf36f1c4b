"""The built-in plugin `solvers`: the cores, the seed, and the parameters that suit a competition."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

from cpbenchy.markers import hookimpl
from cpbenchy.solvers.engines import BOOLEAN, CLAUSAL, ENGINES
from cpbenchy.solvers.fixed import CPSAT_PARAMETERS, is_fixed_search

if TYPE_CHECKING:
    from cpbenchy.solvers.shape import Shape
    from cpbenchy.spec import Limits
    from cpbenchy.worker.context import WorkerContext

# What each solver calls them. One that is not listed has one thread, and takes no seed when it solves.
_CORES = {
    "ortools": "num_workers",
    "gurobi": "Threads",
    "highs": "threads",
    "cpo": "Workers",
    "cplex": "threads",
    "hexaly": "nb_threads",
}
_SEED = {
    "ortools": "random_seed",
    "gurobi": "Seed",
    "highs": "random_seed",
    "cpo": "RandomSeed",
    "hexaly": "seed",
    "scip": "randomization/randomseedshift",
    "minizinc": "random_seed",
    "z3": "random_seed",
}
_SIZE_FOR_A_SECOND = 10_000
_SEED_LIMIT = 2_000_000_000  # competitions draw 32 unsigned bits, which is more than solvers take


@hookimpl(trylast=True)
def cpbenchy_worker_solver_args(ctx: WorkerContext) -> dict[str, Any]:
    main = getattr(ctx.solver, "name", "").partition(":")[0]
    names = [engine.partition(":")[0] for engine in ctx.solver.engines] if ctx.is_direct else [main]
    args: dict[str, Any] = {}
    for name in names:
        prefix = "" if name == main else f"{name}."
        if name in _CORES:
            args[prefix + _CORES[name]] = max(ctx.spec.cores - (len(names) - 1), 1)  # each other engine takes one
        seed = ENGINES[name].seed if ctx.is_direct else _SEED.get(name)
        if seed and ctx.spec.seed is not None:
            args[prefix + seed] = ctx.spec.seed % _SEED_LIMIT + (name == "exact")  # to Exact, 0 is no seed
        if ctx.is_direct:
            args |= {prefix + key: value for key, value in _tuned(name, ctx.solver.shape, ctx.spec.limits).items()}
            if name == "ortools" and is_fixed_search(ctx):
                args |= {prefix + key: value for key, value in CPSAT_PARAMETERS.items()}
    return args


def _tuned(engine: str, shape: Shape, limits: Limits) -> dict[str, Any]:
    if engine == "ortools":
        return _search_for(shape) | _presolve_for(shape, limits)
    if engine == "exact" and shape.bits > 61:
        return {"bits-overflow": 0, "bits-learned": 0}  # or it rounds learnt rows to 64 bits, losing their point
    return {}


def _search_for(shape: Shape) -> dict[str, Any]:
    if shape.structure or shape.has_makespan:  # these make the proof that no schedule is shorter several times quicker
        is_shop = shape.structure == "shop" if shape.structure else shape.has_machines
        return {"linearization_level": 0, "use_strong_propagation_in_disjunctive": is_shop}
    if shape.kind == BOOLEAN or (shape.kind != CLAUSAL and shape.has_objective and shape.is_nearly_boolean):
        return {"linearization_level": 2}  # 0/1 programs are mostly closed by the bound of their LP
    return {}


def _presolve_for(shape: Shape, limits: Limits) -> dict[str, Any]:
    """Its usual three rounds could take most of a short limit."""
    seconds = min(limits.walltime_s or math.inf, limits.cputime_s or math.inf)
    return {"max_presolve_iterations": 1} if shape.size > seconds * _SIZE_FOR_A_SECOND else {}
