"""`task`: a run as an engine sees it."""

from __future__ import annotations

import math
import operator
import threading
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import TYPE_CHECKING, Any

import numpy as np

from cpbenchy.problem import Problem
from cpbenchy.problem.domain import INFINITY
from cpbenchy.registry import PART_SEARCH
from cpbenchy.search.formulations import Formulation, Part, ProblemFormulation
from cpbenchy.search.incumbent import Solution, is_better
from cpbenchy.search.variables import Variables
from cpbenchy.support.arrays import Ints
from cpbenchy.support.errors import Unsupported
from cpbenchy.support.importing import imported

if TYPE_CHECKING:
    from cpbenchy.processes.child import Send

_DELAY_S = 0.05  # until a solution of `task.solve` is reported, unless the search ends sooner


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
    kinds: Collection[type] | None = None  # as in `Engine`

    # For the engines that come with cpbenchy. These assignments lack the variables that lowering has added.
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

    @cached_property
    def decisions(self) -> list[str]:
        """The names of those `variables` that no constraint defines, and that have more than one value."""
        return list(compress(self.formulation.names(), np.isin(self.formulation.own, self.formulation.decisions())))

    @cached_property
    def problem(self) -> Problem:
        """With only the kinds of constraints that the engine takes."""
        if not isinstance(self.formulation, ProblemFormulation):
            raise Unsupported("task.problem, since a loader or a plugin has given a CPMpy model; use task.model")
        return self.formulation.problem if self.kinds is None else self.formulation.lowered(self.kinds)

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
        own, size = self.formulation.own, self.formulation.size
        if isinstance(values, Mapping):
            places, numbers = self._variables.numbered(values)
        elif len(values) == len(own):
            places, numbers = self._variables.numbered_in_order(values)
        elif len(values) == size or (self.kinds is not None and len(values) == self.problem.variable_count):
            return self._report_whole(np.array(values[:size]).astype(np.int64, casting="safe"))
        else:
            raise ValueError(f"expected a value for each of the {len(own)} variables, found {len(values)} values")
        if not self.formulation.can_complete(places := own[places]):
            return self._search_part(places, numbers, math.inf, None)
        solution = self.formulation.completed(places, numbers)
        return self._take(Found(solution, np.asarray(solution.all_values, np.int64))) if solution else None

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
        self.send(("solution", (assignment[: self.formulation.size], objective)))

    def is_proving(self) -> None:
        """A heuristic may be on its way to a final answer, so its turns should not get shorter."""
        self.send(("proving", None))

    def _checked(self, assignment: Ints) -> Found | None:
        solution = self.formulation.checked(assignment)
        return Found(solution, assignment) if solution else None

    def _report_whole(self, assignment: Ints) -> Found | None:
        if self.formulation.can_check:
            return self._take(self._checked(assignment))
        return self._search_part(np.arange(len(assignment)), assignment, math.inf, None)

    def _take(self, found: Found | None) -> Found | None:
        if found and found.is_better_than(self.known):
            self.known = found
            self.submit(found.assignment, found.objective)
        return found

    def _search_part(self, places: Ints, numbers: Ints, seconds: float, start: Found | None) -> Found | None:
        is_in_reach = ((numbers > -INFINITY // 2) & (numbers < INFINITY // 2)).all()
        if not (part := is_in_reach and self.formulation.part(places, numbers, start.assignment if start else None)):
            return None
        with _Listener(self.formulation, part, self._take) as listener, self.formulation.keeping_values():
            task = Task(part.formulation, listener.hear, seed=self.seed, cores=self.cores, start=part.start)
            task.time_limit = seconds
            imported(PART_SEARCH)(task)
        return listener.best


class _Listener:
    """Takes the solutions of a part. What its engine proves is about the part alone.

    Passing on a solution costs time for each variable of the whole instance. So of a quick series, only the last goes.
    """

    def __init__(self, whole: Formulation, part: Part, take: Callable[[Found], Found | None]) -> None:
        self._whole, self._part, self._take, self._lock = whole, part, take, threading.Lock()
        self._newest: tuple[Solution, Ints] | None = None
        self._timer: threading.Timer | None = None  # it runs while the newest has not been passed on
        self.best: Found | None = None

    def __enter__(self) -> _Listener:
        return self

    def __exit__(self, *_: object) -> None:
        self._pass_on()

    def hear(self, message: tuple[str, Any]) -> None:
        if message[0] == "solution" and (solution := self._part.formulation.checked(values := message[1][0])):
            with self._lock:
                if is_better(solution, self._newest[0] if self._newest else None):
                    self._newest = solution, values
                    if not self._timer:
                        self._timer = threading.Timer(_DELAY_S, self._pass_on)
                        self._timer.start()

    def _pass_on(self) -> None:
        with self._lock:
            if self._timer and self._newest:
                self._timer.cancel()
                self._timer, assignment = None, self._part.lifted(self._newest[1])
                self.best = self._take(Found(self._whole.trusted(assignment, self._newest[0].objective), assignment))
