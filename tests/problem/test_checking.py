"""`is_solution` on every kind of constraint, against the kind's definition in plain Python."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from constraint_kinds import ASSIGNMENTS, KINDS, problem_with
from cpbenchy.problem.checking import is_solution


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=2 * settings().max_examples)
@given(seed=st.integers(0, 10**6))
def test_it_agrees_with_the_definition_on_every_assignment(kind, seed):
    problem, holds = problem_with(kind, seed)
    for values in ASSIGNMENTS:
        assert is_solution(problem, values) == holds(values), values


@pytest.mark.parametrize(("start", "first"), [([0, 2, 4, 0, 0, 0], [4]), ([0, 1, 1, 0, 0, 0], [])])
def test_a_loader_can_give_a_start_for_rectangles(project, start, first):
    """Three squares of 2 by 2 in a strip of height 4. The second start overlaps, and is passed over."""
    loader = f"""
        import numpy as np
        from cpbenchy.flatten.scheduling import no_overlap
        from cpbenchy.problem import Linear
        class Squares(cpbenchy.Loader):
            def load(self, instance):
                problem = cpbenchy.Problem()
                problem.name("at", at := problem.add_variables((2, 3), 0, np.array([[4], [2]])))
                corners = Linear.of_variables(at.T)
                no_overlap(problem, corners, Linear.of(np.full((3, 2), 2)), ignore_empty=False)
                problem.objective = corners[:, 0].sum() - 2
                problem.start = np.array([0, *{start}])
                return problem
    """
    project.plugin(loader, "own.py")
    outcome = project.solve(project.write("a.txt", ""), "--loader", "own.py:Squares")
    assert (outcome.status, outcome.objectives[: len(first)], outcome.objectives[-1]) == ("OPTIMUM FOUND", first, 0)
