"""`cpbenchy.Engine` and its task, as an entrant uses them."""

import itertools
import re
import sys

import pytest

import cpbenchy
from cpbenchy.testing import check_engine, instances
from project import ROOT, SMALL, check_solution, has_engine, slow, solution_of, thorough

sys.path.append(str(ROOT / "examples"))
from climb import Climb
from shake import Shake

BEST = {"x": "3", "y": "2"}
LOADER = """
import cpmpy
class Small(cpbenchy.Loader):
    def load(self, instance):
        x, y, hidden = cpmpy.intvar(0, 3, name="x"), cpmpy.intvar(0, 3, name="y"), cpmpy.intvar(0, 5)
        return cpmpy.Model(x + y == hidden, maximize=3 * x + 2 * y)
"""


def engine(project, body, more=""):
    """On `small.xml`, x + y <= 5 and 3x + 2y is maximised."""
    lines = "\n".join(f"        {line}" for line in body.split("\n"))
    return project.plugin(f"{LOADER}class Mine(cpbenchy.Engine):\n    {more}\n    def search(self, task):\n{lines}\n")


@pytest.mark.parametrize("loader", [[], ["--loader", "plugin.py:Small"]])
def test_the_task_checks_completes_and_solves(project, loader):
    body = """assert task.variables == {"x": range(4), "y": range(4)} and task.maximize and task.best is None
assert task.report({"x": 3, "y": 3}) is None and task.report({"x": 4, "y": 0}) is None
assert task.report([2**70, 0]) is None
assert task.report([1, 1]).objective == 5 and task.report({"y": 0, "x": 1}).objective == 3
assert (task.best.values, task.best.objective) == ({"x": 1, "y": 1}, 5)
assert task.solve(fixed={"x": 0, "y": 2}) is None
assert task.solve(fixed={"x": 1}, time_limit=30).values == {"x": 1, "y": 3}
assert task.report({"x": 3}).objective == 13 and task.model.has_objective()
return True"""
    outcome = project.solve("small.xml", *engine(project, body), "-s", "Mine", *loader)
    assert (outcome.status, solution_of(outcome), outcome.err) == ("OPTIMUM FOUND", BEST, "")
    assert outcome.objectives[0] == 5 and "solving with mine at" in outcome.out


def test_domains_with_holes_and_symbols(project):
    text = """<instance format="XCSP3" type="CSP"><variables> <var id="n"> -1 4..6 9..2000000000 </var>
        <var id="c" type="symbolic"> red green </var> <var id="d" type="symbolic"> green blue </var></variables>
        <constraints> <intension> eq(c,d) </intension> </constraints></instance>"""
    body = """n = task.variables["n"]
assert (n[:5], n[-1], len(n), 7 in n, 6 in n) == ([-1, 4, 5, 6, 9], 2 * 10**9, 2 * 10**9 - 4, False, True)
assert sorted(task.variables["d"]) == ["blue", "green"]
assert not task.report({"n": 7, "c": "green", "d": "green"}) and not task.report([4, "green", "pink"])
task.report([4, "green", "green"])"""
    outcome = project.solve(project.write("a.xml", text), *engine(project, body), "-s", "mine")
    assert (solution_of(outcome), outcome.err) == ({"n": "4", "c": "green", "d": "green"}, "")


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("typo", 'plugin.py", line 13'),
        slow("task.report({'z': 1})", "has no variable 'z'"),
        slow("task.report({'x': 1.5, 'y': 1})", "expected an integer as the value of x, found 1.5"),
        slow("return 13", "expected True, False or None"),
        slow("os.abort()", "signal 6"),
    ],
)
def test_a_crash_is_an_error_alone_and_costs_no_answer_in_a_portfolio(project, body, said):
    alone = project.solve("small.xml", *engine(project, body), "-s", "mine")
    assert (alone.status, alone.code) == ("UNKNOWN", 1) and said in alone.err
    beside = project.solve("small.xml", "-p", "plugin.py", "-s", "mine+auto")
    assert (beside.status, beside.code) == ("OPTIMUM FOUND", 0) and "going on without mine" in beside.err


def test_a_false_bound_falls_to_a_later_solution(project):
    plugin = engine(project, "task.report_bound(1); time.sleep(99)")
    outcome = project.solve(project.write("a.xml", SMALL.replace("0..3", "1..3")), *plugin, "-s", "mine+ortools")
    assert (outcome.status, outcome.objectives[-1]) == ("OPTIMUM FOUND", 13)
    assert "mine claimed a bound that a checked solution refutes" in outcome.err


def test_it_sees_the_solutions_of_others(project):
    body = "while not task.best: time.sleep(0.01)\nopen('seen', 'w').write(str(task.best.objective))\nos._exit(0)"
    args = "hard.xml", *engine(project, body), "-s", "auto+mine", "-t", 4
    outcome = project.solve(*args)
    check_solution(outcome, project.folder / "hard.xml")
    assert int((project.folder / "seen").read_text()) in outcome.objectives


def test_parameters_seeds_and_copies(project):
    body = "import random\nprint('got', task.params, task.seed, task.cores, random.random())"
    plugin = engine(project, body, "defaults = {'a': 1, 'b': 2}; max_cores = 2")
    outcome = project.solve("small.xml", *plugin, "-s", "mine", "-P", "mine.b=3", "--seed", 7, "--cores", 4)
    draws = [__import__("random").Random(seed).random() for seed in (7, 8, 9)]
    expected = [f"got {{'a': 1, 'b': 3}} {7 + i} {2 if not i else 1} {draws[i]}" for i in range(3)]
    assert sorted(re.findall("got .*? \\d \\d [\\d.]+", outcome.err)) == expected
    assert "solving with mine+mine+mine" in outcome.out
    assert "no parameter 'c'" in project.solve("small.xml", *plugin, "-s", "auto+mine", "-P", "mine.c=3").err


@pytest.mark.parametrize("refusal", ["formats = 'cnf'", "takes = lambda self, problem: problem.objective is None"])
def test_it_says_what_it_takes(project, refusal):
    plugin = engine(project, "typo", refusal)
    assert project.solve("small.xml", *plugin, "-s", "mine").status == "UNSUPPORTED"
    assert "solving with ortools+domains at" in project.solve("small.xml", *plugin, "-s", "mine+auto").out


def test_a_name_that_is_taken_or_misspelt_is_refused(project):
    assert "as another engine is" in project.solve("small.xml", *engine(project, "pass", "name = 'walk'")).err
    assert "did you mean mine?" in project.solve("small.xml", *engine(project, "pass"), "-s", "auto+min").err


def test_a_program_that_it_starts_can_be_terminated(project):
    body = "import subprocess\nchild = subprocess.Popen(['sleep', '99']); child.terminate(); child.wait()\ntask.solve()"
    assert project.solve("small.xml", *engine(project, body), "-s", "mine", "-t", 30).objectives[-1] == 13


def test_an_installed_engine_needs_no_option(project):
    engine(project, "task.solve()")
    project.write("site/mine-1.dist-info/METADATA", "Name: mine\nVersion: 1\n")
    project.write("site/mine-1.dist-info/entry_points.txt", "[cpbenchy.engines]\nother = theirs:Mine\n")
    (project.folder / "plugin.py").rename(project.folder / "site/theirs.py")
    project.env["PYTHONPATH"] = str(project.folder / "site")
    outcome = project.solve("small.xml", "-s", "other")
    assert outcome.objectives[-1] == 13 and "solving with other" in outcome.out


def test_in_an_experiment_a_change_repeats_only_its_own_runs(project):
    args = "small.xml", "-p", "plugin.py", "-s", "ortools", "-s", "mine", "-P", "x=1"
    for offset in 0, 1:
        engine(project, f"task.report([task.params['x'] + {offset}, 1])")
        results = project.run(*args)
    rows = sorted((one.solver, one.engine, one.objective, one.checked) for one in results)
    assert rows == [("mine", "mine", 5, True), ("mine", "mine", 8, True), ("ortools", "ortools", 13, True)]


@pytest.mark.parametrize(
    ("solver", "cores", "engines"),
    [("auto", 4, "pysat+walk+pysat+walk"), ("pysat+pysat", 1, "pysat+pysat"), ("rc2", 4, "rc2")],
)
def test_spare_cores_go_to_copies(project, solver, cores, engines):
    outcome = project.solve(project.write("a.cnf", "p cnf 3 2\n1 2 3 0\n-1 -2 -3 0\n"), "-s", solver, "--cores", cores)
    assert (outcome.status, outcome.err) == ("SATISFIABLE", "") and f"solving with {engines} at" in outcome.out


@pytest.mark.skipif(not has_engine("exact"), reason="needs Exact")
def test_a_cpmpy_solver_joins_a_portfolio(project):
    outcome = project.solve("small.xml", *engine(project, "time.sleep(99)"), "-s", "mine+cpmpy:exact")
    assert (outcome.status, solution_of(outcome), outcome.err) == ("OPTIMUM FOUND", BEST, "")


class Exhaustive(cpbenchy.Engine):
    formats = ("wcnf",)

    def assignments(self, task):
        return itertools.product(*task.variables.values())

    def search(self, task):
        for values in self.assignments(task):
            task.report(values)
        return True


class Hasty(Exhaustive):
    def assignments(self, task):
        return list(super().assignments(task))[1:]


class Boastful(Exhaustive):
    def search(self, task):
        task.report_bound(1)


class Idle(Exhaustive):
    def search(self, task):
        pass


class Picky(Exhaustive):
    def takes(self, problem):
        return False


def test_check_engine_passes_a_right_engine():
    check_engine(Exhaustive, complete=True, examples=10, time_limit=30)


@pytest.mark.parametrize(
    ("faulty", "fault"),
    [(Hasty, "claimed that"), (Boastful, "the bound 1"), (Idle, "no solution on any"), (Picky, "took none")],
)
def test_check_engine_catches_a_faulty_one(faulty, fault):
    with pytest.raises(AssertionError, match=fault):
        check_engine(faulty, time_limit=30)


@pytest.mark.parametrize("example", [Shake, Climb])
def test_the_examples_pass_it(example):
    check_engine(example, instances("wcnf"), examples=3, time_limit=0.3)


@thorough
def test_the_neighbourhood_search_passes_it_in_every_format():
    check_engine(Shake, examples=2, time_limit=0.3)
