"""The mean time, where an instance without a final answer counts twice the limit."""

from cpbenchy.scoring.entries import Entry, Scoring
from cpbenchy.support.errors import UsageError


def penalised_time(entry: Entry, others: list[Entry]) -> float:
    if entry.solved:
        return entry.time_s
    if entry.limit_s is None:
        raise UsageError("PAR-2 needs a time limit, and an unsolved run had none; choose another --scoring")
    return 2 * entry.limit_s


PAR2 = Scoring("PAR-2", penalised_time, is_mean=True, higher_is_better=False)
