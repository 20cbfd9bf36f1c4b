"""The engine `walk` against brute force."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cpbenchy import Unsupported
from cpbenchy.engines.walk.search import search
from cpbenchy.formats import FORMATS
from cpbenchy.problem.checking import is_solution, mend_penalties
from cpbenchy.search.shape import Shape
from cpbenchy.support.importing import imported
from cpbenchy.testing import hard_case, instances
from project import task_for


class Enough(Exception):
    pass


@pytest.mark.parametrize("format", ["cnf", "wcnf", "opb", "wbo"])
@settings(max_examples=5 * settings().max_examples)
@given(data=st.data())
def test_it_finds_only_solutions_and_soon_the_best(tmp_path, format, data):
    case = data.draw((instances(format, "products") | instances(format, "general")).filter(lambda case: case.solutions))
    problem, costs, attempts = imported(FORMATS[format].load)(case.save(tmp_path).path), [], iter(range(40))

    def hear(message):
        if message[0] == "solution":
            mend_penalties(problem, message[1])
            assert is_solution(problem, message[1])
            costs.append(problem.objective_value(message[1]))

    def news():
        if case.optimum in costs or next(attempts, None) is None:
            raise Enough

    if Shape(problem).bits <= 60:
        try:
            assert search(task_for(problem, hear, {}, news=news))
        except Unsupported as refusal:
            assert "top cost" in str(refusal) or "!=" in str(refusal)
            return
        except Enough:
            pass
        assert costs[-1] == case.optimum


@pytest.mark.parametrize("engine", ["walk", "domains"])
def test_a_seed_gives_the_same_solutions(project, engine):
    first, second = (project.solve(hard_case("wcnf"), "-s", engine, "--seed", 5, stop_after=r"o .*\no ") for _ in "12")
    assert first.objectives[:2] == second.objectives[:2]
