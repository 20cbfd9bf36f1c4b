"""The search: restarts until there is a solution, and then mostly dives in neighbourhoods of the best one."""

from itertools import cycle
from typing import NamedTuple

import numpy as np

from cpbenchy.engines.compiled import NEVER, random_state
from cpbenchy.engines.domains import memory as at
from cpbenchy.engines.domains.diving import (
    EXHAUSTED,
    FOUND,
    GAVE_UP,
    HIGHEST,
    LOWEST,
    PROFITABLE,
    RANDOM,
    TOO_CHEAP,
    dive,
)
from cpbenchy.engines.domains.loading import Loader
from cpbenchy.problem import Problem
from cpbenchy.search.task import Task
from cpbenchy.support.arrays import Ints
from cpbenchy.support.errors import EngineError

_FIRST_FAILURES, _GROWTH, _FAILURES_NEARBY = 30, 1.2, 40
_WINDOW = 1500  # of variables that compete for a decision
_WORK_OF_A_CALL = 500  # Python's part, in propagations
_SHARE_OF_RESTARTS = 0.25  # of the work, once there is a solution
_PATIENCE = 6  # attempts at a proof may take this many times all other work


class _Plan(NamedTuple):
    style: int = PROFITABLE
    window: int = _WINDOW  # 1 follows the order of the instance, which is often a good one
    keeps_phase: bool = False  # that of the best solution; without one, that of where the last dive got to
    is_greedy: bool = False  # the objective's variables come first


_RESTARTS = (
    _Plan(window=1),
    _Plan(window=1, is_greedy=True),
    _Plan(RANDOM, window=1),
    _Plan(keeps_phase=True),
    _Plan(HIGHEST),
    _Plan(RANDOM, keeps_phase=True),
    _Plan(),
    _Plan(LOWEST, keeps_phase=True),
    _Plan(HIGHEST, window=1),
    _Plan(RANDOM),
)
_NEARBY = (
    _Plan(),
    _Plan(keeps_phase=True),
    _Plan(window=1, is_greedy=True),
    _Plan(RANDOM),
    _Plan(RANDOM, keeps_phase=True),
)


def search(task: Task) -> bool:
    problem = task.problem
    return _Search(problem, task.params.get("seed", 0), task).run()


class _Search:
    def __init__(self, problem: Problem, seed: int, task: Task) -> None:
        loader = Loader(problem)
        self.problem, self.task, self.m, self.objective = problem, task, loader.m, loader.objective
        self.records = self.m[at.VARIABLES :][: loader.records.size].reshape(loader.records.shape)
        self.order = self.m[self.m[at.ORDER] : self.m[at.ORDER_OTHERS]]
        self.own = self.order.copy()
        self.greedy = self.own[np.argsort(self.m[self.own + at.DIRECTION] == 0, kind="stable")]
        self.draw = np.random.default_rng(seed)
        self.random = random_state(self.draw)
        self.work_each = 30_000 + loader.end // 40  # that a failure may take, on average
        self.best: int | None = None  # its cost
        self.step = 1  # by which the next solution must be better; it doubles as long as that succeeds
        self.plans, self.failures, self.restart_work = cycle(_RESTARTS), float(_FIRST_FAILURES), 0
        self.is_proven = False  # by the way, in a dive of any kind
        self.proof_work = self.gained_at = 0
        self.needs = dict.fromkeys(_RESTARTS, 0.0)  # the work of a proof, as each plan's last attempt estimated it
        self.sizes = [10 + len(self.own) / 20] * 3  # of each kind of neighbourhood, in open variables

    def run(self) -> bool:
        self.task.ready()
        if self.task.start is not None:
            self._adopt(self.task.start)
        for _ in _RESTARTS[:3]:  # on a large instance, one dive can take seconds, and these go furthest
            if self._restart():
                return self._conclude()
        while not self.is_proven:
            if (values := self.task.news()) is not None:
                self._adopt(values)
            if self.best is not None and self.restart_work > _SHARE_OF_RESTARTS * self._searching_work():
                self._look_nearby()
            elif self._restart():
                break
        return self._conclude()

    def _conclude(self) -> bool:
        if self.best is not None:  # it may be another engine's, but the proof is about this one
            self.task.submit(self.records[: self.problem.variable_count, at.PHASE].copy())
        return True

    def _restart(self) -> bool:
        """Returns whether the search is complete."""
        plan, step, before = next(self.plans), self.step, self.m[at.WORK]
        outcome = self._dive(plan, step, int(self.failures), self.own[:0])
        self.restart_work += self.m[at.WORK] - before
        if outcome == GAVE_UP and step == 1 and self.m[at.WORK] > 2 * self.gained_at:
            outcome = self._try_for_a_proof(plan, self._estimate(before))
        self.step = 2 * step if outcome == FOUND else max(step // 4, 1)
        if outcome != FOUND:
            self.failures = min(self.failures * _GROWTH, 1e9)
            self.records[:, at.WEIGHT] -= (self.records[:, at.WEIGHT] - 16) >> 3  # old failures fade
        if self.best is None:
            is_fixed = self.records[:, at.SIZE] == 1
            self.records[is_fixed, at.PHASE] = self.records[is_fixed, at.LOW]
        if outcome == FOUND:
            return self.problem.objective is None
        return outcome == EXHAUSTED and (step == 1 or self.best is None)

    def _searching_work(self) -> int:
        return int(self.m[at.WORK]) - self.proof_work

    def _estimate(self, began: int) -> float:
        """The work that the last dive would have taken in all."""
        return float(self.m[at.WORK] - began) * at.WHOLE / max(int(self.m[at.COVERED]), 1)

    def _try_for_a_proof(self, plan: _Plan, estimate: float) -> int:
        """Restarts throw their trees away, so one that looks small enough is searched to its end."""
        before = int(self.m[at.WORK])
        patience = _PATIENCE * self._searching_work() - self.proof_work
        if 2 * max(estimate, self.needs[plan]) > patience:
            return GAVE_UP
        self.task.is_proving()
        outcome = self._dive(plan, 1, 2 * int(self.failures), self.own[:0], patience=patience)
        self.proof_work += int(self.m[at.WORK]) - before
        self.needs[plan] = self._estimate(before) * (outcome == GAVE_UP)
        return outcome

    def _look_nearby(self) -> None:
        kind = int(self.draw.integers(len(self.sizes)))
        # A third of the dives may end in another solution of the same cost, to cross plateaus.
        step = self.step * bool(self.draw.integers(3))
        plan = _NEARBY[self.draw.integers(len(_NEARBY))] if step else _Plan(self.draw.choice([PROFITABLE, RANDOM]))
        outcome = self._dive(plan, step, _FAILURES_NEARBY, self._least_wanted_first(kind), int(self.sizes[kind]))
        if step:
            self.step = 2 * step if outcome == FOUND else max(step // 2, 1)
            factor = 1.1 if outcome == EXHAUSTED else 1.03 if outcome == FOUND else 0.87
            self.sizes[kind] = min(max(self.sizes[kind] * factor, 2), len(self.own))

    def _least_wanted_first(self, kind: int) -> Ints:
        """The variables that come last stay open."""
        if kind == 0 or not len(self.own):
            return self.draw.permutation(self.own)
        if kind == 1:  # a stretch of variables, since models list related ones together
            return np.roll(self.own, self.draw.integers(len(self.own)))
        phases = self.m[self.own + at.PHASE]  # those with values near some value, which is often a time or a place
        return self.own[np.argsort(-np.abs(phases - self.draw.choice(phases)) - self.draw.random(len(phases)))]

    def _dive(self, plan: _Plan, step: int, failures: int, kept: Ints, most_open: int = 0, patience: int = 0) -> int:
        m, most_cost = self.m, NEVER if self.best is None else max(self.best - step, -NEVER)
        self.order[:] = self.greedy if plan.is_greedy else self.own
        limits = failures, self.work_each, patience
        outcome = dive(m, self.random, most_cost, kept, most_open, *limits, plan.window, plan.style, plan.keeps_phase)
        if m[at.IS_FULL]:
            raise EngineError("domains has run out of room to undo its changes")
        if outcome != FOUND and m[at.WORK] > m[at.MOST_WORK]:
            outcome = GAVE_UP
        if outcome == TOO_CHEAP:
            outcome, self.is_proven = EXHAUSTED, step == 1
        m[at.WORK] += _WORK_OF_A_CALL
        if outcome == FOUND and self._adopt(values := self.records[: self.problem.variable_count, at.LOW].copy()):
            self.task.submit(values)
        return outcome

    def _adopt(self, values: Ints) -> bool:
        """Returns whether the solution is better than all before."""
        cost = int(self.objective.value(values))
        is_better = self.best is None or cost < self.best
        if is_better:
            self.gained_at = int(self.m[at.WORK])
        if is_better or cost == self.best:
            self.best, self.records[: len(values), at.PHASE] = cost, values
        return is_better
