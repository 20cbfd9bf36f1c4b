"""OR-Tools' CP-SAT."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

from cpbenchy.engines.built_in import BuiltIn
from cpbenchy.engines.cpsat.kinds import KINDS
from cpbenchy.problem.constraints import AllDifferent
from cpbenchy.runs.spec import Limits, RunSpec
from cpbenchy.search.requirement import Requirement
from cpbenchy.search.shape import BOOLEAN, CLAUSAL, Shape
from cpbenchy.support.importing import imported

_SIZE_FOR_A_SECOND = 10_000
_FEW_VARIABLES = 3000


class CPSAT(BuiltIn):
    name = "ortools"
    requirement = Requirement("ortools", "ortools", "9.15", "9.16")
    function = "cpsat.search:search"
    bits, kinds = 61, KINDS
    max_cores = math.inf
    seed_parameter = "random_seed"
    checks_its_solutions = restarts = has_cpmpy_interface = True
    fixed_search_params: ClassVar[Mapping[str, Any]] = {"search_branching": "FIXED_SEARCH", "num_workers": 1}
    logging_params: ClassVar[Mapping[str, Any]] = {"log_search_progress": True}

    def settings(self, shape: Shape | None, spec: RunSpec, cores: int) -> dict[str, Any]:
        tuned = _search_for(shape) | _presolve_for(shape, spec.limits) if shape else {}
        return super().settings(shape, spec, cores) | {"num_workers": cores} | tuned

    def neighbourhood_settings(self, shape: Shape) -> dict[str, Any]:
        """This search proves nothing, so it may reason by dominance. A small one is not worth much preparation."""
        settings: dict[str, Any] = {"keep_all_feasible_solutions_in_presolve": False}
        if shape.basic.variable_count <= _FEW_VARIABLES:
            # Presolve would spend a short limit on expanding an all-different constraint.
            has_all_different = any(isinstance(one, AllDifferent) for one in shape.basic.constraints)
            settings |= {"cp_model_presolve": not has_all_different, "cp_model_probing_level": 0, "symmetry_level": 0}
        return settings

    def has_parameter(self, key: str, value: Any) -> bool:
        return key in imported("ortools.sat.sat_parameters_pb2:SatParameters").DESCRIPTOR.fields_by_name

    def prepare(self, params: Mapping[str, Any]) -> None:
        from cpbenchy.engines.cpsat.search import sat_parameters

        sat_parameters(dict(params))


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
    return {"max_presolve_iterations": 1} if seconds <= 1 or shape.size > seconds * _SIZE_FOR_A_SECOND else {}
