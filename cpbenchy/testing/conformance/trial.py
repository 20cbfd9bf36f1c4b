"""One run of a binary as a competition makes it, and what is wrong with it."""

import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from cpbenchy.checking.checker import Violation
from cpbenchy.checking.verdict import Verdict, judge, read_answer
from cpbenchy.processes.system import cause_of_death, die_with_parent
from cpbenchy.registry.formats import FORMATS
from cpbenchy.rules import Track
from cpbenchy.runs import command_lines
from cpbenchy.runs.spec import Instance, Limits, RunSpec
from cpbenchy.support.errors import Unsupported, UsageError
from cpbenchy.support.importing import imported
from cpbenchy.testing.case import Case

_MOST_OUTPUT_BYTES = 1 << 26
_SPARE_S = 2  # of the time limit that a binary is told, after the moment of SIGTERM
# As cpbenchy reports it, if the binary is cpbenchy.
_PLUGIN_FAILURE = re.compile(r"plugin .+? failed in cpbenchy_\w+|(?<=: the )engine \S+ failed")


class Ending(NamedTuple):
    output: str
    errors: str
    exit_code: int
    was_signalled: bool
    was_killed: bool


class Trial(NamedTuple):
    case: Case
    sigterm_s: float | None  # None if only the time limit could stop it
    ending: Ending
    fault: str | None
    has_answered: bool
    has_solution: bool  # that was verified
    has_proof: bool = False  # that was verified
    obstacle: str | None = None  # why its proof could not be checked


@dataclass
class Binary:
    command: str
    track: Track
    limits: Limits
    grace_s: float = 1.0
    cores: int = 1
    writes_proof: bool = False  # to `{tmpdir}/proof.out`
    env: Mapping[str, str] = field(default_factory=lambda: os.environ)
    cwd: Path | None = None
    error_codes: Collection[int] = ()  # the exit codes by which it is known to report an error

    def try_on(self, case: Case, sigterm_s: float | None = None) -> Trial:
        with tempfile.TemporaryDirectory() as folder:
            instance, scratch = case.save(folder), Path(folder, "tmp")
            scratch.mkdir()
            ending = self._run(instance, scratch, sigterm_s)
            code = None if ending.was_signalled else ending.exit_code
            verdict = judge(instance, read_answer(case.format, ending.output, code))
            if verdict.obstacle:
                raise UsageError(verdict.obstacle)
            fault = self._fault_of_ending(ending, verdict) or _fault_of_claim(case, verdict)
            claims_unsat = verdict.answer.claim == "UNSATISFIABLE"
            trial = Trial(case, sigterm_s, ending, fault, verdict.is_verified or claims_unsat, verdict.is_verified)
            if not fault and self.writes_proof and claims_unsat:
                trial = _with_proof(trial, scratch / "proof.out")
            written = [path for path in Path(folder).rglob("*") if path not in (scratch, Path(instance.path))]
        if written and not (self.track.may_write_files or trial.fault):
            return trial._replace(fault=f"it wrote the file {written[0].name}, which the rules forbid")
        return trial

    def _run(self, instance: Instance, scratch: Path, sigterm_s: float | None) -> Ending:
        limit_s = self.limits.walltime_s or 0
        limits = self.limits._replace(walltime_s=max(limit_s, sigterm_s + _SPARE_S)) if sigterm_s else self.limits
        spec = RunSpec(instance, "the binary", limits=limits, cores=self.cores, command=self.command)
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            try:
                process = subprocess.Popen(
                    command_lines.command_of(spec, scratch),
                    stdin=subprocess.DEVNULL,
                    stdout=out,
                    stderr=err,
                    env={**self.env, **command_lines.environment_of(spec, scratch)},
                    cwd=self.cwd,
                    start_new_session=True,
                    preexec_fn=die_with_parent,
                )
            except OSError as error:
                raise UsageError(f"cannot start {self.command}: {error.strerror}") from None
            try:
                if was_signalled := not _ends_within(process, sigterm_s or limit_s, out.fileno()):
                    os.killpg(process.pid, signal.SIGTERM)
                was_killed = was_signalled and not _ends_within(process, self.grace_s, out.fileno())
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            texts = [os.pread(file.fileno(), _MOST_OUTPUT_BYTES, 0).decode(errors="replace") for file in (out, err)]
        return Ending(texts[0].replace("\r\n", "\n"), texts[1], process.returncode, was_signalled, was_killed)

    def _fault_of_ending(self, ending: Ending, verdict: Verdict) -> str | None:
        if failure := _PLUGIN_FAILURE.search(f"{ending.errors}\n{ending.output}"):
            return f"its {failure[0]}"
        if ending.exit_code in self.error_codes and not ending.was_signalled:
            return f"it reports an error, with the exit code {ending.exit_code}"
        if ending.was_signalled and not self.track.answers_sigterm:  # all that counts is a whole, wrong answer
            return str(verdict.violation) if verdict.violation and ending.exit_code >= 0 else None
        if ending.was_killed:
            return f"it was still running {self.grace_s:g} s after SIGTERM"
        if verdict.answer.claim is None and ending.was_signalled:
            return "it gave no answer to SIGTERM"
        if verdict.answer.claim is None and ending.exit_code:
            return f"it {cause_of_death(ending.exit_code)} without an answer"
        if ending.was_signalled and verdict.answer.objectives and not verdict.answer.has_solution:
            return "it announced a solution, and did not print one after SIGTERM"
        return "; ".join(verdict.faults[:3]) or None


def _ends_within(process: subprocess.Popen[bytes], seconds: float, output: int) -> bool:
    """The whole group counts, since a wrapper script may end before the solver that it has started."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and os.fstat(output).st_size < _MOST_OUTPUT_BYTES:
        if process.poll() is not None and (process.returncode >= 0 or not _has_members(process.pid)):
            return True
        time.sleep(0.003)
    return False


def _has_members(group: int) -> bool:
    import psutil

    for process in psutil.process_iter():
        with suppress(psutil.Error, ProcessLookupError):
            if os.getpgid(process.pid) == group and process.status() != psutil.STATUS_ZOMBIE:
                return True
    return False


def _fault_of_claim(case: Case, verdict: Verdict) -> str | None:
    claim, cost = verdict.answer.claim, verdict.cost
    if claim == "UNSATISFIABLE" and case.is_satisfiable:
        return "it claims UNSATISFIABLE, but the instance has a solution"
    if claim == "OPTIMUM FOUND" and cost and case.status == "optimal" and cost.value != case.optimum:
        return f"it claims that {cost.value} is optimal, but the optimum is {case.optimum}"
    return None


def _with_proof(trial: Trial, path: Path) -> Trial:
    try:
        imported(str(FORMATS[trial.case.format].check_proof))(trial.case.text, path)
    except Violation as violation:
        return trial._replace(fault=str(violation))
    except Unsupported as obstacle:
        return trial._replace(obstacle=str(obstacle))
    return trial._replace(has_proof=True)
