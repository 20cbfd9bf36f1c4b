"""A restriction has exactly those solutions of the whole that have the fixed values."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from constraint_kinds import ASSIGNMENTS, KINDS, Maker, problem_with
from cpbenchy.engines.cpsat.search import search
from cpbenchy.flatten.comparison import all_different
from cpbenchy.flatten.connection import circuit
from cpbenchy.flatten.counting import limit_counts
from cpbenchy.flatten.formulas import between
from cpbenchy.flatten.logic import require
from cpbenchy.flatten.scheduling import cumulative, no_overlap
from cpbenchy.problem import Definitions, Linear, Problem, checking, shortening
from cpbenchy.problem.checking import is_solution
from cpbenchy.problem.evaluation import Assignment
from cpbenchy.problem.fields import joined
from cpbenchy.problem.restriction import Restrictions
from project import task_for


def restricted(problem, *fixed):
    return Restrictions(Definitions(problem, problem.own_variables())).with_fixed(*fixed)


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
        patch.setattr(shortening, "_MANY_CONSTANTS", many)
        part = restricted(problem, fixed, source[fixed], source if holds(source) and seed % 2 else None)
    if not part:
        assert not expected
        return
    definitions, size = Definitions(part.problem, given=np.arange(7 - count)), 7 - count
    rows = itertools.product(*map(range, part.problem.low[:size], part.problem.high[:size] + 1))
    candidates = (definitions.complete(np.append(row, part.problem.low[size:])).values for row in rows)
    found = [values for values in candidates if is_solution(part.problem, values)]
    assert [part.lifted(values).tolist() for values in found] == expected
    for values in found:
        assert part.problem.objective_value(values) == problem.objective_value(part.lifted(values))
        assert (part.narrowed(part.lifted(values)) == values[:size]).all()
    if kind != "Soft":  # CP-SAT must agree, although constants now stand where variables did
        part.problem.objective, part.problem.has_free_auxiliaries, messages = None, False, []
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


@given(seed=st.integers(0, 10**6))
def test_the_fixed_paths_of_a_circuit_become_arcs(seed):
    draw, problem = np.random.default_rng(seed), Problem()
    problem.name("x", x := problem.add_variables((60,), 0, 59))
    circuit(problem, Linear.of_variables(x))
    whole, tour, free = np.append(0, np.arange(60)), draw.permutation(60)[:55], draw.choice(x, 4, replace=False)
    whole[x[tour]], fixed = np.roll(tour, 1), np.setdiff1d(x, free)
    part, messages, expected = restricted(problem, fixed, whole[fixed]), [], []
    for order in sorted(itertools.permutations(whole[free])):
        whole[np.sort(free)] = order
        if is_solution(problem, Definitions(problem, x).complete(np.append(whole, problem.low[61:])).values):
            expected.append(whole.tolist())
    assert part.problem.variable_count < 30 and search(
        task_for(part.problem, messages.append, {}, wants_all_solutions=True)
    )
    assert sorted(part.lifted(values)[:61].tolist() for name, values in messages if name == "solution") == expected


@pytest.mark.parametrize("kind", KINDS)
def test_joined_constraints_keep_their_meaning(kind):
    made = [getattr(Maker(seed), kind)()[0] for seed in [*range(6), 0]]
    together = joined(made)
    assert len(together) < len(made) or kind.endswith(("Table", "Automaton", "Arcs"))  # those share data
    for assignment in map(Assignment, ASSIGNMENTS[::17]):
        verdicts = (np.concatenate([checking.holds(one, assignment) for one in some]) for some in (made, together))
        assert sorted(next(verdicts)) == sorted(next(verdicts))


@pytest.mark.parametrize("capacity", [1, 2])
@given(seed=st.integers(0, 10**6))
def test_tasks_that_no_open_one_can_meet_are_left_out(capacity, seed):
    draw, problem = np.random.default_rng(seed), Problem()
    problem.name("start", x := problem.add_variables((40,), 0, 200))
    starts, sizes = Linear.of_variables(x), draw.integers(1, 4, 40)
    whole = np.append(0, (sizes.cumsum() - sizes + np.arange(40) // 3) // capacity * capacity)
    require(problem, between(starts, whole[x] - 5, whole[x] + 5))
    if capacity == 1:
        no_overlap(problem, starts[:, None], Linear.of(sizes[:, None]), ignore_empty=False)
    else:
        cumulative(problem, starts, Linear.of(sizes), Linear.of(np.ones(40, int)), Linear.of(capacity))
    free = draw.integers(1, 38) + np.array([0, 2])
    fixed = np.setdiff1d(x, free)
    assert is_solution(problem, whole)
    part = restricted(problem, fixed, whole[fixed], whole)
    assert part.problem.constraints[-1].present.size < 25
    for shifts in itertools.product(range(-6, 7), repeat=2):
        values = np.append(0, whole[free] + shifts)
        assert is_solution(part.problem, values) == is_solution(problem, part.lifted(values))
