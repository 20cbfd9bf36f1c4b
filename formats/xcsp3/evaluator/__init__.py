"""Checking a solution against the instance as written, in exact integers.

It shares no logic with the translation, so that each can find the faults of the other. Where the specification
leaves a case open, the competition's SolutionChecker decides.
"""

from cpbenchy.checking.checker import Violation
from cpbenchy.formats.xcsp3.evaluator.evaluation import Evaluator, evaluate

__all__ = ["Evaluator", "Violation", "evaluate"]
