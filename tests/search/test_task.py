"""What an entrant's engine may do with its task, without getting a wrong answer or losing a solution."""

import os
import subprocess
import sys
import time

import cpmpy
import numpy as np
import pytest

import cpbenchy
from cpbenchy.problem import Definitions
from cpbenchy.problem.constraints import BASIC_KINDS, Clauses
from cpbenchy.search.formulations import ProblemFormulation
from cpbenchy.search.task import Task

WCNF = "h 1 2 0\nh -1 -2 0\nh 3 -1 0\n3 1 0\n2 2 0\n5 -3 0\n"  # the optimum is 3, at x2 alone


def solve(instance, search, solver="mine", **options):
    engine = type("Mine", (cpbenchy.Engine,), {"search": staticmethod(search)})
    return cpbenchy.solve(instance, solver=solver, plugins=[engine], **options)


@pytest.fixture
def x():
    return cpmpy.intvar(0, 3, shape=2, name="x")


def test_a_direct_constraint_is_checked(x):
    def search(task):
        assert task.report([1, 1]) is None and task.report([1, 2]).objective == 3

    result = solve(cpmpy.Model(cpmpy.DirectConstraint("AddAllDifferent", x), minimize=x.sum()), search)
    assert (result.values, result.error) == ({"x[0]": 1, "x[1]": 2}, None)


def test_a_sum_that_cpmpy_would_wrap_around_gives_no_false_solution(x):
    def search(task):
        task.report([1, 1])

    with pytest.raises(cpbenchy.Unsupported):
        solve(cpmpy.Model(cpmpy.sum(np.array([2**62, 2**62]) * x) <= 5), search)


def test_an_undefined_objective_is_no_solution(x):
    def search(task):
        assert task.report([1, 0]) is None and task.report([3, 1]).objective == 3

    assert solve(cpmpy.Model(minimize=x[0] // x[1]), search).objective == 3


def test_the_model_is_the_engines_own(x):
    def search(task):
        task.model += x[0] == 1
        assert task.model.solve() and task.report([9, 9]) is None and task.report({"x[0]": 2}).objective == 3
        assert task.solve().objective == 5 and x.value().tolist() == [1, 0]

    result = solve(cpmpy.Model(x[0] > x[1], maximize=x.sum()), search)
    assert (result.objective, result.error) == (5, None)


@pytest.mark.parametrize(
    ("name", "text"), [("a.cnf", "p cnf 1 1\n1 0\n"), ("a.fzn", "var int: x :: output_var;\nsolve maximize x;\n")]
)
def test_a_bound_that_says_nothing_about_the_instance_is_ignored(project, name, text):
    def search(task):
        task.report_bound(next(iter(task.variables.values()))[-1])
        task.report([1])

    result = solve(project.write(name, text), search)
    assert (result.status, result.bound) == ("feasible", None)


def test_there_is_time_for_a_last_report(project):
    def search(task):
        while task.time_left():
            time.sleep(0.01)
        task.report(task.params["values"])

    path = project.write("a.wcnf", WCNF)
    assert solve(path, search, time_limit=3, params={"values": [0, 1, 0]}).objective == 3
    assert solve(path, search, time_limit=2, params={"values": [0, 0, 0]}).status == "timeout"


def test_a_parameter_may_be_named_like_an_engine_and_a_prefix_may_have_capitals(project):
    def search(task):
        assert task.params == {"tabu": 7, "noise": 2}
        task.solve()

    params = {"tabu": 7, "Mine.noise": 2, "walk.seed": 1}
    assert solve(project.write("a.wcnf", WCNF), search, params=params).objective == 3


def test_a_crash_in_takes_costs_no_answer(project, capfd):
    class Picky(cpbenchy.Engine):
        def takes(self, problem):
            return problem.typo

    assert cpbenchy.solve(project.folder / "small.xml", solver="auto+picky", plugins=Picky).status == "optimal"
    assert "going on without picky" in capfd.readouterr().err
    with pytest.raises(AttributeError):
        cpbenchy.solve(project.folder / "small.xml", solver=Picky, plugins=[Picky])


@pytest.mark.parametrize(("solver", "engines"), [("pysat", "pysat"), ("pysat+pysat", "pysat+pysat")])
def test_rc2_gets_none_of_the_options_that_vary_cadical(project, solver, engines):
    result = cpbenchy.solve(project.write("a.wcnf", WCNF), solver=solver, cores=2)
    assert (result.status, result.objective, result.engine, result.error) == ("optimal", 3, engines, None)


def test_what_it_prints_is_not_lost_in_a_buffer(project):
    program = f"""import cpbenchy
class Talker(cpbenchy.Engine):
    def search(self, task):
        print("hello")
cpbenchy.solve({str(project.folder / "small.xml")!r}, solver=Talker)"""
    env = os.environ | {"PYTHONUNBUFFERED": ""}
    done = subprocess.run([sys.executable, "-c", program], env=env, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("", "hello\n")


def test_an_experiment_gives_it_a_parameter_that_is_named_like_an_engine(project):
    plugin = project.plugin("""class Mine(cpbenchy.Engine):
    defaults = {"tabu": 0, "y": 0}
    def search(self, task):
        task.report([task.params["tabu"], task.params["y"]])
""")
    results = project.run("small.xml", *plugin, "-s", "mine", "-s", "auto", "-P", "tabu=2", "-P", "Mine.y=1")
    assert sorted((one.solver, one.objective) for one in results) == [("auto", 13), ("mine", 8)]


TOUR = """<instance format="XCSP3" type="COP">
  <variables> <array id="x" size="[3]"> 0..2 </array> <var id="cost"> 0..20 </var> </variables>
  <constraints> <circuit> x[] </circuit> <intension> eq(cost,add(mul(x[0],x[1]),x[2])) </intension> </constraints>
  <objectives> <maximize> cost </maximize> </objectives>
</instance>"""


@pytest.mark.parametrize(("taken", "seen"), [(None, "Circuit"), (BASIC_KINDS, "Arcs")])
def test_an_engine_gets_the_kinds_that_it_names(project, taken, seen):
    class Mine(cpbenchy.Engine):
        kinds = taken

        def search(self, task):
            assert {type(one).__name__ for one in task.problem.constraints} & {"Circuit", "Arcs"} == {seen}
            assert task.decisions == ["x[0]", "x[1]", "x[2]"]
            values = task.problem.low.copy()
            values[1:4] = 1, 2, 0
            assert task.report(Definitions(task.problem).complete(values).values).objective == 2

    result = cpbenchy.solve(project.write("a.xml", TOUR), solver=Mine)
    assert (result.values["cost"], result.error) == (2, None)


def test_an_instance_that_needs_another_kind_is_unsupported(project):
    mine = type("Mine", (cpbenchy.Engine,), {"kinds": [Clauses], "search": lambda self, task: task.problem and None})
    with pytest.raises(cpbenchy.Unsupported, match="the kind"):
        cpbenchy.solve(project.write("a.xml", TOUR), solver=mine)


def test_the_order_of_a_dict_does_not_matter():
    problem = cpbenchy.Problem()
    problem.name("x", problem.add_variables((700,), 0, 999))
    task = Task(ProblemFormulation(problem), lambda message: None)
    values = {f"x[{i}]": i for i in range(700)}
    moved = {name: values[name] for name in [*list(values)[1:600], "x[0]", *reversed(list(values)[600:])]}
    assert task.report(values).values == task.report(moved).values == values
