"""However an output or a search of the user's is written, there is one whole answer, and it fits the last `o` line."""

import os
import re
import subprocess
import sys
import time

import pytest

import cpbenchy
from cpbenchy.observers import MaxSATOutput, MiniZincOutput
from project import slow, wait_for

WCNF = "h 1 2 0\n3 -1 0\n4 -2 0\n"  # the values 11 cost 7, and 01 cost 4
SEARCH = """
import ctypes, multiprocessing
from cpbenchy.observers import MaxSATOutput, MiniZincOutput
def report(ctx, *values):
    for variable, value in zip(formats.instance_variables(ctx.model), values):
        variable._value = value
    ctx.report_solution()

@hookimpl
def cpbenchy_worker_solve(ctx):
    report(ctx, 1, 1)
    {between}
    report(ctx, 0, 1)
    {ending}
"""
RETURN, CRASH, STOP = "return True", "ctypes.string_at(0)", "os.kill(os.getppid(), 15); time.sleep(30)"
OWN_WRITE = "def write(self, ctx, *lines): print(*lines, sep='\\n')"
NOTES_ITS_VALUES = """values = ["none"]
    def solution(self, ctx): time.sleep(0.06); return self.values
    def on_solution(self, ctx, objective): {}; {}"""
NOTE, ANNOUNCE = "self.values = super().solution(ctx)", "super().on_solution(ctx, objective)"
IN_PIECES = "def on_finish(self, ctx): self.write(ctx, 's SATISFIABLE', 'v 0'); time.sleep(30); self.write(ctx, 'v 1')"
FROM_A_CHILD = "child = multiprocessing.get_context('fork').Process(target=report, args=(ctx, 1, 0)); child.start()"


@pytest.mark.parametrize(
    ("output", "between", "ending"),
    [
        (OWN_WRITE, "", CRASH),
        slow(OWN_WRITE, "", RETURN),
        (NOTES_ITS_VALUES.format(NOTE, ANNOUNCE), "", RETURN),
        (NOTES_ITS_VALUES.format(ANNOUNCE, NOTE), "", CRASH),
        (IN_PIECES, "", STOP),
        ("pass", "print('s SATISFIABLE\\nv 11')", CRASH),
        ("pass", FROM_A_CHILD + "; child.join()", RETURN),
    ],
)
def test_the_answer_is_the_last_solution(project, output, between, ending):
    plugin = SEARCH.format(between=between, ending=ending) + f"class Own(MaxSATOutput):\n    {output}\n"
    outcome = project.solve(project.write("a.wcnf", WCNF), *project.plugin(plugin))
    assert (outcome.out.split("\n", 1)[1], outcome.code) == ("o 7\no 4\ns SATISFIABLE\nv 01\n", 10), outcome


@pytest.mark.parametrize("ending", [CRASH, STOP])
def test_an_o_line_waits_for_the_values_that_an_output_notes_after_it(project, ending):
    output = NOTES_ITS_VALUES.format(ANNOUNCE, f"objective == 4 and exec({ending!r}); {NOTE}")
    plugin = SEARCH.format(between="", ending=RETURN) + f"class Own(MaxSATOutput):\n    {output}\n"
    outcome = project.solve(project.write("a.wcnf", WCNF), *project.plugin(plugin))
    assert outcome.out.split("\n", 1)[1] == "o 7\ns SATISFIABLE\nv 11\n", outcome


def test_an_early_answer_of_an_output_gives_way_to_the_last_one(project):
    output = f"def on_solution(self, ctx, objective): {ANNOUNCE}; self.on_finish(ctx)"
    plugin = SEARCH.format(between="", ending=RETURN) + f"class Own(MaxSATOutput):\n    {output}\n"
    outcome = project.solve(project.write("a.wcnf", WCNF), *project.plugin(plugin))
    assert outcome.out.split("\n", 1)[1] == "o 7\no 4\ns SATISFIABLE\nv 01\n", outcome


def test_an_output_formats_each_solution_once_and_the_last_one_again(project):
    output = f"""def on_solution(self, ctx, objective): {ANNOUNCE}
    def solution(self, ctx): ctx.log(f"formats {{ctx.objective}}"); return super().solution(ctx)"""
    plugin = SEARCH.format(between="", ending=RETURN) + f"class Own(MaxSATOutput):\n    {output}\n"
    outcome = project.solve(project.write("a.wcnf", WCNF), *project.plugin(plugin))
    assert re.findall(r"formats (\d)", outcome.err) in (["7", "4", "4"], ["7", "4"])  # slow lines are kept


@pytest.mark.parametrize(
    ("output", "name", "text", "end"),
    [
        (MaxSATOutput, "a.wcnf", WCNF, "o 3\ns OPTIMUM FOUND\nv 10\n"),
        (MiniZincOutput, "a.fzn", "var 2..2: x :: output_var;\nsolve satisfy;\n", "x = 2;\n----------\n"),
    ],
)
def test_one_output_object_answers_in_each_of_several_runs(project, capsys, output, name, text, end):
    path, plugin = project.folder / project.write(name, text), output()
    for _ in range(2):
        cpbenchy.solve(path, plugins=[plugin])
        assert end in capsys.readouterr().out


def test_no_second_verdict_follows_that_of_a_slow_minizinc_output(project):
    slow_end = f"class Own(MiniZincOutput):\n    def on_finish(self, ctx): super().on_finish(ctx); {STOP}\n"
    plugin = project.plugin("from cpbenchy.observers import MiniZincOutput\n" + slow_end)
    path = project.write("a.fzn", "var 0..1: x :: output_var;\nconstraint int_le(2, x);\nsolve satisfy;\n")
    outcome = project.solve(path, *plugin)
    assert [line for line in outcome.out.splitlines() if line[0] != "%"] == ["=====UNSATISFIABLE====="]


@pytest.mark.parametrize("is_blocking", [True, slow(False)])
def test_a_warning_does_not_break_into_a_long_answer_in_the_same_pipe(project, is_blocking):
    output = "class Own(MaxSATOutput):\n    def solution(self, ctx): return ['01' * 100_000]\n"
    blocked = "os.kill(os.getppid(), 15); open('stopped', 'w'); ctypes.PyDLL(None).sleep(30)"
    plugin = project.plugin(SEARCH.format(between="", ending=blocked) + output)
    command = [sys.executable, "-m", "cpbenchy", "solve", project.write("a.wcnf", WCNF), "--grace=0.2", *plugin]
    reading, writing = os.pipe()
    os.set_blocking(writing, is_blocking)
    with subprocess.Popen(command, cwd=project.folder, stdout=writing, stderr=writing), open(reading) as pipe:
        os.close(writing)
        wait_for((project.folder / "stopped").exists)
        time.sleep(0.6)
        assert "v " + "01" * 100_000 in pipe.read().splitlines()


@pytest.mark.parametrize(("redirection", "code"), [(">&-", 1), ("<&- 2>&-", 30), slow("1<&0", 1)])
def test_a_run_ends_though_a_standard_stream_is_closed(project, redirection, code):
    script = f'exec "$0" -m cpbenchy solve "$1" {redirection}'
    command = ["sh", "-c", script, sys.executable, project.write("a.wcnf", WCNF)]
    done = subprocess.run(command, input="", capture_output=True, text=True, timeout=30)
    assert done.returncode == code, done
    assert "cannot write the answer" in done.stderr if code == 1 else done.stdout.endswith("s OPTIMUM FOUND\nv 10\n")
