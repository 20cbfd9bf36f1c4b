"""The built-in plugin `executors`: it makes the one that `--executor` names."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from cpbenchy.experiment.executors.base import Executor
from cpbenchy.plugins.markers import hookimpl
from cpbenchy.support.errors import UsageError, did_you_mean
from cpbenchy.support.importing import imported

if TYPE_CHECKING:
    from cpbenchy.config import Config

EXECUTORS = {
    "runexec": "cpbenchy.experiment.executors.runexec:RunexecExecutor",
    "subprocess": "cpbenchy.experiment.executors.base:Executor",
    "inline": "cpbenchy.experiment.executors.inline:InlineExecutor",
    "slurm": "cpbenchy.experiment.executors.slurm:SlurmExecutor",
}


@hookimpl(trylast=True)
def cpbenchy_make_executor(config: Config) -> Executor:
    if (name := config.getoption("executor")) == "auto":
        executor, obstacle = best_local_executor()
        if obstacle:
            config.note(f"Measurements are not reliable: {obstacle.splitlines()[0]} See `cpbenchy doctor`.")
        return executor
    if name in ("subprocess", "inline"):
        config.note(f"Measurements are not reliable: the executor {name} uses no control groups.")
    return _make(name)


def best_local_executor() -> tuple[Executor, str | None]:
    """With the reason why it is not runexec."""
    try:
        return _make("runexec"), None
    except UsageError as error:
        return Executor(), str(error)


def _make(name: str) -> Executor:
    if name not in EXECUTORS:
        raise UsageError(f"unknown executor {name!r}{did_you_mean(name, EXECUTORS) or '; see cpbenchy run --help'}")
    if name == "runexec" and sys.platform != "linux":
        raise UsageError("runexec needs Linux.")
    return imported(EXECUTORS[name])()
