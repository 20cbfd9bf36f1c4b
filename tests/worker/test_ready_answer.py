"""A solution that has been announced is printed whole, whatever the worker and the reader are doing at the stop."""

import os
import re
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cpbenchy.observers.literals import literal_lines
from cpbenchy.testing.tester import Outcome, outcome_of, read_until
from project import check_solution, golomb, pigeons, slow, solution_of, thorough, wait_for

# It reports that all variables are 1, and then does something from which it never comes back.
SEARCH = """
import ctypes
from pysat.examples.genhard import PHP
from pysat.solvers import Cadical195

@hookimpl
def cpbenchy_worker_solve(ctx):
    solver = Cadical195(bootstrap_with=PHP(14).clauses)
    for variable in formats.instance_variables(ctx.model):
        variable._value = 1
    ctx.report_solution()
    print("c reported")
    {}
"""
HOLD_THE_GIL = "solver.solve()"
OWN_OUTPUT = """
from cpbenchy.observers import CompetitionOutput
class Own(CompetitionOutput):
    name, formats = "own", ("xcsp3",)
    def solution(self, ctx):
        {}
        return [str(variable.value()) for variable in formats.instance_variables(ctx.model)]
"""


def stopped(project, *args, after="c reported"):
    process = project.start(*args)
    so_far = read_until(process, after)
    time.sleep(0.2)
    process.terminate()
    return outcome_of(process, so_far)


@pytest.mark.parametrize(
    ("name", "text", "answer", "code"),
    [
        ("a.wcnf", "h 1 2 0\n3 -1 0\n4 -2 0\n", "o 7\nc reported\ns SATISFIABLE\nv 11\n", 10),
        ("a.cnf", "p cnf 2 1\n1 2 0\n", "c reported\ns SATISFIABLE\nv 1 2 0\n", 10),
        slow("a.opb", "min: +1 x1 +2 x2 ;\n+1 x1 +1 x2 >= 1 ;\n", "o 3\nc reported\ns SATISFIABLE\nv x1 x2\n", 0),
    ],
)
def test_a_solution_survives_a_native_call_that_holds_the_gil(project, name, text, answer, code):
    outcome = stopped(project, "solve", project.write(name, text), *project.plugin(SEARCH.format(HOLD_THE_GIL)))
    assert (outcome.out.split("\n", 1)[1], outcome.code) == (answer, code)


@pytest.mark.parametrize("crash", ["ctypes.string_at(0)", slow("os._exit(0)")])
def test_a_solution_survives_a_crash_of_the_worker(project, crash):
    outcome = project.solve("small.xml", *project.plugin(SEARCH.format(crash)))
    assert (outcome.objectives, outcome.status, solution_of(outcome)) == ([5], "SATISFIABLE", {"x": "1", "y": "1"})


def test_the_prepared_answer_is_that_of_the_users_output_and_starts_a_line(project):
    search = SEARCH.format(f"print('c dots', end='...', flush=True); {HOLD_THE_GIL}")
    outcome = stopped(project, "solve", "small.xml", *project.plugin(search + OWN_OUTPUT.format("")))
    assert outcome.out.endswith("o 5\nc reported\nc dots...\ns SATISFIABLE\nv 1\nv 1\n")


def test_flatzinc_has_its_last_solution_ready(project):
    project.plugin(SEARCH.format(HOLD_THE_GIL), "cpbenchy_conf.py")
    path = project.write("a.fzn", "var 0..3: x :: output_var;\nsolve maximize x;\n")
    outcome = stopped(project, "flatzinc", "-f", path)
    assert (outcome.out.split("c reported\n")[1], outcome.code) == ("x = 1;\n----------\n", 0)


@thorough
def test_an_experiment_keeps_the_solution_of_a_blocked_worker(project):
    plugin = project.plugin(SEARCH.format(HOLD_THE_GIL) + OWN_OUTPUT.format(""))
    (result,) = project.run("small.xml", "-t", 6, "--grace", 2, *plugin)
    assert (result.status, result.objective, result.checked) == ("feasible", 5, True)
    assert next(project.folder.glob("results/logs/*.own.out")).read_text().endswith("o 5\ns SATISFIABLE\nv 1\nv 1\n")


def test_an_output_that_takes_longer_than_the_grace_period_still_answers(project):
    outcome = stopped(project, "solve", "hard.xml", *project.plugin(OWN_OUTPUT.format("time.sleep(1.2)")), after="o ")
    assert (outcome.status, int(outcome.lines("v")[-1])) == ("SATISFIABLE", outcome.objectives[-1])


def test_a_slow_output_skips_solutions_and_an_observer_sees_them_all(project):
    count = "class Count(Observer):\n    def on_solution(self, ctx, objective): print('c saw', objective)\n"
    plugin = project.plugin(OWN_OUTPUT.format("time.sleep(1)") + count)
    outcome = project.solve(project.write("a.xml", golomb(7)), "-s", "ortools", *plugin)
    assert (outcome.status, outcome.objectives[-1], outcome.lines("v")[-1]) == ("OPTIMUM FOUND", 25, "25")
    assert len(outcome.objectives) < outcome.out.count("c saw")


def test_an_answer_that_breaks_off_is_replaced(project):
    plugin = OWN_OUTPUT.format("") + "    def on_finish(self, ctx): self.write(ctx, 's OPTIMUM FOUND'); typo"
    outcome = project.solve("small.xml", *project.plugin(plugin))
    assert (outcome.status, solution_of(outcome)) == ("OPTIMUM FOUND", {"x": "3", "y": "2"})
    assert outcome.objectives == sorted(set(outcome.objectives))


def test_a_solution_is_whole_though_the_reader_pauses_past_the_grace_period(project):
    count = 500  # their lines are more than a pipe holds
    variables = "".join(f"var 0..9: x{i}{'_' * 200} :: output_var;\n" for i in range(count))
    process = project.start("flatzinc", "-a", project.write("a.fzn", variables + "solve satisfy;\n"))
    so_far = read_until(process, "x0_+ = ")
    time.sleep(0.5)
    process.terminate()
    wait_for(lambda: not psutil.Process(process.pid).children() or process.poll() is not None)
    outcome = outcome_of(process, so_far)
    *solutions, rest = re.sub(r"%.*\n", "", outcome.out).split("----------\n")
    assert ({solution.count(";\n") for solution in solutions}, rest, outcome.code) == ({count}, "", 0)


@thorough
def test_millions_of_variables_are_printed_within_a_short_grace_period(project):
    count = 3_000_000
    rows = [line.split()[:-1] for line in pigeons(12, "h", "1").splitlines()]
    conflicts = [f"+1 ~x{row[1][1:]} +1 ~x{row[2][1:]} >= 1 ;\n" for row in rows if row[0] == "h"]
    objective = " ".join(f"-1 x{i + 1}" for i in range(12 * 13))
    text = f"* #variable= {count} #constraint= {len(conflicts)}\nmin: {objective} ;\n" + "".join(conflicts)
    outcome = stopped(project, "solve", project.write("a.opb", text), "-s", "walk", "--grace", 0.3, after="o ")
    literals = " ".join(outcome.lines("v")).split()
    assert (outcome.status, len(literals)) == ("SATISFIABLE", count)
    assert -sum(literal[0] == "x" for literal in literals[: 12 * 13]) == outcome.objectives[-1]


@settings(max_examples=10 * settings().max_examples)
@given(
    numbers=st.lists(st.integers(0, 2**63 - 1) | st.integers(-1, 300)),
    words=st.lists(st.text("aé_[1", min_size=1)),
    copies=st.sampled_from([1, 4000]),
)
def test_literals_in_bulk_are_those_that_python_spells(numbers, words, copies):
    names = [f"x{number}" for number in numbers * copies] + words
    truths = np.random.default_rng(0).integers(0, 2, len(names))
    lines = literal_lines([("x", np.array(numbers * copies, np.int64)), ("", words)], truths)
    expected = [name if truth else f"-{name}" for name, truth in zip(names, truths, strict=True)]
    assert [word for line in lines for word in line.split(" ")] == expected
    assert all(line.count(" ") < 300 for line in lines)


@pytest.mark.skipif(sys.platform != "linux", reason="the rule on orphaned groups differs elsewhere")
def test_the_run_goes_on_when_the_shell_that_started_it_exits(project):
    script = f"set -m; {sys.executable} -m cpbenchy solve hard.xml --grace 10 > out 2> err & echo $!; read"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen(["bash", "-c", script], cwd=project.folder, **pipes) as shell:
        run = psutil.Process(int(shell.stdout.readline()))
        try:
            wait_for(lambda: [one.status() for one in run.children(recursive=True)].count("stopped") == 1)
            family = run.children(recursive=True)
            shell.communicate(b"\n")
            time.sleep(0.3)
            assert all(one.is_running() and one.status() != "zombie" for one in [run, family[0]])
            wait_for(lambda: "o " in (project.folder / "out").read_text())
        finally:
            os.killpg(run.pid, signal.SIGTERM)
    wait_for(lambda: "</instantiation>" in (project.folder / "out").read_text())
    assert (project.folder / "err").read_text() == ""
    check_solution(Outcome((project.folder / "out").read_text(), "", 0), project.folder / "hard.xml")


def test_the_answer_is_ready_before_the_solution_is_put_on_a_large_model(project):
    plugin = """
        class Large(Observer):
            def solver_args(self, ctx):
                ctx.model.show = lambda values: (print("c assigning"), time.sleep(99))
    """
    path = project.write("a.cnf", "p cnf 1 1\n1 0\n")
    outcome = stopped(project, "solve", path, *project.plugin(plugin), after="c assigning")
    assert (outcome.status, outcome.lines("v"), outcome.code) == ("SATISFIABLE", ["1 0"], 10)
