"""The examples on the pages that specify the plugin system, cut from those pages and run unchanged."""

import re
import textwrap

import pytest

from project import ROOT, job_shop, outcome_of, read_until

SEEDS = ROOT.parent / "shared" / "seeds"
pytestmark = pytest.mark.skipif(not SEEDS.is_dir(), reason="the reference pages are not beside the project")


def example(word):
    blocks = re.findall(r"^ *```python[^\n]*\n(.*?)^ *```", (SEEDS / "writing-plugins.md").read_text(), re.S | re.M)
    (block,) = [block for block in blocks if word in block]
    return textwrap.dedent(block)


def test_solver_arguments_from_a_plugin_option(project):
    option = "@hookimpl\ndef cpbenchy_addoption(parser): parser.addoption('--linearization', type=int)\n"
    plugin = project.plugin(option + example("linearization_level"))
    outcome = project.solve("small.xml", *plugin, "--linearization", 2, "-P", "log_search_progress=true")
    assert outcome.status == "OPTIMUM FOUND"
    assert "linearization_level: 2" in outcome.err


def test_replacing_the_load_step(project):
    reader = "import cpmpy\ndef my_minizinc_reader(path): return cpmpy.Model(maximize=cpmpy.intvar(0, 7, name='n'))\n"
    plugin = project.plugin(reader + example("my_minizinc_reader"))
    assert project.solve(project.write("task.dzn", ""), *plugin).lines("v") == ["n = 7"]
    assert project.solve("small.xml", *plugin).solution == {"x": "3", "y": "2"}


@pytest.mark.parametrize("solver", ["auto", "cpmpy:ortools"])
@pytest.mark.parametrize("instance", ["small.xml", "hard.xml"])
def test_wrapping_the_solve_step(project, instance, solver):
    outcome = project.solve(instance, "-s", solver, "-t", 4, "--grace", 10, *project.plugin(example("about to solve")))
    assert "about to solve" in outcome.err
    assert "Traceback" not in outcome.err
    if instance == "small.xml":
        assert float(re.search(r"^c solver_runtime_s = (.*)", outcome.out, re.M)[1]) > 0


def test_a_plugin_for_experiments_does_no_harm(project):
    project.write("slowest.py", example("class Slowest"))
    outcome = project.solve("small.xml", "-p", "slowest.py", "--slowest", 10)
    assert (outcome.status, outcome.err) == ("OPTIMUM FOUND", "")


@pytest.fixture
def scheduling_output(project):
    page = (SEEDS / "competition-output.md").read_text()
    project.write("myoutput.py", re.search(r"from cpbenchy import formats.*?items\(\)\]", page, re.S)[0])
    return "-p", "myoutput.py:SchedulingOutput"


def test_the_scheduling_output(project, scheduling_output):
    outcome = project.solve(project.write("chain.rcp", "2 0\n3 0\n4 1 1\n"), *scheduling_output)
    assert (outcome.status, outcome.lines("v")) == ("OPTIMUM FOUND", ["start[0] = 4", "start[1] = 0"])


def test_the_scheduling_output_answers_a_signal(project, scheduling_output):
    process = project.start("solve", project.write("shop", job_shop(20, 20)), *scheduling_output)
    so_far = read_until(process, "o ")
    process.terminate()
    outcome = outcome_of(process, so_far)
    assert (outcome.status, outcome.err) == ("SATISFIABLE", "")
    assert [line.split()[0] for line in outcome.lines("v")] == [f"start[{j},{k}]" for j in range(20) for k in range(20)]
