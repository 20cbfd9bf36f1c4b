"""The flat form of an instance, which every format produces and every engine takes."""

from cpbenchy.problem.definitions import Definitions
from cpbenchy.problem.linear import Linear
from cpbenchy.problem.problem import FALSE, TRUE, Problem

__all__ = ["FALSE", "TRUE", "Definitions", "Linear", "Problem"]
