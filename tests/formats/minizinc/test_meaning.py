"""The Problem of a model keeps its definitions and its global constraints."""

import json
import re
import shutil
from itertools import product

import numpy as np
import pytest

from cpbenchy.formats.minizinc.compiler import load_minizinc
from cpbenchy.formats.minizinc.reader import parse_flatzinc
from cpbenchy.formats.minizinc.translation import translate
from cpbenchy.problem import Definitions
from cpbenchy.problem import constraints as kinds
from cpbenchy.problem.checking import is_solution
from cpbenchy.problem.fields import count_of

needs_minizinc = pytest.mark.skipif(not shutil.which("minizinc"), reason="needs the program minizinc")


def decisions(problem):
    """Their names. One that is not shown is None."""
    names = dict(zip(problem.own_variables().tolist(), problem.own_names, strict=True))
    return [names.get(one) for one in Definitions(problem).decisions.tolist()]


def flat(constraints, shown="abc", goal="satisfy"):
    variables = "".join(f"var 0..1: {one} {':: output_var' * (one in shown)};" for one in "abc")
    return translate(parse_flatzinc(f"{variables} constraint {constraints}; solve {goal};"))


@pytest.mark.parametrize(
    ("constraints", "expected"),
    [
        ("int_lin_eq([1, 1, -1], [a, b, c], 0) :: defines_var(b)", "ac"),
        ("int_lin_eq([1, 1, -1], [a, b, c], 0) :: domain :: defines_var('a') :: mzn_path(\"x\")", "bc"),
        ("int_lin_eq([1, 1, -1], [a, b, c], 0)", "abc"),
        ("int_lin_eq([1, 2, -1], [a, b, c], 0) :: defines_var(b)", "abc"),  # b would need a division
        ("int_lin_eq([1, 1, -1], [a, b, c], 0) :: defines_var(unknown) :: defines_var(1)", "abc"),
        ("int_eq_reif(a, 1, b)", "ac"),
        ("bool2int(a, b)", "ac"),
        ("int_max(a, b, c); constraint int_eq(c, a) :: defines_var(a)", "abc"),  # a circle is cut at its names
        ("int_eq(a, b); constraint int_le_reif(c, 0, a) :: defines_var(a)", "c"),
        ("int_le_imp(a, b, c) :: defines_var(c)", "abc"),  # c may be false although a <= b
        ("bool_clause([a], [b]) :: defines_var(b); constraint int_times(a, c, b)", "ac"),
    ],
)
def test_the_decisions_are_the_variables_that_no_constraint_defines(constraints, expected):
    assert decisions(flat(constraints)) == list(expected)


def test_an_equation_without_annotation_defines_the_objective_or_its_only_hidden_variable():
    assert decisions(flat("int_lin_eq([1, 1, -1], [a, b, c], 0)", shown="ac")) == ["a", "c"]
    assert decisions(flat("int_lin_eq([1, 1, -1], [a, b, c], 0)", goal="minimize a")) == ["b", "c"]


def test_json_names_the_defined_variable():
    model = {
        "variables": {one: {"type": "int", "domain": [[0, 5]]} for one in "abc"},
        "constraints": [{"id": "int_lin_eq", "args": [[1, 1, -1], ["a", "b", "c"], 0], "defines": "b"}],
        "output": ["a", "b", "c"],
        "solve": {"method": "satisfy"},
    }
    problem = translate(parse_flatzinc(json.dumps(model)))
    assert decisions(problem) == ["a", "c"]
    assert Definitions(problem).complete(np.array([0, 1, 0, 4])).values.tolist() == [0, 1, 3, 4]


WHOLE = {
    kinds.Counts: [
        *(f"count_{relation}(x, y[1], y[2])" for relation in ("eq", "neq", "leq", "lt", "geq", "gt")),
        *(f"{name}(2, x, 1)" for name in ("at_least", "at_most", "exactly")),
        *(f"global_cardinality{end}(x, [1, 2, 3, 4], y)" for end in ("", "_closed")),
        *(f"global_cardinality{end}(x, [1, 2], [1, 1], [2, 3])" for end in ("", "_closed")),
        "among(y[1], x, {1, 3})",
        "bin_packing(4, x, [1, 2, 3, 0])",
        "bin_packing_capa([4, 3], x, [1, 2, 3, 0])",
        "bin_packing_load(y, x, [1, 2, 3, 0])",
    ],
    kinds.DistinctCount: ["nvalue(y[1], x)"],
    kinds.Lex: [
        f"{name}({pair})" for name in ("lex_less", "lex_lesseq") for pair in ("x, y[1..3]", "b[1..2], b[2..4]")
    ],
    kinds.Cumulative: ["cumulative(o, y, [1, 2, 1, 2], 3)"],
    kinds.VariableCumulative: ["cumulative(x, [1, 2, 1, 2], y, 5)", "cumulative(o, [1, 2, 1, 2], y, 5)"],
    kinds.NoOverlap: ["disjunctive(o, y)", "disjunctive_strict(o, x)"],
    kinds.VariableElement: ["x[y[1]] = y[2]", "b[y[1]] = b[1]"],
    kinds.Inverse: ["inverse(x, y)"],
    kinds.Circuit: ["circuit(x)", "subcircuit(x)"],
}


@needs_minizinc
@pytest.mark.parametrize("kind", WHOLE)
def test_globals_stay_whole_and_the_shown_variables_give_all_others(project, kind):
    variables = "array [1..4] of var 1..4: x; array [1..4] of var 0..4: y; array [1..4] of var bool: b;"
    variables += "array [1..4] of var opt 1..4: o;"
    copies = [
        re.sub(r"\b[xybo]\b", rf"\g<0>{n}", f"{variables} constraint {one};") for n, one in enumerate(WHOLE[kind])
    ]
    problem = load_minizinc(str(project.write("a.mzn", f'include "globals.mzn"; {"".join(copies)}')))
    assert sum(count_of(one) for one in problem.constraints if type(one) is kind) == len(copies)
    assert set(Definitions(problem, given=problem.own_variables()).decisions) <= set(problem.own_variables())


@needs_minizinc
@pytest.mark.parametrize(
    ("expression", "meaning"),
    [
        ("if a < b then a + 2 * b - 1 else 3 endif", lambda a, b: a + 2 * b - 1 if a < b else 3),
        ("if a = 1 then b - 1 else b + 1 endif", lambda a, b: b - 1 if a == 1 else b + 1),
        ("bool2int([b, 2][a] = 2)", lambda a, b: a == 2 or (a, b) == (1, 2)),
        ("bool2int([|a, 1|b, 2|][a, b] = 1)", lambda a, b: a in (1, 2) and b in (1, 2) and (a, b) != (2, 2)),
        ("bool2int(3 div a = b)", lambda a, b: a != 0 and 3 // a == b),
    ],
)
def test_conditionals_and_partial_functions_are_computed_from_the_decisions(project, expression, meaning):
    model = f"var 0..3: a; var 0..3: b; var -9..9: c; constraint c = {expression};"
    problem = load_minizinc(str(project.write("a.mzn", model)))
    assert decisions(problem) == ["a", "b"]
    definitions, own = Definitions(problem), problem.own_variables()
    for pair in product(range(4), repeat=2):
        values = problem.low.copy()
        values[definitions.decisions] = pair
        definitions.complete(values)
        assert is_solution(problem, values)
        assert values[own[problem.own_names.index("c")]] == meaning(*pair)


@needs_minizinc
def test_results_have_bounds_while_minizinc_compiles(project):
    model = """include "globals.mzn"; array [1..3] of var 0..2: x; var int: free; array [1..6] of var int: n;
    constraint count([1, free] ++ x, 1, n[1]) /\\ among(n[2], x, 2..9) /\\ nvalue(n[3], x ++ x);
    constraint global_cardinality(x, [7], [n[4]]) /\\ bin_packing_load(array1d(0..1, n[5..6]), x, [2, 3, 4]);
    array [1..6] of var 0..99: most; constraint forall(i in 1..6)(most[i] = ub(n[i]));"""
    assert "most = [5, 3, 3, 0, 9, 9];" in project.solve(project.write("a.mzn", model)).out


@needs_minizinc
def test_a_model_gets_what_the_standard_library_includes(project):
    model = 'include "at_most.mzn"; array [1..2] of var 1..2: x; constraint at_most(1, x, 1) /\\ count(x, 2) = 2;'
    assert "x = [2, 2];" in project.solve(project.write("a.mzn", model)).out
