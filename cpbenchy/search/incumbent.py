"""The best solution so far, and the bound that limits how much better one can be."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from collections.abc import Sequence

    from cpbenchy.support.arrays import Ints


class Solution(Protocol):
    """An assignment that is known to satisfy the instance, with its objective recomputed from it."""

    objective: int | None
    maximize: bool

    def names(self) -> list[str]:
        """The names of the instance's own variables."""

    def values(self) -> list[Any]:
        """The values of the same variables."""

    def name_runs(self) -> list[tuple[str, Ints | Sequence[str]]]:
        """The names in bulk, for millions of variables: pairs of a prefix and the numbers or texts that follow it."""

    def numbers(self) -> Ints:
        """The values, with the number of each symbol in its place."""

    def assign(self, model: Any) -> None:
        """Put the values on the variables of the run's model."""


def is_better(new: Solution, old: Solution | None) -> bool:
    """Any solution is better than none. Without an objective, all solutions are equally good."""
    if old is None or new.objective is None or old.objective is None:
        return old is None
    return new.objective > old.objective if new.maximize else new.objective < old.objective


class Incumbent:
    """The search updates it in one thread, and a stop freezes it from another."""

    def __init__(self) -> None:
        self.solution: Solution | None = None
        self.bound: int | None = None  # no solution is better than this
        self.is_proven = False  # the search is complete, so there is no better solution
        self.is_frozen = False
        self._values: tuple[Solution, dict[str, Any]] | None = None
        self._lock = threading.Lock()

    @property
    def objective(self) -> int | None:
        return self.solution.objective if self.solution else None

    def values(self) -> dict[str, Any] | None:
        """The value of each of the instance's own variables, by name."""
        if not (solution := self.solution):
            return None
        if not (cached := self._values) or cached[0] is not solution:
            cached = self._values = solution, dict(zip(solution.names(), solution.values(), strict=True))
        return cached[1]

    def update(self, solution: Solution, accepts_any: bool = False) -> bool:
        """Keep the solution if it is better, and return whether it was kept."""
        with self._lock:
            if self.is_frozen or not (accepts_any or is_better(solution, self.solution)):
                return False
            self.solution = solution
            return True

    def mark_proven(self) -> bool:
        """Note that no better solution exists. Returns False if that comes too late to count."""
        with self._lock:
            if not self.is_frozen:
                self.bound, self.is_proven = self.objective, True
            return not self.is_frozen

    def freeze(self) -> None:
        """Accept no more solutions or proofs, since the answer is about to be given."""
        with self._lock:
            self.is_frozen = True
