"""Data files that are read without their model."""

from itertools import permutations

import pytest

from cpbenchy import FormatError, Unsupported
from cpbenchy.formats.minizinc.dzn import parse_dzn


def test_the_order_of_the_assignments_means_nothing():
    parts = ["a = array2d(1..n, Tone, [1, 2, n, 4])", "n = m - 1", "m = 3", "Tone = {red, blue}", "some = {red}"]
    parts.append("both = red..blue")
    expected = {
        "a": [[1, 2], [2, 4]],
        "n": 2,
        "m": 3,
        "Tone": ["red", "blue"],
        "some": {"red"},
        "both": {"red", "blue"},
    }
    for order in permutations(parts):
        found = parse_dzn(";".join(order))
        assert found == expected and list(found) == [part.split()[0] for part in order]


def test_a_job_shop_whose_sizes_come_last(project):
    # Each job takes 5, and each machine has 5 of work, with no conflict.
    text = """job_task_machine = array2d(1..n_jobs, 1..n_machines, [0, 1, 1, 0]);
    job_task_duration = array2d(1..n_jobs, 1..n_machines, [2, 3, 2, 3]); n_jobs = n_machines; n_machines = 2;"""
    outcome = project.solve(project.write("a.dzn", text))
    assert (outcome.lines("o")[-1], outcome.lines("s")) == ("5", ["OPTIMUM FOUND"])


@pytest.mark.parametrize(
    ("value", "error", "message"),
    [
        ("[2 * i | i in 1..3]", Unsupported, "a comprehension"),
        ("{i | i, j in 1..3 where i < j}", Unsupported, "a comprehension"),
        ("sum(i in 1..3)(i)", Unsupported, "a comprehension"),
        ("if true then 1 else 2 endif", Unsupported, "an expression with if"),
        ("let {int: k = 1} in k", Unsupported, "an expression with let"),
        ("b[1]", Unsupported, "an index into an array"),
        ("[1, 2 | 3, 4]", FormatError, "expected ',' or ']', found '|'"),
        ("c; c = 1 div 0", FormatError, "in the value of c"),
    ],
)
def test_a_refusal_names_the_cause(value, error, message):
    with pytest.raises(error) as raised:
        parse_dzn(f"b = [1];\na = {value};")
    assert message in str(raised.value) and raised.value.line == 2


def test_solve_names_a_comprehension(project):
    text = "n_jobs = 1; n_machines = 2;\njob_task_machine = [| 0, 1 |];\njob_task_duration = [i | i in 1..2];"
    outcome = project.solve(project.write("a.dzn", text))
    assert "a.dzn:3: " in outcome.out + outcome.err and "a comprehension" in outcome.out + outcome.err
