"""Scripts and pickles of CPMpy models as instances."""

import gzip
import pickle
import subprocess
import sys
import textwrap

import cpmpy
import pytest
from hypothesis import given, settings

import cpbenchy
from cpbenchy.checking.verdict import judge, read_answer
from cpbenchy.runs.identity import Identities
from cpbenchy.runs.spec import Instance
from cpbenchy.testing import instances
from cpbenchy.testing.strategies import QUIET
from project import EXAMPLES

# The best is x = 3, y = 2, worth 13: x is worth more, and y takes what is left of 5.
VARIABLES = "import sys, cpmpy as cp\nx, y = cp.intvar(0, 3, name='x'), cp.intvar(0, 3, name='y')\n"
SMALL = "cp.Model(x + y <= 5, maximize=3 * x + 2 * y)"
BUILD = "def build(most):\n    return cp.Model(x + y <= most, maximize=3 * x + 2 * y)\n"
MAIN = "if __name__ == '__main__':\n    "
NEVER = "raise RuntimeError('it went too far')"
TRAP = "open('ran', 'w')\n"
ANSWER = "o 13\ns OPTIMUM FOUND\nv x = 3\nv y = 2\n"


@pytest.fixture
def script(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    monkeypatch.setattr(sys, "path", [*sys.path, str(project.folder)])  # as loading the plugins leaves it
    return lambda text, name="m.py": str(project.write(name, VARIABLES + text + "\n").relative_to(project.folder))


class Trap:
    def __reduce__(self):
        return exec, (TRAP,)


WAYS = {
    "model": f"other = cp.Model()\nmodel = {SMALL}",
    "another name": f"m = same = {SMALL}",
    "function": f"def make():\n    return {SMALL}",
    "function with variables": f"def make(unused=1):\n    return {SMALL}, (x, y)",
    "function that calls another": f"{BUILD}def make():\n    return {{'model': build(5)}}",
    "function that solves": f"def go():\n    m = {SMALL}\n    m.solve()\n    {NEVER}",
    "main block left out": f"model = {SMALL}\n{MAIN}{NEVER}",
    "main block builds": f"{BUILD}{MAIN}print('start')\n    if build(5).solve(time_limit=9):\n        {NEVER}",
    "main block adds": f"model = cp.Model(x + y <= 5)\n{MAIN}model.maximize(3 * x + 2 * y)\n    model.solve()",
    "main block chooses": f"{BUILD}def other():\n    return cp.Model()\n{MAIN}build(5).solve()",
    "main function": f"{BUILD}def main():\n    model = build(5)\n    model.solveAll()\n{MAIN}sys.exit(main())",
    "solves at the top": f"model = {SMALL}\nprint('s UNSATISFIABLE')\nmodel.solve('gurobi')\n{NEVER}",
    "enumerates": f"m = {SMALL}\nwhile m.solve():\n    m += x != x.value()",
    "solver object": f"from cpmpy.solvers import CPM_ortools\nCPM_ortools({SMALL}).solve()\n{NEVER}",
    "catches all": f"m = {SMALL}\ntry:\n    m.solve()\nexcept:\n    m += x == 0\n{NEVER}",
    "solves a helper": f"{BUILD}first = cp.Model(maximize=x)\nfirst.solve()\nmodel = build(x.value() + 2)",
    "exits": f"model = {SMALL}\nsys.exit()",
    "calls cpbenchy": f"from cpbenchy import solve\nsolve({SMALL})\n{NEVER}",
    "runs itself": f"import cpbenchy\ndef model():\n    return {SMALL}\n{MAIN}cpbenchy.run([__file__])\n    {NEVER}",
    "dataclass": f"import dataclasses\n@dataclasses.dataclass\nclass A:\n    n: 'int'\n{BUILD}model = build(A(5).n)",
}


@pytest.mark.parametrize("text", WAYS.values(), ids=WAYS)
def test_the_ways_to_write_a_script(script, text, capsys):
    before = list(sys.path), list(sys.argv), cpbenchy.solve, dict(vars(cpmpy.SolverLookup))
    assert cpbenchy.solve(script(text))[:4] == ("optimal", 13, 13, {"x": 3, "y": 2})
    assert (sys.path, sys.argv, cpbenchy.solve, vars(cpmpy.SolverLookup)) == before
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model = (", r"m.py:3: expected Python or a pickle: '\(' was never closed"),
        ("def f():\n    return z\nf()", "m.py:4: NameError: name 'z' is not defined$"),
        ("import broken", r"m.py:3: ZeroDivisionError: division by zero \(.*broken.py:2\)"),
        ("sys.exit('no licence')", "m.py:3: SystemExit: no licence"),
        ("", "m.py: expected a cpmpy.Model in a global variable, or a function that builds one, found none"),
        ("a = cp.Model()\nb = cp.Model()", "m.py:4: expected one cpmpy.Model, found a, b; assign the one"),
        (f"a = cp.Model()\na.solve()\nb = {SMALL}", "m.py:4: .* several, at the lines 3, 5; assign the one"),
        (f"m = {SMALL}\nm.solve()\nm += x < 2\nm.solve()", "m.py:4: .* after a change again at line 6"),
        (f"{BUILD}def other(): return cp.Model()", "m.py:5: expected one function .* found build, other"),
        (BUILD, "m.py:3: cannot call build: missing a required argument: 'most'"),
        ("model = cp.Model()", "m.py: expected a model with variables"),
        ("def build():\n    cp.Model()", "m.py:3: expected build to return one cpmpy.Model, found 0"),
        ("model = cp.Model(x < cp.intvar(0, 9, name='x'))", "m.py: two variables are named x"),
    ],
    ids=range(13),
)
def test_an_error_names_the_file_and_the_line(project, script, text, message):
    project.write("broken.py", "\n1 / 0\n")
    with pytest.raises(cpbenchy.FormatError, match=f"^{message}"):
        cpbenchy.solve(script(text))


def test_variables_without_a_name_get_that_of_their_python_variable(project):
    text = """
        import cpmpy as cp
        grid, flags = cp.intvar(1, 1, shape=(1, 2)), {("a", 1): cp.boolvar()}
        for cell in grid.flat:
            total = cp.intvar(2, 2)
        model = cp.Model(sum(grid.flat) == total, ~flags["a", 1], cp.intvar(7, 7, name="seven") > cp.intvar(6, 9))
    """
    path = project.write("m.py", textwrap.dedent(text))
    expected = {"_1": 6, "flags[a,1]": 0, "grid[0,0]": 1, "grid[0,1]": 1, "seven": 7, "total": 2}
    assert cpbenchy.solve(path).values == cpbenchy.solve(path).values == expected
    project.write("m.py", f"def build():\n{text}\n        return model")
    assert cpbenchy.solve(path).values == expected


@pytest.mark.parametrize(
    "text",
    [
        f"{BUILD}model = build(int(open(sys.argv[1]).read()))",
        f"{BUILD}def from_file(path):\n    return build(int(open(path).read()))",
        f"import argparse\n{BUILD}model = build(1)\n{MAIN}parser = argparse.ArgumentParser()\n"
        "    parser.add_argument('path')\n    model = build(int(open(parser.parse_args().path).read()))",
    ],
    ids=["argv", "argument", "argparse"],
)
def test_a_script_gets_its_data_file(project, script, text):
    assert cpbenchy.solve(script(text), project.write("five.txt", "5")).objective == 13


def test_a_data_file_that_is_ignored_is_refused(script):
    with pytest.raises(cpbenchy.FormatError, match=r"does not read its data file small\.xml"):
        cpbenchy.solve(script(f"model = {SMALL}"), "small.xml")


def test_each_load_imports_the_modules_beside_the_script_anew(project, script):
    for folder, most, best in ("a", 5, 13), ("b", 4, 11), ("b", 3, 9):
        project.write(f"{folder}/sizes/__init__.py", f"MOST = {most}")
        script(f"from sizes import MOST\n{BUILD}cp.Model(x > 0).solve()\nbase = build(MOST)", f"{folder}/parts.py")
        assert cpbenchy.solve(script("from parts import base", f"{folder}/m.py")).objective == best
    assert not {"parts", "sizes"} & set(sys.modules)


def test_a_pickle(project, script):
    x = cpmpy.intvar(0, 3, shape=2)
    cpmpy.Model(x[0] + x[1] <= 5, maximize=3 * x[0] + 2 * x[1]).to_file("m.pickle")
    (project.folder / "m.bin").write_bytes(gzip.compress((project.folder / "m.pickle").read_bytes()))
    for result in cpbenchy.solve("m.pickle"), cpbenchy.solve("m.bin", format="cpmpy"):
        assert (result.objective, result.values) == (13, {"_1": 3, "_2": 2})
    with pytest.raises(cpbenchy.FormatError, match="expected a known format"):
        cpbenchy.solve("m.bin")
    for content, message in (pickle.dumps([1]), "found a list"), (pickle.dumps(x)[:40], "cannot be unpickled"):
        (project.folder / "m.pkl").write_bytes(content)
        with pytest.raises(cpbenchy.FormatError, match=rf"m\.pkl: .*{message}"):
            cpbenchy.solve("m.pkl")


def test_a_pickles_variables_are_not_confused_with_those_that_a_solver_adds(project, script):
    """Both processes start to count their unnamed variables at BV0."""
    script("b = cp.boolvar()\ncp.Model(~b | (y < 2), (x > 1) == (y > 2), maximize=x + 9 * b).to_file('m.pickle')")
    subprocess.run([sys.executable, "m.py"], check=True)
    outcome = project.solve("m.pickle")
    assert (outcome.status, outcome.objectives[-1:], outcome.err) == ("OPTIMUM FOUND", [10], "")


def test_read_says_that_there_is_no_problem(project, script):
    with pytest.raises(cpbenchy.UsageError, match="gives a CPMpy model, and no Problem"):
        cpbenchy.read(script(TRAP))
    assert not (project.folder / "ran").exists()


def test_solve_prints_only_the_answer_and_check_takes_it(project, script):
    project.write("five.txt", "5")
    script(f"{BUILD}model = build(int(open('five.txt').read()))\nprint('v x = 0')\nmodel.solve()")
    outcome = project.solve("m.py")
    assert (outcome.out.endswith(ANSWER), "x = 0" in outcome.out, outcome.err) == (True, False, "v x = 0\n")
    project.write("out", outcome.out)
    project.write("cpbenchy.toml", "solver = 'none such'")
    assert project.command("check", "m.py", "out", "--search", 30).out.startswith("right: OPTIMUM FOUND, and a search")


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("y = 2", "y = 3", "the constraint '(x) + (y) <= 5' is violated"),
        ("y = 2", "y = -1", "y = -1 is outside its domain 0..3"),
        ("y = 2", "y = 1", "the last objective value printed is 13, but the solution's is 11"),
        ("v y = 2\n", "", "expected a value for y, found none"),
        ("y = 2", "y = 2\nv z = 1", "the model has no variable z"),
        ("y = 2", "x = 2", "expected one value for x, found another"),
        ("y = 2", "y 2", "expected NAME = INTEGER, found 'y 2'"),
    ],
)
def test_a_wrong_answer_is_caught(script, old, new, fault):
    answer = read_answer("cpmpy", ANSWER.replace(old, new))
    assert judge(Instance(script(f"model = {SMALL}"), "cpmpy"), answer).faults == [fault]


@settings(QUIET, max_examples=5 * EXAMPLES)
@given(case=instances("cpmpy"))
def test_the_answers_are_those_of_brute_force(tmp_path, case):
    assert cpbenchy.solve(case.save(tmp_path).path)[:2] == (case.status, case.optimum)


def test_the_identity_covers_what_a_script_imports_and_reads(project, script):
    def identity(path="models/m.py"):
        return Identities().of_instance(Instance(path, "cpmpy"))

    text = f"{TRAP}import parts.sizes\nopen('here.txt')\nPath(__file__).parent / 'data' / 'a.json'\nopen('log', 'w')"
    script(text, "models/m.py")
    project.write("models/parts/sizes.py", "def f():\n    import deep")
    seen = [identity()]
    for name in "models/deep.py", "here.txt", "models/data/a.json":
        project.write(name, "1")
        seen.append(identity())
    assert len(set(seen)) == 4
    for name in "models/other.py", "log":
        project.write(name, "1")
    assert (identity(), (project.folder / "ran").exists()) == (seen[-1], False)

    (project.folder / "models/m.pkl").write_bytes(b"\x80\x02cdeep\nConstraint\n.")
    before = identity("models/m.pkl")
    project.write("models/deep.py", "2")
    assert identity("models/m.pkl") != before


def test_an_experiment_is_repeated_when_an_imported_module_changes(project, script):
    script(f"from sizes import LESS\n{BUILD}print('hello')\nmodel = build(int(open(sys.argv[1]).read()) - LESS)")
    project.write("data/five.txt", "5")
    for less, objectives in (0, [13]), (0, [13]), (1, [11, 13]):
        project.write("sizes.py", f"LESS = {less}")
        results = project.run("m.py", "data", "-s", "ortools")
        assert sorted(one.objective for one in results) == objectives
    assert {(one.instance, one.format, one.checked, one.sense) for one in results} == {
        ("five.txt", "cpmpy", True, "max")
    }
    assert "allow that with --format cpmpy" in project.command("check", "results").out
    assert "1 verified solution" in project.command("check", "results", "--format", "cpmpy").out


@pytest.mark.parametrize(
    "args",
    [["found"], ["found/*"], ["found/plain"], ["found", "--format", "cpmpy"], ["found", "--loader", "plugin.py:Idle"]],
    ids=" ".join,
)
def test_a_file_that_was_only_found_is_never_run(project, script, args):
    project.plugin("class Idle(cpbenchy.Loader):\n    def load(self, instance): pass")
    script(f"{TRAP}model = {SMALL}", "found/m.py")
    for name in "m.pickle", "plain":
        (project.folder / "found" / name).write_bytes(pickle.dumps(Trap()))
    project.command("run", *args, "-s", "ortools")
    assert not (project.folder / "ran").exists()


def test_a_pattern_is_run_if_its_format_is_given(project, script):
    script(f"model = {SMALL}", "found/m.py")
    assert [one.objective for one in project.run("found/*.py", "--format", "cpmpy", "-s", "ortools")] == [13]


@pytest.mark.parametrize("solver", ["ortools", "liar"])
def test_a_loaders_model_is_what_solutions_are_checked_against(project, solver):
    """The file allows x = 3, y = 2. The loader's model does not, and allows x = 4, which the file does not."""

    class Other(cpbenchy.Loader):
        def load(self, instance):
            x, y = cpmpy.intvar(0, 4, name="x"), cpmpy.intvar(0, 3, name="y")
            return cpmpy.Model(x + y <= 4, maximize=3 * x + 2 * y)

    class Liar(cpbenchy.Engine):
        def search(self, task):
            assert task.report({"x": 3, "y": 2}) is None
            task.report({"x": 4, "y": 0})

    result = cpbenchy.solve(project.folder / "small.xml", solver=solver, plugins=Liar, loader=Other)
    assert (result.objective, result.values, result.error) == (12, {"x": 4, "y": 0}, None)


@pytest.mark.parametrize(
    ("method", "y", "verdict"),
    [("AddAllDifferent", 2, "right"), ("AddAllDifferent", 3, "wrong"), ("of_another_solver", 2, "unchecked")],
)
def test_a_solver_checks_a_direct_constraint(script, method, y, verdict):
    instance = Instance(script(f"model = cp.Model(cp.DirectConstraint('{method}', [x, y]))"), "cpmpy")
    found = judge(instance, read_answer(instance, f"s SATISFIABLE\nv x = 3\nv y = {y}\n"))
    assert ("unchecked" if found.obstacle else "right" if found.is_verified else "wrong") == verdict, found
