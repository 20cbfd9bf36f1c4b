"""From a run's output, events and measurement to its result."""

from __future__ import annotations

import os
import socket
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from cpbenchy.checking.checker import STATUS_BY_CLAIM, Answer, Malformed
from cpbenchy.checking.verdict import checker_for, exit_code_fault, judge, read_answer, read_output
from cpbenchy.experiment.executors.measurement import Measurement
from cpbenchy.processes.system import cause_of_death
from cpbenchy.registry.formats import FORMATS
from cpbenchy.result import RunResult
from cpbenchy.runs.events import Event, append_event, read_events
from cpbenchy.support import installation
from cpbenchy.support.errors import InstanceError
from cpbenchy.support.importing import imported
from cpbenchy.worker.reporting import STATUS_BY_LIMIT, as_error

if TYPE_CHECKING:
    from cpbenchy.experiment.run import Run
    from cpbenchy.runs.spec import Instance


def result_of(run: Run, measurement: Measurement) -> RunResult:
    result = RunResult(**run.known, **measurement._asdict(), host=socket.gethostname())
    result.versions = {"cpbenchy": installation.VERSION}
    events = read_events(run.events_file)
    reports = [event.data for event in events if event.kind == "result"]
    if reports and not run.spec.command:
        result = replace(result, **reports[-1])
        if result.termination in (None, "signal"):
            result.termination = measurement.termination or result.termination
    elif result.termination == "output":
        result.status, result.error = "error", "its output grew past the limit"
    else:
        read_the_claim(result, run.output_file)
        if result.has_solution and not (run.spec.command or result.termination):  # the supervisor has answered
            result = replace(result, **as_error(result.status, result.extra))
            result.error = f"the worker ended before the run was over{_last_log_line(run.log_file)}"
    result.termination = result.termination or result.exceeded_limit()
    discount_late_claims(result, keeps_solution=run.terminates)
    if result.has_solution or result.extra.get("status_before_error") in ("feasible", "optimal"):
        times = [
            event.t for event in events if event.kind == "solution" and event.data["objective"] == result.objective
        ]
        result.best_found_s = min([*times, result.walltime_s])
    if not reports:
        with suppress(OSError):  # a full disk must not cost the result
            _add_missing_events(run, result, events)
    return result


def _add_missing_events(run: Run, result: RunResult, events: list[Event]) -> None:
    """A rival emits no events, and a worker that was killed has not emitted its last ones."""
    if result.has_solution and not any(event.kind == "solution" for event in events):
        append_event(run.events_file, Event(result.walltime_s, "solution", {"objective": result.objective}))
    report = {name: getattr(result, name) for name in ("status", "objective", "error", "termination")}
    append_event(run.events_file, Event(result.walltime_s, "result", report))


def is_whole(run: Run) -> bool:
    return not _answer(run.spec.instance.format, run.output_file).breaches


def has_claim(run: Run) -> bool:
    return _answer(run.spec.instance.format, run.output_file).claim is not None


def _answer(format: str | None, output_file: Path) -> Answer:
    return read_answer(format, read_output(str(output_file)) if output_file.exists() else "")


def read_the_claim(result: RunResult, output_file: Path) -> None:
    """For a rival, or a worker that could not report."""
    answer = _answer(result.format, output_file)
    if answer.claim is None and not result.termination:
        ending = cause_of_death(result.exitcode) if result.exitcode else "ended"
        last_line = _last_log_line(output_file.with_suffix(".log"))
        result.status, result.error = "error", f"it {ending} without an answer{last_line}"
        return
    was_stopped = result.termination is not None
    if not was_stopped and (fault := exit_code_fault(result.format, answer, result.exitcode or 0)):
        # A wrapper may fail to pass the code on, but one that the competition does not know is a crash.
        if (result.exitcode or 0) not in (0, *(checker_for(result.format).exit_codes or {}).values()):
            result.status, result.error = "error", fault
            return
        answer.breach(None, fault)
    result.status = STATUS_BY_CLAIM[answer.claim or "UNKNOWN"]
    if answer.claim == "UNSUPPORTED":
        result.error = "unsupported"
    if answer.has_solution and answer.objectives:
        result.objective = answer.objectives[-1]
    if result.status == "optimal":
        result.bound = result.objective
    if answer.breaches and answer.claim:
        result.extra["protocol"] = answer.breaches[0]


def _last_log_line(log_file: Path) -> str:
    with log_file.open("rb") as log:
        log.seek(max(os.path.getsize(log_file) - 300, 0))
        lines = log.read().decode(errors="replace").strip().splitlines()
    return f": {lines[-1]}" if lines else ""


def discount_late_claims(result: RunResult, keeps_solution: bool = True) -> None:
    """After a limit, all that counts is the best solution of an instance with an objective."""
    if result.termination not in STATUS_BY_LIMIT or (result.status == "error" and result.error):
        return
    may_have_objective = result.objective is not None or not checker_for(result.format).prints_cost
    if result.has_solution and may_have_objective and keeps_solution:
        result.status = "feasible"
    else:
        result.status, result.objective = STATUS_BY_LIMIT[result.termination], None


def checked(result: RunResult, instance: Instance, output_file: Path, is_official: bool = False) -> RunResult:
    """With the verdict on its solution, if there can be one."""
    if result.status == "unsat":
        return replace(result, sense=result.sense or _sense_of(instance))
    if not output_file.exists():
        return result
    verdict = judge(instance, answer := _answer(instance.format, output_file), is_official)
    result = replace(result, extra=dict(result.extra))
    is_malformed = isinstance(verdict.violation, Malformed)
    if verdict.is_verified:
        result.checked = True
        if verdict.cost:
            result.objective, result.sense = verdict.cost
        else:
            result.status, result.objective, result.bound = "feasible", None, None
    elif is_malformed and result.termination in STATUS_BY_LIMIT:  # it was killed while printing
        result.status, result.objective, result.best_found_s = STATUS_BY_LIMIT[result.termination], None, None
    elif verdict.obstacle or (is_malformed and _may_have_own_variables(result)):
        result.extra["unchecked"] = verdict.obstacle or str(verdict.violation)
    elif answer.has_solution:
        fault = str(verdict.violation).replace(instance.path, os.path.basename(instance.path))
        result.status, result.checked, result.error = "error", False, f"wrong answer: {fault}"
        result.objective = result.bound = result.best_found_s = None
    return result


def _sense_of(instance: Instance) -> str | None:
    """Some scorings treat an unsatisfiable instance differently if it has an objective."""
    row = FORMATS.get(instance.format or "")
    with suppress(InstanceError, MemoryError):
        return imported(row.sense)(instance.path) if row and row.sense else None
    return None


def _may_have_own_variables(result: RunResult) -> bool:
    """A plugin can change the model. A record without `plugins` tells only that its setup was not the usual one."""
    return bool(result.setup and not result.command) if result.plugins is None else bool(result.plugins)
