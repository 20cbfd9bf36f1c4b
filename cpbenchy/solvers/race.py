"""Several engines on one Problem. As many run at once as there are cores, and the others wait for their turn."""

from __future__ import annotations

import math
import os
import sys
import time
from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from cpbenchy.arrays import Ints
from cpbenchy.errors import EngineError, Unsupported, describe
from cpbenchy.importing import imported
from cpbenchy.problem import Problem
from cpbenchy.problem.checking import is_solution, mend_penalties
from cpbenchy.processes import system
from cpbenchy.processes.child import Child, Send, with_news
from cpbenchy.solvers.engines import Link, engine_of
from cpbenchy.solvers.noticeboard import Noticeboard

if TYPE_CHECKING:
    from cpbenchy.worker.context import WorkerContext

# Short turns at first, since most instances are easy for one of the engines; then long ones, which spare the caches.
_SHORTEST_TURN_S, _LONGEST_TURN_S = 0.25, 2.0
# A sprinter's turn is this many times longer while it gains, and as many times shorter once it has stalled.
_SPRINT_FACTOR = 4
_LEAST_GAIN = 2000  # a solution is worth a new start if it is better by more than one part in so many
_LOOK_S = 0.05  # between two looks at the memory, and at whether an engine is outdated
_MEMORY_SHARE = 0.75  # of the limit, beyond which an engine has to go


class ProblemSolution:
    def __init__(self, problem: Problem, values: Ints) -> None:
        mend_penalties(problem, values)
        self.problem, self.all_values = problem, values
        self.objective, self.maximize = problem.objective_value(values), problem.maximize

    def names(self) -> list[str]:
        return self.problem.own_names

    def values(self) -> list[Any]:
        return self.problem.own_values(self.all_values)

    def name_runs(self) -> list[tuple[str, Ints | Sequence[str]]]:
        named = self.problem.named
        return [("", one.cell_names()) if one.suffixes is None else (one.name, one.suffixes) for one in named]

    def numbers(self) -> Ints:
        return self.all_values[self.problem.own_variables()]

    def assign(self, model: Any) -> None:
        model.show(self.all_values)


class _Runner:
    def __init__(self, name: str, params: dict[str, Any]) -> None:
        self.name, self.params, self.engine = name, params, engine_of(name)
        self.child: Child | None = None
        self.best: ProblemSolution | None = None
        self.turn_ends = math.inf
        self.began_at = 0.0
        self.began_from: int | None = None  # the best objective then
        self.gained_at = math.inf  # when it was ready, or last had the best solution
        self.hoped_at = 0.0


class Race:
    def __init__(self, ctx: WorkerContext, params: dict[str, dict[str, Any]], display: Callable[[], object] | None):
        """`params` has an entry for each engine, in the order in which they start."""
        assert ctx.problem is not None
        self.ctx, self.problem, self.display = ctx, ctx.problem, display
        self.runners = [_Runner(*item) for item in params.items()]
        self.waiting = deque(self.runners)
        self.running: dict[Child, _Runner] = {}
        self.leader: _Runner | None = None  # the one that found the best solution
        self.board = Noticeboard(self.problem.variable_count)
        self.failures: list[Exception] = []
        self.started = self.looked_at = time.monotonic()
        self.is_decided = self.is_loaded = False

    def run(self, deadline: float) -> None:
        if self.ctx.bound is not None and self.ctx.objective == self.ctx.bound:
            self.ctx.search_begins()
            self._decide_if(True)
        try:
            while self._goes_on() and time.monotonic() < deadline:
                while self.waiting and len(self.running) < self.ctx.spec.cores:
                    self._give_turn(self.waiting.popleft())
                turns = [runner.turn_ends for runner in self.running.values() if self.waiting]
                turns.append(time.monotonic() + _LOOK_S)
                for child in with_news(list(self.running), min([deadline, *turns]) - time.monotonic()):
                    self._listen(child)
                self._end_turns()
                self._spare_memory()
                self.ctx.update_outputs(can_wait=True)
                if self._goes_on() and time.monotonic() > self.started + _SHORTEST_TURN_S:
                    self.ctx.search_lasts()
        finally:
            for runner in self.runners:
                if runner.child:
                    runner.child.close()
        self.ctx.update_outputs(can_wait=False)
        if len(self.failures) == len(self.runners):
            raise self.failures[-1]

    def _goes_on(self) -> bool:
        """Sprinters seldom end by themselves. They end with the other engines, unless those have failed."""
        left = [*self.waiting, *self.running.values()]
        if not self.failures and not all(runner.engine.is_sprinter for runner in self.runners):
            left = [runner for runner in left if not runner.engine.is_sprinter]
        return bool(left) and not (self.is_decided or (self.ctx.terminated and not self.running))

    def _give_turn(self, runner: _Runner) -> None:
        if runner.child and self._is_outdated(runner):
            runner.child.close()
            runner.child = None
        if runner.child:
            runner.child.resume()
        elif self.ctx.terminated:
            return
        else:
            runner.began_at, runner.began_from = time.monotonic(), self.ctx.objective
            runner.child = Child(partial(self._search, runner))
            self.ctx.on_stop(runner.child.kill)
        self.running[runner.child] = runner
        if self.is_loaded:  # the first engine loads undisturbed, so that the search starts soonest
            self._time_turn(runner)
        elif runner.engine.package == "numba":  # unless it turns out to be compiling
            runner.turn_ends = time.monotonic() + _LONGEST_TURN_S

    def _time_turn(self, runner: _Runner) -> None:
        now = time.monotonic()
        length = min(max((now - self.started) / 10, _SHORTEST_TURN_S), _LONGEST_TURN_S)
        if runner.engine.is_sprinter and runner.gained_at < math.inf:  # before that it may be compiling
            if not self._is_long_ago(runner.gained_at):
                length *= _SPRINT_FACTOR
            elif self._is_long_ago(runner.hoped_at):
                length /= _SPRINT_FACTOR
        runner.turn_ends = now + length

    def _is_long_ago(self, moment: float) -> bool:
        """In the first half of the race so far."""
        return moment - self.started < time.monotonic() - moment

    def _is_outdated(self, runner: _Runner) -> bool:
        """An engine learns the best solution only when it starts. It starts again at most once as the time doubles."""
        best, known = self.ctx.objective, (runner.began_from, runner.best.objective if runner.best else None)
        is_behind = best is not None and all(one is None or abs(one - best) * _LEAST_GAIN > abs(best) for one in known)
        is_behind = is_behind and bool(self.leader and self.leader.engine.is_sprinter)
        return bool(runner.engine.restarts and is_behind and self._is_long_ago(runner.began_at))

    def _end_turns(self) -> None:
        for child, runner in list(self.running.items()):
            if child.is_over:
                del self.running[child]
                child.close()
                runner.child = None
            elif child.is_amid_a_message:  # or a solution could be lost at the limit
                runner.turn_ends = max(runner.turn_ends, time.monotonic() + _LOOK_S / 10)
            elif (self.waiting and time.monotonic() >= runner.turn_ends) or self._is_outdated(runner):
                child.pause()
                self.waiting.append(self.running.pop(child))

    def _spare_memory(self) -> None:
        """The limit would end all engines. The first is the most versatile, so the largest of the others goes."""
        limit_mib, alive = self.ctx.spec.limits.memory_mib, {one: one.child for one in self.runners if one.child}
        if not limit_mib or len(alive) < 2 or time.monotonic() < self.looked_at + _LOOK_S / 2:
            return
        self.looked_at = time.monotonic()
        family = {runner: system.process_of(child.pid) for runner, child in alive.items()}
        if system.exceed_memory([system.process_of(os.getpid()), *family.values()], _MEMORY_SHARE * limit_mib):
            family.pop(self.runners[0], None)
            runner = max(family, key=lambda runner: system.resident_mib([family[runner]]))
            if not self.running.pop(alive[runner], None):
                self.waiting.remove(runner)
            alive[runner].close()
            runner.child = None
            self._fail(runner, EngineError("the engines together need too much memory"))

    def _search(self, runner: _Runner, send: Send) -> None:
        """In the child."""
        best, proof = getattr(self.ctx.best, "all_values", None), self.ctx.options.get("proof")
        is_alone = all(other.engine == runner.engine or other.engine.is_sprinter for other in self.runners)
        link = Link(send, runner.name.partition(":")[2], best, proof, is_alone, self.board.news)
        if imported(runner.engine.search)(self.problem, runner.params, link):
            send(("complete", None))

    def _listen(self, child: Child) -> None:
        runner = self.running[child]
        try:
            for kind, content in child.receive():
                if not self.is_decided:
                    getattr(self, f"_on_{kind}")(runner, content)
        except (EngineError, Unsupported, MemoryError) as error:
            child.is_over = True
            self._fail(runner, error)

    def _fail(self, runner: _Runner, error: Exception) -> None:
        self.failures.append(error)
        if len(self.failures) < len(self.runners) and not isinstance(error, Unsupported):
            print(f"cpbenchy: going on without {runner.name}: {describe(error)}", file=sys.stderr)

    def _on_ready(self, runner: _Runner, _: None) -> None:
        runner.gained_at = time.monotonic()
        if not self.is_loaded:
            self.is_loaded = True
            self.ctx.search_begins()
            for other in self.running.values():
                self._time_turn(other)

    def _on_solution(self, runner: _Runner, values: Ints) -> None:
        solution = ProblemSolution(self.problem, values)
        if not (runner.engine.is_checked or is_solution(self.problem, values)):
            raise EngineError(f"{runner.name} gave an assignment that is no solution")
        if not runner.best or self._cost(solution.objective) < self._cost(runner.best.objective):
            runner.best = solution
        self.ctx.offer(solution, can_wait=True)
        if self.ctx.best is solution:
            self.leader, runner.gained_at = runner, time.monotonic()
            if len(self.runners) > 1:
                self.board.post(values)
        if self.display:
            self.display()
        if self.ctx.objective is not None:
            self._decide_if(self.ctx.objective == self.ctx.bound)
        elif not self.ctx.wants_all_solutions:
            self.is_decided = True

    def _on_hope(self, runner: _Runner, _: None) -> None:
        runner.hoped_at = time.monotonic()

    def _on_bound(self, runner: _Runner, bound: int) -> None:
        ctx = self.ctx
        if ctx.best and self._cost(bound) > self._cost(ctx.objective):
            raise EngineError(f"{runner.name} claimed a bound that a checked solution refutes")
        if ctx.bound is None or self._cost(bound) > self._cost(ctx.bound):
            ctx.bound = bound
        self._decide_if(ctx.objective == ctx.bound)

    def _on_complete(self, runner: _Runner, _: None) -> None:
        if self.ctx.best and (not runner.best or runner.best.objective != self.ctx.objective):
            raise EngineError(f"{runner.name} claimed a proof that a checked solution refutes")
        self._decide_if(True)

    def _decide_if(self, is_proven: bool) -> None:
        if is_proven:
            self.is_decided = True
            self.ctx.search_is_complete()

    def _cost(self, objective: int | None) -> int:
        return (objective or 0) * (-1 if self.problem.maximize else 1)
