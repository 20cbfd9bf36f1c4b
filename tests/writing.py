"""What the tests of the writers share."""

import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from constraint_kinds import ASSIGNMENTS, KINDS, problem_with
from cpbenchy.engines.cpsat.search import search
from cpbenchy.formats import FORMATS
from cpbenchy.problem import Linear
from cpbenchy.support.importing import imported
from project import EXAMPLES, task_for


def for_each_kind(examples=EXAMPLES // 3):
    def decorate(test):
        drawn = settings(max_examples=max(examples, 1))(given(seed=st.integers(0, 10**6))(test))
        return pytest.mark.parametrize("kind", KINDS)(drawn)

    return decorate


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs the program {program}")


def write(problem, format, folder):
    """The path of the file, and what the writer reports."""
    path = folder / f"written{FORMATS[format].suffixes[0]}"
    with path.open("wb") as file:
        return path, imported(FORMATS[format].write)(problem, file)


def problem_and_solutions(kind, seed):
    problem, holds = problem_with(kind, seed)
    if kind == "Soft":  # its result may be 1 needlessly
        return problem, {tuple(values[1:].tolist()) for values in ASSIGNMENTS if holds(values) or values[1]}
    return problem, {tuple(values[1:].tolist()) for values in ASSIGNMENTS if holds(values)}


def add_objective(problem, solutions, seed):
    """A random one, with a constant and a repeated variable. Returns its best value, or None without a solution."""
    draw = np.random.default_rng(seed)
    variables = np.append(problem.own_variables(), 1)
    problem.objective = Linear(variables, draw.integers(-3, 4, len(variables)), draw.integers(-9, 10))
    problem.maximize = bool(draw.integers(2))
    values = [problem.objective_value(np.array([0, *solution])) for solution in solutions]
    return (max if problem.maximize else min)(values, default=None)


def assignments_of(problem, wants_all=False):
    """By CP-SAT. The last is optimal."""
    messages = []
    assert search(task_for(problem, messages.append, {}, wants_all_solutions=wants_all))
    return [values[: problem.variable_count] for name, values in messages if name == "solution"]


def solutions_on(names, problem):
    variables = dict(zip(problem.own_names, problem.own_variables(), strict=True))
    return {tuple(int(values[variables[name]]) for name in names) for values in assignments_of(problem, wants_all=True)}


def optimum_of(problem):
    return next((problem.objective_value(values) for values in assignments_of(problem)[::-1]), None)
