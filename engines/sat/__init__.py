"""PySAT's SAT solvers, and its MaxSAT solver RC2."""

import inspect
from typing import Any

from cpbenchy.engines.built_in import BuiltIn
from cpbenchy.engines.encoded import LIMIT
from cpbenchy.runs.spec import RunSpec
from cpbenchy.search.requirement import Requirement
from cpbenchy.search.shape import CLAUSAL, Shape
from cpbenchy.search.task import Task
from cpbenchy.support.importing import imported

# CaDiCaL hardly uses its seed, so copies also differ in their first phases and in how often they restart.
_VARIATIONS = ({"phase": 0}, {"stabilizeonly": 1}, {"stabilize": 0}, {"stabilizeonly": 1, "phase": 0})
# A solver takes about 100 bytes for each literal. One that joins others keeps to a quarter of the run's memory.
_LITERALS_IN_A_MIB, _USUAL_MIB = 10_000, 8192


class PySAT(BuiltIn):
    requirement = Requirement("pysat", "python-sat", "1.9.dev27", "2")
    function = "sat.search:search"
    has_cpmpy_interface = writes_proofs = True

    def search(self, task: Task) -> bool:
        return bool(imported(f"cpbenchy.engines.{self.function}")(task, self.variant))

    def settings(self, shape: Shape | None, spec: RunSpec, cores: int) -> dict[str, Any]:
        room = {LIMIT: int((spec.limits.memory_mib or _USUAL_MIB) / 4 * _LITERALS_IN_A_MIB)}
        return super().settings(shape, spec, cores) | (room if self.joins_after_s else {})

    def copies_differ(self, shape: Shape | None) -> bool:
        """Only CaDiCaL has options. On MaxSAT, this is RC2, or else it ends at its first solution."""
        is_cadical = self.variant in ("", "cadical153", "cadical195", "cadical300")
        return self.uses_seed and is_cadical and not (shape and shape.has_objective and shape.is_within(CLAUSAL))

    def varied(self, params: dict[str, Any], copy: int) -> dict[str, Any]:
        shuffling = {"shuffle": 1, "shufflerandom": 1} if copy > len(_VARIATIONS) else {}
        return _VARIATIONS[(copy - 1) % len(_VARIATIONS)] | shuffling | super().varied(params, copy)

    def has_parameter(self, key: str, value: Any) -> bool | None:
        return key in ("seed", "binary", LIMIT) or None  # CaDiCaL does not list its options


class RC2(PySAT):
    function = "sat.rc2:search"
    uses_seed = writes_proofs = False

    def copies_differ(self, shape: Shape | None) -> bool:
        return bool(shape and shape.has_objective)

    def varied(self, params: dict[str, Any], copy: int) -> dict[str, Any]:
        """It has no seed, so each copy leaves out other ways to improve a core."""
        switches = {key: not copy >> place & 1 for place, key in enumerate(("minz", "exhaust", "adapt"))}
        return switches | {"trim": copy >> len(switches)} | params

    def has_parameter(self, key: str, value: Any) -> bool:
        return key in ("seed", LIMIT, *inspect.signature(imported("pysat.examples.rc2:RC2Stratified")).parameters)
