"""A point for each final answer. The best bound gets one too, or a half if another solver has proven it optimal."""

from cpbenchy.scoring.entries import Entry, Scoring


def points(entry: Entry, others: list[Entry]) -> float:
    if entry.solved:
        return 1
    if entry.cost is None or any(other.cost is not None and other.cost < entry.cost for other in others):
        return 0
    return 0.5 if any(other.solved for other in others) else 1


POINTS = Scoring("points", points)
