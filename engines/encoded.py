"""The instance as a SAT, MaxSAT or PB solver gets it: as it is if the solver takes that, and otherwise encoded."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cpbenchy.search.formulations import ProblemFormulation
from cpbenchy.support.errors import UsageError

if TYPE_CHECKING:
    from cpbenchy.encoding import Encoding, Target
    from cpbenchy.search.task import Task
    from cpbenchy.support.arrays import Ints

LIMIT = "max_literals"  # the parameter that replaces the usual limit on the size of an encoding


class Encoded:
    def __init__(self, task: Task, target: Target, kind: int) -> None:
        """The `kind` is the widest class of problems that the solver takes as they are."""
        self._task, self.params = task, dict(task.params)
        if not isinstance(limit := self.params.pop(LIMIT, None), int | None):
            raise UsageError(f"expected an integer for {LIMIT}, found {limit!r}")
        self.encoding: Encoding | None = None
        if isinstance(task.formulation, ProblemFormulation) and not task.formulation.shape.is_within(kind):
            from cpbenchy.encoding import encoded

            self.encoding = encoded(task.formulation.problem, target, limit)
        self.problem = self.encoding.problem if self.encoding else task.problem

    def submit(self, values: Ints) -> Ints:
        """Takes a solution of `problem`, and returns that of the instance. The worker checks it."""
        self._task.submit(values := self.encoding.decoded(values) if self.encoding else values)
        return values
