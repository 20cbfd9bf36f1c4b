"""Both ways to a solver against brute force over the evaluator, which shares no logic with them."""

import tempfile
from contextlib import contextmanager, nullcontext
from pathlib import Path

import cpmpy
import pytest
from hypothesis import given, note
from hypothesis import strategies as st
from ortools.sat.python import cp_model_helper as native

from cpbenchy.cpmpy_bridge.model import ProblemModel
from cpbenchy.engines.cpsat.model import build_proto
from cpbenchy.flatten.formulas import equal
from cpbenchy.flatten.logic import require
from cpbenchy.formats.xcsp3.translation import translate
from cpbenchy.problem import Linear
from project import solve_here
from xcsp3_strategies import FORMS, read_text, solutions


@contextmanager
def as_if_large():
    """Take the encodings that are meant for large constraints."""
    thresholds = ("tables._LARGE_TABLE", "comparison._FEW_PAIRS", "arithmetic._VALUES_PER_TERM")
    with pytest.MonkeyPatch.context() as patch:
        for name in thresholds:
            patch.setattr(f"cpbenchy.flatten.{name}", 0)
        patch.setattr("cpbenchy.formats.xcsp3.translation.tabulation._LEAST_INTRICACY", 0)
        patch.setattr("cpbenchy.engines.cpsat.model._LONG_ROW", 0)
        yield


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
@given(data=st.data(), large=st.booleans())
def test_the_solutions_and_their_costs_are_the_same(form, data, large):
    note(text := data.draw(FORMS[form]))
    with as_if_large() if large else nullcontext():
        compare(read_text(text))


def compare(instance):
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


def instance_of(size, domain, constraints):
    variables = f'<variables> <array id="x" size="[{size}]"> {domain} </array> </variables>'
    return f'<instance format="XCSP3" type="CSP"> {variables} <constraints> {constraints} </constraints> </instance>'


def test_a_group_that_is_read_in_parts_loses_no_row(tmp_path):
    size = 30_000
    rows = "".join(f"<args> x[{i}] {i % 7} </args>\n" for i in range(size))
    (path := tmp_path / "a.xml").write_text(
        instance_of(size, "0..9", f"<group><intension>eq(%0,%1)</intension>{rows}</group>")
    )
    assert list(solve_here(path).solution.values()) == [i % 7 for i in range(size)]


@given(rows=st.sets(st.tuples(*[st.sampled_from([-32768, -1, 0, 32767])] * 4), min_size=1, max_size=150))
def test_a_large_table_as_a_diagram_keeps_its_tuples(rows):
    supports = "".join(str(row) for row in rows)
    text = instance_of(4, "-32768..32767", f"<extension><list>x[]</list><supports>{supports}</supports></extension>")
    with as_if_large():
        proto = build_proto(translate(read_text(text)))
    assert not is_feasible(proto, [1, 2, 3, 4], list(rows), negated=True)
    assert all(is_feasible(proto, [1, 2, 3, 4], [row], negated=False) for row in sorted(rows)[::10])


def test_cp_sat_gets_no_element_on_variables():
    """Version 9.15 reads freed memory in `ExpandVariableElement`, as valgrind shows."""
    element = "<element> <list> x[0..2] </list> <index> x[3] </index> <value> x[4] </value> </element>"
    assert "element" not in str(build_proto(translate(read_text(instance_of(5, "0..2", element)))))
