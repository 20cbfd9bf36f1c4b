"""What needs no `minizinc` program."""

import json
import shutil

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cpbenchy import FormatError, Unsupported, formats
from cpbenchy.formats.minizinc.dzn import parse_dzn
from cpbenchy.formats.minizinc.translation import load_flatzinc
from cpbenchy.testing import damaged

# x + y = 4 with x < y leaves (0,4) and (1,3).
PAIRS = """predicate unused(var int: x);
array [1..2] of int: ones = [1, 1];
var 0..4: x; var {0, 2, 3, 4}: y :: output_var; var bool: odd :: output_var :: is_defined_var;
var set of 1..2: s :: output_var;
array [1..4] of var int: m :: output_array([0..1, 1..2]) = [x, 7, y, x];  % with a constant and a repetition
constraint int_lin_eq(ones, [x, y], 4) :: domain;
constraint int_lt(x, y); constraint int_eq_reif(x, 1, odd); constraint set_eq(s, {2});
solve :: int_search([x], input_order, indomain_max, complete) GOAL;
"""
ONE = "y = 3;\nodd = true;\ns = {2};\nm = array2d(0..1, 1..2, [1, 7, 3, 1]);\n----------\n"
OTHER = "y = 4;\nodd = false;\ns = {2};\nm = array2d(0..1, 1..2, [0, 7, 4, 0]);\n----------\n"


def answer(project, text, *flags):
    outcome = project.command("flatzinc", *flags, project.write("a.fzn", text))
    return "".join(line for line in outcome.out.splitlines(True) if not line.startswith("% "))


@pytest.mark.parametrize(
    ("goal", "flags", "expected"),
    [
        ("satisfy", "", ONE),
        ("satisfy", "-a", ONE + OTHER + "==========\n"),
        ("satisfy", "-a -n 1", ONE),
        ("satisfy", "-n 5 -r 4294967295 -t 50000", ONE + OTHER + "==========\n"),
        ("minimize x", "", OTHER + "==========\n"),
        ("minimize x", "-i", ONE + OTHER + "==========\n"),
        ("maximize x", "-f", ONE + "==========\n"),
        ("maximize x", "-p 2", ONE + "==========\n"),
    ],
    ids=range(8),
)
def test_the_flags(project, goal, flags, expected):
    assert answer(project, PAIRS.replace("GOAL", goal), *flags.split()) == expected


def test_statistics(project):
    assert "%%%mzn-stat: objective=0\n" in answer(project, PAIRS.replace("GOAL", "minimize x"), "-s")


def test_json(project):
    model = {
        "variables": {"u": {"type": "int", "domain": [[1, 3], [7, 7]]}, "p": {"type": "bool", "rhs": False}},
        "arrays": {"w": {"a": ["u", 4]}},
        "constraints": [
            {"id": "int_le_reif", "args": ["u", 3, "p"]},
            {"id": "set_in", "args": ["u", {"set": [[2, 9]]}]},
        ],
        "output": ["w", "p"],
        "solve": {"method": "minimize", "objective": "u", "ann": [{"id": "other", "args": [{"string": "x"}, 1.5]}]},
    }
    outcome = project.solve(project.write("model", json.dumps(model)))
    assert "\nw = [7, 4];\np = false;\n----------\n==========\n" in outcome.out


@pytest.mark.parametrize(
    ("rest", "expected"),
    [
        ("constraint int_times(x, x, 9); solve minimize x;", "x = -3;\n----------\n==========\n"),
        ("constraint int_le(5000000000, x); solve minimize x;", "x = 5000000000;\n----------\n==========\n"),
        ("constraint int_le(x, 3); solve minimize x;", "x = -1073741824;\n----------\n"),
        ("constraint int_mod(x, 4000000000, 3000000000); solve satisfy;", "=====UNKNOWN=====\n"),
        ("constraint int_le(x, 1); constraint int_le(2, x); solve satisfy;", "=====UNSATISFIABLE=====\n"),
    ],
    ids=range(5),
)
def test_nothing_is_proven_from_assumed_bounds(project, rest, expected):
    assert answer(project, "var int: x :: output_var;" + rest, "-f") == expected


def test_all_solutions_differ_in_what_is_shown(project):
    hidden = "".join(f"var 0..9: h{i};" for i in range(12))
    expected = "x = 1;\n----------\nx = 2;\n----------\n==========\n"
    assert sorted(answer(project, f"var 1..2: x :: output_var; {hidden} solve satisfy;", "-a")) == sorted(expected)


def test_a_power_may_be_large_where_its_result_is_not(project):
    text = "var 1..20: x :: output_var; var 1..20: y; constraint int_pow(x, y, 81); solve minimize x;"
    assert answer(project, text) == "x = 3;\n----------\n==========\n"


def test_half_reification(project):
    text = "var bool: b :: output_var; var 1..2: x :: output_var; constraint int_eq_imp(x, 1, b); solve satisfy;"
    assert answer(project, text, "-a").count("----------") == 3


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        ("var float: f;", Unsupported, "floats"),
        ("var 0.5..1.5: f;", Unsupported, "floats"),
        ("constraint strange(1); solve satisfy;", Unsupported, "the predicate strange"),
        ("constraint int_le(" + "[" * 999, Unsupported, "nested more than 100 deep"),
        ("constraint int_le(1, z);", FormatError, "expected a declared name, found 'z'"),
        ("constraint int_le(1); solve satisfy;", FormatError, "expected 2 arguments"),
        ("constraint int_le(1, 2);", FormatError, "expected a solve item, found the end of the file"),
    ],
    ids=range(7),
)
def test_a_refusal_names_the_line_and_the_cause(tmp_path, text, error, message):
    (path := tmp_path / "a.fzn").write_text("% first\n" + text)
    with pytest.raises(error, match=f"a.fzn:2: .*{message}"):
        load_flatzinc(str(path))


@settings(max_examples=40 * settings().max_examples)
@given(data=st.data())
def test_a_damaged_file_is_read_or_refused(tmp_path, data):
    (path := tmp_path / "a").write_bytes(
        data.draw(damaged(data.draw(st.sampled_from([PAIRS.replace("GOAL", "satisfy"), DATA]))))
    )
    for read in (load_flatzinc, formats.read_dzn):
        try:
            assert read(str(path)) is not None
        except (FormatError, Unsupported) as error:
            assert error.path


def test_an_array_that_has_lost_an_item_is_refused(tmp_path):
    (path := tmp_path / "a").write_text("array [1..0] of int: e = [];\narray [1..3] of int: a = [4, 5]; solve satisfy;")
    with pytest.raises(FormatError, match=r"a:2: expected the index set 1\.\.2 for the items of a"):
        load_flatzinc(str(path))


DATA = """% a comment
n = 2; rate = -1.5e1; name = "a \\"b\\""; /* another */ Colour = {red, green}; best = green; flags = [true, <>];
rows = 1..n; odd = {1, 3} union 5..5; none = {}; grid = [| 1, 2, | 3, 4 |]; empty = [||];
cube = array3d(rows, 1..1, anything, [1, 2, 3, 4]); flat = array2d(jobs, tasks, [1, 2]);
planes = [| |1, 2|3, 4|, |5, 6|7, 8| |]; sets = [{1}, 2..3]; sum = n * 3 - 7 div 2; pair = (1, 2); item = (size: 1);
some = {red}; both = red..green; labelled = [| red: green: | 1: 5, 6 | 2: 7, 8 |]
"""


def test_data_files_become_plain_values(project):
    assert formats.read_dzn(project.write("a.dzn", DATA)) == {
        **{"n": 2, "rate": -15.0, "name": 'a "b"', "Colour": ["red", "green"], "best": "green", "flags": [True, None]},
        **{"rows": range(1, 3), "odd": {1, 3, 5}, "none": set(), "grid": [[1, 2], [3, 4]], "empty": []},
        **{"cube": [[[1, 2]], [[3, 4]]], "flat": [1, 2], "planes": [[[1, 2], [3, 4]], [[5, 6], [7, 8]]]},
        **{"sets": [{1}, range(2, 4)], "sum": 3, "pair": (1, 2), "item": {"size": 1}},
        **{"some": {"red"}, "both": {"red", "green"}, "labelled": [[5, 6], [7, 8]]},
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a = n; n = [a];", "depends on a itself"),
        ("a = [1: 5, 1: 6];", "not in order"),
        ("a = [1: 5, 3: 6];", "not in order"),
        ("a = [5, 3: 6];", "not in order"),
        ("E = {red, green}; a = [green: 5, red: 6];", "not in order"),
        ("a = [| 2: 1: | 5, 6 |];", "not in order"),
        ("a = [| 2: 5, 6 | 1: 7, 8 |];", "not in order"),
        ("a = [| 1: 2: | 56 |];", "expected 2 items in each row"),
        ("a = [| 1: 5, 6 | 27, 8 |];", "a label on each row"),
        ("a = [| |1, 2|3|, |5, 6|7, 8| |];", "rows of one length"),
        ("a = array2d(1.2, 0..1, [1, 2]);", "index sets"),
        ("a = (x: 1, x: 2);", "each field of a record once"),
        ("a = [_, 1];", "_ in a data file"),
        ("a = 1.0..2.0 union {5.0};", "union with these operands"),
        ("a = 7.5 div 2;", "div with these operands"),
        ("a = 1..2..3;", "with these operands"),
        (r'a = "\(1 + 1)";', "in a string"),
    ],
)
def test_data_is_refused_rather_than_guessed(text, message):
    with pytest.raises((FormatError, Unsupported), match=message):
        parse_dzn(text)


def test_labels_in_order_and_rows_in_an_array_change_no_item():
    text = "E = {r, g}; a = [r: 5, g: 6]; b = [0: 5, 6]; c = array1d(1..2, [| 5 | 6 |]);"
    assert parse_dzn(text) == {"E": ["r", "g"], "a": [5, 6], "b": [5, 6], "c": [5, 6]}


def test_an_index_set_may_be_assigned_after_its_array():
    assert parse_dzn("a = array1d(I, [1, 2]); I = 1..2;") == {"a": [1, 2], "I": range(1, 3)}


def test_a_model_without_the_program_says_how_to_get_it(project):
    project.env["PATH"] = ""
    outcome = project.solve(project.write("a.mzn", "var 1..2: x;"))
    assert (outcome.code, "apt install minizinc" in outcome.err) == (2, True)


@pytest.mark.skipif(not shutil.which("minizinc"), reason="needs the program minizinc")
class TestModels:
    MODEL = "enum C = {red, green}; int: n; var C: c; var 1..n: x;\nconstraint c != red; solve maximize 2 * x;"

    @pytest.mark.parametrize(("name", "data"), [("a.dzn", "n = 3;"), ("-a.json", '{"n": 3}')])
    def test_the_answer_is_in_the_terms_of_the_model(self, project, name, data):
        project.write(name, data)
        outcome = project.solve(project.write("a.mzn", self.MODEL), "--", name)
        assert outcome.out.endswith("c = green;\nx = 3;\n_objective = 6;\n----------\n==========\n")

    def test_optional_values_and_traces(self, project):
        text = 'var opt 1..2: o; constraint trace_stdout("hi", absent(o));'
        assert project.solve(project.write("a.mzn", text)).out.endswith("o = <>;\n----------\n")

    def test_an_error_names_its_file_and_line(self, project):
        outcome = project.solve(project.write("a.mzn", self.MODEL), project.write("a.dzn", "\n\nn = ;"))
        assert (outcome.code, "a.dzn:3: " in outcome.err) == (2, True), outcome

    def test_flattening_can_be_stopped(self, project):
        slow = "var 0..1: x; constraint x < sum(i, j, k in 1..9999 where i + j + k < 0)(1);"
        outcome = project.solve(project.write("a.mzn", slow), "-t", 1)
        assert (outcome.out.endswith("=====UNKNOWN=====\n"), outcome.code, outcome.err) == (True, 0, "")
