"""What some trials have tested, and what they have left untested."""

from collections.abc import Iterator
from typing import NamedTuple

from cpbenchy.support.errors import counted
from cpbenchy.testing.conformance.trial import Binary, Trial
from cpbenchy.testing.kinds import kind_of
from cpbenchy.testing.strategies import generator_of


class Gap(NamedTuple):
    """A check that the track calls for and that could not be made. It fails the test, as a fault does."""

    reason: str
    example: Trial | None = None


def summary(binary: Binary, trials: list[Trial]) -> str:
    cases, stopped = [trial.case for trial in trials], [trial for trial in trials if trial.ending.was_signalled]
    counts = [
        f"{sum(case.has_objective for case in cases)} with an objective",
        f"{sum(case.is_satisfiable for case in cases)} satisfiable",
        f"{sum(case.status == 'unsat' for case in cases)} unsatisfiable",
        f"{len(stopped)} stopped by SIGTERM",
    ]
    checked = [counted(sum(trial.has_solution for trial in trials), "solution")]
    checked[0] += f" ({sum(trial.has_solution for trial in stopped)} after SIGTERM)" * bool(stopped)
    checked += [counted(sum(trial.has_proof for trial in trials), "proof")] * binary.writes_proof
    return f"sent {counted(len(trials), 'instance')}: {', '.join(counts)}; verified {' and '.join(checked)}"


def gaps_in_answers(binary: Binary, trials: list[Trial]) -> Iterator[Gap]:
    """No claim of unsatisfiability or optimality is demanded, since a local search can make none."""
    if not any(trial.has_answered for trial in trials):
        yield Gap("it never answers, so nothing could be tested", trials[0])
    for trait, has_objective in ("optimisation", True), ("decision", False):
        if trait in binary.track.traits and all(trial.case.has_objective != has_objective for trial in trials):
            yield Gap(f"the track has {trait} instances, and none can be made in the format {trials[0].case.format}")
    solved = {kind_of(trial.case) for trial in trials if trial.has_solution}
    for trial in trials:
        if trial.case.is_satisfiable and (kind := kind_of(trial.case)) not in solved:
            advice = "If it needs more time, raise -t. If it is meant for one track only, name that with --rules"
            yield Gap(f"it solved no instance {kind}, though these rules have such. {advice}", trial)
    yield from (Gap(trial.obstacle, trial) for trial in trials if trial.obstacle)
    if binary.writes_proof and not any(trial.has_proof for trial in trials):
        unsatisfiable = next((trial for trial in trials if trial.case.status == "unsat"), None)
        yield Gap("it never claims UNSATISFIABLE, so no proof could be checked", unsatisfiable)


def gaps_in_repetition(trial: Trial) -> Iterator[Gap]:
    if trial.sigterm_s:
        if not trial.ending.was_signalled:
            yield Gap("it ended before SIGTERM was due, so its answer to that could not be tested", trial)
    elif trial.obstacle or not trial.has_answered:
        yield Gap(trial.obstacle or "it gives no answer, so nothing could be tested", trial)


def omissions(binary: Binary, format: str) -> Iterator[str]:
    """What is left out on purpose, and so does not fail the test."""
    if not binary.track.answers_sigterm:
        yield "SIGTERM at random moments, since these rules ask for no answer to it"
    if binary.track.needs_proof and not binary.writes_proof:
        yield "the proofs that these rules ask for; --proof checks them"
    if not binary.track.traits and (left_out := generator_of(format).left_out):
        yield left_out
