"""A restriction has exactly those solutions of the whole that have the fixed values."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from constraint_kinds import ASSIGNMENTS, KINDS, Maker, problem_with
from cpbenchy.engines.cpsat.search import search
from cpbenchy.flatten.comparison import all_different
from cpbenchy.flatten.counting import limit_counts
from cpbenchy.problem import Definitions, Linear, Problem, restriction
from cpbenchy.problem.checking import is_solution
from cpbenchy.problem.restriction import Restrictions
from project import task_for


def restricted(problem, variables, numbers):
    return Restrictions(Definitions(problem, problem.own_variables())).with_fixed(variables, numbers)


@pytest.mark.parametrize("kind", KINDS)
@given(seed=st.integers(0, 10**6), count=st.integers(0, 6), many=st.sampled_from([0, 32]))
def test_it_keeps_the_solutions_with_the_fixed_values(kind, seed, count, many):
    (problem, holds), draw = problem_with(kind, seed), np.random.default_rng(seed)
    problem.objective = Maker(seed).affine(4).sum()
    solutions = [values for values in ASSIGNMENTS if holds(values)]
    source = draw.choice(solutions if solutions and seed % 3 else ASSIGNMENTS)
    fixed = draw.choice(np.arange(1, 7), count, replace=False)
    expected = [values.tolist() for values in solutions if (values[fixed] == source[fixed]).all()]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(restriction, "_MANY_CONSTANTS", many)
        part = restricted(problem, fixed, source[fixed])
    if not part:
        assert not expected
        return
    candidates = map(np.array, itertools.product(*map(range, part.problem.low, part.problem.high + 1)))
    found = [values for values in candidates if is_solution(part.problem, values)]
    assert [part.lifted(values).tolist() for values in found] == expected
    for values in found:
        assert part.problem.objective_value(values) == problem.objective_value(part.lifted(values))
        assert (part.narrowed(part.lifted(values)) == values).all()
    if kind != "Soft":  # CP-SAT must agree, although constants now stand where variables did
        part.problem.objective, messages = None, []
        assert search(task_for(part.problem, messages.append, {}, wants_all_solutions=True))
        assert sorted(part.lifted(values).tolist() for name, values in messages if name == "solution") == expected


def test_long_lists_become_as_short_as_their_open_part():
    problem = Problem()
    problem.name("x", x := problem.add_variables((5000,), 0, 4999))
    all_different(problem, Linear.of_variables(x))
    limit_counts(problem, Linear.of_variables(x), Linear.of(np.array([[0], [9]])), {"le": Linear.of(1)})
    problem.objective = Linear.of_variables(x).sum()
    part = restricted(problem, x[3:], np.arange(3, 5000)).problem
    sizes = [part.variables.size for one in part.constraints for part in one if isinstance(part, Linear)]
    assert (part.variable_count, max(sizes), part.objective.width) == (4, 3, 3)
    assert is_solution(part, np.array([0, 2, 0, 1])) and not is_solution(part, np.array([0, 2, 0, 3]))
