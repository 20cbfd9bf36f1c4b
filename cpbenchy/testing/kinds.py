"""The kinds of instances that a test must not leave out, however few examples it has time for."""

from collections.abc import Iterable
from functools import cache

import hypothesis
from hypothesis.strategies import SearchStrategy

from cpbenchy.testing.case import Case
from cpbenchy.testing.strategies import QUIET, edge_cases, instances

_SAMPLE_SIZE = 30


def kind_of(case: Case) -> str:
    """As it reads after "an instance"."""
    if not case.has_objective:
        return "without an objective"
    return f"with an objective to {'maximise' if case.sense == 'max' else 'minimise'}"


def one_of_each_kind(strategy: SearchStrategy[Case], more: Iterable[Case] = ()) -> list[Case]:
    """For each kind and status, the case whose solutions differ most in cost, and then the longest.

    On such a case, a solver that takes any solution for the best one is unlikely to be right by luck.
    """
    cases = list(more)

    @hypothesis.settings(QUIET, max_examples=_SAMPLE_SIZE)
    @hypothesis.given(strategy)
    def collect(case: Case) -> None:
        cases.append(case)

    collect()
    cases.sort(key=lambda case: (len(set((case.solutions or {}).values())), len(case.text)))
    return list(
        {(case.status, case.has_objective, case.is_satisfiable and case.sense): case for case in cases}.values()
    )


@cache
def typical_cases(format: str, *traits: str) -> list[Case]:
    """One of each kind that a track with these traits has."""
    return one_of_each_kind(instances(format, *traits), edge_cases(format, *traits))
