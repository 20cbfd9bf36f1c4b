"""Engines that take turns, are stopped, crash or lie."""

import os
import signal
import time

import psutil
import pytest

from cpbenchy.testing.tester import outcome_of, read_until
from project import has_engine, pigeons

# One pigeon stays outside. Such a solution is found at once, and no clause learner proves it best.
CROWD = pigeons(14, hard="h", soft=1)


@pytest.mark.parametrize("solver", ["rc2", "pysat", "uwrmaxsat", "evalmaxsat", "aperture"])
def test_each_maxsat_engine_answers_a_signal_with_a_solution(project, solver):
    if not has_engine(solver):
        pytest.skip("not installed")
    process = project.start("solve", project.write("a.wcnf", CROWD), "-s", solver)
    so_far = read_until(process, "o ")
    time.sleep(0.3)
    os.killpg(process.pid, signal.SIGTERM)
    outcome = outcome_of(process, so_far)
    assert (outcome.status, outcome.code, outcome.err) in [("SATISFIABLE", 10, ""), ("OPTIMUM FOUND", 30, "")]
    (bits,) = outcome.lines("v")
    assert outcome.objectives[-1] == sum("1" not in bits[start : start + 14] for start in range(0, 210, 14))


@pytest.mark.parametrize("solver", ["pysat", "pysat:kissat404", "pysat:glucose4"])
def test_each_sat_solver_can_be_stopped(project, solver):
    process = project.start("solve", project.write("a.cnf", pigeons(14)), "-s", solver)
    so_far = read_until(process, "c solving")
    os.killpg(process.pid, signal.SIGINT)
    outcome = outcome_of(process, so_far)
    assert (outcome.status, outcome.code, outcome.err) == ("UNKNOWN", 0, "")


def with_engines(project, *bodies, traits=None):
    """Arguments that race these functions of `task`."""
    plugin = "import numpy as np\n"
    for i, body in enumerate(bodies):
        plugin += f"class E{i}(cpbenchy.Engine):\n    {traits[i] if traits else '_'} = True\n"
        plugin += f"    def search(self, task): {body}\n"
    names = "+".join(f"e{i}" for i in range(len(bodies)))
    return project.write("a.wcnf", "h 1 2 0\n3 -1 0\n5 -2 0\n"), *project.plugin(plugin), "-s", names


WORSE, BEST, WRONG = (f"task.submit(np.array({values}))" for values in ([0, 0, 1], [0, 1, 0], [0, 0, 0]))


@pytest.mark.parametrize(
    ("bodies", "status", "objectives", "complaint"),
    [
        ([f"{WORSE}; os.abort()", f"{BEST}; return True"], "OPTIMUM FOUND", [5, 3], "signal 6"),
        ([f"{WORSE}; os.abort()", "os.abort()"], "SATISFIABLE", [5], "signal 6"),
        ([f"{WRONG}; return True", WORSE], "SATISFIABLE", [5], "no solution"),
        ([BEST, f"{WORSE}; return True"], "SATISFIABLE", [3], "a checked solution refutes"),
        ([BEST, "return True"], "SATISFIABLE", [3], "a checked solution refutes"),
        ([BEST, "task.report_bound(5)"], "SATISFIABLE", [3], "a checked solution refutes"),
        (["task.report_bound(3); time.sleep(99)", f"{BEST}; time.sleep(99)"], "OPTIMUM FOUND", [3], ""),
        ([WORSE, f"assert task.start.tolist() == [0, 0, 1]; {BEST}"], "SATISFIABLE", [5, 3], ""),
    ],
    ids=range(8),
)
def test_what_counts_of_what_engines_say(project, bodies, status, objectives, complaint):
    outcome = project.solve(*with_engines(project, *bodies))
    assert (outcome.status, outcome.objectives) == (status, objectives)
    assert complaint in outcome.err if complaint else outcome.err == ""


@pytest.mark.parametrize("cores", [1, 2])
def test_an_engine_starts_again_from_a_heuristics_solution(project, cores):
    prover = "task.start is None and time.sleep(99); task.submit(task.start); return True"
    arguments = with_engines(project, prover, f"{BEST}; time.sleep(99)", traits=["restarts", "is_heuristic"])
    outcome = project.solve(*arguments, "--cores", cores)
    assert (outcome.status, outcome.objectives, outcome.err) == ("OPTIMUM FOUND", [3], "")


@pytest.mark.parametrize(("ending", "objectives"), [("return False", [5]), ("os.abort()", [5, 3])])
def test_a_heuristic_outlasts_only_an_engine_that_failed(project, ending, objectives):
    arguments = with_engines(project, f"{WORSE}; {ending}", BEST, traits=["restarts", "is_heuristic"])
    assert project.solve(*arguments).objectives == objectives


@pytest.mark.parametrize("cores", [1, 2])
def test_as_many_engines_run_as_there_are_cores(project, cores):
    waiting = "time.sleep(99)"
    process = project.start("solve", *with_engines(project, waiting, waiting, f"{WORSE}; {waiting}"), "--cores", cores)
    so_far = read_until(process, "o ")
    (worker,) = psutil.Process(process.pid).children()
    counts = []
    for _ in range(21):
        counts.append(sum(child.status() != psutil.STATUS_STOPPED for child in worker.children()))
        time.sleep(0.02)
    process.terminate()
    assert (outcome_of(process, so_far).status, sorted(counts)[10]) == ("SATISFIABLE", cores)


def test_a_parameter_reaches_the_engine_that_it_names(project):
    project.write("a.wcnf", CROWD)
    assert (
        "RC2 has no parameter 'exhuast'; did you mean exhaust?"
        in project.solve("a.wcnf", "-s", "rc2", "-P", "exhuast=1").err
    )
    assert "CaDiCaL's option phase" in project.solve("a.wcnf", "-P", "pysat.phase=up").err
    assert project.solve("small.xml", "-P", "exact.anything=1").err == ""


@pytest.mark.parametrize(
    ("solver", "said"),
    [
        ("walk+ortools", "s OPTIMUM FOUND"),
        ("walk+ortool", "unknown solver 'ortool'; did you mean"),
        ("ortools+tabu", "solving with ortools at"),
        ("genetic+tabu", "takes only a shop"),
        ("ortools+walk -P walk.sead=1", "expected only a natural number `seed`"),
    ],
)
def test_engines_of_the_users_choice_take_turns(project, solver, said):
    outcome = project.solve(project.write("a.wcnf", "h 1 2 0\n3 -1 0\n5 -2 0\n"), "-s", *solver.split())
    assert said in outcome.out + outcome.err


def test_a_sat_solver_beside_a_heuristic_does_not_stop_at_its_first_solution(project):
    outcome = project.solve(project.write("a.wcnf", pigeons(4, hard="h", soft=1)), "-s", "pysat+walk")
    assert (outcome.status, outcome.objectives[-1]) == ("OPTIMUM FOUND", 1)


def test_an_engine_that_hoards_memory_is_dropped_before_the_limit(project):
    # The first engine waits for a lock that the second holds as long as it lives.
    waits = f"list(iter(lambda: os.path.exists('held'), True)); fcntl.flock(open('lock'), fcntl.LOCK_EX); {BEST}"
    hoards = "fcntl.flock(lock := open('lock', 'w'), fcntl.LOCK_EX); open('held', 'w'); _ = np.ones(48_000_000)"
    bodies = f"import fcntl; {waits}; return True", f"import fcntl; {hoards}; time.sleep(60)"
    outcome = project.solve(*with_engines(project, *bodies), "-m", 500, "-t", 30)
    assert (outcome.status, "going on without e1" in outcome.err) == ("OPTIMUM FOUND", True)
