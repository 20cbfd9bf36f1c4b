"""A task on a node of the cluster: it does a batch of runs, one after the other."""

from __future__ import annotations

import os
import pickle
import shutil
import signal
import sys
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from cpbenchy.experiment.executors import keeper
from cpbenchy.experiment.executors.base import Executor
from cpbenchy.experiment.executors.measurement import Measurement
from cpbenchy.experiment.executors.plugin import best_local_executor
from cpbenchy.processes.child import Child
from cpbenchy.search.preparing import prepare
from cpbenchy.support.errors import EngineError, UsageError

if TYPE_CHECKING:
    from cpbenchy.experiment.run import Run

_MOST_ATTEMPTS = 3


def done_marker(run: Run) -> Path:
    """It stays when the outcome has been stored, so that a requeued task does not do the run again."""
    return run.artifact("done")


def _do_batch(runs: list[Run]) -> None:
    executor = _OnNode()
    keeper.preload(run.spec.instance.format for run in runs)
    for run in runs:
        if not done_marker(run).exists():
            _do(executor, replace(run, env=os.environ | run.env))


def _do(executor: Executor, run: Run) -> None:
    """Ends the task where a result would blame the solver for the cluster."""
    if not shutil.which(run.cmd[0], path=run.env.get("PATH")):
        sys.exit(f"{run.cmd[0]}: no such file on the node {os.uname().nodename}")
    # The node may have another processor than the machine that has prepared the engines.
    prepare(run.compiled_engines, run.python, run.env)
    for _ in range(_MOST_ATTEMPTS):  # a run that was suspended has no outcome
        child = Child(partial(keeper.keep, executor, run))
        while not child.is_over:
            list(child.receive())
        child.close()
        if run.outcome():
            return done_marker(run).touch()
    sys.exit(f"the run {run.run_id} was suspended {_MOST_ATTEMPTS} times; use a partition that does not suspend tasks")


class _OnNode(Executor):
    name = "slurm"

    def __init__(self) -> None:
        self._local, _ = best_local_executor()
        self.reliable = self._local.reliable

    def execute(self, run: Run) -> Measurement:
        started = time.monotonic()
        # The clock has gone on while Slurm had the task suspended, so the run ends as if it was taken back.
        signal.signal(signal.SIGCONT, signal.getsignal(signal.SIGTERM))
        told = self._local.execute(run)
        walltime_s = told.walltime_s or time.monotonic() - started
        time.sleep(0.05)  # if Slurm's SIGTERM has ended the run, it is about to reach the keeper too
        signal.signal(signal.SIGCONT, signal.SIG_DFL)
        return told._replace(walltime_s=walltime_s)


if __name__ == "__main__":
    try:
        _do_batch(pickle.loads(Path(f"{sys.argv[1]}-{os.environ.get('SLURM_ARRAY_TASK_ID', 0)}.pickle").read_bytes()))
    except (EngineError, UsageError) as error:
        sys.exit(str(error))
