"""The built-in plugin `solvers`: the cores, the seed, and the parameters that suit a competition."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from cpbenchy.markers import hookimpl

if TYPE_CHECKING:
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
_SEED_LIMIT = 2_000_000_000  # competitions draw 32 unsigned bits, which is more than solvers take


@hookimpl(trylast=True)
def cpbenchy_worker_solver_args(ctx: WorkerContext) -> dict[str, Any]:
    name = getattr(ctx.solver, "name", "").partition(":")[0]
    args: dict[str, Any] = {}
    if name in _CORES:
        args[_CORES[name]] = ctx.spec.cores
    if name in _SEED and ctx.spec.seed is not None:
        args[_SEED[name]] = ctx.spec.seed % _SEED_LIMIT
    return args
