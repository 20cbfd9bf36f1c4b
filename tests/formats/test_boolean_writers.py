"""CNF, WCNF and OPB files are judged as a user would: by a solver, and by the sums in their comments."""

import io
import re
import subprocess
import time
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pysat.solvers import Solver

import cpbenchy
from cpbenchy.formats.dimacs import cases as dimacs
from cpbenchy.formats.dimacs.writer import write_cnf
from cpbenchy.formats.opb import cases as opb
from cpbenchy.formats.text import digits, listed
from cpbenchy.formats.text import write as write_text
from cpbenchy.problem import FALSE, TRUE, Problem
from cpbenchy.problem.constraints import Clauses
from project import EXAMPLES, slow, thorough
from writing import add_objective, for_each_kind, needs, optimum_of, problem_and_solutions, write

_SUM = r"(?:[-+]\d+ x[1-9]\d* )+"
STRICT_OPB = re.compile(
    rf"\* #variable= \d+ #constraint= \d+\n\* #equal= \d+ intsize= \d+\n(?:\*.*\n)*"
    rf"(?:min: {_SUM};\n)?(?:{_SUM}>?= -?\d+ ;\n)+"
)


def sums_in(path):
    """For each own variable, its constant, and its weights with their literals."""
    lines = re.findall(r"^[c*] x\[\d\] = (-?\d+)(.*)", path.read_text(), re.M)
    return [
        (int(offset), [tuple(map(int, t)) for t in re.findall(r"(-?\d+)\*\[(-?\d+)\]", rest)]) for offset, rest in lines
    ]


def own_values(sums, true):
    return tuple(offset + sum(weight for weight, literal in terms if literal in true) for offset, terms in sums)


def all_solutions(path):
    """Of the hard clauses, by PySAT."""
    sums, found = sums_in(path), set()
    shown = {abs(literal) for _, terms in sums for _, literal in terms}
    with Solver() as solver:
        for clause in re.findall(
            r"^((?:-?\d+ )*)0$" if path.suffix == ".cnf" else r"^h (.*)0$", path.read_text(), re.M
        ):
            solver.add_clause([*map(int, clause.split())])
        solver.append_formula([variable, -variable] for variable in shown)
        while solver.solve():
            true = {literal for literal in solver.get_model() if abs(literal) in shown}
            found.add(own_values(sums, true))
            solver.add_clause([-literal for literal in true])
    return found


@for_each_kind()
def test_the_solutions_and_the_optimum_stay(kind, seed, tmp_path_factory):
    problem, solutions = problem_and_solutions(kind, seed)
    best = add_objective(problem, solutions, seed)
    for format in ("cnf", "wcnf", "opb"):
        path, written = write(problem, format, tmp_path_factory.getbasetemp())
        cost = optimum_of(again := cpbenchy.read(path))
        assert (again.objective is None) == (format == "cnf")
        assert format == "opb" or all_solutions(path) == solutions
        assert format == "cnf" or best == (None if cost is None else written.objective(cost))


def run(*command):
    return subprocess.run(command, capture_output=True, text=True).stdout


def literals_in(output):
    return {int(word.replace("x", "")) for line in re.findall(r"^v (.*)", output, re.M) for word in line.split()}


@thorough
@needs("cadical")
@for_each_kind(EXAMPLES // 6)
def test_cadical_agrees(kind, seed, tmp_path_factory):
    problem, solutions = problem_and_solutions(kind, seed)
    path, written = write(problem, "cnf", tmp_path_factory.getbasetemp())
    output = run("cadical", "--strict", "-q", path)
    assert ("s SATISFIABLE" if solutions else "s UNSATISFIABLE") in output
    if true := literals_in(output):
        values = own_values(sums_in(path), true)
        assert values in solutions
        decoded = written.decoded(np.array([variable in true for variable in range(max(true) + 1)]))
        assert kind == "Soft" or tuple(decoded[1:7]) == values


@thorough
@needs("clasp")
@for_each_kind(EXAMPLES // 6)
def test_clasp_agrees(kind, seed, tmp_path_factory):
    problem, solutions = problem_and_solutions(kind, seed)
    best = add_objective(problem, solutions, seed)
    path, written = write(problem, "opb", tmp_path_factory.getbasetemp())
    assert STRICT_OPB.fullmatch(path.read_text())
    output = run("clasp", "--quiet=1", path)
    assert ("s OPTIMUM FOUND" if solutions else "s UNSATISFIABLE") in output
    if solutions:
        values = own_values(sums_in(path), literals_in(output))
        assert values in solutions
        assert best == problem.objective_value(np.array([0, *values]))
        assert best == written.objective(int(re.findall(r"^o (-?\d+)", output, re.M)[-1]))


@pytest.mark.parametrize("format", ["cnf", "wcnf", "opb", "wbo"])
@pytest.mark.parametrize("target", ["wcnf", "opb"])
@settings(max_examples=EXAMPLES // 2 + 1)
@given(data=st.data())
def test_numbers_of_any_size_and_odd_clauses_keep_the_optimum(format, target, data, tmp_path_factory):
    case = data.draw((dimacs.GENERATORS | opb.GENERATORS)[format].small(frozenset({"general"})))
    (source := tmp_path_factory.getbasetemp() / "source").write_text(case.text)
    problem = cpbenchy.read(source, format=format)
    path, written = write(problem, target, source.parent)
    assert target != "opb" or STRICT_OPB.fullmatch(path.read_text())
    result = cpbenchy.solve(path, solver="exact")
    assert (result.status == "unsat") == (case.status == "unsat")
    if problem.objective is not None and result.values is not None:
        assert written.objective(result.objective) == case.optimum
        values = np.array([0, *(result.values.get(f"x{i}", 0) for i in range(1, len(result.values) + 1))])
        assert problem.objective_value(written.decoded(values)) == case.optimum


def converted(text, format, target, folder):
    (source := folder / "source").write_text(text)
    path, written = write(cpbenchy.read(source, format=format), target, folder)
    return sorted(line for line in path.read_text().splitlines() if line[0] not in "c*"), written


def test_soft_clauses_stay_soft_clauses(tmp_path):
    lines, written = converted("h 1 2 0\n3 -1 2 0\n5 -2 0\nh 4 -4 0\n", "wcnf", "wcnf", tmp_path)
    assert lines == ["3 -1 2 0", "5 -2 0", "h 1 2 0", "h 4 -4 0"]  # the last one tells the number of variables
    assert written.notes[-1] == "The instance's variables keep their numbers."
    assert written.decoded(np.array([0, 1])).tolist() == [0, 1, 0, 0, 0, 1]


@pytest.mark.parametrize(
    ("objective", "formula"),
    [("min: 2 x1 -3 x2", "cost - 3"), ("max: 2 x1 -3 x2", "2 - cost"), ("min: 2 x1 3 ~x2", "equals this file's cost")],
)
def test_wcnf_says_how_to_get_the_objective_back(objective, formula, tmp_path):
    assert formula in converted(f"{objective} ;\n1 x1 1 x2 >= 1 ;\n", "opb", "wcnf", tmp_path)[1].notes[0]


def test_constants_and_repeated_literals_leave_a_clause():
    problem, file = Problem(), io.BytesIO()
    problem.add_variables((3,))
    problem.add(Clauses(np.array([[1, FALSE, ~2], [1, TRUE, 2], [2, 1, ~2], [~1, 2, ~1], [FALSE, FALSE, FALSE]])))
    write_cnf(problem, file)
    assert file.getvalue().endswith(b"\np cnf 3 3\n1 -2 0\n-1 2 0\n0\n")


@given(st.lists(st.integers(-(2**62), 2**62) | st.sampled_from([0, 9_999, 10_000, -(10**8), 10**8 + 1]), max_size=9))
def test_digits_are_pythons(numbers):
    for kind in (np.int64, object):
        write_text(file := io.BytesIO(), listed(digits(np.array(numbers, kind)), " "))
        assert file.getvalue().decode() == " ".join(map(str, numbers))


@pytest.mark.parametrize("format", ["cnf", *map(slow, ["wcnf", "opb", "flatzinc", "xcsp3"])])
def test_many_clauses_take_little_time_and_memory(format, tmp_path):
    problem, literals = Problem(), np.random.default_rng(0).integers(-1000, 1000, (200_000, 3))
    problem.add_variables((1000,))
    problem.add(Clauses(literals))
    write(Problem(), format, tmp_path)  # for the imports
    tracemalloc.start()
    started = time.process_time()
    path, _ = write(problem, format, tmp_path)
    seconds, (_, peak) = time.process_time() - started, tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert seconds < 2 and peak < 16e6  # the text of XCSP3 alone is larger
    assert path.read_bytes().count(b"\n") > 195_000
