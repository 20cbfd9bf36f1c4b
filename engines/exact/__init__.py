"""Exact, a cutting-planes solver for linear constraints on integers of any size."""

from typing import Any

from cpbenchy.engines.built_in import BuiltIn
from cpbenchy.engines.encoded import LIMIT
from cpbenchy.runs.spec import RunSpec
from cpbenchy.search.requirement import Requirement
from cpbenchy.search.shape import Shape
from cpbenchy.support.importing import imported


class Exact(BuiltIn):
    requirement = Requirement("exact", "exact", "2.2.1", "2.3", "Linux on x86-64 with Python up to 3.13")
    function = "exact.search:search"
    has_cpmpy_interface = True

    def settings(self, shape: Shape | None, spec: RunSpec, cores: int) -> dict[str, Any]:
        settings = {key: seed + 1 for key, seed in super().settings(shape, spec, cores).items()}  # to it, 0 is no seed
        if shape and shape.own_bits > 61:  # or it rounds learnt rows to 64 bits, losing their point
            settings |= {"bits-overflow": 0, "bits-learned": 0}
        return settings

    def has_parameter(self, key: str, value: Any) -> bool:
        if key == LIMIT:
            return True
        try:
            imported("exact:Exact")([(key, str(value))])
        except (ValueError, RuntimeError) as error:
            return "Unknown option" not in str(error)
        return True
