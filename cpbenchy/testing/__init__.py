"""The testing kit: small instances with known answers, the real tool, and tests of outputs and engines."""

from cpbenchy.testing.case import Case, Generator
from cpbenchy.testing.engines import check_engine
from cpbenchy.testing.outputs import check_output
from cpbenchy.testing.strategies import as_saved, damaged, edge_cases, hard_case, instances
from cpbenchy.testing.tester import BenchTester, Outcome

__all__ = [
    "BenchTester",
    "Case",
    "Generator",
    "Outcome",
    "as_saved",
    "check_engine",
    "check_output",
    "damaged",
    "edge_cases",
    "hard_case",
    "instances",
]
