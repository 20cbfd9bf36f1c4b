"""Models through `solve` and `check`, with the `minizinc` on the PATH."""

import re
import shutil
import signal
import subprocess
import time

import pytest

from cpbenchy.checking.verdict import judge, read_answer
from cpbenchy.formats.minizinc import CONFIGURATION
from cpbenchy.formats.minizinc.compiler import load_minizinc
from cpbenchy.runs.spec import Instance
from project import slow, wait_for

pytestmark = pytest.mark.skipif(not shutil.which("minizinc"), reason="needs the program minizinc")


def test_a_model_takes_any_number_of_data_files(project):
    model = "int: low; int: high; int: step; var low..high: x; constraint x mod step = 0; solve maximize x;"
    texts = {"a.mzn": model, "low.dzn": "low = 1;", "high.json": '{"high": 20}', "step.DZN": "step = 6;"}
    paths = [project.write(name, text) for name, text in texts.items()]
    output = project.solve(*paths).out
    assert output.endswith("x = 18;\n_objective = 18;\n----------\n==========\n")
    assert project.command("check", *paths, project.write("right", output)).code == 0
    assert project.command("check", *paths, project.write("wrong", output.replace("18", "20"))).code == 1


def solved(project, model, *data):
    """The last solution, which `check` must accept."""
    paths = [project.write("a.mzn", model), *(project.write(f"{n}.dzn", text) for n, text in enumerate(data))]
    output = project.solve(*paths).out
    assert verdict(paths, output) == "right", output
    return re.sub(r"(?m)^% solving.*\n", "", output).split("----------\n")[-2]


def verdict(paths, output):
    found = judge(Instance.of_files([*map(str, paths)], "minizinc"), read_answer("minizinc", output))
    return found.obstacle or "; ".join(found.faults) or ("right" if found.is_verified else "no solution")


def is_current():
    return not re.search(r"version 2\.[0-8]\.", subprocess.check_output(["minizinc", "--version"], text=True))


# Each variable has one value that the constraints leave, so that every solver prints the same.
SHAPES = """
enum Colour = {red, green, 'light blue'}; enum Kind; enum Guest = anon_enum(2);
array [1..2, 1..3] of var -200..40: plain; array [9..10, 99..101] of var int: moved;
array [1..2, Colour] of var int: headed; constraint plain = [| 1, -200, 3 | 40, 5, 6 |];
constraint array1d(moved) = array1d(plain) /\\ array1d(headed) = array1d(plain);
array [Kind, 1..1] of var Colour: rows; constraint forall(c in rows)(c > green);
array [red..green, 0..0, Kind] of var 1..1: cube; array [1..0, 1..3] of var 1..2: empty;
array [0..1] of var bool: flags; constraint flags[0] > flags[1];
array [1..5] of var set of 1..9: sets; constraint sets = [{}, {3}, {1, 2}, {1, 3}, {1, 2, 3, 9}];
var set of Kind: kinds; constraint card(kinds) = card(Kind); var Guest: guest; constraint guest > min(Guest);
array [1..2] of var opt Colour: some; constraint absent(some[1]) /\\ some[2] = green;
var opt bool: maybe; constraint absent(maybe); var opt 0..1: zero; constraint occurs(zero) /\\ deopt(zero) < 1;
var 1..2: 'a b'; var 1..2: 'int'; array [1..2] of var 1..2: given = [_, 1]; var int: hidden = 'a b' + 'int' + given[1];
solve maximize hidden;
"""
NESTED = """
enum Colour = {red, green}; array [Colour] of var record(1..1: size, green..green: tone, opt 1..2: extra): items;
constraint forall(item in items)(absent(item.extra)); array [1..2, 0..1] of var tuple(3..3, set of 1..2): pairs;
constraint forall(pair in pairs)(card(pair.2) = 2); tuple(var 1..1,): single;
array [1..2] of array [1..2] of var 1..2: x; constraint x[1][1] < x[2][2] /\\ x[1][2] > x[2][1];
"""


@pytest.mark.parametrize(("model", "data"), [(SHAPES, "Kind = Dose(2..3);"), (NESTED, "")], ids=["shapes", "nested"])
def test_a_solution_is_printed_as_minizinc_prints_it(project, model, data):
    if model == NESTED and not is_current():
        pytest.skip("needs MiniZinc 2.9 or later")
    ours = solved(project, model, data)
    command = "minizinc --solver gecode -G std --output-mode dzn --output-objective a.mzn 0.dzn"
    theirs = subprocess.check_output(command.split(), cwd=project.folder, text=True, stderr=subprocess.DEVNULL)
    assert ours == theirs.split("----------")[-2].removeprefix("\n")


def test_an_array_within_a_value_keeps_its_index_sets(project):
    if not is_current():
        pytest.skip("needs MiniZinc 2.9 or later")
    model = """record(array [0..1] of var 1..1: a): r :: output; array [1..1] of array [1..1] of var 2..2: x :: output;
    int: more :: output_only :: output = fix(r.a[0]) + 1;"""
    assert solved(project, model) == "r = (a: array1d(0..1, [1, 1]));\nx = [[2]];\nmore = 2;\n"


COMPUTED = """
enum Dose = Shot(1..3); var Dose: d :: add_to_output; var 1..3: y :: add_to_output; var int: total = d + y;
var opt 1..2: o :: add_to_output; constraint absent(o); var int: twice :: add_to_output = 2 * y;
int: more :: output_only :: add_to_output = fix(total) + 1;
Dose: less :: add_to_output :: output_only = enum_prev(Dose, fix(d));
bool: lacks :: add_to_output :: output_only = absent(fix(o)); string: title :: add_to_output = "a; b";
array [Dose, 1..2] of int: grid :: output_only :: add_to_output = array2d(Dose, 1..2, [fix(y) * i | i in 1..6]);
solve maximize total;
"""


def test_values_that_are_computed_for_the_output(project):
    right = solved(project, COMPUTED)
    assert right == (
        'd = Shot(3);\ny = 3;\no = <>;\ntwice = 6;\nmore = 7;\nless = Shot(2);\nlacks = true;\ntitle = "a; b";\n'
        "grid = \n[| Shot(1):  3,  6\n | Shot(2):  9, 12\n | Shot(3): 15, 18\n |];\n_objective = 6;\n"
    )
    for old, new, fault in [("more = 7", "more = 8", "more is given as 8"), ("twice = 6", "twice = 4", "no solution")]:
        assert fault in verdict([project.folder / "a.mzn"], f"{right.replace(old, new)}----------\n")


def test_a_solution_outlives_a_value_that_cannot_be_computed(project):
    model = "var 0..0: x :: add_to_output; var 1..2: y; constraint y > 1;"
    shown = solved(project, model + 'int: n :: output_only :: add_to_output = assert(fix(y) < 1, "too large", 1);')
    assert re.fullmatch(r"% MiniZinc cannot compute n .*too large.*\nx = 0;\n", shown)


def test_a_value_is_computed_though_a_signal_has_ended_the_program(project):
    model = "var 1..2: x :: add_to_output; int: n :: output_only :: add_to_output = fix(x) + 1;"
    structure = load_minizinc(str(project.write("a.mzn", model))).structure
    structure.rest.printer.send_signal(signal.SIGKILL)
    assert structure.show([2]) == ["x = 2;", "n = 3;"]
    structure.rest.close()


def power(base, exponent):
    return base**exponent if exponent >= 0 else int(1 / base**-exponent)


@pytest.mark.parametrize(
    ("low", "high", "expression"),
    [(-3, 3, "pow(a, e)"), slow(-3, -1, "a ^ e"), slow(-2, 0, "0 - (-a) ^ e * -1"), slow(-1, 1, "(a) /* ^ */ ^ (e)")],
)
def test_a_negative_exponent(project, low, high, expression):
    """Each pair of a base and an exponent has variables of its own, which only the search can fix."""
    pairs = [(a, e) for a in range(low, high + 1) for e in range(-3, 3) if a or e >= 0]
    project.write("part/power.mzn", f"function var int: f(var int: a, var int: e) = {expression};")
    bases, exponents = map(list, zip(*pairs, strict=True))
    model = f"""include "part/power.mzn"; set of int: I = 1..{len(pairs)};
    array [I] of var {low}..{high}: a; array [I] of var -3..2: e;
    array [I] of var int: p :: add_to_output = [f(a[i], e[i]) | i in I];
    solve minimize sum(i in I)(abs(a[i] - {bases}[i]) + abs(e[i] - {exponents}[i]));"""
    powers = [power(-a if "-a" in expression else a, e) for a, e in pairs]
    assert solved(project, model) == f"p = {powers};\n_objective = 0;\n"


def test_powers_keep_their_precedence(project):
    model = """var 2..2: a; var -1..-1: e; int: k = 2; array [1..6] of var int: p :: add_to_output;
    constraint p = [a^3^a, a^2^e, -(a - 1)^e, -a^k, 1 - -1^(e - 1) * 3, a^-k];"""
    # MiniZinc 2.6 reads -a^k as (-a)^k.
    assert solved(project, model) == f"p = {[64, 0, -1, -4, 4, 0] if is_current() else [64, 0, -1, 4, -2, 0]};\n"


@pytest.mark.parametrize(
    ("goal", "best", "other"), [("maximize b", "true", "false"), slow("minimize size", "large", "small")]
)
def test_an_objective_that_is_no_number(project, goal, best, other):
    model = f"enum Size = {{small, large}}; var Size: size; var bool: b; constraint b /\\ size > small; solve {goal};"
    right = solved(project, model)
    assert right == f"size = large;\nb = true;\n_objective = {best};\n"
    wrong = right.replace(f"_objective = {best}", f"_objective = {other}")
    assert "but the solution's is" in verdict([project.folder / "a.mzn"], f"{wrong}----------\n")


def test_an_empty_matrix_is_checked(project):
    assert solved(project, "array [1..2, 1..0] of var 1..2: x;") == "x = [];\n"
    assert "no solution" in verdict(
        [project.write("b.mzn", "array [1..2, 1..1] of var 1..2: x;")], "x = [];\n----------\n"
    )


def test_optional_values_with_index_labels_are_checked(project):
    model = """enum Task = {cut, sew}; array [Task] of var opt 0..1: start; array [0..0] of var opt Task: last;
    constraint absent(start[cut]) /\\ start[sew] = 0 /\\ absent(last[0]);"""
    right = solved(project, model)
    assert right == "start = [cut: <>, sew: 0];\nlast = [0: <>];\n"
    assert "no solution" in verdict([project.folder / "a.mzn"], right.replace("sew: 0", "sew: <>") + "----------\n")


@pytest.mark.parametrize(
    ("value", "expected"), [("[1, 2]", "right"), ("[2, 1]", "no solution"), ("[1, 2, 1]", "no solution")]
)
def test_an_array_within_a_value_is_checked_without_its_index_sets(project, value, expected):
    if not is_current():
        pytest.skip("needs MiniZinc 2.9 or later")
    path = project.write("a.mzn", "record(array [0..1] of var 1..2: a): r; constraint r.a[0] < r.a[1];")
    assert expected in verdict([path], f"r = (a: {value});\n----------\n")


@pytest.mark.parametrize("expression", ["pow(a, e)", slow("pow(a, -1)"), slow("a^-1"), slow("a ^ e")])
def test_the_objective_with_a_negative_exponent(project, expression):
    model = f"var -3..3: a; var -2..-1: e; constraint e > -2 \\/ a > 0; solve minimize {expression};"
    assert solved(project, model) == "a = -1;\ne = -1;\n_objective = -1;\n"
    assert "the solution's is -1" in verdict(
        [project.folder / "a.mzn"], "a = -1;\ne = -1;\n_objective = 0;\n----------\n"
    )


@pytest.mark.parametrize(
    ("rest", "solution", "expected"),
    [
        ("constraint x <= 5;", "x = -9000000000;", "right"),
        ("var int: y; constraint y > x;", "x = 2147483646;", "right"),
        ("var int: y; constraint y > x /\\ y < 3;", "x = 2;", "no solution"),
        ("", "x = _;", "x has no value"),
    ],
    ids=range(4),
)
def test_the_check_of_a_model_assumes_no_bounds(project, rest, solution, expected):
    assert expected in verdict(
        [project.write("a.mzn", f"var int: x :: add_to_output; {rest}")], f"{solution}\n----------\n"
    )


@pytest.mark.parametrize("shape", [slow("1..40000"), slow("0..39999"), slow("0..199, 1..200")])
def test_a_large_solution_is_shown_in_bulk(project, shape):
    structure = load_minizinc(str(project.write("a.mzn", f"array [{shape}] of var 0..99999: x;"))).structure
    start = time.process_time()
    text = "".join(structure.show(list(range(50_000, 90_000))))
    assert time.process_time() - start < 0.05
    assert re.findall(r"(\d{5})\b(?!:)", text) == list(map(str, range(50_000, 90_000)))


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("var set of {1}: a; var set of {2}: b; constraint a = b;", "a = {};\nb = {};\n"),
        (
            'include "mdd_nondet.mzn"; var -3..-2: a; var {-3, -1}: b; var bool: r; constraint a < -2 /\\ b != -1 '
            "\\/ r; constraint r <-> mdd_nondet([b, a], 3, [1, 2, 2], 4, [1, 1, 2, 3], [0..1, {1}, {1}, -2..0], "
            "[2, 3, 0, 0]);",
            "a = -3;\nb = -3;\nr = false;\n",
        ),
    ],
    ids=["empty sets", "crash"],
)
def test_a_fault_of_minizincs_optimiser_is_avoided(project, model, expected):
    assert solved(project, model) == expected


def test_the_check_blames_no_solution_for_a_decomposition_that_fails_on_constants(project):
    model = 'include "strictly_increasing.mzn"; array [1..2] of var opt 1..2: x; constraint strictly_increasing(x);'
    path = project.write("a.mzn", f"{model} var 1..2: y; constraint y > 1;")
    assert verdict([path], "x = [<>, <>];\ny = 2;\n----------\n") == "right"
    assert "no solution" in verdict([path], "x = [<>, <>];\ny = 1;\n----------\n")


def test_the_globals_of_the_library_arrive_whole(project):
    whole = {
        "all_different(x)": "fzn_all_different_int",
        "alldifferent_except_0(y)": "fzn_alldifferent_except_0",
        "alldifferent_except(z, {2})": "fzn_alldifferent_except_0",
        "cumulative(x, y, z, 4)": "fzn_cumulative",
        "disjunctive(x, y)": "fzn_disjunctive",
        "disjunctive_strict(y, z)": "fzn_disjunctive_strict",
        "diffn(x, y, z, z)": "fzn_diffn",
        "diffn_nonstrict(x, y, z, z)": "fzn_diffn_nonstrict",
        "table(x, [| 1, 2, 3 | 2, 3, 1 |])": "cpbenchy_table_int",
        "table(b, [| true, false | false, true |])": "cpbenchy_table_bool",
        "regular(x, 2, 3, [| 1, 2, 1 | 2, 1, 0 |], 1, {2})": "cpbenchy_regular",
        "circuit(x)": "cpbenchy_circuit",
        "subcircuit(y)": "cpbenchy_subcircuit",
        "inverse(x, z)": "cpbenchy_inverse",
        "max(x) = min(y)": "array_int_maximum array_int_minimum",
    }
    arrays = "".join(f"array [1..3] of var 0..3: {name};" for name in "xyz") + "array [1..2] of var bool: b;"
    path = project.write("a.mzn", f'include "globals.mzn"; {arrays} {"".join(f"constraint {one};" for one in whole)}')
    command = ["minizinc", "--solver", CONFIGURATION, "--compile", "--no-output-ozn", "--output-to-stdout", path]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    found = [name for name in re.findall(r"(?m)^constraint (\w+)", done.stdout) if name != "int_lin_eq"]
    assert (sorted(found), done.stderr) == (sorted(" ".join(whole.values()).split()), "")


def test_a_value_twice_in_the_cover(project):
    model = 'include "global_cardinality.mzn"; array [1..3] of var 1..3: x; constraint x[1] <= x[2] /\\ x[2] <= x[3];'
    assert solved(project, f"{model} constraint global_cardinality(x, [3, 1, 3], [2, 1, 2]);") == "x = [1, 3, 3];\n"


def test_a_file_of_the_library_includes_what_the_standard_one_does(project):
    model = 'include "circuit.mzn"; array [1..2] of var 1..2: x; constraint circuit(x) /\\ all_different(x);'
    assert load_minizinc(str(project.write("a.mzn", model))).own_names == ["x[1]", "x[2]"]


def test_a_stop_during_flattening_leaves_no_copy_of_the_model(project):
    path = project.write("a.mzn", "\ufeffvar 0..1: x; constraint x <= sum(i, j in 1..100000)(i * j mod 7);")
    (scratch := project.folder / "scratch").mkdir()
    project.env["TMPDIR"] = str(scratch)
    process = project.start("solve", path, "--grace", 10)
    wait_for(lambda: list(scratch.rglob("a.mzn")))
    process.terminate()
    assert process.communicate()[0].endswith("=====UNKNOWN=====\n")
    assert not list(scratch.iterdir())
