"""`cpbenchy check`, and the checkers against brute force."""

import shutil
from importlib.util import find_spec

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cpbenchy
from cpbenchy.checking.checker import Violation
from cpbenchy.checking.verdict import checker_for, judge, read_answer
from cpbenchy.testing import damaged, instances
from project import ROOT, SMALL

needs_minizinc = pytest.mark.skipif(not shutil.which("minizinc"), reason="needs the program minizinc")
SPELLINGS = {
    "cnf": lambda x: [" ".join(str(i if value else -i) for i, value in enumerate(x, 1)), "0"],
    "wcnf": lambda x: ["".join(map(str, x))],
    "opb": lambda x: [f"{'' if value else '-'}x{i}" for i, value in enumerate(x, 1)],
    "xcsp3": lambda x: ["<instantiation> <list> x[] </list> <values>", *map(str, x), "</values> </instantiation>"],
    "minizinc": lambda x: [f"x = {list(x)};"],
}
SPELLINGS["wbo"] = SPELLINGS["opb"]


@pytest.mark.parametrize("format", [name for name in SPELLINGS if name != "minizinc"])
@settings(max_examples=8 * settings().max_examples)
@given(data=st.data())
def test_an_assignment_gets_the_verdict_of_brute_force(tmp_path, format, data):
    case = data.draw(instances(format, "general").filter(lambda case: case.solutions))
    values = list(data.draw(st.sampled_from(sorted(case.solutions))))
    if values and data.draw(st.booleans()):
        values[data.draw(st.integers(0, len(values) - 1))] = data.draw(
            st.integers(*(-3, 4) if format == "xcsp3" else (0, 1))
        )
    try:
        cost = checker_for(format).evaluate(case.save(tmp_path), SPELLINGS[format](values))
    except Violation:
        assert tuple(values) not in case.solutions
    else:
        assert cost == (case.sense and (case.solutions[tuple(values)], case.sense))


def instantiation(names, values):
    return f"s SATISFIABLE\nv <instantiation> <list> {names} </list> <values> {values} </values> </instantiation>\n"


CNF, WCNF = "p cnf 3 2\n1 2 0\n-1 0\n", "h 1 2 0\n3 -1 0\n5 -2 0\n"
OPB = "* #variable= 3 #constraint= 1\nmin: +2 x1 -3 x2 ;\n+1 x1 +2 ~x2 >= 1 ;\n"
HOLES = """<instance format="XCSP3" type="CSP"> <variables>
  <array id="x" size="[4]"> <domain for="x[0..1] x[3]"> 0..5 </domain> </array>
  <var id="c" type="symbolic"> red tan </var>
  </variables> <constraints> <intension> le(x[0],x[1]) </intension> </constraints> </instance>"""
SHOP, FLEXIBLE, PROJECT = "# x\n2 2\n0 3 1 4\n1 5 0 6\n", "2 2 1.5\n1 2 1 3 2 9\n1 1 1 4\n", "2 1\n2\n2 1 0\n3 2 0\n"
FLAT = "var 1..3: x :: output_var; var 0..9: y; constraint int_lt(x, y); constraint int_ne(x, 2); solve minimize y;"
MODEL = "var 1..3: x; var 1..3: y;\nconstraint x < y;\nsolve maximize x + y;"


def schedule(objective, **values):
    names = {"a": "start[0,0]", "b": "start[0,1]", "c": "start[1,0]", "d": "start[1,1]", "m": "machine[0,0]"}
    names |= {"p": "start[0]", "q": "start[1]"}
    return f"o {objective}\ns SATISFIABLE\n" + "".join(f"v {names[key]} = {value}\n" for key, value in values.items())


OUTPUTS = [
    ("cnf", CNF, "c \xe9\r\ns SATISFIABLE\r\nv -1\r\nv 2 0\r\n", None),
    ("cnf", CNF, "s SATISFIABLE\nv -1 -2 0\n", "the clause '1 2 0' is false"),
    ("cnf", CNF, "s SATISFIABLE\nv -1 1 2 0\n", "variable 1 is both true and false"),
    ("cnf", CNF, "s SATISFIABLE\nv -1 2\n", "expected one 0, at the end"),
    ("cnf", CNF, f"s SATISFIABLE\nv -1 2{' ' * 4096}0\n", "line 2: expected at most 4096 characters"),
    ("cnf", CNF, "s SATISFIABLE\ns SATISFIABLE\nv -1 2 0\n", "line 2: expected one s line"),
    ("cnf", CNF, "s UNSUPPORTED\n", "line 1: expected one of SATISFIABLE, UNSATISFIABLE, UNKNOWN after s"),
    ("cnf", CNF, "hello\ns UNKNOWN\n", "line 1: expected a line that starts with c s v, found 'hello'"),
    ("cnf", CNF, "s SATISFIABLE\n", "expected a solution with SATISFIABLE"),
    ("cnf", CNF, "", "expected an s line"),
    ("wcnf", WCNF, "o 8\no 3\ns OPTIMUM FOUND\nv 10\n", None),
    ("wcnf", WCNF, "o 8\ns SATISFIABLE\nv 10\n", "the last objective value printed is 8, but the solution's is 3"),
    ("wcnf", WCNF, "s SATISFIABLE\nv 10\n", "expected the objective value 3, found none"),
    ("wcnf", WCNF, "o 3.0\ns SATISFIABLE\nv 10\n", "line 1: expected an integer after o"),
    ("wcnf", WCNF, "o 3\ns SATISFIABLE\nv 1\n", "expected 2 values in the v line, found 1"),
    ("wcnf", WCNF, "o 3\ns SATISFIABLE\nv 10", "line 3: expected a newline at the end"),
    ("opb", OPB, "o -1\ns SATISFIABLE\nv x1 x2\nv -x3\n", None),
    ("opb", OPB, "o -1\ns SATISFIABLE\nv x1 x2\n", "x3 has no value"),
    (
        "opb",
        OPB,
        "o -3\ns SATISFIABLE\nv -x1 x2 x3\n",
        "constraint 1, '+1 x1 +2 ~x2 >= 1', is false: its left side is 0",
    ),
    (
        "opb",
        OPB,
        "o -1\ns SATISFIABLE\nv x1 x2 x3 0\n",
        "expected a variable of the instance in the v lines, found '0'",
    ),
    ("xcsp3", HOLES, instantiation("x[] c", "2x2 *x2 tan"), None),
    ("xcsp3", HOLES, "v <instantiation> <list>\n" + instantiation("x[1] x[0]", "1 0"), None),
    ("xcsp3", HOLES, instantiation("x[]", "1 1 1 1"), "expected * for a cell without a variable"),
    ("xcsp3", HOLES, instantiation("x[0..1]", "0 *"), "x[1] has no value"),
    ("xcsp3", HOLES, instantiation("x[0..1]", "0x9999999999"), "expected 2 values as in <list>, found more"),
    ("xcsp3", HOLES, instantiation("x[0..1]", "1 0"), ":4: <intension> is violated by x[0]=1 x[1]=0"),
    ("xcsp3", HOLES, instantiation("x[0..1] x[3]", "1 1 6"), "x[3]=6 is outside its domain"),
    ("xcsp3", HOLES, "o 1\n" + instantiation("x[0..1]", "1 1"), "expected no objective value"),
    ("jsplib", SHOP, schedule(11, a=0, b=5, c=0, d=5), None),
    (
        "jsplib",
        SHOP,
        schedule(11, a=0, b=4, c=0, d=5),
        "machine 1 has a capacity of 1, and 2 are in use at start[0,1] = 4",
    ),
    ("jsplib", SHOP, schedule(11, a=0, b=5, c=0, d=4), "start[1,1] = 4 must be at least 5"),
    ("jsplib", SHOP, schedule(11, a=-1, b=5, c=0, d=5), "start[0,0] = -1 is negative"),
    ("fjsp", FLEXIBLE, schedule(9, a=0, c=0, m=2), None),
    ("fjsp", FLEXIBLE, schedule(9, a=0, c=0, m=0), "machine[0,0] = 0 is none of 1, 2"),
    ("rcpsp", PROJECT, schedule(5, p=3, q=0), None),
    ("rcpsp", PROJECT, schedule(4, p=2, q=0), "resource 0 has a capacity of 2, and 3 are in use"),
    ("flatzinc", FLAT, "x = 2;\n----------\nx = 1;\n----------\n% done\nx = ", None),
    ("flatzinc", FLAT, "x = 2;\n----------\n", "no solution of the model has these values"),
    ("flatzinc", FLAT, "x = 3;\n----------\nx = 1;\n==========\n", "line 4: expected ---------- after 'x = 1;'"),
    ("flatzinc", FLAT, "----------\n", "expected 1 values for x, found 0"),
    ("minizinc", MODEL, "x = 2;\ny = 3;\n_objective = 5;\n----------\n==========\n", None),
    ("minizinc", MODEL.replace("x;", "x :: add_to_output;", 1), "x = 1;\n_objective = 3;\n----------\n", None),
    ("minizinc", MODEL.replace("x;", "x :: add_to_output;", 1), "x = 1;\n_objective = 2;\n----------\n", "is 2, but"),
    ("minizinc", MODEL, "x = 1;\ny = 3;\n_objective = 3;\n----------\n", "but the solution's is 4"),
    ("minizinc", MODEL, "x = 3;\ny = 3;\n_objective = 6;\n----------\n", "no solution"),
    ("minizinc", MODEL, "x = 3;\ny = 4;\n_objective = 7;\n----------\n", "MiniZinc"),
    ("minizinc", MODEL, "x = 2;\n_objective = 5;\n----------\n", "y has no value"),
    ("minizinc", MODEL, "x = 1;\ny = 2;\n_objective = 5;\n----------\n", "but the solution's is 3"),
]


def faults(folder, format, instance, output):
    if format == "minizinc" and not shutil.which("minizinc"):
        pytest.skip("needs the program minizinc")
    verdict = judge(cpbenchy.testing.Case(format, instance).save(folder), read_answer(format, output.replace("\r", "")))
    assert not verdict.obstacle
    return verdict.faults


@pytest.mark.parametrize(("format", "instance", "output", "fault"), OUTPUTS, ids=range(len(OUTPUTS)))
def test_each_fault_is_named(tmp_path, format, instance, output, fault):
    found = faults(tmp_path, format, instance, output)
    assert fault in found[0] if fault else not found


@settings(max_examples=50 * settings().max_examples)
@given(row=st.sampled_from([row for row in OUTPUTS if not row[3] and "zinc" not in row[0]]), data=st.data())
def test_a_damaged_output_gets_a_verdict(tmp_path, row, data):
    output = data.draw(damaged(row[2])).decode(errors="replace")
    assert faults(tmp_path, *row[:2], output) or output.endswith(("\n", "\r"))


@pytest.mark.parametrize(
    ("instance", "output", "args", "code", "line"),
    [
        (CNF, "s SATISFIABLE\r\nv -1 2 0\r\n", [], 0, "right: a solution"),
        (CNF, "s SATISFIABLE\nv -1 2 0\n", ["--exit-code", 0], 1, "wrong: expected the exit code 10"),
        (CNF, "s UNKNOWN\n", [], 0, "right: UNKNOWN claims nothing"),
        (CNF, "s UNSATISFIABLE\n", [], 1, "wrong: it claims UNSATISFIABLE, but a search has found a solution"),
        ("p cnf 1 2\n1 0\n-1 0\n", "s UNSATISFIABLE\n", [], 0, "right: UNSATISFIABLE"),
        (cpbenchy.testing.hard_case("cnf").text, "s UNSATISFIABLE\n", ["--search", 0.5], 2, "cannot check: a search"),
        (WCNF, "o 5\ns OPTIMUM FOUND\nv 01\n", ["--search", 20], 1, "wrong: it claims that 5 is optimal"),
        ("p cnf 1 1\nx\n", "s SATISFIABLE\nv 1 0\n", [], 2, "cannot check: instance:2: expected an integer"),
    ],
    ids=range(8),
)
def test_the_command(project, instance, output, args, code, line):
    outcome = project.command("check", project.write("instance", instance).name, project.write("out", output), *args)
    assert (outcome.code, outcome.out[: len(line)], outcome.err) == (code, line, "")


@pytest.mark.skipif(not (find_spec("pycsp3") and shutil.which("java")), reason="needs Java and pycsp3")
def test_the_official_checker_has_its_say(project):
    project.write("out", project.solve(ROOT / "examples/workshop.xml").out)
    assert project.command("check", ROOT / "examples/workshop.xml", "out", "--official").code == 0
    project.write("out", instantiation("x[0..1] c", "0 0 *"))
    project.write("holes.xml", HOLES.replace("le(x[0],x[1])", "not(eq(x[0],x[1],1))"))  # which it misreads
    assert project.command("check", "holes.xml", "out").code == 0
    assert "wrong: the official checker says" in project.command("check", "holes.xml", "out", "--official").out


@pytest.mark.skipif(not (find_spec("pycsp3") and shutil.which("java")), reason="needs Java and pycsp3")
def test_a_crash_of_the_official_checker_condemns_no_solution(project):
    circuit = '<constraints> <circuit startIndex="1"> x[] </circuit> </constraints>'
    variables = '<variables> <array id="x" size="[2]"> 1 2 </array> </variables>'
    project.write("a.xml", f'<instance format="XCSP3" type="CSP"> {variables} {circuit} </instance>')
    project.write("out", instantiation("x[]", "2 1"))
    outcome = project.command("check", "a.xml", "out", "--official")
    assert (outcome.code, "the official checker gives no verdict" in outcome.out) == (2, True), outcome


def test_an_experiment_is_checked_again(project):
    wrong = project.rival(f"print('o 15\\n' + {instantiation('x y', '3 3')!r}, end='')")
    assert [result.checked for result in project.run("small.xml", "-s", "auto", *wrong, "-p", "no:check")] == [
        None,
        None,
    ]
    for _ in range(2):
        outcome = project.command("check", "results")
        assert (outcome.code, outcome.out.splitlines()[-1]) == (
            1,
            "2 results: 1 verified solution, 1 wrong, 0 unchecked",
        )
    assert [result.checked for result in cpbenchy.load(project.folder / "results")] == [True, False]
    assert "1 claim of optimality or unsatisfiability: only compared with the other runs" in outcome.out
    assert "apply to one output" in project.command("check", "results", "--search", 1).err
    project.write("small.xml", SMALL + " ")
    assert "has changed or gone" in project.command("check", "results").out


def test_solve_can_check_itself(project):
    assert "c checked = True" in project.solve("small.xml", "-p", "CheckSolutions").out


@pytest.mark.parametrize(
    ("checker", "said"), [("Broken", "the checker of mine failed: ValueError"), ("Absent", "cannot load mine:Absent")]
)
def test_a_fault_in_an_installed_format_is_not_held_against_the_solver(project, checker, said):
    source = f"""
        from cpbenchy.checking import Checker
        ROW = formats.Format("mine:load", "mine:{checker}", "mine:Output", (".mine",))
        class Broken(Checker):
            def evaluate(self, instance, solution): int("x")
    """
    project.plugin(source, "site/mine.py")
    project.write("site/mine-1.dist-info/METADATA", "Name: mine\nVersion: 1\n")
    project.write("site/mine-1.dist-info/entry_points.txt", "[cpbenchy.formats]\nmine = mine:ROW\nother = gone:ROW\n")
    project.env["PYTHONPATH"] = str(project.folder / "site")
    outcome = project.command("check", project.write("a.mine", "1"), project.write("out", "s SATISFIABLE\nv 1\n"))
    assert (outcome.code, said in outcome.out + outcome.err, "Traceback" in outcome.err) == (2, True, False)
    assert "going on without the installed format other" in outcome.err
    outcome = project.command("run", "a.mine")
    assert (outcome.code, "cannot load mine:load" in outcome.err, outcome.out) == (2, True, "")
