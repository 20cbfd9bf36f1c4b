"""The engines of the MaxSAT Evaluation that hermax ships."""

from typing import Any

from cpbenchy.engines.built_in import BuiltIn
from cpbenchy.engines.encoded import LIMIT
from cpbenchy.search.requirement import Requirement
from cpbenchy.search.shape import Shape

BITS = 60


class _Hermax(BuiltIn):
    requirement = Requirement("hermax", "hermax", "1.2.10", "1.3", "Linux on x86-64")
    bits = BITS
    is_silent, uses_seed = True, False

    def bits_needed(self, shape: Shape) -> int:
        return shape.own_bits  # a decomposition adds only constraints, which the encoding turns into clauses

    def has_parameter(self, key: str, value: Any) -> bool:
        return key == LIMIT


class UWrMaxSat(_Hermax):
    function = "hermax.search:uwrmaxsat"


class EvalMaxSAT(_Hermax):
    function = "hermax.search:evalmaxsat"


class Aperture(_Hermax):
    function = "hermax.search:aperture"
