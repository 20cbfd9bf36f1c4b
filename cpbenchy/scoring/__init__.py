"""From stored results to a ranking. The formulas are in each competition's folder."""

from cpbenchy.scoring.entries import Entry, Scoring

__all__ = ["Entry", "Scoring"]
