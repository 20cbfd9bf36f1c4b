"""The engine `dfs`: branch and bound on the propagators of `domains`, in the order that the instance asks for."""

from collections import defaultdict
from itertools import chain
from typing import Any, get_args

import numpy as np

from cpbenchy.engines.compiled import NEVER, random_state
from cpbenchy.engines.domains import branching
from cpbenchy.engines.domains import memory as at
from cpbenchy.engines.domains.diving import EXHAUSTED, FOUND
from cpbenchy.engines.domains.loading import Loader, address_of
from cpbenchy.problem import Problem
from cpbenchy.problem.search import Phase, ValueChoice, VariableChoice, is_static
from cpbenchy.search.task import Task
from cpbenchy.support.arrays import Ints, starts_of
from cpbenchy.support.errors import EngineError

_WORK_BETWEEN_NEWS = 200_000


def search(task: Task) -> bool:
    """Without an objective it lists solutions until the race ends it."""
    problem = task.problem
    measured = [phase.variables for phase in problem.search if not is_static(phase)]
    loader = Loader(problem, measured=np.concatenate([np.zeros(0, np.int64), *measured]))
    m, plan, stack = loader.m, _Plan(problem).words(), np.zeros(1024 * branching.BRANCH_WIDTH, np.int64)
    random = random_state(np.random.default_rng(task.params.get("seed", 0)))
    lows, best, most_cost = address_of(np.arange(problem.variable_count)) + at.LOW, None, NEVER
    task.ready()
    news, is_open = task.start, branching.begin(m, plan, stack)
    while is_open:
        if news is not None and problem.objective is not None and loader.objective.value(news) <= most_cost:
            best, most_cost = news.copy(), int(loader.objective.value(news)) - 1
        outcome = branching.go_on(m, plan, stack, random, most_cost, _WORK_BETWEEN_NEWS)
        if m[at.IS_FULL]:
            raise EngineError("dfs has run out of room to undo its changes")
        is_open, news = outcome != EXHAUSTED, m[lows] if outcome == FOUND else task.news()
        if outcome == FOUND:
            task.submit(m[lows])
            if problem.objective is None:
                branching.skip_other_completions(plan, stack)
        if branching.is_stack_cramped(plan, stack):
            stack = np.pad(stack, (0, len(stack)))
        if branching.is_trail_cramped(m):
            m = np.pad(m, (0, len(m)))
    if best is not None:  # it may be another engine's, but the proof is about this one
        task.submit(best)
    return True


class _Plan:
    """Lays out the phases as `branching` reads them."""

    def __init__(self, problem: Problem) -> None:
        self.problem, end = problem, branching.PHASES + branching.PHASE_WIDTH * len(problem.search)
        self.all = [0, end, *[0] * (end - branching.PHASES)]
        self.all[branching.PHASES : end] = [word for phase in problem.search for word in self._phase(phase)]

    def words(self) -> Ints:
        return np.array(self.all, np.int64)

    def _append(self, words: Any) -> tuple[int, int]:
        start = len(self.all)
        self.all += words
        return start, len(self.all)

    def _phase(self, phase: Phase) -> list[int]:
        scopes = defaultdict[int, list[int]](list)
        for scope in phase.scopes:
            listed = self._append(address_of(scope).tolist())
            for variable in set(scope.tolist()):
                scopes[variable] += listed
        counts = np.array([*map(len, phase.members)] or [1] * len(phase.variables), np.int64)
        firsts = phase.variables[starts_of(counts)]
        ends = address_of(np.column_stack([firsts, firsts + counts - 1])).tolist()
        candidates = []
        for place, first in enumerate(firsts.tolist()):
            parts = phase.members[place].repeat(2).tolist() if phase.members else chain(*self.problem.domain(first))
            candidates += [*ends[place], *self._append(parts), *self._append(scopes.get(first, ())), 0]
        choices = get_args(VariableChoice).index(phase.which), get_args(ValueChoice).index(phase.value)
        return [*choices, bool(phase.members), *self._append(candidates)]
