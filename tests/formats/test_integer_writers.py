"""FlatZinc and XCSP3 are written and read again, and compared with each constraint's meaning in plain Python."""

import re
import subprocess
from unittest import mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cpbenchy
from cpbenchy.formats.xcsp3.translation import translate
from cpbenchy.problem import FALSE, TRUE, Linear, Problem
from cpbenchy.problem import constraints as kinds
from cpbenchy.problem.fields import LITERALS, VARIABLES, changed
from cpbenchy.problem.linear import weighted_sum
from project import EXAMPLES, thorough
from writing import add_objective, for_each_kind, needs, optimum_of, problem_and_solutions, solutions_on, write
from xcsp3_strategies import FORMS, read_text
from xcsp3_strategies import solutions as solutions_with_costs

both_formats = pytest.mark.parametrize("format", ["flatzinc", "xcsp3"])


def gecode(path, *options):
    command = ["minizinc", "--solver", "gecode", *options, path]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


@both_formats
@for_each_kind()
def test_the_solutions_and_the_optimum_stay(kind, format, seed, tmp_path_factory):
    problem, solutions = problem_and_solutions(kind, seed)
    best = add_objective(problem, solutions, seed)
    path, written = write(problem, format, tmp_path_factory.getbasetemp())
    again = cpbenchy.read(path)
    assert optimum_of(again) == best
    again.objective = None
    assert solutions_on(written.names, again) == solutions
    assert (problem.variable_count, len(problem.constraints)) == (7, 1)


@both_formats
@settings(max_examples=2 * EXAMPLES)
@given(text=st.sampled_from(list(FORMS)).flatmap(FORMS.get))
def test_generated_instances_keep_their_solutions_when_written_row_by_row(format, text, tmp_path_factory):
    costs = solutions_with_costs(instance := read_text(text))
    with mock.patch("cpbenchy.formats.text._CELLS_AT_ONCE", 1):
        path, written = write(translate(instance), format, tmp_path_factory.getbasetemp())
    if (again := cpbenchy.read(path)).objective is not None:
        assert optimum_of(again) == (max if again.maximize else min)(costs.values(), default=None)
    again.objective = None
    assert solutions_on(written.names, again) == set(costs)


@thorough
@needs("fzn-gecode")
@for_each_kind(EXAMPLES // 6)
def test_gecode_finds_the_same_solutions(kind, seed, tmp_path_factory):
    problem, solutions = problem_and_solutions(kind, seed)
    path, _ = write(problem, "flatzinc", tmp_path_factory.getbasetemp())
    output = subprocess.run(["fzn-gecode", "-a", path], capture_output=True, text=True, check=True).stdout
    assert {tuple(map(int, row.split(","))) for row in re.findall(r"x = array1d\(0..5, \[(.*)\]", output)} == solutions
    assert output.endswith("==========\n" if solutions else "=====UNSATISFIABLE=====\n")


def awkward_names():
    """Variable i is fixed to i, and the objective is their sum."""
    names = ["add", "solve", "domain", "show", "aux1", "objective", "1st", "a b", "a_b", "é", "--> <!--", "%\nsolve"]
    names += ["x", "x[1]", "m[1,2]", "m[2,1]", "n[-1]", "far[999999]", "s{3}", "l" * 300]
    problem, values = Problem(), np.arange(1, len(names) + 1)
    problem.name("", problem.add_variables(values.shape, values, values), suffixes=names)
    problem.objective = Linear.of_variables(values).sum()
    return problem


@both_formats
def test_names_stay_where_the_format_can_hold_them(format, tmp_path):
    path, written = write(problem := awkward_names(), format, tmp_path)
    assert solutions_on(written.names, cpbenchy.read(path)) == {tuple(range(1, 21))}
    names = dict(zip(problem.own_names, written.names, strict=True))
    kept = {"flatzinc": ["add", "m[1,2]", "n[-1]", "far[999999]"], "xcsp3": ["solve", "domain"]}[format]
    assert all(names[name] == name for name in [*kept, "aux1", "objective", "a_b", "x"])
    assert f"a b is called {names['a b']}" in path.read_text()


@needs("minizinc")
def test_minizinc_takes_the_names(tmp_path):
    path, written = write(awkward_names(), "flatzinc", tmp_path)
    output = gecode(path)
    assert all(f"{name} = {value};" in output for value, name in enumerate(written.names[:13], 1))
    assert re.search(r"objective_\d+ = 210;", output)


@needs("minizinc")
def test_minizinc_finds_the_optimum_of_several_kinds_at_once(tmp_path):
    whole, total, objectives = Problem(), 0, []
    for kind in ("Circuit", "Cumulative", "Table", "Maximum", "Operation", "Counts", "LinearRows", "Element"):
        problem, solutions = next(one for seed in range(99) if (one := problem_and_solutions(kind, seed))[1])
        numbers = np.append(0, whole.add_variables((6,), problem.low[1:], problem.high[1:]))
        literals = np.concatenate([numbers, ~numbers[::-1]])

        def moved(name, part, literals=literals):
            if isinstance(part, Linear):
                return Linear(literals[part.variables], part.coefficients, part.offset)
            return literals[part] if name in LITERALS | VARIABLES else part

        whole.add(changed(problem.constraints[0], moved))
        whole.name(kind, numbers[1:])
        total += min(map(sum, solutions))
        objectives.append(numbers[1:])
    whole.objective = Linear.of_variables(np.concatenate(objectives)).sum()
    output = gecode(write(whole, "flatzinc", tmp_path)[0])
    assert f"objective = {total};" in output and output.endswith("==========\n")


@both_formats
def test_constants_empty_parts_and_domains_with_holes(format, tmp_path):
    problem = Problem()
    domains = [((0, 1),), ((-3, -3), (5, 6)), ((0, 10**6), (2 * 10**6, 3 * 10**6)), ((7, 8),)]
    problem.name("x", variables := problem.add_sparse_variables(domains, np.arange(4)))
    x, nothing = Linear.of_variables(variables), np.zeros((1, 0), np.int64)
    problem.name("same", variables[1])
    problem.add(kinds.Clauses(np.array([[FALSE, 1, 1], [TRUE, ~1, FALSE]])))
    problem.add(kinds.LinearRows(nothing, Linear.of(np.array([3])), ((3, 3),)))
    problem.add(kinds.LinearRows(nothing, x[1:2] + x[2:3] - x[1:2], ((10**6, 2 * 10**6),)))
    path, written = write(problem, format, tmp_path)
    expected = {(1, a, b, c, a) for a in (-3, 5, 6) for b in (10**6, 2 * 10**6) for c in (7, 8)}
    assert solutions_on(written.names, cpbenchy.read(path)) == expected
    for impossible in kinds.Clauses(nothing), kinds.LinearRows(nothing, x[:1], ()):
        (other := problem.copy()).add(impossible)
        assert not solutions_on([], cpbenchy.read(write(other, format, tmp_path)[0]))


@both_formats
def test_a_problem_without_variables(format, tmp_path):
    (problem := Problem()).objective = Linear.of(5)
    assert optimum_of(cpbenchy.read(write(problem, format, tmp_path)[0])) == 5


@both_formats
def test_large_numbers_get_a_note_and_wide_ones_are_refused(format, tmp_path):
    problem = Problem()
    problem.objective = weighted_sum(variables := problem.add_variables((1,)), np.array([2**40]))
    assert any("31 bits" in note for note in write(problem, format, tmp_path)[1].notes)
    problem.objective = weighted_sum(variables, np.array([2**70], object))
    with pytest.raises(cpbenchy.Unsupported, match="only OPB and WCNF"):
        write(problem, format, tmp_path)
