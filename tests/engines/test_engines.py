"""Every engine against brute force, on every format that it takes."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cpbenchy import Unsupported
from cpbenchy.engines import ENGINES
from cpbenchy.testing import instances
from project import has_engine, slow, solve_here

ANY_SIZE = ("auto", "exact", "rc2", "pysat")
MAXSAT = ("auto", "rc2", "rc2:cadical195", "pysat", "uwrmaxsat", "evalmaxsat", "aperture", "exact", "ortools")
SOLVERS = {
    "cnf": (*MAXSAT, "pysat:kissat404", "pysat:cadical300", "pysat:glucose4", "cpmpy:pysat"),
    "wcnf": (*MAXSAT, "cpmpy:ortools"),
    "opb": ("auto", "exact", "ortools", "cpmpy:ortools", "cpmpy:exact", "pysat", "uwrmaxsat"),
    "wbo": ("auto", "exact", "ortools", "cpmpy:ortools", "pysat", "rc2"),
}
SOLVERS = {format: (*names, "domains") for format, names in SOLVERS.items()}
SOLVERS["xcsp3"] = ("pysat", "pysat:kissat404", "pysat:cadical300", "pysat:glucose4", "rc2", "uwrmaxsat", "exact")
REPEATS = [("cnf", solver) for solver in MAXSAT if solver not in ANY_SIZE]  # of what WCNF covers
PAIRS = [(format, solver) for format in SOLVERS for solver in SOLVERS[format]]


@pytest.mark.parametrize(
    ("format", "solver"), [slow(*pair) if "aperture" in pair or pair in REPEATS else pair for pair in PAIRS]
)
@settings(max_examples=3 * settings().max_examples)
@given(data=st.data())
def test_the_answer_is_that_of_brute_force(format, solver, data, capfd):
    if solver.partition(":")[0] in ENGINES and not has_engine(solver):
        pytest.skip("not installed")
    case = data.draw(instances(format, "general"))
    capfd.readouterr()
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "instance")).write_text(case.text)
        ctx = solve_here(path, solver, format)
    if isinstance(ctx.exception, Unsupported):
        assert not solver.startswith(ANY_SIZE)
        assert int(str(ctx.exception).split("sums of ")[1].split()[0]) > 53
        return
    assert "going on without" not in capfd.readouterr().err
    assert (ctx.status, ctx.objective) == (case.status, case.optimum), ctx.error
    assert case.status == "unsat" or case.solutions[tuple(ctx.solution.values())] == case.optimum


def test_rc2_restores_the_variables_that_its_preprocessing_eliminates(project):
    """2 must equal 1, and has no cost of its own. It is cheaper to make both true than 3."""
    path = project.write("a.wcnf", "h 1 -2 0\nh -1 2 0\nh 2 3 0\n1 -1 0\n2 -3 0\n")
    outcome = project.solve(path, "-s", "rc2", "-P", "process=2")
    assert (outcome.status, outcome.objectives[-1], outcome.lines("v")) == ("OPTIMUM FOUND", 1, ["110"])
