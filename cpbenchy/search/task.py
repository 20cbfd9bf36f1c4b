"""`task`: a run as an engine sees it."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from cpbenchy.problem import Problem
from cpbenchy.problem.domain import INFINITY
from cpbenchy.registry import PART_SEARCH
from cpbenchy.search.formulations import Formulation, ProblemFormulation
from cpbenchy.search.incumbent import Solution, is_better
from cpbenchy.search.variables import Variables
from cpbenchy.support.arrays import Ints
from cpbenchy.support.errors import Unsupported
from cpbenchy.support.importing import imported

if TYPE_CHECKING:
    from cpbenchy.processes.child import Send


class Found:
    """A checked solution."""

    def __init__(self, solution: Solution, assignment: Ints) -> None:
        self.objective, self._solution, self.assignment = solution.objective, solution, assignment

    @cached_property
    def values(self) -> dict[str, Any]:
        """Of the instance's own variables, by name."""
        return dict(zip(self._solution.names(), self._solution.values(), strict=True))

    def __repr__(self) -> str:
        return f"<solution with the objective {self.objective}>"

    def is_better_than(self, other: Found | None) -> bool:
        return is_better(self._solution, other._solution if other else None)


@dataclass(eq=False)
class Task:
    formulation: Formulation
    send: Send
    params: dict[str, Any] = field(default_factory=dict)
    seed: int = 0
    cores: int = 1
    time_left: Callable[[], float] = lambda: math.inf

    # For the engines that come with cpbenchy, which work on whole assignments.
    start: Ints | None = None  # the best solution when the engine started
    news: Callable[[], Ints | None] = lambda: None  # the best of all engines, if it has changed since the last call
    time_limit: float = math.inf  # at which the engine must return by itself, since no process is there to kill
    proof: str | None = None  # the file to write one to
    is_alone: bool = True  # no engine of another kind is there to finish the search
    wants_all_solutions: bool = False

    def __post_init__(self) -> None:
        self.known: Found | None = None  # the best that the engine has reported or looked at
        self._variables, self._unseen = Variables(self.formulation), self.start

    @property
    def variables(self) -> dict[str, Sequence[Any]]:
        """The instance's own, by name, each with its domain."""
        return self._variables.domains

    @property
    def maximize(self) -> bool:
        return self.formulation.maximize

    @property
    def problem(self) -> Problem:
        if not isinstance(self.formulation, ProblemFormulation):
            raise Unsupported("task.problem, since a loader or a plugin has given a CPMpy model; use task.model")
        return self.formulation.problem

    @cached_property
    def model(self) -> Any:
        """The instance as a `cpmpy.Model`, which is built on first use. Changes to it reach no other member."""
        return self.formulation.model

    @property
    def best(self) -> Found | None:
        """The best solution of all engines so far."""
        for values in self._unseen, self.news():
            if values is not None and (found := self._checked(values)) and found.is_better_than(self.known):
                self.known = found
        self._unseen = None
        return self.known

    def report(self, values: Mapping[str, Any] | Sequence[Any] | Ints) -> Found | None:
        """Complete the values and check them. Returns the solution, better or not, or None if they give none.

        They are a dict by name, or an array in the order of `variables`, or one for all variables of `problem`.
        """
        own = self.formulation.own
        if isinstance(values, Mapping):
            places, numbers = self._variables.numbered(values)
        elif len(values) == len(own):
            places, numbers = self._variables.numbered_in_order(values)
        elif len(values) == self.formulation.size:
            return self._report_whole(np.array(values).astype(np.int64, casting="safe"))
        else:
            raise ValueError(f"expected a value for each of the {len(own)} variables, found {len(values)} values")
        if len(places) == len(own) and (whole := self.formulation.padded(numbers[places.argsort()])) is not None:
            return self._report_whole(whole)
        return self._search_part(own[places], numbers, math.inf, None)

    def report_bound(self, objective: int) -> None:
        """No solution is better than this."""
        self.send(("bound", operator.index(objective)))

    def solve(self, fixed: Mapping[str, Any] | None = None, time_limit: float | None = None) -> Found | None:
        """Look for a better solution than `best` in which these variables have these values, and report it."""
        best, (places, numbers) = self.best, self._variables.numbered(fixed or {})
        seconds = math.inf if time_limit is None else max(time_limit, 0)
        found = self._search_part(self.formulation.own[places], numbers, seconds, best)
        return found if found and found.is_better_than(best) else None

    def ready(self) -> None:
        """The engine has the whole instance."""
        self.send(("ready", None))

    def submit(self, assignment: Ints, objective: int | None = None) -> None:
        """Like `report`, but the worker does the check, and drops the engine if this is no solution."""
        self.send(("solution", (assignment, objective)))

    def is_proving(self) -> None:
        """A heuristic may be on its way to a final answer, so its turns should not get shorter."""
        self.send(("proving", None))

    def _checked(self, assignment: Ints) -> Found | None:
        solution = self.formulation.checked(assignment)
        return Found(solution, assignment) if solution else None

    def _report_whole(self, assignment: Ints) -> Found | None:
        if self.formulation.can_check:
            return self._take(assignment)
        return self._search_part(np.arange(len(assignment)), assignment, math.inf, None)

    def _take(self, assignment: Ints) -> Found | None:
        if (found := self._checked(assignment)) and found.is_better_than(self.known):
            self.known = found
            self.submit(assignment, found.objective)
        return found

    def _search_part(self, places: Ints, numbers: Ints, seconds: float, start: Found | None) -> Found | None:
        best: Found | None = None

        def hear(message: tuple[str, Any]) -> None:
            """What the engine proves is about the part alone."""
            nonlocal best
            if message[0] == "solution" and (found := self._take(message[1][0])) and found.is_better_than(best):
                best = found

        if (np.abs(numbers) < INFINITY // 2).all():
            part = self.formulation.with_fixed(places, numbers)
            task = Task(part, hear, seed=self.seed, cores=self.cores, time_limit=seconds)
            task.start = start.assignment if start else None
            with self.formulation.keeping_values():
                imported(PART_SEARCH)(task)
        return best
