"""Going through a track's trials, and telling what came of them."""

import json
import shlex
import textwrap
from pathlib import Path

from cpbenchy.conformance.suite import Suite
from cpbenchy.conformance.trial import Binary, Trial
from cpbenchy.errors import UsageError, writing_to
from cpbenchy.identity import digest
from cpbenchy.reports.tables import printable
from cpbenchy.testing import Case

_MOST_LINES_SHOWN = 15


def first_fault(binary: Binary, formats: list[str], seconds: float, examples: int, seed: int) -> Trial | None:
    """The smallest instance of the first stage that fails."""
    for format in formats:
        answers = 0
        for name, stage in Suite(binary, format, seconds / len(formats), examples, seed).stages().items():
            trials = stage()
            if faulty := [trial for trial in trials if trial.fault]:
                return min(faulty, key=lambda trial: len(trial.case.text))
            answers += (answered := sum(trial.has_answered for trial in trials))
            if not answers and trials:
                return trials[0]._replace(fault="it never answers, so nothing could be tested")
            if trials:
                advice = "" if answered else "; a larger --budget tests more"
                print(f"{format}, {name}: {answered} of {len(trials)} runs answered, no fault{advice}", flush=True)
    if not binary.track.answers_sigterm:
        print("SIGTERM is not tried, since these rules ask for no answer to it")
    return None


def show_fault(trial: Trial, folder: Path, command: list[str]) -> None:
    """Also saves the instance. `command` repeats the trial once it is told the file."""
    case, name = trial.case, f"failure-{digest(trial.case.text)[:8]}"
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        path = case.save(folder, name).path
        known = {"format": case.format, "status": case.status, "optimum": case.optimum, "sigterm_s": trial.sigterm_s}
        Path(f"{path}.json").write_text(json.dumps(known) + "\n")
    moment = f" (sent after {trial.sigterm_s} s)" if trial.sigterm_s and trial.ending.was_signalled else ""
    print(printable(f"FAULT: {trial.fault}{moment}"))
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


def repeated(binary: Binary, path: str) -> Trial:
    try:
        known = json.loads(Path(f"{path}.json").read_bytes())
        case = Case(known["format"], Path(path).read_text(encoding="utf-8"), known["status"], known["optimum"])
    except (OSError, ValueError, KeyError) as error:
        raise UsageError(f"{path}: expected a saved failure, with its .json beside it: {error}") from None
    return binary.try_on(case, known.get("sigterm_s"))
