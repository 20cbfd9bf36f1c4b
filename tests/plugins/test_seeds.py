"""The examples on the pages that specify the plugin system, cut from those pages and run unchanged."""

import re
import textwrap

import pytest

import cpbenchy
from cpbenchy.testing.tester import outcome_of, read_until
from project import ROOT, job_shop, solution_of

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
    assert solution_of(project.solve("small.xml", *plugin)) == {"x": "3", "y": "2"}


@pytest.mark.parametrize("solver", ["auto", "cpmpy:ortools"])
@pytest.mark.parametrize("instance", ["small.xml", "hard.xml"])
def test_wrapping_the_solve_step(project, instance, solver):
    plugin, stop_after = project.plugin(example("about to solve")), "o " if instance == "hard.xml" else None
    outcome = project.solve(instance, "-s", solver, "--grace", 10, *plugin, stop_after=stop_after)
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


@pytest.mark.parametrize("way", ["command line", "settings", "rules", "python"])
def test_the_slowest_runs(project, way, monkeypatch, capfd):
    project.write("slowest.py", example("class Slowest"))
    project.cnfs(3)
    project.write("cpbenchy.toml" if way == "settings" else "track.toml", "plugins = ['slowest.py']\nslowest = 2\n")
    if way == "python":
        monkeypatch.chdir(project.folder)
        cpbenchy.run("cnf/", ["ortools"], 60, plugins=["slowest.py"], args=["--slowest", "2"])
        out = capfd.readouterr().out
    else:
        args = {"command line": ["-p", "slowest.py", "--slowest", 2], "rules": ["--rules", "track.toml"]}.get(way, [])
        out = project.command("run", "cnf/", "-s", "ortools", "-t", 60, *args).out
    slowest = sorted(cpbenchy.load(project.folder / "results"), key=lambda result: -result.walltime_s)[:2]
    assert re.findall(r"(?m)^ +[\d.]+s  ortools  (.*)$", out) == [result.instance for result in slowest]


def test_the_worker_examples_in_an_experiment(project):
    option = "@hookimpl\ndef cpbenchy_addoption(parser): parser.addoption('--linearization', type=int)\n"
    plugin = project.plugin(option + example("linearization_level") + example("about to solve"))
    (result,) = project.run("small.xml", *plugin, "--linearization", 2, "-P", "log_search_progress=true")
    log = (project.folder / f"results/logs/{result.run_id}.log").read_text()
    assert "linearization_level: 2" in log and "about to solve" in log and result.extra["solver_runtime_s"] > 0


def test_the_scheduling_output_in_an_experiment(project, scheduling_output):
    (result,) = project.run(project.write("chain.rcp", "2 0\n3 0\n4 1 1\n"), *scheduling_output)
    output = (project.folder / f"results/logs/{result.run_id}.schedule.out").read_text()
    assert output.endswith("s OPTIMUM FOUND\nv start[0] = 4\nv start[1] = 0\n")
