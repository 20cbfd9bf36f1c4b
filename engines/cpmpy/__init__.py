"""Any of CPMpy's solvers as an engine. Its name is the variant, as in `cpmpy:choco`."""

from collections.abc import Collection, Mapping
from typing import Any

from cpbenchy.engines.cpmpy.modules import module_of
from cpbenchy.runs.spec import RunSpec
from cpbenchy.search.engine import SEED_LIMIT, Engine
from cpbenchy.search.shape import Shape
from cpbenchy.search.task import Task
from cpbenchy.support.importing import imported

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


class CPMpy(Engine):
    is_built_in = True

    def __init__(self, variant: str) -> None:
        self.variant, self.base = variant, variant.partition(":")[0]
        self.max_cores, self.uses_seed = float("inf") if self.base in _CORES else 1, self.base in _SEED

    @property
    def parameter_prefix(self) -> str:
        return self.base

    def search(self, task: Task) -> bool:
        from cpbenchy.engines.cpmpy.search import Search

        shape = task.formulation.shape
        search = Search(self.create(task.model, shape.bits if shape else None), task.formulation.reader, verify=True)
        return search.run(task, search.prepared(task.params))

    def modules(self) -> list[str]:
        return [module_of(self.base)]

    def modules_in_use(self) -> Collection[str]:
        from cpbenchy.engines.cpmpy.creating import modules_of

        return modules_of(self.variant)

    def create(self, model: Any, bits: int | None) -> Any:
        """CPMpy's own solver object, which is what plugins expect if it runs alone."""
        from cpbenchy.engines.cpmpy.creating import create

        return create(self.variant, model, bits)

    @staticmethod
    def solver_names() -> list[str]:
        return [name for name, _ in imported("cpmpy:SolverLookup").base_solvers()]

    def check_installed(self) -> None:
        from cpbenchy.engines.cpmpy.creating import check_installed

        check_installed(self.variant)

    def settings(self, shape: Shape | None, spec: RunSpec, cores: int) -> dict[str, Any]:
        settings = {_CORES[self.base]: cores} if self.base in _CORES else {}
        if self.uses_seed and spec.seed is not None:
            settings[_SEED[self.base]] = spec.seed % SEED_LIMIT
        return settings

    def varied(self, params: dict[str, Any], copy: int) -> dict[str, Any]:
        key = _SEED.get(self.base)
        return params | {key: (params.get(key, 1) + copy) % SEED_LIMIT} if key else params

    def prepare(self, params: Mapping[str, Any]) -> None:
        self.check_installed()
