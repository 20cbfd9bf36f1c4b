import json

import pytest

from cpbenchy import formats
from project import solution_of

OUTPUT = """
    from cpbenchy.observers import CompetitionOutput
    class Mine(CompetitionOutput):
        name, formats = "mine", {}
        def solution(self, ctx):
            return {}
"""


def test_a_subclass_replaces_the_default_for_its_formats(project):
    plugin = project.plugin(OUTPUT.format(("xcsp3",), "[f'{k}:{v}' for k, v in ctx.solution.items()]"))
    outcome = project.solve("small.xml", "-p", "XCSP3Output", *plugin)
    assert (outcome.status, outcome.lines("v")) == ("OPTIMUM FOUND", ["x:3", "y:2"])
    assert outcome.objectives == sorted(set(outcome.objectives))
    assert outcome.out.count("solving") == 1

    plugin = project.plugin(OUTPUT.format(("cnf",), "[]"))
    assert solution_of(project.solve("small.xml", *plugin)) == {"x": "3", "y": "2"}


def test_the_default_answers_if_its_replacement_fails(project):
    outcome = project.solve("small.xml", *project.plugin(OUTPUT.format(None, "1 / 0")))
    assert (outcome.status, solution_of(outcome), outcome.objectives[-1]) == ("OPTIMUM FOUND", {"x": "3", "y": "2"}, 13)
    assert "plugin.py:Mine failed" in outcome.err


def test_there_is_one_status_line_if_the_replacement_fails_after_its_own(project):
    plugin = OUTPUT.format(None, "[]") + "        def on_finish(self, ctx): print('c done\\ns UNKNOWN'); 1 / 0"
    assert project.solve("small.xml", *project.plugin(plugin)).status == "OPTIMUM FOUND"


def test_the_output_can_be_turned_off(project):
    assert project.solve("small.xml", "-p", "no:output") == ("", "", 0)


@pytest.mark.parametrize(
    ("reference", "pattern"),
    [("SaveSolution", "logs/*.solution.json"), ("cpbenchy.observers:SaveSolution('best.json')", "best.json")],
)
def test_save_solution(project, reference, pattern):
    project.solve("small.xml", "-p", reference)
    (path,) = project.folder.glob(pattern)
    assert json.loads(path.read_text()) == {"x": 3, "y": 2}


@pytest.mark.parametrize("solver", ["auto", "cpmpy:ortools"])
def test_model_size(project, solver):
    outcome = project.solve("small.xml", "-s", solver, "-p", "ModelSize")
    assert outcome.lines("c")[-2:] == ["variables = 2", "constraints = 1"]


def test_the_pieces_for_an_output():
    assert [formats.number(value) for value in (3.0, -(10**30), 2.5, True)] == ["3", "-1" + "0" * 30, "2.5", "1"]
    assert formats.status_line("optimal", True) == "s OPTIMUM FOUND"
    assert formats.status_line("optimal", False) == formats.status_line("feasible", True) == "s SATISFIABLE"
    assert formats.status_line("timeout", True) == "s UNKNOWN"
