"""Experiments on a real Slurm."""

import os
import signal
import subprocess

import pytest

import cpbenchy
from cpbenchy.testing.tester import outcome_of
from project import processes_in, wait_for

OUT = "my 'results\" $(false) `false` %j %u\n=<b>"
# It waits on the second instance until the file `go` exists, and answers SIGTERM as a solver would.
SOLVER = """
    signal.signal(15, lambda *_: sys.exit(print("s UNKNOWN")))
    open("started", "a").write(sys.argv[1][-7:-4] + " " + os.environ["SLURM_JOB_ID"] + "\\n")
    while "001" in sys.argv[1] and not os.path.exists("go"): time.sleep(0.02)
    print("s SATISFIABLE\\nv -1 2 0")
"""


@pytest.fixture
def cluster(project, slurm):
    # A user's habits, which must not reach cpbenchy's calls.
    project.env |= slurm | {"A_SECRET": "hunter2", "SBATCH_EXPORT": "NONE", "SQUEUE_NAMES": "other"}
    project.cnfs(3)
    return project


def experiment(cluster):
    return ["run", "cnf", *cluster.rival(SOLVER), "-t", 100, "--executor", "slurm", "-o", OUT]


def call(cluster, *command):
    env = {name: cluster.env[name] for name in ("PATH", "SLURM_CONF")}
    return subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout


def starts(cluster):
    path = cluster.folder / "started"
    return [line.split() for line in path.read_text().splitlines()] if path.exists() else []


def solved(cluster):
    return [result.solved and result.checked for result in cpbenchy.load(cluster.folder / OUT)]


def test_short_runs_share_the_tasks_of_an_array(cluster):
    cluster.cnfs(6)
    plugin = cluster.plugin("""
        class Task(Observer):
            def on_start(self, run): run.env["MARK"] = "set"
            def on_load(self, ctx): ctx.record("task", [os.environ[name] for name in ("SLURM_ARRAY_TASK_ID", "MARK")])
            def on_event(self, run, event): run.extra["last"] = event.kind
    """)
    (cluster.folder / "cnf/000.cnf").rename(cluster.folder / f"cnf/{OUT}.cnf")
    options = "-t", 20, "-m", 500, "-j", 2, "--executor", "slurm", "--slurm", "partition=test", "-o", f"\\{OUT}"
    assert cluster.command("run", "cnf", *options, "--slurm", f"comment={OUT}", *plugin).code == 0
    results = cpbenchy.load(cluster.folder / f"\\{OUT}")
    assert sorted(result.extra["task"] for result in results) == [["0", "set"]] * 3 + [["1", "set"]] * 3
    assert {(one.executor, one.solved, one.checked, one.extra["last"]) for one in results} == {
        ("slurm", True, True, "result")
    }
    assert not any(b"hunter2" in path.read_bytes() for path in cluster.folder.rglob("*") if path.is_file())


def test_a_suspended_or_requeued_task_does_only_what_is_left(cluster):
    process = cluster.start(*experiment(cluster))
    wait_for(lambda: len(starts(cluster)) == 2, 60)
    call(cluster, "scontrol", "suspend", job := starts(cluster)[0][1])
    call(cluster, "scontrol", "resume", job)
    wait_for(lambda: len(starts(cluster)) == 3, 60)
    call(cluster, "scontrol", "requeue", job)
    wait_for(lambda: call(cluster, "squeue", "-ho%t", "-j", job) == "PD\n", 60)
    cluster.write("go", "")
    assert outcome_of(process).code == 0
    assert ([name for name, _ in starts(cluster)], solved(cluster)) == (["000", *["001"] * 3, "002"], [True] * 3)


@pytest.mark.parametrize("returns", ["while it runs", "when it is over"])
def test_the_experiment_outlives_the_shell(cluster, returns):
    process = cluster.start(*experiment(cluster))
    wait_for(lambda: len(starts(cluster)) == 2, 60)
    os.killpg(process.pid, signal.SIGHUP)
    process.wait()
    if returns == "when it is over":
        cluster.write("go", "")
        wait_for(lambda: not call(cluster, "squeue", "-h"), 60)
    process = cluster.start(*experiment(cluster))
    process.stdout.readline()
    cluster.write("go", "")
    assert outcome_of(process).code == 0
    assert len(list((cluster.folder / OUT).glob("slurm/array-*.json"))) == 1
    assert (len(starts(cluster)), len({job for _, job in starts(cluster)}), solved(cluster)) == (3, 1, [True] * 3)


@pytest.mark.parametrize("how", ["Ctrl-C", "scancel"])
def test_a_cancelled_run_has_no_result(cluster, how):
    process = cluster.start(*experiment(cluster))
    wait_for(lambda: len(starts(cluster)) == 2 and solved(cluster), 60)
    process.send_signal(signal.SIGINT) if how == "Ctrl-C" else call(cluster, "scancel", "--me")
    assert outcome_of(process).code == (130 if how == "Ctrl-C" else 1)
    wait_for(lambda: not call(cluster, "squeue", "-h") and not processes_in(cluster.folder), 60)
    assert solved(cluster) == [True]
    cluster.write("go", "")
    assert (cluster.command(*experiment(cluster)).code, solved(cluster)) == (0, [True] * 3)


def test_a_file_that_the_node_lacks_is_no_result(cluster):
    rival = cluster.rival('os.remove("cnf/001.cnf"); print("s SATISFIABLE\\nv -1 2 0")')
    outcome = cluster.command("run", "cnf", *rival, "-t", 100, "--executor", "slurm", "-o", OUT)
    (log,) = (cluster.folder / OUT).glob("slurm/*.log")
    assert (outcome.code, solved(cluster), "001.cnf: no such file" in log.read_text()) == (1, [True], True)


def test_a_plugin_that_the_node_lacks_is_no_result(cluster):
    plugin = cluster.plugin("""
        class Gone(Observer):
            def on_finish(self, ctx):
                if "001" in ctx.spec.instance.path: os.remove(__file__)
    """)
    assert (
        cluster.command("run", "cnf", *plugin, "-t", 100, "--executor", "slurm", "-o", OUT).code,
        solved(cluster),
    ) == (1, [True])


def test_a_refusal_is_passed_on(cluster):
    outcome = cluster.command(*experiment(cluster), "--slurm", "partition=none")
    assert (outcome.code, "invalid partition" in outcome.err, "Traceback" in outcome.err) == (1, True, False)
