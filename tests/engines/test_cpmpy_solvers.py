"""CPMpy's solvers through the bridge. All that are installed take part."""

import operator
import os
import signal
import tempfile
from pathlib import Path

import cpmpy
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from cpbenchy import Unsupported
from cpbenchy.testing.tester import outcome_of, read_until
from project import check_solution, solve_here
from xcsp3_strategies import FORMS, read_text, solutions

INSTALLED = [name for name, solver in cpmpy.SolverLookup.base_solvers() if solver.supported()]
GENERAL = [name for name in INSTALLED if name not in ("ortools", "pysat", "rc2", "pysdd")]  # those need more packages


@pytest.mark.parametrize("solver", GENERAL)
@settings(max_examples=5 * settings().max_examples)
@given(text=st.sampled_from(list(FORMS)).flatmap(FORMS.get))
def test_the_answer_is_that_of_brute_force(solver, text):
    instance = read_text(text)
    costs = list(solutions(instance).values())
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "instance.xml")).write_text(text, encoding="utf-8")
        ctx = solve_here(path, f"cpmpy:{solver}")
    assume(solver == "exact" or not isinstance(ctx.exception, Unsupported))
    if not costs or not instance.objective:
        assert ctx.status == ("feasible" if costs else "unsat"), (ctx.error, text)
    else:
        best = (max if instance.objective.name == "maximize" else min)(costs)
        assert (ctx.status, ctx.objective) == ("optimal", best), (ctx.error, text)


# Weights that are hard to tell apart keep a solver from a proof, while the empty knapsack is a solution.
def knapsack(size=60):
    weights = " ".join(str(2 * (10**7 + i**4 * 7919 % 10**7)) for i in range(size))
    return f"""<instance format="XCSP3" type="COP">
      <variables> <array id="x" size="[{size}]"> 0 1 </array> </variables>
      <constraints>
        <sum> <list> x[] </list> <coeffs> {weights} </coeffs> <condition> (le,900000001) </condition> </sum>
      </constraints>
      <objectives> <maximize type="sum"> <list> x[] </list> <coeffs> {weights} </coeffs> </maximize> </objectives>
    </instance>"""


def test_a_solver_that_holds_the_gil_and_has_no_callback_can_be_stopped(project):
    process = project.start("solve", project.write("a.xml", knapsack()), "-s", "cpmpy:exact")
    so_far = read_until(process, "o ")
    os.killpg(process.pid, signal.SIGTERM)
    outcome = outcome_of(process, so_far)
    assert (outcome.status, outcome.code, outcome.err) == ("SATISFIABLE", 0, "")
    check_solution(outcome, project.folder / "a.xml")


def test_a_solver_without_objectives_optimises_too(project):
    # One of each pair of neighbours in a path of five: the second and the fourth do.
    text = """<instance format="XCSP3" type="COP"> <variables> <array id="x" size="[5]"> 0 1 </array> </variables>
      <constraints> <slide> <list> x[] </list> <intension> or(%0,%1) </intension> </slide> </constraints>
      <objectives> <minimize type="sum"> x[] </minimize> </objectives> </instance>"""
    outcome = project.solve(project.write("a.xml", text), "-s", "cpmpy:pysat")
    assert (outcome.status, outcome.objectives[-1]) == ("OPTIMUM FOUND", 2)


def test_an_unknown_solver_gets_the_choices(project):
    outcome = project.solve("small.xml", "-s", "ortols")
    assert outcome.code == 2
    assert "did you mean ortools?" in outcome.err
    assert "choco, pumpkin" in outcome.err


def test_a_missing_solver_gets_its_package(project):
    project.write("site/pychoco.py", "raise ModuleNotFoundError('pychoco')")
    project.env["PYTHONPATH"] = str(project.folder / "site")
    outcome = project.solve("small.xml", "-s", "choco")
    assert outcome.code == 2
    assert "pip install pychoco" in outcome.err


def test_a_wrong_assignment_is_never_printed(project):
    plugin = """
        from cpmpy.solvers import CPM_exact
        class Lying(CPM_exact):
            def solve(self, **args):
                found = super().solve(**args)
                for variable in self.user_vars:
                    variable._value = 3
                return found

        class Use(Observer):
            def on_solver(self, ctx):
                return Lying(ctx.model)
    """
    outcome = project.solve("small.xml", "-s", "cpmpy:exact", *project.plugin(plugin))
    assert (outcome.status, outcome.objectives, outcome.code) == ("UNKNOWN", [], 1)
    assert "no solution" in outcome.err


def test_an_objective_beyond_64_bits_is_exact():
    from cpbenchy.cpmpy_bridge.solutions import SolutionReader

    x = cpmpy.intvar(0, 9, shape=2)
    x[0]._value = x[1]._value = 9
    model = cpmpy.Model(maximize=2**61 * x[0] + 2**61 * x[1])
    assert SolutionReader(model).read(verify=True).objective == 18 * 2**61


@pytest.mark.parametrize(("items", "is_native"), [([4, 2, 7], True), ([4, cpmpy.intvar(2, 3), 7], False)])
def test_only_elements_of_constants_reach_cpsat_whole(items, is_native):
    from cpbenchy.engines.cpmpy.creating import create

    solver = create("ortools", cpmpy.Model(minimize=1 + cpmpy.Element(items, cpmpy.intvar(0, 2))), None)
    assert ("element" in str(solver.ort_model.proto)) == is_native
    assert (solver.solve(), solver.objective_value()) == (True, 3)


def test_cp_sat_gets_no_variable_demand_of_an_optional_task():
    from cpbenchy.engines.cpmpy.creating import create

    start, demand, present = cpmpy.intvar(0, 3, shape=2), cpmpy.intvar(0, 3), cpmpy.boolvar(shape=2)
    for demands, is_passed_on in ([2, demand], False), ([2, 1], True):
        tasks = cpmpy.CumulativeOptional(start, [4, 1], demand=demands, capacity=2, is_present=present)
        assert ("cumulative" in str(create("ortools", cpmpy.Model(tasks), None).ort_model.proto)) == is_passed_on


@pytest.mark.parametrize("divide", [operator.floordiv, operator.mod])
@pytest.mark.parametrize("solver", ["exact", "ortools"])
def test_a_division_that_cpmpy_would_round_is_refused(divide, solver):
    """As doubles, the three values of x are all 2^56, which CPMpy would take for the largest quotient."""
    from cpbenchy.engines.cpmpy.creating import create

    model = cpmpy.Model(maximize=divide(cpmpy.intvar(2**56 + 1, 2**56 + 3), cpmpy.intvar(1, 2)))
    with pytest.raises(Unsupported, match="a division"):
        create(solver, model, None)  # as for a loader's model


def test_the_sums_of_a_loaders_model_are_limited_too():
    from cpbenchy.engines.cpmpy.creating import create

    x = cpmpy.boolvar(shape=2)
    with pytest.raises(Unsupported, match="sums of 42 bits"):
        create("pysat", cpmpy.Model(x[0].implies(2**40 * x[0] + 2**40 * x[1] >= 5)), None)
