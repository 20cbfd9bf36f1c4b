"""Both ways to a solver against brute force over the evaluator, which shares no logic with them."""

import tempfile
from pathlib import Path

import cpmpy
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ortools.sat.python import cp_model_helper as native

from cpbenchy.bridge.model import ProblemModel
from cpbenchy.flatten.formulas import equal
from cpbenchy.flatten.logic import require
from cpbenchy.formats.xcsp3.translation import translate
from cpbenchy.problem import Linear
from cpbenchy.solvers.cpsat_model import build_proto
from project import solve_here
from xcsp3_strategies import FORMS, read_text, solutions


def direct(problem, numbers):
    return build_proto(problem), numbers


def bridged(problem, numbers):
    model = ProblemModel(problem)
    solver = cpmpy.SolverLookup.get("ortools", cpmpy.Model(model.constraints))
    return solver.ort_model.proto, [solver.solver_var(variable).index for variable in model.own_variables]


def is_feasible(proto, indices, tuples, negated):
    restricted = native.CpModelProto()
    restricted.copy_from(proto)
    if tuples:
        values = [value for row in tuples for value in row]
        restricted.merge_text_format(f"constraints{{table{{vars:{indices} values:{values} negated:{negated}}}}}")
    solver, parameters = native.SolveWrapper(), native.SatParameters()
    parameters.num_workers = 1
    solver.set_parameters(parameters)
    status = solver.solve(restricted).status.name
    assert status in ("OPTIMAL", "INFEASIBLE"), native.CpSatHelper.validate_model(restricted)
    return status == "OPTIMAL"


@pytest.mark.parametrize("form", FORMS)
@given(data=st.data())
def test_the_solutions_and_their_costs_are_the_same(form, data):
    instance = read_text(data.draw(FORMS[form]))
    expected = [values if cost is None else (*values, cost) for values, cost in solutions(instance).items()]
    problem = translate(instance)
    if problem.objective is not None:
        cost = problem.add_variables((), *problem.bounds(problem.objective))
        require(problem, equal(Linear.of_variables(cost), problem.objective))
        problem.name("cost", cost)
        problem.objective = None
    numbers = [number for array in problem.named for number in array.defined().tolist()]
    for way in (direct, bridged):
        proto, indices = way(problem, numbers)
        assert not is_feasible(proto, indices, expected, negated=True), f"{way.__name__} has a false solution"
        for row in expected[:: len(expected) // 8 + 1] + expected[-1:]:
            assert is_feasible(proto, indices, [row], negated=False), f"{way.__name__} lacks {row}"


@pytest.mark.parametrize("solver", ["auto", "cpmpy:ortools"])
@given(data=st.data())
@pytest.mark.parametrize("share", range(4))
def test_a_whole_run_gives_the_right_answer(solver, share, data):
    text = data.draw(st.sampled_from(list(FORMS)[share::4]).flatmap(FORMS.get))
    instance = read_text(text)
    expected = solutions(instance)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "instance.xml")).write_text(text, encoding="utf-8")
        ctx = solve_here(path, solver)
    if not expected:
        assert ctx.status == "unsat", ctx.error
        return
    assert ctx.status == ("optimal" if instance.objective else "feasible"), ctx.error
    values = tuple(instance.symbols.index(v) if isinstance(v, str) else v for v in ctx.solution.values())
    assert expected[values] == ctx.objective
    if instance.objective:
        assert ctx.objective == (max if instance.objective.name == "maximize" else min)(expected.values())
