"""`task.solve` against brute force over the evaluator."""

import time

import numpy as np
import pytest
from hypothesis import given, note, settings
from hypothesis import strategies as st

from cpbenchy.formats.xcsp3.translation import translate
from cpbenchy.problem import Linear
from cpbenchy.problem.checking import is_solution
from project import golomb, task_for
from xcsp3_strategies import FORMS, read_text, solutions


@pytest.mark.parametrize("share", range(2))
@settings(max_examples=20 * settings().max_examples)
@given(data=st.data(), seed=st.integers(0, 10**6))
def test_it_finds_the_best_solution_with_the_fixed_values(share, data, seed):
    note(text := data.draw(st.sampled_from(list(FORMS)[share::2]).flatmap(FORMS.get)))
    expected, problem, draw = solutions(instance := read_text(text)), translate(instance), np.random.default_rng(seed)
    own, rows, sign = problem.own_variables(), list(expected), -1 if problem.maximize else 1
    if problem.objective is None:  # so that one solution can be better than another
        weights = draw.integers(-3, 4, len(own))
        problem.objective = (Linear.of_variables(own) * weights).sum()
        expected = {row: int(weights @ row) for row in rows}
    sent = []
    task = task_for(problem, sent.append, {})
    if rows and seed % 4:
        assert task.report(rows[draw.integers(len(rows))])
    for _ in range(3):
        best = task.best
        choices = (
            [problem.high[own], *rows[:1], *[best.assignment[own]] * 2] if best else [problem.low[own], *rows[-1:]]
        )
        source, places = np.array(choices[draw.integers(len(choices))]), (draw.random(len(own)) < 0.5).nonzero()[0]
        costs = [sign * cost for row, cost in expected.items() if (np.array(row)[places] == source[places]).all()]
        costs = [cost for cost in costs if not best or cost < sign * best.objective]
        found = task.solve({problem.own_names[place]: source[place] for place in places})
        assert (found and sign * found.objective) == min(costs, default=None)
    assert all(is_solution(problem, values) for _, values in sent)


def test_a_solution_is_reported_while_the_search_goes_on():
    times = []
    task = task_for(translate(read_text(golomb())), lambda _: times.append(time.monotonic()), {})
    assert task.solve(time_limit=2) and times[0] < time.monotonic() - 0.5


def test_a_solution_is_found_when_several_parts_of_a_disjunction_hold():
    """CP-SAT needs only one of them, and may leave the literals of the others false."""
    rising = ",".join(f"and(lt(x[{a}],x[{b}]),lt(x[{b}],x[{c}]))" for a, b, c in ("012", "345", "045"))
    text = f"""<instance format="XCSP3" type="COP"> <variables> <array id="x" size="[6]"> 0..50 </array> </variables>
      <constraints> <intension> or({rising}) </intension> </constraints>
      <objectives> <maximize> add(x[2],x[5]) </maximize> </objectives> </instance>"""
    task = task_for(translate(read_text(text)), lambda _: None, {})
    assert task.solve({"x[0]": 0, "x[1]": 1, "x[3]": 0, "x[4]": 3}).objective == 100
