"""A run's keeper: the process that starts it, outlives all its descendants, and leaves its result on the disk.

If the parent dies, or a cluster takes the task back, the keeper gets SIGTERM. It then ends the run without a result.
"""

from __future__ import annotations

import errno
import fcntl
import os
import shutil
import signal
import sys
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Protocol

from cpbenchy.checking.verdict import checker_for
from cpbenchy.experiment.executors import conclusion, cpus
from cpbenchy.experiment.executors.contention import is_disturbed
from cpbenchy.experiment.executors.inputs import Inputs, Postponed
from cpbenchy.experiment.executors.measurement import Measurement
from cpbenchy.experiment.executors.watch import Watch
from cpbenchy.processes import system
from cpbenchy.processes.supervisor import STOP_SIGNALS
from cpbenchy.runs import command_lines
from cpbenchy.runs.events import json_line
from cpbenchy.support.errors import EngineError, FormatError, describe

if TYPE_CHECKING:
    from cpbenchy.experiment.run import Run
    from cpbenchy.result import RunResult

_CANNOT_START = (126, 127)  # the exit codes of a shell or a loader that lacks a program or a library
_RESERVED_BYTES = 1 << 14  # for the result, in case the run fills the disk


class SupportsExecute(Protocol):
    """What a keeper needs of an executor."""

    name: str
    reliable: bool

    def execute(self, run: Run) -> Measurement: ...


def preload(formats: Iterable[str | None]) -> None:
    """Keepers are forks, so what is imported here is not imported for each run."""
    for format in set(formats):
        checker_for(format)


def keep(executor: SupportsExecute, run: Run, _send: object = None) -> None:
    """The whole life of a keeper."""
    os.setsid()  # a signal to the parent's group must not keep it from tidying up
    sys.stdout, sys.stderr = sys.__stdout__, sys.__stderr__  # the parent's may need a thread that a fork lacks
    watch = Watch(run, samples_memory=not executor.reliable)
    for number in *STOP_SIGNALS, signal.SIGHUP:
        signal.signal(number, lambda *_: watch.abort())
    system.die_with_parent(signal.SIGTERM)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    try:
        do(executor, run, watch)
    except Postponed:
        raise
    except Exception as error:
        is_full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        raise EngineError(f"cannot write in {run.out}: {error}" if is_full else describe(error)) from None
    finally:
        watch.family.kill_descendants()


def do(executor: SupportsExecute, run: Run, watch: Watch | None) -> None:
    """Skips what an earlier attempt has done."""
    with run.log_file.open("ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # an earlier attempt may still be under way on a cluster
        inputs = Inputs(run)
        if not (result := run.outcome() or _measure(executor, run, watch, inputs)):
            return
        if run.is_checked and result.checked is None and (result.has_solution or result.status == "unsat"):
            if watch:
                cpus.pin(run.cpus)  # the other runs have their cores to themselves
                watch.abort_at_once()
            result = conclusion.checked(result, run.spec.instance, run.output_file)
            try:
                inputs.verify(run.instance_files)
            except Postponed:
                run.outcome_file.replace(run.outcome_draft)
                raise
            _save(run, result)


def _measure(executor: SupportsExecute, run: Run, watch: Watch | None, inputs: Inputs) -> RunResult | None:
    while True:
        inputs.before_attempt()
        started = datetime.now(UTC).isoformat(timespec="seconds")
        measurement = _attempt(executor, run, watch)
        inputs.note_new_outputs()
        if watch and watch.is_aborted:
            return None  # its draft stays, as a sign that its logs are those of no result
        if inputs.attempt_counts():
            break
    result = conclusion.result_of(run, measurement)
    result.executor, result.started, result.waited_s = executor.name, started, watch.waited_s if watch else None
    result.reliable = executor.reliable and not is_disturbed(result.waited_s, result.walltime_s)
    if not shutil.disk_usage(run.out).free and not (result.solved and conclusion.is_whole(run)):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))  # its output may be cut short
    if result.exitcode in _CANNOT_START and result.status == "error" and not conclusion.has_claim(run):
        raise Postponed(result.error)
    _save(run, result)
    return result


def _attempt(executor: SupportsExecute, run: Run, watch: Watch | None) -> Measurement:
    run.outcome_draft.write_bytes(b" " * _RESERVED_BYTES)
    _clear_earlier_attempt(run)
    try:
        if run.spec.command or run.spec.programs:
            run.scratch.mkdir(parents=True, exist_ok=True)
        if run.spec.command:
            command_lines.unpack(run.spec, run.scratch)
        return watch.during(executor.execute) if watch else executor.execute(run)
    except FormatError as error:
        run.log_file.write_text(f"{error}\n", encoding="utf-8")
        return Measurement(2, 0.0, 0.0)
    finally:
        shutil.rmtree(run.scratch, ignore_errors=True)


def _clear_earlier_attempt(run: Run) -> None:
    """Outputs append to their files, so those must go. A list of them spares a search among all runs' logs."""
    names = run.artifact("artifacts")
    for name in ["out", "events.jsonl", *(names.read_text().splitlines() if names.exists() else ()), "artifacts"]:
        if not run.artifact(name).is_dir():
            run.artifact(name).unlink(missing_ok=True)
    os.truncate(run.log_file, 0)


def _save(run: Run, result: RunResult) -> None:
    draft = run.outcome_draft
    with open(os.open(draft, os.O_WRONLY | os.O_CREAT, 0o666), "wb") as file:  # in the space that is reserved
        file.write(json_line(vars(result)))
        file.truncate()
    draft.replace(run.outcome_file)
