"""The search: restarts until there is a solution, and then mostly dives in neighbourhoods of the best one."""

from typing import Any

import numpy as np

from cpbenchy.arrays import Ints
from cpbenchy.compiled import NEVER, random_state
from cpbenchy.errors import EngineError
from cpbenchy.problem import Problem
from cpbenchy.propagation import memory as at
from cpbenchy.propagation.diving import EXHAUSTED, FOUND, GAVE_UP, HIGHEST, LOWEST, PROFITABLE, RANDOM, dive
from cpbenchy.propagation.loading import Loader
from cpbenchy.solvers.engines import Link, seed_of

_FIRST_FAILURES, _GROWTH = 30, 1.12
_FAILURES_NEARBY = 40
_STYLES = (PROFITABLE, HIGHEST, RANDOM, LOWEST, PROFITABLE)
_WINDOW = 1500  # of variables that compete for a decision
_WINDOWS = (1, _WINDOW, _WINDOW)  # the order of the instance is often a good one
_WORK_OF_A_CALL = 500  # Python's part, in propagations
_SHARE_OF_RESTARTS = 0.25  # of the work, once there is a solution


def search(problem: Problem, params: dict[str, Any], link: Link) -> bool:
    return _Search(problem, seed_of("domains", params), link).run()


class _Search:
    def __init__(self, problem: Problem, seed: int, link: Link) -> None:
        loader = Loader(problem)
        self.problem, self.link, self.m, self.objective = problem, link, loader.m, loader.objective
        self.records = self.m[at.VARIABLES :][: loader.records.size].reshape(loader.records.shape)
        self.own = self.m[self.m[at.ORDER] : self.m[at.ORDER_OTHERS]].copy()
        self.draw = np.random.default_rng(seed)
        self.random = random_state(self.draw)
        self.work_each = 30_000 + loader.end // 40  # that a failure may take, on average
        self.best: int | None = None  # its cost
        self.step = 1  # by which the next solution must be better; it doubles as long as that succeeds
        self.restarts = self.restart_work = 0
        self.sizes = [10.0] * 3  # of each kind of neighbourhood, in open variables

    def run(self) -> bool:
        self.link.ready()
        if self.link.best is not None:
            self._adopt(self.link.best)
        while True:
            if (values := self.link.news()) is not None:
                self._adopt(values)
            if self.best is not None and self.restart_work > _SHARE_OF_RESTARTS * self.m[at.WORK]:
                self._look_nearby()
            elif self._restart():
                if self.best is not None:  # it may be another engine's, but the proof is about this one
                    self.link.found(self.records[: self.problem.variable_count, at.PHASE].copy())
                return True

    def _restart(self) -> bool:
        """Returns whether the search is complete."""
        failures, step, before = int(_FIRST_FAILURES * _GROWTH ** min(self.restarts, 300)), self.step, self.m[at.WORK]
        window, style = (choices[self.restarts % len(choices)] for choices in (_WINDOWS, _STYLES))
        # Without a solution, the phases are where the last dive got to. Every other dive goes on from there.
        outcome = self._dive(
            step, self.own[:0], 0, failures, window, style, self.best is not None or self.restarts % 2 == 1
        )
        if self.best is None:
            is_fixed = self.records[:, at.SIZE] == 1
            self.records[is_fixed, at.PHASE] = self.records[is_fixed, at.LOW]
        self.restart_work += self.m[at.WORK] - before
        self.step = 2 * step if outcome == FOUND else max(step // 4, 1)
        if outcome != FOUND:
            self.restarts += 1
            weights = self.records[:, at.WEIGHT]
            weights -= (weights - 16) >> 3  # old failures fade
        return (outcome == EXHAUSTED and (step == 1 or self.best is None)) or (
            outcome == FOUND and self.problem.objective is None
        )

    def _look_nearby(self) -> None:
        kind, count = self.draw.integers(len(self.sizes)), len(self.own)
        if kind == 0:
            kept = self.draw.permutation(self.own)
        elif kind == 1:  # a stretch of variables, since models list related ones together
            kept = np.roll(self.own, self.draw.integers(count + 1))
        else:  # those with values near some value, which is often a time or a place
            phases = self.m[self.own + at.PHASE]
            distances = np.abs(phases - self.draw.choice(phases)) + self.draw.random(count) if count else phases
            kept = self.own[np.argsort(-distances)]
        # Half of the dives may end in another solution of the same cost, to cross plateaus.
        step = int(self.draw.integers(2)) * self.step
        style = _STYLES[self.draw.integers(len(_STYLES))] if step else RANDOM
        outcome = self._dive(
            step, kept, int(self.sizes[kind]), _FAILURES_NEARBY, _WINDOW, style, step > 0 and self.draw.random() < 0.5
        )
        if step:
            self.step = 2 * step if outcome == FOUND else max(step // 2, 1)
            factor = 1.05 if outcome == EXHAUSTED else 1 if outcome == FOUND else 0.9
            self.sizes[kind] = min(max(self.sizes[kind] * factor, 2), count)

    def _dive(
        self, step: int, kept: Ints, most_open: int, failures: int, window: int, style: int, keeps_phase: bool
    ) -> int:
        most_cost = NEVER if self.best is None else max(self.best - step, -NEVER)
        outcome = dive(
            self.m, self.random, most_cost, kept, most_open, failures, self.work_each, window, style, keeps_phase
        )
        if outcome == EXHAUSTED and self.m[at.WORK] > self.m[at.MOST_WORK]:
            outcome = GAVE_UP
        self.m[at.WORK] += _WORK_OF_A_CALL
        if self.m[at.IS_FULL]:
            raise EngineError("domains has run out of room to undo its changes")
        if outcome == FOUND:
            values = self.records[: self.problem.variable_count, at.LOW].copy()
            if self._adopt(values):
                self.link.found(values)
        return outcome

    def _adopt(self, values: Ints) -> bool:
        """Returns whether the solution is better than all before."""
        cost = int(self.objective.value(values))
        is_better = self.best is None or cost < self.best
        if is_better or cost == self.best:
            self.best, self.records[: len(values), at.PHASE] = cost, values
        return is_better
