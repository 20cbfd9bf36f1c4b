"""Borda counts: on each instance, a point against each solver that is worse, and a share of one in a tie."""

from functools import partial

from cpbenchy.scoring.entries import Entry, Scoring


def borda(entry: Entry, others: list[Entry], is_complete: bool) -> float:
    return sum(_duel(entry, other, is_complete) for other in others) if entry.has_answer else 0


def _duel(entry: Entry, other: Entry, is_complete: bool) -> float:
    own, theirs = ((one.has_answer, one.solved and is_complete, -(one.cost or 0)) for one in (entry, other))
    if own != theirs:
        return own > theirs
    own_s, their_s = int(entry.walltime_s), int(other.walltime_s)
    counts_time = is_complete or not entry.has_objective
    return their_s / (own_s + their_s) if counts_time and own_s + their_s else 0.5


BORDA = Scoring("Borda", partial(borda, is_complete=True))
BORDA_INCOMPLETE = Scoring("incomplete Borda", partial(borda, is_complete=False))
