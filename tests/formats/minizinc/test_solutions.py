"""Showing and checking the solutions of FlatZinc."""

import json
import time

import pytest

from cpbenchy.checking.verdict import judge, read_answer
from cpbenchy.formats.minizinc.translation import load_flatzinc
from cpbenchy.runs.spec import Instance


@pytest.mark.parametrize(
    ("rest", "solution", "expected"),
    [
        ("constraint int_le(x, 5);", "x = -2147483646;", "right"),
        ("constraint int_le(x, 5);", "x = 2147483646;", "wrong"),
        ("var int: y; constraint int_lin_eq([3, -1], [x, y], 0);", "x = 90000000000;", "right"),
        ("var int: y :: output_var = x;", "x = 1; y = 2;", "wrong"),
        ("var bool: b :: output_var;", "x = 1; b = 1;", "wrong"),
        ("var set of 1..3: s :: output_var; constraint set_card(s, x);", "x = 2; s = 2..3;", "right"),
        ("var set of 1..3: s :: output_var; constraint set_card(s, x);", "x = 2; s = {3, 4};", "wrong"),
        ("var set of 1..3: s :: output_var; constraint set_card(s, x);", "x = 2; s = {3};", "wrong"),
        ("var int: y; constraint int_mod(y, 9000000000, x);", "x = 8000000000;", "not wrong"),
    ],
    ids=range(9),
)
def test_the_check_assumes_no_bounds(project, rest, solution, expected):
    path = project.write("a.fzn", f"var int: x :: output_var; {rest} solve satisfy;")
    found = judge(Instance(str(path), "flatzinc"), read_answer("flatzinc", f"{solution}\n----------\n"))
    assert bool(found.faults) == (expected == "wrong"), found
    assert found.is_verified or expected != "right", found


@pytest.mark.parametrize("form", ["array", "scalars", "json"])
def test_many_values_are_shown_in_bulk(project, form):
    names, values = [f"x{i}" for i in range(20_000)], list(range(20_000))
    lines = [f"{name} = {value};" for name, value in zip(names, values, strict=True)]
    text = "".join(f"var 0..20000: {name}{' :: output_var' * (form == 'scalars')};" for name in names)
    if form == "array":
        text += f"array [1..20000] of var int: a :: output_array([1..20000]) = [{','.join(names)}];"
        lines = [f"a = array1d(1..20000, {values});"]
    variables = dict.fromkeys(names, {"type": "int", "domain": [[0, 20_000]]})  # noqa: RUF024
    model = {"variables": variables, "constraints": [], "output": names, "solve": {"method": "satisfy"}}
    problem = load_flatzinc(str(project.write("a", json.dumps(model) if form == "json" else f"{text} solve satisfy;")))
    times = []
    for _ in range(3):
        start = time.process_time()
        shown = problem.structure.show(problem.own_values(problem.high.cumsum() // 20_000 - 1))
        times.append(time.process_time() - start)
    assert shown == lines
    assert min(times) < 0.012  # 0.6 s for a million
