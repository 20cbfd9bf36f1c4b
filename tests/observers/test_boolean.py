"""The protocols of the SAT, MaxSAT and PB competitions."""

import pytest


@pytest.mark.parametrize(
    ("name", "text", "lines", "code"),
    [
        ("a.cnf", "p cnf 3 3\n1 0 -2 0 3 0\n", ["s SATISFIABLE", "v 1 -2 3 0"], 10),
        ("a.cnf", "p cnf 0 0\n", ["s SATISFIABLE", "v 0"], 10),
        ("a.cnf", "p cnf 1 2\n1 0 -1 0\n", ["s UNSATISFIABLE"], 20),
        ("a.wcnf", "h 1 2 0\n3 -1 0\n5 -2 0\n", ["o 3", "s OPTIMUM FOUND", "v 10"], 30),
        ("a.wcnf", "", ["o 0", "s OPTIMUM FOUND", "v"], 30),
        ("a.wcnf", "h 0\n1 1 0\n", ["s UNSATISFIABLE"], 20),
        ("a.opb", "max: 2 x1 -3 x2 ;\n1 x1 1 x2 >= 1 ;", ["o 2", "s OPTIMUM FOUND", "v x1 -x2"], 0),
        ("a.opb", "1 x1 -1 x2 >= 1 ;", ["s SATISFIABLE", "v x1 -x2"], 0),
        ("a.opb", f"min: -1{'0' * 5000} x1 ;\n1 x1 >= 0;", [f"o -1{'0' * 5000}", "s OPTIMUM FOUND", "v x1"], 0),
        ("a.wbo", "soft: 3 ;\n[3] 1 x1 >= 1 ;\n[4] -1 x1 >= 0 ;", ["s UNSATISFIABLE"], 0),
    ],
    ids=range(10),
)
def test_the_last_lines_and_the_exit_code(project, name, text, lines, code):
    outcome = project.solve(project.write(name, text))
    assert outcome.status
    assert (outcome.out.splitlines()[-len(lines) :], outcome.code, outcome.err) == (lines, code, "")


def test_a_sat_model_has_short_lines_and_a_maxsat_model_one(project):
    project.write("a.cnf", "p cnf 5000 0\n")
    lines = project.solve("a.cnf").lines("v")
    assert max(map(len, lines)) < 4094
    assert [abs(int(word)) for line in lines for word in line.split()] == [*range(1, 5001), 0]
    assert list(map(len, project.solve("a.cnf", "--format", "wcnf").lines("v"))) == [5000]


@pytest.mark.parametrize(
    ("name", "text", "status"), [("a.wcnf", f"{2**70} 1 0", "UNKNOWN"), ("a.opb", f"{2**70} x1 >= 1;", "UNSUPPORTED")]
)
def test_an_engine_never_gets_numbers_that_are_too_large_for_it(project, name, text, status):
    for solver in ("ortools", "cpmpy:ortools"):
        outcome = project.solve(project.write(name, text), "-s", solver)
        assert (outcome.status, outcome.code) == (status, 0)
        assert "cannot handle exactly" in outcome.out


def test_an_output_of_ones_own_keeps_the_exit_code(project):
    plugin = """
        from cpbenchy.observers import CompetitionOutput
        class Names(CompetitionOutput):
            formats = ("cnf",)
            def solution(self, ctx):
                return [str(formats.solution_dict(formats.instance_variables(ctx.model)))]
    """
    outcome = project.solve(project.write("a.cnf", "p cnf 2 2\n-1 0 2 0\n"), *project.plugin(plugin))
    assert (outcome.lines("v"), outcome.code) == (["{'x1': 0, 'x2': 1}"], 10)
