"""A Problem as clauses, as weighted clauses, or as pseudo-Boolean constraints."""

from cpbenchy.encoding.encoding import Encoding, Meanings, Target, encoded

__all__ = ["Encoding", "Meanings", "Target", "encoded"]
