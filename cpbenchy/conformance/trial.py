"""One run of a binary as a competition makes it, and what is wrong with it."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from cpbenchy.checking.verdict import Verdict, judge, read_answer
from cpbenchy.errors import UsageError
from cpbenchy.executors import rivals
from cpbenchy.processes.system import cause_of_death, die_with_parent
from cpbenchy.rules import Track
from cpbenchy.spec import Instance, Limits, RunSpec
from cpbenchy.testing.case import Case

_MOST_OUTPUT_BYTES = 1 << 26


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

    def try_on(self, case: Case, sigterm_s: float | None = None) -> Trial:
        with tempfile.TemporaryDirectory() as folder:
            instance, scratch = case.save(folder), Path(folder, "tmp")
            scratch.mkdir()
            ending = self._run(instance, scratch, sigterm_s or self.limits.walltime_s or 0)
            code = None if ending.was_signalled else ending.exit_code
            verdict = judge(instance, read_answer(case.format, ending.output, code))
            if verdict.obstacle:
                raise UsageError(verdict.obstacle)
            fault = self._fault_of_ending(ending, verdict) or _fault_of_claim(case, verdict)
            if not fault and self.writes_proof and verdict.answer.claim == "UNSATISFIABLE":
                fault = _fault_of_proof(case, scratch / "proof.out")
            written = [path for path in Path(folder).rglob("*") if path not in (scratch, Path(instance.path))]
            if written and not self.track.may_write_files:
                fault = fault or f"it wrote the file {written[0].name}, which the rules forbid"
        return Trial(case, sigterm_s, ending, fault, verdict.is_verified or verdict.answer.claim == "UNSATISFIABLE")

    def _run(self, instance: Instance, scratch: Path, sigterm_s: float) -> Ending:
        spec = RunSpec(instance, "the binary", limits=self.limits, cores=self.cores, command=self.command)
        with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            try:
                process = subprocess.Popen(
                    rivals.command_of(spec, scratch),
                    stdin=subprocess.DEVNULL,
                    stdout=out,
                    stderr=err,
                    env={**self.env, **rivals.environment_of(spec, scratch)},
                    cwd=self.cwd,
                    start_new_session=True,
                    preexec_fn=die_with_parent,
                )
            except OSError as error:
                raise UsageError(f"cannot start {self.command}: {error.strerror}") from None
            try:
                if was_signalled := not _ends_within(process, sigterm_s, out.fileno()):
                    os.killpg(process.pid, signal.SIGTERM)
                was_killed = was_signalled and not _ends_within(process, self.grace_s, out.fileno())
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
            texts = [os.pread(file.fileno(), _MOST_OUTPUT_BYTES, 0).decode(errors="replace") for file in (out, err)]
        return Ending(texts[0].replace("\r\n", "\n"), texts[1], process.returncode, was_signalled, was_killed)

    def _fault_of_ending(self, ending: Ending, verdict: Verdict) -> str | None:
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
    if claim == "UNSATISFIABLE" and case.status in ("optimal", "feasible"):
        return "it claims UNSATISFIABLE, but the instance has a solution"
    if claim == "OPTIMUM FOUND" and cost and case.status == "optimal" and cost.value != case.optimum:
        return f"it claims that {cost.value} is optimal, but the optimum is {case.optimum}"
    return None


def _fault_of_proof(case: Case, path: Path) -> str | None:
    import dratify

    if not path.is_file():
        return f"it claims UNSATISFIABLE, and wrote no {path.name}"
    if b"\0" in (proof := path.read_bytes()):
        raise UsageError("only proofs in DRAT's text form can be checked here, and this one is binary")
    is_right = dratify.check_proof(dratify.parse_dimacs(case.text), proof.decode(errors="replace")).ok
    return None if is_right else f"its {path.name} is no DRAT proof of unsatisfiability"
