"""The engine `domains`, and the check of its solutions, against brute force."""

import itertools

import numpy as np
import pytest
from hypothesis import given, note, settings
from hypothesis import strategies as st

from cpbenchy.engines.domains import search as engine
from cpbenchy.formats.xcsp3.translation import translate
from cpbenchy.problem import Linear, Problem
from cpbenchy.problem.checking import is_solution
from cpbenchy.problem.constraints import Arcs, LinearRows, Table
from cpbenchy.problem.domain import of_values
from cpbenchy.search.shape import GENERAL, Shape
from project import task_for
from xcsp3_strategies import FORMS, read_text, solutions


def solved(problem, seed=0):
    """All that it finds, once it has proven that nothing is better."""
    messages = []
    assert engine.search(task_for(problem, messages.append, {"seed": seed}))
    found = [values for kind, values in messages if kind == "solution"]
    assert all(is_solution(problem, values) for values in found)
    return found


@pytest.mark.parametrize("share", range(4))
@settings(max_examples=25 * settings().max_examples)
@given(data=st.data(), has_bits=st.booleans(), many=st.sampled_from([1, 99]))
def test_it_has_the_solutions_and_the_optimum_of_brute_force(share, data, has_bits, many):
    note(text := data.draw(st.sampled_from(list(FORMS)[share::4]).flatmap(FORMS.get)))
    expected, problem = solutions(instance := read_text(text)), translate(instance)
    if Shape(problem).kind == GENERAL:
        return
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("cpbenchy.engines.domains.loading._MANY_WATCHERS", many)
        if not has_bits:
            patch.setattr("cpbenchy.engines.domains.loading._WIDEST_BITS", 0)
            patch.setattr("cpbenchy.engines.domains.recasting._MOST_TUPLES_TO_COMPLEMENT", 0)
        own, found = problem.own_variables(), solved(problem)
        assert bool(found) == bool(expected)
        if found and instance.objective:
            assert problem.objective_value(found[-1]) == (max if problem.maximize else min)(expected.values())
        if found and len(own):
            # Some solution is still there when all others are forbidden, and then none is left.
            rows = np.array(data.draw(st.permutations(list(expected))) if len(expected) < 30 else list(expected))
            problem.add(Table(own[None], rows[1:], False))
            assert solved(problem)[-1][own].tolist() == rows[0].tolist()
            problem.add(Table(own[None], rows[:1], False))
            assert not solved(problem)


@given(seed=st.integers(0, 10**6))
def test_long_sums_and_tables_of_many_words(seed):
    draw, problem = np.random.default_rng(seed), Problem()
    problem.name("x", numbers := problem.add_variables((9,), 0, 2))
    rows = (Linear.of_variables(draw.choice(numbers, (3, 10))) * draw.integers(-9, 10, (3, 10))).sum()
    problem.add(LinearRows(np.zeros((3, 0), np.int64), rows, ((-30, -1), (2, 9))))
    problem.add(Table(draw.choice(numbers, (2, 6)), draw.integers(0, 3, (400, 6)), True))
    problem.objective = (Linear.of_variables(numbers) * draw.integers(-99, 99, 9)).sum()
    everything = np.array(list(itertools.product([0], *[range(3)] * 9)))
    sums = (everything[:, rows.variables] * rows.coefficients).sum(axis=-1)
    holds = ((sums >= -30) & (sums <= 9) & (sums != 0) & (sums != 1)).all(axis=1)
    allowed = problem.constraints[1].tuples @ 3 ** np.arange(6)
    holds &= np.isin(everything[:, problem.constraints[1].variables] @ 3 ** np.arange(6), allowed).all(axis=1)
    costs = everything[holds][:, problem.objective.variables] @ problem.objective.coefficients
    assert [problem.objective_value(values) for values in solved(problem, seed)[-1:]] == sorted(costs)[:1]
    assert [is_solution(problem, values) for values in everything[::199]] == holds[::199].tolist()


@given(seed=st.integers(0, 10**6))
def test_the_shortest_tour(seed):
    distances, problem = np.random.default_rng(seed).integers(1, 99, (7, 7)), Problem()
    tails, heads = (~np.eye(7, dtype=bool)).nonzero()
    problem.name("arc", arcs := problem.add_variables(tails.shape))
    problem.add(Arcs(arcs[None], tails, heads))
    problem.objective = (Linear.of_variables(arcs) * distances[tails, heads]).sum()
    shortest = min(distances[(0, *tour), (*tour, 0)].sum() for tour in itertools.permutations(range(1, 7)))
    assert problem.objective_value(solved(problem, seed)[-1]) == shortest
    two_cycles = np.array([1, 2, 0, 4, 5, 6, 3])[tails] == heads
    assert not is_solution(problem, np.append(0, two_cycles))


@pytest.mark.parametrize("many", [1, 99])
@settings(max_examples=10 * settings().max_examples)
@given(seed=st.integers(0, 10**6))
def test_equations_on_domains_with_holes(seed, many):
    """Under conditions too. Their propagator prunes values after it has moved bounds."""
    draw, problem = np.random.default_rng(seed), Problem()
    domains = [of_values(draw.choice(12, 6).tolist()) for _ in range(4)]
    problem.name("x", numbers := problem.add_sparse_variables(domains, np.arange(4)))
    problem.name("b", flags := problem.add_variables((2,)))
    for width in 2, 2, 3:
        terms = Linear.of_variables(draw.choice(numbers, (1, width))) * draw.choice([1, -1, 1, -1, 2], (1, width))
        conditions = draw.choice([*flags, *~flags], (1, draw.integers(2)))
        problem.add(LinearRows(conditions, terms.sum() + int(draw.integers(-4, 5)), ((0, 0),)))
    problem.objective = (Linear.of_variables(problem.own_variables()) * draw.integers(-9, 9, 6)).sum()
    choices = [[value for low, high in domain for value in range(low, high + 1)] for domain in domains]
    everything = np.array(list(itertools.product([0], *choices, (0, 1), (0, 1))))
    for conditions, sums, _ in problem.constraints:
        is_active = (everything[:, np.maximum(conditions, ~conditions)[0]] == (conditions[0] >= 0)).all(axis=1)
        everything = everything[~is_active | (everything[:, sums.variables[0]] @ sums.coefficients[0] == -sums.offset)]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("cpbenchy.engines.domains.loading._MANY_WATCHERS", many)
        found = solved(problem, seed)
    assert list(map(problem.objective_value, found[-1:])) == sorted(map(problem.objective_value, everything))[:1]


def test_the_root_needs_no_trail(monkeypatch):
    """x < y and y <= x take one step for each value."""
    monkeypatch.setattr("cpbenchy.engines.domains.loading._LEAST_TRAIL", 0)
    problem = Problem()
    numbers = problem.add_variables((8,), 0, np.array([10**5] * 2 + [1] * 6))
    rows = Linear.of_variables(numbers) * np.array([[1, -1, 1, 1, 1, 1, 1, 1], [-1, 1, 1, 1, 1, 1, 1, 1]])
    problem.add(LinearRows(np.zeros((2, 0), np.int64), rows.sum() + np.array([1, 0]), ((-(10**6), 0),)))
    assert not solved(problem)
