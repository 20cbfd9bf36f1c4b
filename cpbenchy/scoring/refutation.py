"""Solvers check each other: a verified solution refutes a claim that there is none, or none better."""

from collections import defaultdict
from collections.abc import Sequence

from cpbenchy.result import RunResult
from cpbenchy.scoring.entrants import Labels, task_of
from cpbenchy.scoring.entries import cost_of


def faults_among(results: Sequence[RunResult], labels: Labels | None = None) -> dict[str, str]:
    """By each result's key, what is wrong with its answer."""
    labels = labels or Labels(results)
    witnesses: dict[str, list[RunResult]] = defaultdict(list)
    for result in results:
        if result.checked:
            witnesses[task_of(result)[0]].append(result)
    best = {instance: min(found, key=cost_of) for instance, found in witnesses.items()}
    faults = {}
    for result in results:
        witness = best.get(task_of(result)[0])
        if result.checked is False:
            faults[result.key] = result.error or "wrong answer"
        elif witness and result.status == "unsat":
            faults[result.key] = f"it claims unsatisfiability, but {labels.solver(witness)} has a verified solution"
        elif witness and result.status == "optimal" and cost_of(witness) < cost_of(result, witness.sense):
            claim = f"it claims that {result.objective} is optimal"
            faults[result.key] = (
                f"{claim}, but {labels.solver(witness)} has a verified solution with {witness.objective}"
            )
    return faults
