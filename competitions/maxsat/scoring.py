"""The exact tracks count proofs. The anytime tracks compare each cost with the best one known."""

from cpbenchy.scoring.entries import Entry, Scoring
from cpbenchy.support.errors import UsageError


def cost_ratio(entry: Entry, others: list[Entry]) -> float:
    if entry.cost is None:
        return float(entry.solved)
    best = min(one.cost for one in (entry, *others) if one.cost is not None)
    if best < 0:
        raise UsageError("the anytime score needs costs of 0 or more, to be minimised; choose another --scoring")
    return (1 + best) / (1 + entry.cost)


SOLVED = Scoring("solved", lambda entry, others: entry.solved)
ANYTIME = Scoring("anytime score", cost_ratio, is_mean=True)
