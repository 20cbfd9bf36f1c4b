"""A real Slurm with the limits that sites set."""

import json
import math

import pytest

import cpbenchy
from cpbenchy.experiment.executors.slurm_site import minutes_of

ANSWER = 'print("s SATISFIABLE\\nv -1 2 0")'


def run(project, slurm, *args):
    project.env |= slurm
    project.cnfs(5)
    return project.command("run", "cnf", *project.rival(ANSWER), "--executor", "slurm", *args)


def solved(project):
    return sum(result.solved for result in cpbenchy.load(project.folder / "results"))


def array_sizes(project):
    return sorted(len(json.loads(path.read_text())) for path in project.folder.glob("results/slurm/array-*.json"))


@pytest.mark.parametrize(
    ("slurm", "sizes"), [("MaxArraySize=2", [1, 2, 2]), ("MaxArraySize=0", [1] * 5)], indirect=["slurm"]
)
def test_arrays_are_no_larger_than_the_site_allows(project, slurm, sizes):
    outcome = run(project, slurm, "-t", 600, "-j", 2)
    assert (outcome.code, solved(project), array_sizes(project)) == (0, 5, sizes), outcome


@pytest.mark.parametrize("slurm", ["MaxJobCount=4\nMinJobAge=2"], indirect=True)
def test_tasks_wait_for_room_in_the_queue(project, slurm):
    outcome = run(project, slurm, "-t", 600)
    assert (outcome.code, solved(project), max(array_sizes(project))) == (0, 5, 2), outcome


@pytest.mark.parametrize("slurm", ["EnforcePartLimits=ALL\nPartitionName=DEFAULT MaxTime=8"], indirect=True)
def test_tasks_fit_in_the_partitions_time(project, slurm):
    """Five runs of 10 s would ask for 12 minutes, and two ask for 8."""
    outcome = run(project, slurm, "-t", 10)
    assert (outcome.code, solved(project), array_sizes(project)) == (0, 5, [3]), outcome
    outcome = run(project, slurm, "-t", 600)
    assert (outcome.code, "a task may last only 480 s" in outcome.err) == (2, True)


def test_a_users_limit_on_submitted_jobs_is_found_by_trying(project, slurm):
    """Such limits need an accounting database, so a script in front of sbatch refuses as Slurm would."""
    refusal = "echo 'sbatch: error: QOSMaxSubmitJobPerUserLimit' >&2; exit 1"
    script = f'#!/bin/sh\ncase "$*" in *--array=0-[2-9]*) {refusal};; esac\nPATH=${{PATH#*:}} exec sbatch "$@"\n'
    project.write("bin/sbatch", script).chmod(0o755)
    project.env["PATH"] = f"{project.folder / 'bin'}:{project.env['PATH']}"
    outcome = run(project, slurm, "-t", 600)
    assert (outcome.code, solved(project), max(array_sizes(project))) == (0, 5, 2), outcome


@pytest.mark.parametrize("slurm", ["MaxArraySize=0"], indirect=True)
def test_no_more_tasks_are_submitted_once_all_have_been_cancelled(project, slurm):
    project.env |= slurm
    project.cnfs(3)
    rival = project.rival("os.system('scancel --me'); time.sleep(60)")
    outcome = project.command("run", "cnf", *rival, "--executor", "slurm", "-t", 600, "-j", 1)
    assert (outcome.code, "no result yet for 3 runs" in outcome.err, array_sizes(project)) == (1, True, [1])


def test_slurms_ways_to_write_a_time():
    times = "90", "1:30", "1:30:00", "2-1", "2-1:30", "1-00:00:30", "infinite", "0"
    assert list(map(minutes_of, times)) == [90, 1.5, 90, 2940, 2970, 1440.5, math.inf, math.inf]
