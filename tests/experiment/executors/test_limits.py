"""Solvers that misbehave, under each executor of this machine."""

import gzip

import pytest

import cpbenchy
from cpbenchy.experiment.executors.contention import is_disturbed
from cpbenchy.experiment.executors.plugin import best_local_executor
from project import SMALL, processes_in, slow, thorough

HAS_RUNEXEC = best_local_executor()[1] is None
needs_cgroups = pytest.mark.skipif(not HAS_RUNEXEC, reason="no cgroups")
executors = pytest.mark.parametrize(
    "executor", ["subprocess", pytest.param("runexec", marks=[thorough, needs_cgroups])]
)


def answer(status, x, y, objective=None):
    values = f"v <instantiation> <list> x y </list> <values> {x} {y} </values> </instantiation>"
    return f"print('o {3 * x + 2 * y if objective is None else objective}\\ns {status}\\n{values}')"


ON_SIGTERM = "signal.signal(15, lambda *_: sys.exit({}))\ntime.sleep(600)"
FORKS = "for _ in range(3):\n  if not os.fork():\n    os.setsid()\n    os.fork() and os._exit(0)\n    {}\n"
SOLVERS = {
    "hangs": ("signal.signal(15, signal.SIG_IGN); time.sleep(600)", ["-t", 0.5], "timeout", "walltime"),
    "answers SIGTERM": (ON_SIGTERM.format(answer("SATISFIABLE", 1, 1)), ["-t", 1], "feasible", "walltime"),
    "is wrapped": (
        "if os.fork(): os._exit(os.wait()[1])\n"
        + ON_SIGTERM.format(f"time.sleep(0.2) or {answer('SATISFIABLE', 1, 1)}"),
        ["-t", 1],
        "feasible",
        "walltime",
    ),
    "proves too late": (ON_SIGTERM.format(answer("OPTIMUM FOUND", 3, 2)), ["-t", 1], "feasible", "walltime"),
    "refutes too late": (ON_SIGTERM.format("print('s UNSATISFIABLE')"), ["-t", 1], "timeout", "walltime"),
    "is cut short": (
        "print('o 5\\ns SATISFIABLE\\nv <instantiation>'); time.sleep(600)",
        ["-t", 1],
        "timeout",
        "walltime",
    ),
    "leaves children": (FORKS.format("time.sleep(600)") + answer("OPTIMUM FOUND", 3, 2), [], "optimal", None),
    "computes in orphans": (
        FORKS.format("while True: pass") + "time.sleep(600)",
        ["--cpu-time-limit", 0.6],
        "timeout",
        "cputime",
    ),
    "eats memory": (
        "hoard = []\nwhile True: hoard.append(b'x' * 2**20); time.sleep(0.001)",
        ["-m", 100],
        "memout",
        "memory",
    ),
    "eats in children": (
        FORKS.format("x = b'x' * 50_000_000; time.sleep(600)") + "time.sleep(600)",
        ["-m", 100],
        "memout",
        "memory",
    ),
    "crashes": ("os.kill(os.getpid(), signal.SIGSEGV)", [], "error", None),
    "prints rubbish": ("sys.stdout.buffer.write(bytes(range(256)) * 99)", [], "error", None),
    "gives up": ("print('s UNKNOWN')", [], "unknown", None),
    "violates": (answer("SATISFIABLE", 3, 3), [], "error", None),
    "miscounts": (answer("SATISFIABLE", 1, 1, objective=6), [], "error", None),
}
QUICK = ("hangs", "answers SIGTERM", "leaves children", "eats memory", "violates")


@executors
@pytest.mark.parametrize("name", [name if name in QUICK else slow(name) for name in SOLVERS])
def test_each_gets_the_right_status(project, executor, name):
    program, limits, status, termination = SOLVERS[name]
    (result,) = project.run(
        "small.xml", *project.rival(program), "-t", 30, *limits, "--grace", 0.5, "--executor", executor
    )
    assert (result.status, result.termination, result.solved) == (status, termination, status == "optimal")
    assert result.checked is (result.has_solution or (False if name in ("violates", "miscounts") else None))
    assert result.reliable == (executor == "runexec" and not is_disturbed(result.waited_s, result.walltime_s))
    assert result.walltime_s < 10
    assert result.cputime_s >= 0.6 or termination != "cputime"
    assert not processes_in(project.folder)


@executors
def test_the_measurements_are_those_of_the_run(project, executor):
    program = "x = b'x' * 150 * 2**20\nwhile time.process_time() < 0.5: pass\ntime.sleep(0.3)\nprint('s UNKNOWN')"
    (result,) = project.run("small.xml", *project.rival(program), "--executor", executor)
    assert 0.5 <= result.cputime_s < 0.7 and result.walltime_s >= 0.8 and 150 < result.memory_mib < 180


@executors
def test_a_rival_gets_its_own_core_the_plain_file_and_the_limits(project, executor):
    (project.folder / "a b$(x).xml.gz").write_bytes(gzip.compress(SMALL.encode()))
    program = """
        print("o 2"); time.sleep(0.3); print("\\x1b[92mo 5\\x1b[0m")
        told = *sys.argv[2:], os.environ["TIMELIMIT"], os.environ["HOME"]
        print("c", open(sys.argv[1]).read(9), *told, len(os.sched_getaffinity(0)))
        print("s SATISFIABLE\\nv <instantiation> <list> x y </list> <values> 1x2 </values> </instantiation>")
    """
    flag, command = project.rival(program)
    plugin = project.plugin(
        "class Seen(Observer):\n def on_event(self, run, event): run.extra[str(event.data['objective'])] = event.t"
    )
    (result,) = project.run(
        "a b$(x).xml.gz",
        flag,
        f"{command} -t{{time_limit}} {{seed}}",
        "-t",
        7,
        "--seed",
        3,
        "--executor",
        executor,
        *plugin,
    )
    assert (
        f"c <instance -t7 3 7 {project.env['HOME']} 1\n"
        in (project.folder / f"results/logs/{result.run_id}.out").read_text()
    )
    assert (result.status, result.objective, result.sense, result.checked) == ("feasible", 5, "max", True)
    assert result.extra["2"] < result.best_found_s - 0.1


def test_output_without_end_is_stopped(project, monkeypatch):
    monkeypatch.setattr("cpbenchy.experiment.executors.watch.MAX_OUTPUT_BYTES", 1 << 20)
    monkeypatch.chdir(project.folder)
    (result,) = cpbenchy.run("small.xml", args=project.rival("while True: print('c more' * 9)"))
    assert (result.status, result.termination) == ("error", "output")


@executors
@thorough
def test_a_worker_that_eats_memory_or_blocks(project, executor):
    plugin = project.plugin("""
        @hookimpl
        def cpbenchy_worker_load(ctx):
            hoard = []
            while ctx.spec.seed == 1: hoard.append(b"x" * 2**20); time.sleep(0.002)
            if ctx.spec.seed == 2: 9 ** 9 ** 9
            os.abort()
    """)
    results = project.run(
        "small.xml", *plugin, "-m", 150, "-t", 2.5, *(f"--seed={seed}" for seed in (1, 2, 3)), "--executor", executor
    )
    assert [result.status for result in results] == ["memout", "timeout", "error"]


def test_the_time_that_an_executor_takes_to_tidy_up_is_not_the_runs(project):
    plugin = project.plugin("""
        from cpbenchy.experiment.executors.base import Executor
        class Tidy(Executor):
            def execute(self, run):
                told = super().execute(run)
                time.sleep(1.6)
                return told._replace(walltime_s=0.1)
        @hookimpl
        def cpbenchy_make_executor(): return Tidy()
    """)
    (result,) = project.run(*project.cnfs(1), "-s", "a=sh -c 'echo s UNSATISFIABLE' {instance}", "-t", 1.5, *plugin)
    assert (result.status, result.termination) == ("unsat", None)


def test_without_control_groups_one_line_says_why(project):
    plugin = project.plugin("from benchexec.cgroups import Cgroups\nCgroups.initialize = Cgroups.dummy")
    outcome = project.command("run", "small.xml", *plugin)
    assert outcome.out.count("not reliable: runexec cannot use control groups here. See `cpbenchy doctor`.\n") == 1
    (result,) = cpbenchy.load(project.folder / "results")
    assert (result.executor, result.reliable, result.solved) == ("subprocess", False, True)


def test_more_jobs_than_cores_are_not_reliable(project):
    assert not project.run("small.xml", "--cores", 999, *project.rival("print('s UNKNOWN')"))[0].reliable


def test_inline_runs_in_the_parent_and_heeds_the_time_limit(project):
    plugin = project.plugin("""
        class Where(Observer):
            def on_load(self, ctx): ctx.record("worker", os.getpid())
            def on_result(self, run, result): result.extra["parent"] = os.getpid()
    """)
    small, hard = project.run("small.xml", "hopeless.xml", "--executor", "inline", "-t", 2, *plugin)
    assert (small.checked, small.reliable, small.extra["worker"]) == (True, False, small.extra["parent"])
    assert (hard.status, hard.termination) == ("timeout", "walltime")


@pytest.mark.parametrize(
    ("solver", "message"),
    [
        ("x=nothing-here {instance}", "nothing-here: no such program"),
        ("x=cat", "expected {instance} in the command"),
        ("x=cat {instanse}", "did you mean instance?"),
        ("cat {instance}", "expected a solver's name or 'NAME=COMMAND {instance}'"),
        ("x=cat {instance} {memory_limit}", "x needs {memory_limit}, which is not set"),
        ("ortols", "did you mean ortools?"),
    ],
)
def test_a_bad_solver_is_refused_before_any_run(project, solver, message):
    outcome = project.command("run", "small.xml", "-s", "auto", "-s", solver)
    assert (outcome.code, message in outcome.err, "[1/" in outcome.out) == (2, True, False)


def test_the_doctor_knows_about_runexec(project):
    assert ("yes  reliable measurements" in project.command("doctor").out) == HAS_RUNEXEC


@pytest.mark.parametrize(
    ("program", "status", "solved"),
    [
        ("print('s UNSATISFIABLE'); os.abort()", "error", False),
        ("print('o 0\\ns SATISFIABLE\\nv -1 2 0')", "feasible", True),
        ("time.sleep(600)", "timeout", False),
    ],
)
def test_odd_endings_under_a_cpu_limit_alone(project, program, status, solved):
    (result,) = project.run(*project.cnfs(1), *project.rival(program), "--cpu-time-limit", 0.3)
    assert (result.status, result.solved) == (status, solved)
