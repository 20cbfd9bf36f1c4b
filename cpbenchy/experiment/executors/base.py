"""The base of all executors. It runs on this machine, each run under a keeper process of its own."""

from __future__ import annotations

import subprocess
from functools import partial
from typing import TYPE_CHECKING, Protocol

from cpbenchy.experiment.executors import cpus, keeper
from cpbenchy.experiment.executors.measurement import Measurement
from cpbenchy.processes import system
from cpbenchy.processes.child import Child, with_news
from cpbenchy.support.errors import EngineError

if TYPE_CHECKING:
    from cpbenchy.config import Config
    from cpbenchy.experiment.run import Run
    from cpbenchy.experiment.store import Store

Ended = list[tuple["Run", Exception | None]]  # each with the reason why its keeper failed, if it did
_POLL_S = 0.05


class SessionState(Protocol):
    """What an executor needs of a session."""

    config: Config
    store: Store
    runs: list[Run]
    signal: int | None


class Executor:
    """Plain subprocesses. To start runs in another way, override `execute`."""

    name = "subprocess"
    reliable = False  # its measurements and limits are exact
    is_inline = False

    def execute(self, run: Run) -> Measurement:
        """Start `run.cmd`, and wait for its end. What the result leaves out is measured from outside.

        Called in the run's keeper, which stops all its descendants at the limits.
        """

        def prepare() -> None:
            system.die_with_parent()
            cpus.pin(run.cpus)

        with run.stdout_file.open("ab") as output, run.log_file.open("ab") as log:
            try:
                process = subprocess.Popen(
                    run.cmd,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=log,
                    env=run.env,
                    process_group=0,
                    preexec_fn=prepare,
                )
            except OSError as error:
                log.write(f"cannot start {run.cmd[0]}: {error.strerror}\n".encode())
                return Measurement(exitcode=127)
        return Measurement(exitcode=process.wait())

    # The session calls these, in the parent.

    _keepers: dict[Child, Run]
    _slots: cpus.Slots

    def open(self, session: SessionState) -> None:
        self._keepers = {}
        cores = max((run.spec.cores for run in session.runs), default=1)
        self._slots = cpus.Slots(min(session.config.getoption("jobs") or 1, len(session.runs)), cores)
        if self._slots.shortage:
            self.reliable = False
            session.config.note(f"Measurements are not reliable: {self._slots.shortage}")
        keeper.preload(run.spec.instance.format for run in session.runs)

    def has_room(self) -> bool:
        return self._slots.has_room()

    def prepare(self, run: Run) -> None:
        """Comes before `cpbenchy_run_start`."""
        run.cpus, run.memory_nodes = self._slots.take(run, run.spec.cores)
        self._forget_earlier_attempts(run)

    def start(self, run: Run) -> None:
        self._keepers[Child(partial(keeper.keep, self, run))] = run

    def under_way(self) -> list[Run]:
        """The runs that may have new events."""
        return list(self._keepers.values())

    def wait(self) -> Ended:
        """Returns soon, even if no run has ended."""
        ended: Ended = []
        for child in with_news(list(self._keepers), _POLL_S):
            failure: Exception | None = None
            try:
                list(child.receive())
            except (EngineError, MemoryError) as error:
                failure = error
            if child.is_over:
                child.close()
                ended.append((run := self._keepers.pop(child), failure))
                self._slots.give_back(run)
        return ended

    def stop(self) -> None:
        """End the runs under way. They get no result."""
        for child in self._keepers:
            child.terminate()
        while self._keepers:
            self.wait()

    def close(self) -> None:
        if hasattr(self, "_slots"):
            self.stop()
            self._slots.close()

    def _forget_earlier_attempts(self, run: Run) -> None:
        if run.starts_afresh or not run.outcome():
            run.outcome_file.unlink(missing_ok=True)
            run.events_file.unlink(missing_ok=True)
