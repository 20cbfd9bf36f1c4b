import lzma
import subprocess

import pytest

from project import SMALL, solution_of


def csp(variables, constraints=""):
    return f"""<instance format="XCSP3" type="CSP">
        <variables> {variables} </variables>
        <constraints> {constraints} </constraints> </instance>"""


@pytest.mark.parametrize("solver", ["auto", "cpmpy:ortools"])
def test_names_symbols_and_holes_come_back_as_written(project, solver):
    variables = """<array id="m" size="[2][2]"> <domain for="m[0][] m[1][1]"> 7 </domain> </array>
        <var id="IV0"> 1 5 </var> <var id="BV0"> 0 1 </var> <var id="c" type="symbolic"> red green </var>"""
    constraints = "<intension> and(ne(c,red),eq(mul(IV0,IV0,BV0),25)) </intension>"
    outcome = project.solve(project.write("a.xml", csp(variables, constraints)), "-s", solver)
    assert (outcome.status, outcome.objectives, outcome.code) == ("SATISFIABLE", [], 0)
    assert solution_of(outcome) == {
        "m[0][0]": "7",
        "m[0][1]": "7",
        "m[1][1]": "7",
        "IV0": "5",
        "BV0": "1",
        "c": "green",
    }


def test_an_unsatisfiable_instance(project):
    outcome = project.solve(project.write("a.xml", csp('<var id="x"> 1 3 </var>', "<intension> eq(x,2) </intension>")))
    assert (outcome.status, outcome.lines("v"), outcome.code) == ("UNSATISFIABLE", [], 0)


def test_an_unsupported_construct_is_named(project):
    project.write("a.xml", csp('<var id="x"> 1 3 </var>', "<or><sum><list>x</list></sum></or>"))
    outcome = project.solve("a.xml")
    assert (outcome.status, outcome.code) == ("UNSUPPORTED", 0)
    assert outcome.lines("c") == ["unsupported: a.xml:3: the constraint <or>"]


def test_a_broken_file_gets_no_claim(project):
    project.write("a.xml", csp('<var id="x"> 1 3 </var>', "<intension> eq(y,2) </intension>"))
    outcome = project.solve("a.xml")
    assert (outcome.status, outcome.code) == ("UNKNOWN", 2)
    assert outcome.err == "a.xml:3: expected a declared variable, found 'y'\n"


def test_the_content_decides_the_format_and_then_the_extension(project):
    (project.folder / "plain.cnf").write_bytes(lzma.compress(SMALL.encode(), lzma.FORMAT_ALONE))
    (project.folder / "wide.XML").write_bytes(SMALL.encode("utf-16"))
    assert project.solve("plain.cnf").status == project.solve("wide.XML").status == "OPTIMUM FOUND"
    outcome = project.solve(project.write("notes.txt", "hello"))
    assert outcome.code == 2
    assert "notes.txt: expected a known format" in outcome.err


def test_an_instance_can_come_through_a_pipe(project):
    process = project.start("solve", "/dev/stdin", "--format", "xcsp3", stdin=subprocess.PIPE)
    assert "s OPTIMUM FOUND" in process.communicate(SMALL)[0]
