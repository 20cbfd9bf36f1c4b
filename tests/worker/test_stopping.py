"""Real signals, limits and processes. No test here measures speed: a slow answer is killed, and so shows as none."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from cpbenchy.testing.tester import outcome_of, read_until
from project import check_solution, slow

GRACE = ("--grace", 10)  # for tests of something else than the grace period, on a busy machine


def survivors(process):
    return [p for p in psutil.process_iter() if _session(p.pid) == process.pid and p.status() != psutil.STATUS_ZOMBIE]


def _session(pid):
    try:
        return os.getsid(pid)
    except ProcessLookupError:
        return None


@pytest.mark.parametrize("solver", ["auto", "cpmpy:ortools"])
@pytest.mark.parametrize("send", [os.kill, os.killpg])
@pytest.mark.parametrize("number", [signal.SIGTERM, slow(signal.SIGINT)])
def test_a_signal_gives_the_best_solution(project, number, send, solver):
    process = project.start("solve", "hard.xml", "-s", solver, *GRACE)
    so_far = read_until(process, "o ")
    send(process.pid, number)
    outcome = outcome_of(process, so_far)
    assert (outcome.status, outcome.code, outcome.err) == ("SATISFIABLE", 0, "")
    check_solution(outcome, project.folder / "hard.xml")
    assert outcome.objectives == sorted(set(outcome.objectives), reverse=True)
    assert not survivors(process)
    assert sorted(os.listdir(project.folder)) == ["hard.xml", "hopeless.xml", "small.xml"]


REPORT = """
    import threading
    class Report(Observer):
        def on_finish(self, ctx):
            print("c finish", ctx.status, ctx.terminated, threading.current_thread() is threading.main_thread())
"""


@pytest.mark.parametrize(("option", "reason"), [("-t", "walltime"), ("--cpu-time-limit", "cputime")])
def test_a_time_limit_ends_the_run_once_and_from_another_thread(project, option, reason):
    outcome = project.solve("hopeless.xml", option, 2, *GRACE, *project.plugin(REPORT))
    assert (outcome.status, outcome.code) == ("UNKNOWN", 0)
    assert [line for line in outcome.lines("c") if "finish" in line] == [f"finish timeout {reason} False"]


def test_the_cpu_limit_counts_children_and_not_sleep(project):
    plugin = """
        import subprocess
        class Spend(Observer):
            def on_load(self, ctx):
                time.sleep(2)
                print("c awake")
                subprocess.run([sys.executable, "-c", "while True: pass"])
    """
    process = project.start("solve", "small.xml", "--cpu-time-limit", 1.5, *GRACE, *project.plugin(plugin))
    outcome = outcome_of(process)
    assert outcome.lines("c") == ["awake", "no solution within the time limit"]
    assert not survivors(process)


@pytest.mark.parametrize(
    ("method", "status", "line"), [("on_load", "memout", "UNKNOWN"), ("on_solution", "feasible", "SATISFIABLE")]
)
def test_the_memory_limit_keeps_the_best_solution(project, method, status, line):
    plugin = f"""
    class Hog(Observer):
        def {method}(self, *_):
            kept = []
            for _ in range(100):
                kept.append(b"x" * 10_000_000)
                time.sleep(0.01)
            time.sleep(60)
    """
    outcome = project.solve("hard.xml", "-m", 500, *GRACE, *project.plugin(REPORT + plugin))
    assert outcome.status == line
    assert f"finish {status} memory False" in outcome.lines("c")


def test_a_signal_while_plugins_are_imported_is_answered(project):
    process = project.start("solve", "small.xml", *project.plugin("print('c importing'); time.sleep(60)"))
    so_far = read_until(process, "c importing")
    process.terminate()
    outcome = outcome_of(process, so_far)
    assert (outcome.status, outcome.code) == ("UNKNOWN", 0)


@pytest.mark.parametrize("stop", ["signal", "limit"])
def test_a_status_comes_even_if_a_native_call_holds_the_gil(project, stop):
    plugin = """
        import ctypes
        class Block(Observer):
            def on_load(self, ctx):
                print("c blocking")
                while True:
                    ctypes.PyDLL(None).system(b"sleep 100")
    """
    process = project.start("solve", "small.xml", *project.plugin(plugin), *(("-t", 2) if stop == "limit" else ()))
    so_far = read_until(process, "c blocking")
    if stop == "signal":
        time.sleep(0.2)
        process.terminate()
    outcome = outcome_of(process, so_far)
    assert (outcome.status, outcome.code) == ("UNKNOWN", 0)
    assert "did not answer" in outcome.err
    assert not survivors(process)


@pytest.mark.parametrize(("options", "rest"), [("", ""), ("tryfirst=True", ""), ("wrapper=True", "; yield")])
def test_a_plugin_that_hangs_at_the_end_does_not_cost_the_answer(project, options, rest):
    plugin = f"@hookimpl({options})\ndef cpbenchy_worker_finish(ctx): time.sleep(100){rest}"
    process = project.start("solve", "hard.xml", "--grace", 2, *project.plugin(plugin))
    so_far = read_until(process, "o ")
    process.terminate()
    outcome = outcome_of(process, so_far)
    assert (outcome.status, outcome.code) == ("SATISFIABLE", 0)
    assert "--grace" in outcome.err


@pytest.mark.parametrize("solver", ["ortools", "cpmpy:ortools"])
def test_the_best_solution_survives_a_crash_of_the_engine(project, solver):
    process = project.start("solve", "hard.xml", "-s", solver)
    so_far = read_until(process, "o ")
    (worker,) = psutil.Process(process.pid).children()
    (engine,) = worker.children()
    engine.kill()
    outcome = outcome_of(process, so_far)
    assert (outcome.status, outcome.code) == ("SATISFIABLE", 0)
    check_solution(outcome, project.folder / "hard.xml")
    assert "the solver was killed by signal 9" in outcome.err


def test_a_crash_of_the_worker_is_not_silent(project):
    plugin = "class Crash(Observer):\n    def on_load(self, ctx): os.kill(os.getpid(), 9)"
    outcome = project.solve("small.xml", *project.plugin(plugin))
    assert (outcome.status, outcome.code) == ("UNKNOWN", 1)
    assert "the worker was killed by signal 9" in outcome.err


@pytest.mark.skipif(sys.platform != "linux", reason="needs prctl")
def test_nothing_survives_a_kill(project):
    process = project.start("solve", "hard.xml")
    read_until(process, "o ")
    family = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    outcome_of(process)  # returns only when the whole family has closed its standard error
    psutil.wait_procs(family, timeout=0.5)
    assert len(family) == 2
    assert not survivors(process)


def test_a_closed_pipe_ends_the_run_quietly(project):
    process = project.start("solve", "hopeless.xml", *GRACE)
    read_until(process, "c solving")
    process.stdout.close()
    assert process.stderr.read() == ""
    assert process.wait() == 0
    assert not survivors(process)


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk_is_no_success(project):
    with open("/dev/full", "w") as full:
        outcome = outcome_of(project.start("solve", "small.xml", stdout=full))
    assert outcome.code == 1
    assert "No space left" in outcome.err


def test_a_process_that_the_shell_started_is_left_alone(project):
    script = f"exec {sys.executable} -m cpbenchy solve small.xml > >(cat > copy; sleep 0.3; echo done)"
    done = subprocess.run(["bash", "-c", script], cwd=project.folder, capture_output=True, text=True, timeout=60)
    assert done.stdout == "done\n"
    assert "s OPTIMUM FOUND" in (project.folder / "copy").read_text()


def test_a_signal_while_python_shuts_down_does_not_cost_the_exit_code(project):
    """Python gives up its handlers before it deletes the last objects."""
    script = """
        import os, sys
        from cpbenchy.__main__ import main
        class Late:
            def __del__(self, kill=os.kill, pid=os.getpid()): kill(pid, 15)
        late = Late()
        sys.exit(main("solve"))
    """
    command = [sys.executable, project.write("late.py", script), project.write("a.cnf", "p cnf 1 1\n1 0\n")]
    assert subprocess.run(command, capture_output=True).returncode == 10
