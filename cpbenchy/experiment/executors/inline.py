"""Workers in the parent's own process, one at a time, so that a debugger reaches them."""

from __future__ import annotations

import threading
from contextlib import redirect_stderr
from typing import TYPE_CHECKING

from cpbenchy.experiment.executors import keeper
from cpbenchy.experiment.executors.base import Ended, Executor, SessionState
from cpbenchy.experiment.executors.inputs import Postponed
from cpbenchy.experiment.executors.measurement import Measurement
from cpbenchy.processes.supervisor import NoSupervisor
from cpbenchy.worker.job import Job
from cpbenchy.worker.steps import work

if TYPE_CHECKING:
    from cpbenchy.experiment.run import Run


class InlineExecutor(Executor):
    """Only the built-in search heeds the time limit, and nothing limits memory. Rivals are plain subprocesses."""

    name = "inline"
    is_inline = True

    def open(self, session: SessionState) -> None:
        super().open(session)
        self._ended: Ended = []

    def has_room(self) -> bool:
        return not self._ended and super().has_room()

    def start(self, run: Run) -> None:
        if run.spec.command:
            return super().start(run)
        try:
            keeper.do(self, run, watch=None)
            self._ended.append((run, None))
        except Postponed as failure:
            self._ended.append((run, failure))
        self._slots.give_back(run)

    def wait(self) -> Ended:
        ended, self._ended = self._ended, []
        return ended or super().wait()

    def execute(self, run: Run) -> Measurement:
        if run.spec.command:
            return super().execute(run)
        ctx = Job.read(str(run.artifact("job.json"))).context(NoSupervisor())
        reason = "walltime" if run.spec.limits.walltime_s else "cputime"
        timer = threading.Timer(min(ctx.time_left(), threading.TIMEOUT_MAX), ctx.stop, [reason])
        timer.start()
        try:
            with run.log_file.open("a", encoding="utf-8") as log, redirect_stderr(log):
                return Measurement(work(ctx), ctx.elapsed(), ctx.cputime())
        finally:
            timer.cancel()
