"""The hooks of the parent process, in the order of their calls. All are called on the main thread.

`cpbenchy solve` has one run and no session, so it calls only the first two.
"""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from cpbenchy.plugins.manager import PluginManager
from cpbenchy.plugins.markers import hookspec
from cpbenchy.worker import hookspecs as worker_hookspecs

if TYPE_CHECKING:
    from cpbenchy.config import Config
    from cpbenchy.config.options import Parser
    from cpbenchy.experiment.executors.base import Executor
    from cpbenchy.result import RunResult
    from cpbenchy.runs.events import Event
    from cpbenchy.runs.spec import Instance, RunSpec
    from cpbenchy.session import Run, Session


@hookspec(historic=True)
def cpbenchy_addoption(parser: Parser) -> None:
    """Declare options, with `parser.getgroup(name).addoption(...)` and the arguments of argparse's `add_argument`."""


@hookspec(historic=True)
def cpbenchy_configure(config: Config) -> None:
    """The options are read: use `config.getoption(name)`, or register objects with `config.pluginmanager`."""


@hookspec(firstresult=True)
def cpbenchy_collect(source: str, config: Config) -> list[Instance] | None:
    """Return the instances that a source stands for, or None to let the next plugin try."""


@hookspec
def cpbenchy_modify_runs(config: Config, runs: list[RunSpec]) -> None:
    """Change the list in place. Runs with a stored result are dropped after this."""


@hookspec(firstresult=True)
def cpbenchy_make_executor(config: Config) -> Executor | None:
    """Return the executor that starts the workers, or None to let the next plugin choose."""


@hookspec
def cpbenchy_sessionstart(session: Session) -> None:
    """The runs are chosen, and none has started."""


@hookspec
def cpbenchy_run_start(run: Run) -> None:
    """The last moment to change `run.cmd` and `run.env`."""


@hookspec
def cpbenchy_run_event(run: Run, event: Event) -> None:
    """The run's worker has emitted an event."""


@hookspec
def cpbenchy_run_finished(run: Run, result: RunResult) -> None:
    """The run has ended. What is added to `result.extra` here is stored with the result."""


@hookspec
def cpbenchy_sessionfinish(session: Session) -> None:
    """No run is left, or `session.interrupted` is true."""


def plugin_manager() -> PluginManager:
    """A new one, which knows these hooks and the worker's."""
    return PluginManager(worker_hookspecs, sys.modules[__name__])
