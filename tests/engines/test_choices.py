"""The engine `choices`, against brute force."""

import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cpbenchy.engines.choices import search as engine
from cpbenchy.engines.choices.pigeonholes import is_overcrowded
from cpbenchy.engines.choices.structure import choices_of
from cpbenchy.problem import Problem
from cpbenchy.problem.checking import is_solution
from cpbenchy.problem.constraints import Clauses
from cpbenchy.support.errors import Unsupported
from project import pigeons, task_for


@settings(max_examples=30 * settings().max_examples)
@given(seed=st.integers(0, 10**6), noise=st.integers(0, 1))
def test_it_refutes_only_what_has_no_solution_and_solves_the_rest(seed, noise):
    draw, problem = np.random.default_rng(seed), Problem()
    numbers = problem.add_variables((10,))
    literals = np.where(draw.random(10) < 0.5, numbers, ~numbers)
    for choice in np.split(literals, np.sort(draw.choice(range(1, 10), 3, replace=False))):
        problem.add(Clauses(choice[None]))
    pairs = np.array(list(itertools.combinations(~literals, 2)))
    problem.add(Clauses(draw.choice(pairs, draw.integers(90))))  # some of them twice
    problem.add(Clauses(draw.choice([*numbers, *~numbers], (noise, draw.integers(4)))))
    try:
        choices = choices_of(problem)
    except Unsupported:
        return
    truths = np.array(list(itertools.product([False], *[(False, True)] * 10)))
    truths = np.hstack([truths, ~truths[:, ::-1]])
    if np.all([truths[:, clauses].any(axis=2).all(axis=1) for (clauses,) in problem.constraints], axis=0).any():
        assert not any(is_overcrowded(choices, option) for option in range(len(choices.literals)))
        messages = []
        engine.search(task_for(problem, messages.append, {"seed": seed}))
        assert is_solution(problem, dict(messages)["solution"])


@pytest.mark.parametrize(
    ("solver", "extra", "status"), [("auto", "", "UNSATISFIABLE"), ("choices", "1 -2 3 0", "UNKNOWN")]
)
def test_it_counts_pigeons_and_takes_nothing_else(project, solver, extra, status):
    assert project.solve(project.write("a.cnf", pigeons(30) + extra), "-s", solver, "-t", 60).status == status
