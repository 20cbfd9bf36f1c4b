"""`cpbenchy.solve` and `cpbenchy.read`. The classes are local, as those of a notebook are in no file."""

import signal
import subprocess
import sys

import cpmpy
import pytest

import cpbenchy
from project import has_engine, pigeons


def test_it_solves_a_file_and_leaves_the_process_alone(project, capfd):
    handlers = list(map(signal.getsignal, (signal.SIGTERM, signal.SIGINT)))
    result = cpbenchy.solve(project.folder / "small.xml", seed=1, params={"linearization_level": 2})
    assert result[:5] == ("optimal", 13, 13, {"x": 3, "y": 2}, "ortools+domains")
    assert list(map(signal.getsignal, (signal.SIGTERM, signal.SIGINT))) == handlers
    assert not signal.pthread_sigmask(signal.SIG_BLOCK, ()) and capfd.readouterr() == ("", "")


def test_it_takes_a_problem_and_a_model(project):
    problem = cpbenchy.read(project.folder / "small.xml")
    assert cpbenchy.solve(problem).objective == 13
    model = problem.to_cpmpy()
    x, y = cpbenchy.formats.instance_variables(model)
    model += x <= 1
    assert (cpbenchy.solve(model).values, x.value(), y.value()) == ({"x": 1, "y": 3}, 1, 3)
    assert cpbenchy.solve(problem).objective == 13
    assert cpbenchy.solve(cpmpy.Model(x > 3)).status == "unsat"


def test_it_takes_classes_and_objects(project):
    class Guess(cpbenchy.Engine):
        def search(self, task):
            task.report([task.params["first"], 1])

    class History(cpbenchy.Observer):
        def on_solution(self, ctx, objective):
            seen.append(objective)

    class Pair(cpbenchy.Loader):
        def load(self, instance):
            x = cpmpy.intvar(0, 9, shape=2, name="x")
            return cpmpy.Model(x[0] > x[1], minimize=x[0] + 10 * x[1])

    seen, path = [], project.folder / "small.xml"
    result = cpbenchy.solve(path, solver=Guess, params={"first": 2}, plugins=[History()], loader=Pair)
    assert (result.status, result.values, result.engine, seen) == ("feasible", {"x[0]": 2, "x[1]": 1}, "guess", [12])
    assert cpbenchy.solve(path, solver="auto+guess", plugins=Guess, params={"guess.first": 1}).status == "optimal"


def test_it_keeps_the_time_limit(project):
    assert cpbenchy.solve(project.folder / "hopeless.xml", time_limit=0.5, solver="ortools").status == "timeout"


def test_errors_are_raised_and_not_printed(project, capfd):
    path = project.write("a.cnf", "p cnf 1 1\n1 x 0\n")
    for function in cpbenchy.read, cpbenchy.solve:
        with pytest.raises(cpbenchy.FormatError, match=r"a\.cnf:2"):
            function(path)
        with pytest.raises(FileNotFoundError):
            function(project.folder / "none.cnf")
    with pytest.raises(cpbenchy.UsageError, match="expected a path"):
        cpbenchy.solve(7)
    with pytest.raises(cpbenchy.UsageError, match="did you mean seed"):
        cpbenchy.solve(path, sead=1)
    assert capfd.readouterr() == ("", "")


INTERRUPTED = """
    import os, signal, sys, time
    import cpbenchy, psutil

    class Interrupt(cpbenchy.Observer):
        def on_solution(self, ctx, objective):
            print(len(psutil.Process().children()))
            os.kill(os.getpid(), signal.SIGINT)
            time.sleep(10)

    signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell may have left it ignored
    try:
        cpbenchy.solve("a.wcnf", solver=sys.argv[1], plugins=Interrupt, time_limit=20)
    except KeyboardInterrupt:
        print(len(psutil.wait_procs(psutil.Process().children(), timeout=10)[1]))
"""


@pytest.mark.parametrize("solver", ["ortools", "cpmpy:exact"])
def test_ctrl_c_ends_the_engine(project, solver):
    """Exact is created in the caller's process, where it would take over the signals."""
    if not has_engine(solver):
        pytest.skip("not installed")
    project.write("a.wcnf", pigeons(14, hard="h", soft=1))
    command = [sys.executable, project.write("script.py", INTERRUPTED), solver]
    assert subprocess.run(command, cwd=project.folder, capture_output=True, text=True).stdout == "1\n0\n"
