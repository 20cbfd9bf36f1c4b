"""Judging what a solver has printed: the protocol of its competition, and the solution on the instance as written."""

from cpbenchy.checking.checker import Checker, Cost, Malformed, Violation

__all__ = ["Checker", "Cost", "Malformed", "Violation"]
