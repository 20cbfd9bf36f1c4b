"""Going through a track's trials, and telling what came of them."""

import json
import shlex
import textwrap
from pathlib import Path

from cpbenchy.runs.identity import digest
from cpbenchy.support.errors import UsageError, writing_to
from cpbenchy.support.tables import printable
from cpbenchy.testing import Case
from cpbenchy.testing.conformance import coverage
from cpbenchy.testing.conformance.coverage import Gap
from cpbenchy.testing.conformance.suite import Suite
from cpbenchy.testing.conformance.trial import Binary, Trial

_MOST_LINES_SHOWN = 15


def first_failure(binary: Binary, formats: list[str], seconds: float, examples: int, seed: int) -> Trial | Gap | None:
    """The smallest instance of the first stage that has a fault, or else a check that could not be made."""
    for format in formats:
        if failure := _failure_in(Suite(binary, format, seconds / len(formats), examples, seed)):
            return failure
    for omission in dict.fromkeys(one for format in formats for one in coverage.omissions(binary, format)):
        print(f"Left out: {omission}")
    return None


def _failure_in(suite: Suite) -> Trial | Gap | None:
    binary, sent = suite.binary, list[Trial]()

    def fault_in(stage: str, trials: list[Trial]) -> Trial | None:
        sent.extend(trials)
        faulty = min((trial for trial in trials if trial.fault), key=lambda trial: len(trial.case.text), default=None)
        if trials and not faulty:
            answered = sum(trial.has_answered for trial in trials)
            print(f"{suite.format}, {stage}: {answered} of {len(trials)} runs answered", flush=True)
        return faulty

    faults = (fault_in(name, stage()) for name, stage in suite.stages().items())
    failure = next(filter(None, faults), None) or next(coverage.gaps_in_answers(binary, sent), None)
    if not failure and binary.track.answers_sigterm:
        stops = suite.signals()
        failure = fault_in("SIGTERM at random moments", stops)
        # The rules allow a solver to be quick, or to give up.
        if not (failure or any(trial.ending.was_signalled for trial in stops)):
            print(f"Left out: SIGTERM on {suite.format}, since it ended by itself first, even on the hardest instances")
    if not isinstance(failure, Trial):
        print(f"{suite.format}: {coverage.summary(binary, sent)}", flush=True)
    return failure


def show_failure(failure: Trial | Gap, folder: Path, command: list[str]) -> None:
    """Also saves the instance. `command` repeats the trial once it is told the file."""
    if isinstance(failure, Gap):
        print(printable(f"NOT TESTED: {failure.reason}"))
    else:
        moment = f" (sent after {failure.sigterm_s} s)" if failure.sigterm_s and failure.ending.was_signalled else ""
        print(printable(f"FAULT: {failure.fault}{moment}"))
    if trial := failure.example if isinstance(failure, Gap) else failure:
        _show_trial(trial, folder, command)


def _show_trial(trial: Trial, folder: Path, command: list[str]) -> None:
    case, name = trial.case, f"failure-{digest(trial.case.text)[:8]}"
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        path = case.save(folder, name).path
        known = {"format": case.format, "status": case.status, "optimum": case.optimum, "sigterm_s": trial.sigterm_s}
        Path(f"{path}.json").write_text(json.dumps(known) + "\n")
    for heading, text in (
        (f"The instance, saved as {path}", case.text),
        ("Its output", trial.ending.output),
        ("Its standard error", trial.ending.errors),
    ):
        lines = [printable(line[:200]) for line in text.splitlines()]
        shown = lines if len(lines) <= _MOST_LINES_SHOWN else [*lines[:5], "...", *lines[6 - _MOST_LINES_SHOWN :]]
        if shown or text is case.text:
            print(f"\n{heading}:\n" + textwrap.indent("\n".join(shown), "    "))
    print(f"\nTo repeat it:\n    {shlex.join([*command, '--repeat', path])}")


def repeated(binary: Binary, path: str) -> Trial | Gap | None:
    """The failure, if it happens again."""
    try:
        known = json.loads(Path(f"{path}.json").read_bytes())
        case = Case(known["format"], Path(path).read_text(encoding="utf-8"), known["status"], known["optimum"])
    except (OSError, ValueError, KeyError) as error:
        raise UsageError(f"{path}: expected a saved failure, with its .json beside it: {error}") from None
    if (trial := binary.try_on(case, known.get("sigterm_s"))).fault:
        return trial
    return next(coverage.gaps_in_repetition(trial), None)
