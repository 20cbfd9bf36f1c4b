"""What a scoring formula sees of a result."""

from collections.abc import Callable
from typing import NamedTuple

from cpbenchy.result import RunResult
from cpbenchy.runs.spec import Limits


class Entry(NamedTuple):
    """One solver on one instance. A missing, wrong or voided result is one without an answer."""

    solved: bool = False
    cost: int | None = None  # the objective, negated if that is maximised
    time_s: float = 0.0  # CPU time under a CPU limit, and else wall time
    walltime_s: float = 0.0
    limit_s: float | None = None  # of `time_s`
    has_objective: bool = False  # the instance has one, even if it has no solution

    @property
    def has_answer(self) -> bool:
        return self.solved or self.cost is not None


class Scoring(NamedTuple):
    title: str
    of_entry: Callable[[Entry, list[Entry]], float]  # given those of the other solvers on the same instance
    is_mean: bool = False  # over the instances; else a sum
    higher_is_better: bool = True


def entry_of(result: RunResult, sense: str | None) -> Entry:
    has_cost = result.has_solution and result.objective is not None
    cost = cost_of(result, sense) if has_cost else None
    time_s = result.cputime_s if result.limits.get("cputime_s") else result.walltime_s
    return Entry(result.solved, cost, time_s, result.walltime_s, time_limit_s(result), bool(sense) or has_cost)


def cost_of(result: RunResult, sense: str | None = None) -> int:
    """Less is better. `sense` is for a result that does not know its own."""
    return (result.objective or 0) * (-1 if (sense or result.sense) == "max" else 1)


def time_limit_s(result: RunResult) -> float | None:
    limits = Limits(**result.limits)
    return limits.most_cputime_s(result.cores) if limits.cputime_s else limits.walltime_s
