"""Definitions, decisions, and completing an assignment without a solver."""

import itertools

import numpy as np
import pytest
from hypothesis import given, note
from hypothesis import strategies as st

import cpbenchy
from cpbenchy.formats.xcsp3.translation import translate
from cpbenchy.problem import Definitions
from cpbenchy.search.formulations import ProblemFormulation
from cpbenchy.search.task import Task
from xcsp3_strategies import FORMS, read_text, solutions


@pytest.fixture
def no_solver(monkeypatch):
    monkeypatch.setattr(Task, "_search_part", lambda *_: pytest.fail("a solver was called"))


def task_on(problem):
    return Task(ProblemFormulation(problem), lambda message: None)


def xcsp3(variables, constraints):
    text = f"<variables> {variables} </variables> <constraints> {constraints} </constraints>"
    return translate(read_text(f'<instance format="XCSP3" type="CSP"> {text} </instance>'))


@pytest.mark.parametrize("form", FORMS)
@given(data=st.data())
def test_the_decisions_give_all_values_and_the_verdict_of_the_evaluator(form, data):
    note(text := data.draw(FORMS[form]))
    instance = read_text(text)
    expected, problem = solutions(instance), translate(instance)
    formulation, own = ProblemFormulation(problem), problem.own_variables()
    decisions = formulation.decisions()
    assert set(decisions) <= set(own), "an auxiliary variable has no definition"
    domains = [[value for low, high in problem.domain(one) for value in range(low, high + 1)] for one in own]
    draw = np.random.default_rng(0)
    rows = [tuple(int(draw.choice(domain)) for domain in domains) for _ in range(10)]
    for row in [*rows, *itertools.islice(expected, 0, None, len(expected) // 10 + 1)]:
        solution = formulation.completed(own, np.array(row, np.int64))
        assert (solution.objective if solution else "none") == expected.get(row, "none"), row
        if solution:
            assert formulation.checked((whole := solution.all_values).copy()).all_values.tolist() == whole.tolist()
        if solution and len(decisions) < len(own):
            assert formulation.completed(decisions, whole[decisions]).all_values.tolist() == whole.tolist()


@pytest.mark.parametrize(
    ("constraints", "decisions"),
    [
        ("<intension> eq(a,add(b,mul(c,d))) </intension>", "bcd"),
        ("<intension> eq(sub(a,b),c) </intension> <intension> eq(d,lt(c,a)) </intension>", "ab"),
        ("<sum> <list> a b </list> <condition> (eq,c) </condition> </sum>", "abd"),
        ("<sum> <list> a b c </list> <condition> (eq,3) </condition> </sum>", "abcd"),
        ("<element> <list> a b </list> <index> d </index> <value> c </value> </element>", "abd"),
        ("<maximum> <list> c d </list> <condition> (eq,a) </condition> </maximum>", "bcd"),
        ("<cardinality> <list> a b </list> <values> 0 1 </values> <occurs> c d </occurs> </cardinality>", "ab"),
        ("<extension> <list> a b </list> <supports> (0,1)(1,1)(3,2) </supports> </extension>", "acd"),
        ("<extension> <list> a b </list> <supports> (0,1)(0,2)(3,3) </supports> </extension>", "bcd"),
        ("<extension> <list> a b </list> <supports> (0,1)(0,2)(3,2) </supports> </extension>", "abcd"),
        ("<intension> eq(a,abs(sub(b,1))) </intension> <intension> eq(b,mul(a,c)) </intension>", "abcd"),  # a circle
    ],
)
def test_constraints_define_variables_of_the_instance(no_solver, constraints, decisions):
    task = task_on(xcsp3("".join(f'<var id="{name}"> 0..3 </var>' for name in "abcd"), constraints))
    assert task.decisions == list(decisions)
    complete = [found.values for row in itertools.product(range(4), repeat=4) if (found := task.report(row))]
    assert complete
    for values in complete:
        assert task.report({name: values[name] for name in decisions}).values == values


def test_a_value_that_contradicts_its_definition_gives_no_solution(no_solver):
    variables = '<array id="x" size="[3]"> 0..9 </array>'
    task = task_on(
        xcsp3(
            variables,
            "<group><intension>eq(%0,add(%1,2))</intension><args>x[1] x[0]</args><args>x[2] x[1]</args></group>",
        )
    )
    assert task.report({"x[0]": 1, "x[2]": 5}).values["x[1]"] == 3
    assert task.report({"x[0]": 1, "x[2]": 6}) is None and task.report({"x[0]": 7}) is None
    assert task.report([2**62, 0, 0]) is None


def test_each_step_needs_only_the_steps_before_it():
    size = 300
    order = np.random.default_rng(0).permutation(size)
    rows = "".join(f"<args> x[{b}] x[{a}] </args>" for a, b in itertools.pairwise(order))
    problem = xcsp3(
        f'<array id="x" size="[{size}]"> 0..999 </array>',
        f"<group><intension>eq(%0,add(%1,1))</intension>{rows}</group>",
    )
    definitions = Definitions(problem)
    assert definitions.decisions.tolist() == [order[0] + 1]
    assert definitions.complete(problem.low.copy()).values[order + 1].tolist() == list(range(size))


def test_the_modes_of_a_schedule_follow_from_its_machines(project, no_solver):
    task = task_on(cpbenchy.read(project.write("a.fjs", "2 2\n1 2 1 3 2 5\n1 2 1 4 2 2\n")))
    assert task.decisions == ["start[0,0]", "start[1,0]", "machine[0,0]", "machine[1,0]"]
    assert [found and found.objective for found in map(task.report, [[0, 0, 1, 2], [0, 0, 2, 1], [0, 0, 1, 1]])] == [
        3,
        5,
        None,
    ]
