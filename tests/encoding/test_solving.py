"""The limit on an encoding, and the SAT engine on instances that are too large for brute force."""

import re

import numpy as np
import pytest

import cpbenchy
from cpbenchy.encoding import encoded
from cpbenchy.engines import auto
from cpbenchy.search.shape import Shape
from project import golomb, no_golomb, slow, task_for


def instance(size, domain, constraints):
    return f"""<instance format="XCSP3" type="CSP">
      <variables> <array id="x" size="[{size}]"> {domain} </array> </variables>
      <constraints> {constraints} </constraints>
    </instance>"""


def test_a_huge_encoding_is_refused_before_it_is_made(project):
    """Its pairs alone would need some hundred gigabytes."""
    path = project.write("a.xml", instance(100_000, "0..1000000", "<allDifferent> x[] </allDifferent>"))
    with pytest.raises(cpbenchy.Unsupported, match=re.escape("100,000,000 literals, because of the all-different")):
        encoded(cpbenchy.read(path), "cnf")


@pytest.mark.parametrize("solver", ["pysat", "exact", slow("rc2"), slow("uwrmaxsat")])
def test_an_engine_refuses_a_huge_encoding_without_decomposing_the_instance(project, solver):
    """The 36 million arcs would take minutes."""
    project.write("a.xml", instance(6000, "0..5999", "<circuit> x[] </circuit>"))
    outcome = project.solve("a.xml", "-s", solver, "-t", "5")
    assert outcome.status == "UNSUPPORTED" and "because of the circuit constraint" in str(outcome)


@pytest.mark.parametrize("target", ["cnf", "wcnf"])
def test_every_limit_below_the_size_names_the_largest_constraint(project, target):
    constraints = "<allDifferent> x[] </allDifferent> <intension> ne(x[0],3) </intension>"
    problem = cpbenchy.read(project.write("a.xml", instance(30, "0..29", constraints)))
    size = sum(clauses.literals.size for clauses in encoded(problem, target).problem.constraints)
    for limit in np.linspace(100, size - 1, 8):
        try:
            smaller = encoded(problem, target, limit).problem
        except cpbenchy.Unsupported as error:
            assert "the all-different constraint on x[0], x[1], x[2], ..." in str(error)
        else:
            assert sum(clauses.literals.size for clauses in smaller.constraints) <= limit


def test_the_limit_is_a_parameter(project):
    outcome = project.solve("hard.xml", "-s", "pysat", "-P", "max_literals=1000")
    assert outcome.status == "UNSUPPORTED" and "more than 1,000 literals" in str(outcome)


def test_the_other_engines_go_on_when_the_encoding_is_refused(project):
    outcome = project.solve("small.xml", "-s", "pysat+ortools", "-P", "max_literals=1")
    assert (outcome.status, outcome.objectives[-1]) == ("OPTIMUM FOUND", 13)


@pytest.mark.parametrize("solver", ["pysat", "pysat:cadical300", slow("pysat:kissat404"), slow("pysat:glucose4")])
def test_the_shortest_ruler_of_six_marks_is_proven(project, solver):
    outcome = project.solve(project.write("a.xml", golomb(6)), "-s", solver)
    assert (outcome.status, outcome.objectives[-1]) == ("OPTIMUM FOUND", 17)


def test_a_sat_solver_only_improves_on_the_solutions_of_others(project):
    from cpbenchy.engines.sat.search import search

    problem, heard = cpbenchy.read(project.write("a.xml", golomb(5))), []
    task = task_for(problem, heard.append, {})
    start = task.report([0, 1, 3, 7, 12]).assignment
    heard.clear()
    assert search(task_for(problem, heard.append, {}, news=iter([start, *[None] * 100]).__next__), "")
    assert [problem.objective_value(content) for kind, content in heard if kind == "solution"] == [11]


def test_auto_adds_a_late_sat_solver_only_without_an_objective(project):
    def late_engines(text):
        engines = auto.choose(Shape(cpbenchy.read(project.write("a.xml", text))))
        return [engine.name for engine in engines if engine.joins_after_s]

    assert (late_engines(no_golomb()), late_engines(golomb())) == (["pysat"], [])


def test_a_late_engine_waits_and_then_catches_up(project):
    plugin = project.plugin("""
        class Early(cpbenchy.Engine):
            name = "early"

            def search(self, task):
                with open("ticks", "ab", buffering=0) as file:
                    while file.write(b"."):
                        time.sleep(0.01)

        class Late(cpbenchy.Engine):
            name, joins_after_s = "late", 1.5

            def search(self, task):
                time.sleep(0.1)
                before = os.path.getsize("ticks")
                time.sleep(0.5)  # twice as long as a usual turn
                task.report({"x": 3, "y": 2} if os.path.getsize("ticks") == before > 0 else {"x": 0, "y": 0})
                return True
    """)
    assert project.solve("small.xml", *plugin, "-s", "late+early").objectives == [13]
