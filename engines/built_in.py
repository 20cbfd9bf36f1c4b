"""What the built-in engines share. Their classes are light: the search is imported only in the engine's own process."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

from cpbenchy.engines import ENGINES, OTHER_SOLVERS
from cpbenchy.problem.constraints import BASIC_KINDS
from cpbenchy.search.engine import SEED_LIMIT, Engine
from cpbenchy.search.requirement import Requirement
from cpbenchy.search.shape import BOOLEAN, CLAUSAL, GENERAL, LINEAR, UNSCHEDULED, Shape
from cpbenchy.support.errors import UsageError
from cpbenchy.support.importing import imported

if TYPE_CHECKING:
    from cpbenchy.runs.spec import RunSpec
    from cpbenchy.search.task import Task

_WHAT_IT_TAKES = {
    CLAUSAL: "takes only clauses",
    BOOLEAN: "takes only clauses and linear constraints on 0/1 variables",
    LINEAR: "takes only clauses and linear constraints",
    UNSCHEDULED: "takes no cumulative or no-overlap constraints",
}


class BuiltIn(Engine):
    is_built_in = True
    kinds: Collection[type] | None = BASIC_KINDS
    function: str  # the search, as `module:function` below this package
    requirement: Requirement  # the library that it stands on
    kind = GENERAL  # the widest class of problems that it takes
    bits: int | None = None  # of the largest sum that it handles exactly
    structure: str | None = None  # the one that it needs, as `Shape` names it
    seed_parameter = "seed"
    has_cpmpy_interface = False  # which takes CPMpy models

    def search(self, task: Task) -> bool:
        return bool(imported(f"cpbenchy.engines.{self.function}")(task))

    def modules(self) -> list[str]:
        return [self.requirement.module]

    def check_installed(self) -> None:
        if reason := self.requirement.obstacle():
            raise UsageError(f"the solver {self.name} cannot run, since {reason}")

    def substitute(self, shape: Shape | None, is_alone: bool) -> Engine | None:
        return cpmpy_engine(self.label) if self.has_cpmpy_interface and not shape else None

    def refusal(self, shape: Shape | None, format: str | None) -> str | None:
        if not shape:
            return f"the engine {self.name} takes no CPMpy model, be it from a file, a loader or a plugin; use -s auto"
        if not shape.is_within(self.kind):
            return f"the engine {self.name} {_WHAT_IT_TAKES[self.kind]}; use -s auto"
        if self.structure not in (None, shape.structure):
            return f"the engine {self.name} takes only a {self.structure}; use -s auto"
        if self.bits is not None and (bits := self.bits_needed(shape)) > self.bits:
            return f"sums of {bits} bits, which {self.label} cannot handle exactly"
        return None

    def bits_needed(self, shape: Shape) -> int:
        return shape.bits

    def settings(self, shape: Shape | None, spec: RunSpec, cores: int) -> dict[str, Any]:
        return {self.seed_parameter: spec.seed % SEED_LIMIT} if self.uses_seed and spec.seed is not None else {}

    def neighbourhood_settings(self, shape: Shape) -> dict[str, Any]:
        """Further settings for a `task.solve` that starts from a solution."""
        return {}

    def varied(self, params: dict[str, Any], copy: int) -> dict[str, Any]:
        if not isinstance(seed := params.get(self.seed_parameter, 1), int):
            return params
        return params | {self.seed_parameter: (seed + copy) % SEED_LIMIT}

    def prepare(self, params: Mapping[str, Any]) -> None:
        imported(f"cpbenchy.engines.{self.function}")
        super().prepare(params)


class Compiled(BuiltIn):
    """One of cpbenchy's own, whose loops numba compiles. It mostly finds soon what it finds at all."""

    requirement = Requirement("numba", "numba", "0.68", "0.69")
    is_heuristic = is_compiled = True

    def compiled_files(self) -> list[str]:
        from cpbenchy.engines.compiled import files_in_use

        return files_in_use()

    def has_parameter(self, key: str, value: Any) -> bool:
        return key == "seed"

    def check_params(self, params: Mapping[str, Any]) -> None:
        seed = params.get("seed", 0)
        if set(params) - {"seed"} or not isinstance(seed, int) or seed < 0:
            raise UsageError(f"expected only a natural number `seed` as a parameter of {self.name}, found {params}")


def built_in_engine(name: str) -> BuiltIn:
    return imported(ENGINES[name])()


def cpmpy_engine(solver: str) -> Any:
    """The engine that runs this solver of CPMpy's."""
    return imported(OTHER_SOLVERS)(solver)
