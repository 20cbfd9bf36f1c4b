"""Several engines on one instance. As many run at once as there are cores, and the others wait for their turn."""

from __future__ import annotations

import math
import os
import random
import sys
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from cpbenchy.processes import system, usage
from cpbenchy.processes.child import Child, Send, pass_signals_to_children, with_news
from cpbenchy.search.engine import SEED_LIMIT
from cpbenchy.search.failures import engine_failure, warn_of_dropping
from cpbenchy.search.shared_assignment import SharedAssignment
from cpbenchy.search.task import Task
from cpbenchy.support.arrays import Ints
from cpbenchy.support.errors import EngineError, Unsupported

if TYPE_CHECKING:
    from cpbenchy.search.engine import Engine
    from cpbenchy.search.formulations import Formulation
    from cpbenchy.worker.context import WorkerContext

# Short turns at first, since most instances are easy for one of the engines; then long ones, which spare the caches.
_SHORTEST_TURN_S, _LONGEST_TURN_S = 0.25, 2.0
# A heuristic's turn is this many times longer while it gains, and as many times shorter once it has stalled.
_HEURISTIC_FACTOR = 4
_LEAST_GAIN = 2000  # a solution is worth a new start if it is better by more than one part in so many
_POLL_S = 0.05  # between two checks of the memory, and of whether an engine is outdated
_MEMORY_SHARE = 0.75  # of the limit, beyond which an engine has to go
# `task.time_left` runs out before the limit, so that an engine can still report what it has: by a tenth, up to this.
_LONGEST_RESERVE_S = 0.5
_FINISHING_SHARE = 0.55  # of the grace period, in which a program can still print a solution after its SIGTERM


class Runner:
    def __init__(self, engine: Engine, params: dict[str, Any], cores: int = 1, copy: int = 0) -> None:
        self.engine, self.name, self.params, self.cores, self.copy = engine, engine.label, params, cores, copy
        self.child: Child | None = None
        self.objectives: list[int | None] = []  # of its best solution, if it has one
        self.bound: int | None = None
        self.turn_ends = math.inf
        self.began_at = 0.0
        self.began_from: int | None = None  # the best objective then
        self.gained_at = math.inf  # when it was ready, or last had the best solution
        self.proving_at = 0.0


class Race:
    def __init__(
        self, ctx: WorkerContext, formulation: Formulation, runners: list[Runner], display: Callable[[], object] | None
    ) -> None:
        """The engines start in the order of the runners."""
        self.ctx, self.formulation, self.runners, self.display = ctx, formulation, runners, display
        self.waiting = deque(runner for runner in runners if not runner.engine.joins_after_s)
        self.late = [runner for runner in runners if runner.engine.joins_after_s]
        self.running: dict[Child, Runner] = {}
        self.leader: Runner | None = None  # the one that found the best solution
        self.shared = SharedAssignment(formulation.size)
        self.first_bound = ctx.bound
        self.memory = usage.MemorySampler(_MEMORY_SHARE * (ctx.spec.limits.memory_mib or math.inf))
        self.deadline, self.reserve_s, self.stopped_at = math.inf, 0.0, math.inf
        self.failures: list[Exception] = []
        self.started = self.sampled_at = time.monotonic()
        self.is_decided = self.is_loaded = False

    def run(self, seconds: float) -> None:
        deadline = self.deadline = self.started + seconds
        self.reserve_s = min(min(seconds, self.ctx.time_left()) / 10, _LONGEST_RESERVE_S)
        if self.ctx.bound is not None and self.ctx.objective == self.ctx.bound:
            self.ctx.search_begins()
            self._decide_if(True)
        try:
            while self._goes_on() and time.monotonic() < deadline:
                self._admit_late_engines()
                while self.waiting and len(self.running) < self.ctx.spec.cores:
                    self._give_turn(self.waiting.popleft())
                turns = [runner.turn_ends for runner in self.running.values() if self.waiting]
                turns.append(time.monotonic() + _POLL_S)
                for child in with_news(list(self.running), min([deadline, *turns]) - time.monotonic()):
                    self._listen(child)
                self._end_turns()
                self._spare_memory()
                self.ctx.update_outputs(can_wait=True)
                if self._goes_on() and time.monotonic() > self.started + _SHORTEST_TURN_S:
                    self.ctx.search_lasts()
            self._let_programs_finish()
        finally:
            for runner in self.runners:
                if runner.child:
                    runner.child.close()
        self.ctx.update_outputs(can_wait=False)
        if self.ctx.status == "unknown" and not self.ctx.terminated and self.ctx.time_left() <= self.reserve_s:
            self.ctx.status = "timeout"
        if len(self.failures) == len(self.runners):
            raise self.failures[-1]

    def _goes_on(self) -> bool:
        """Heuristics seldom end by themselves. They end with the other engines, unless those have failed."""
        left = [*self.waiting, *self.late, *self.running.values()]
        if not self.failures and not all(runner.engine.is_heuristic for runner in self.runners):
            left = [runner for runner in left if not runner.engine.is_heuristic]
        is_stopped = self.ctx.terminated and all(runner.engine.is_program for runner in self.running.values())
        return bool(left) and not (self.is_decided or is_stopped)

    def _let_programs_finish(self) -> None:
        """Many print their solution only when they get SIGTERM."""
        deadline = min(time.monotonic(), self.stopped_at) + self.ctx.finishing_s
        self.waiting.clear()
        self.running = {one.child: one for one in self.runners if one.child and one.engine.is_program}
        for child in self.running if not self.is_decided else ():
            child.finish()
        while self.running and not self.is_decided and time.monotonic() < deadline:
            for child in with_news(list(self.running), deadline - time.monotonic()):
                self._listen(child)
            self._end_turns()

    def _note_stop(self) -> None:
        self.stopped_at = time.monotonic()

    def _admit_late_engines(self) -> None:
        for runner in list(self.late):
            others = [*self.waiting, *self.running.values()]
            is_needed = len(others) < self.ctx.spec.cores or all(other.engine.is_heuristic for other in others)
            if is_needed or time.monotonic() >= self.started + runner.engine.joins_after_s:
                self.late.remove(runner)
                self.waiting.appendleft(runner)

    def _give_turn(self, runner: Runner) -> None:
        if runner.child and self._is_outdated(runner):
            runner.child.close()
            runner.child = None
        if runner.child:
            runner.child.resume()
        elif self.ctx.terminated:
            return
        else:
            runner.began_at, runner.began_from = time.monotonic(), self.ctx.objective
            runner.child = self._start(runner)
            self.ctx.on_stop(runner.child.finish)
        self.running[runner.child] = runner
        if self.is_loaded:  # the first engine loads undisturbed, so that the search starts soonest
            self._time_turn(runner)
        elif runner.engine.is_heuristic:  # unless it turns out to be compiling
            runner.turn_ends = time.monotonic() + _LONGEST_TURN_S

    def _start(self, runner: Runner) -> Child:
        if not runner.engine.is_program:
            return Child(partial(self._search, runner, ""))
        from cpbenchy.processes.guardian import GuardedChild, name_for_a_folder

        self.ctx.finishing_s = _FINISHING_SHARE * self.ctx.options.get("grace", 1.0)
        self.ctx.on_stop(self._note_stop)
        self.ctx.supervisor.remove_at_the_end(folder := name_for_a_folder())
        return GuardedChild(partial(self._search, runner, folder), folder)

    def _time_turn(self, runner: Runner) -> None:
        now = time.monotonic()
        length = min(max((now - self.started) / 10, _SHORTEST_TURN_S), _LONGEST_TURN_S)
        if runner.engine.is_heuristic and runner.gained_at < math.inf:  # before that it may be compiling
            if not self._is_long_ago(runner.gained_at):
                length *= _HEURISTIC_FACTOR
            elif self._is_long_ago(runner.proving_at):
                length /= _HEURISTIC_FACTOR
        runner.turn_ends = max(now + length, runner.began_at + runner.engine.joins_after_s)  # a late one catches up

    def _is_long_ago(self, moment: float) -> bool:
        """In the first half of the race so far."""
        return moment - self.started < time.monotonic() - moment

    def _is_outdated(self, runner: Runner) -> bool:
        """An engine learns the best solution only when it starts. It starts again at most once as the time doubles."""
        best, known = self.ctx.objective, (runner.began_from, *runner.objectives)
        is_behind = best is not None and all(one is None or abs(one - best) * _LEAST_GAIN > abs(best) for one in known)
        is_behind = is_behind and bool(self.leader and self.leader.engine.is_heuristic)
        return bool(runner.engine.restarts and is_behind and self._is_long_ago(runner.began_at))

    def _end_turns(self) -> None:
        for child, runner in list(self.running.items()):
            if child.is_over:
                del self.running[child]
                child.close()
                runner.child = None
            elif child.is_amid_a_message:  # or a solution could be lost at the limit
                runner.turn_ends = max(runner.turn_ends, time.monotonic() + _POLL_S / 10)
            elif (self.waiting and time.monotonic() >= runner.turn_ends) or self._is_outdated(runner):
                child.pause()
                self.waiting.append(self.running.pop(child))

    def _spare_memory(self) -> None:
        """Drop the largest engine before the memory limit ends them all. The first stays, as the most versatile."""
        alive = {one: one.child for one in self.runners if one.child}
        if self.memory.limit_mib == math.inf or len(alive) < 2 or time.monotonic() < self.sampled_at + _POLL_S / 2:
            return
        self.sampled_at = time.monotonic()
        family = {runner: child.processes() for runner, child in alive.items()}
        if self.memory.is_over_limit([system.process_of(os.getpid()), *chain(*family.values())]):
            family.pop(self.runners[0], None)
            runner = max(family, key=lambda runner: usage.resident_mib(family[runner]))
            self._drop(runner, EngineError("the engines together need too much memory"))

    def _search(self, runner: Runner, folder: str, send: Send) -> None:
        """In the child."""
        ctx, engine = self.ctx, runner.engine
        task = Task(
            self.formulation,
            send,
            params={**engine.defaults, **runner.params},
            seed=((ctx.spec.seed or 0) + runner.copy) % SEED_LIMIT,
            cores=runner.cores,
            time_left=_Clock(ctx, self.deadline, self.reserve_s),
            kinds=engine.kinds,
            start=self.formulation.assignment_of(ctx.best),
            news=self.shared.read_if_changed,
            proof=ctx.options.get("proof"),
            is_alone=all(other.engine.name == engine.name or other.engine.is_heuristic for other in self.runners),
            wants_all_solutions=ctx.wants_all_solutions,
        )
        if not (engine.is_built_in or engine.is_program):
            pass_signals_to_children()
            random.seed(task.seed)
            np.random.seed(task.seed)
            with suppress(AttributeError):  # a notebook's stream cannot do this, and need not
                sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]  # the process ends by a kill
            task.ready()
        result = engine.run(task, ctx.spec, folder) if engine.is_program else engine.search(task)
        if not isinstance(result, bool | np.bool_ | None):
            raise EngineError(f"expected True, False or None from the search of {runner.name}, found {result!r}")
        if result:
            send(("complete", [task.known.objective] if task.known else []))

    def _listen(self, child: Child) -> None:
        if self.is_decided or not (runner := self.running.get(child)):  # or another's solution has just refuted it
            return
        try:
            for kind, content in child.receive():
                getattr(self, f"_on_{kind}")(runner, content)
                if self.is_decided or not runner.child:
                    break
        except (EngineError, Unsupported, MemoryError) as error:
            self._drop(runner, error)

    def _drop(self, runner: Runner, error: Exception) -> None:
        """End a failed engine and forget its bound. Its solutions stay, since they have been checked."""
        if runner.child:
            if not self.running.pop(runner.child, None) and runner in self.waiting:
                self.waiting.remove(runner)
            runner.child.close()
        runner.child = runner.bound = None
        self._update_bound()
        if isinstance(error, EngineError) and not runner.engine.is_built_in:
            error = engine_failure(runner.name, error)
            self.ctx.error = self.ctx.error or str(error)
        self.failures.append(error)
        if len(self.failures) < len(self.runners) and not isinstance(error, Unsupported):
            warn_of_dropping(runner.name, error)

    def _on_ready(self, runner: Runner, _: None) -> None:
        runner.gained_at = time.monotonic()
        if not self.is_loaded:
            self.is_loaded = True
            self.ctx.search_begins()
            for other in self.running.values():
                self._time_turn(other)

    def _on_solution(self, runner: Runner, message: tuple[Ints, int | None]) -> None:
        if not (solution := self.formulation.received(*message, runner.engine.checks_its_solutions)):
            raise EngineError(f"{runner.name} gave an assignment that is no solution")
        runner.objectives = [min([solution.objective, *runner.objectives], key=self._cost)]
        self.ctx.offer(solution, can_wait=True)
        if self.ctx.best is solution:
            self.leader, runner.gained_at = runner, time.monotonic()
            if len(self.runners) > 1:
                self.shared.write(message[0])
            for other in filter(self._is_refuted, self.runners):
                self._drop(other, EngineError(f"{other.name} claimed a bound that a checked solution refutes"))
        if self.display:
            self.display()
        if self.ctx.objective is not None:
            self._decide_if(self.ctx.objective == self.ctx.bound)
        elif not self.ctx.wants_all_solutions:
            self.is_decided = True

    def _on_proving(self, runner: Runner, _: None) -> None:
        runner.proving_at = time.monotonic()

    def _on_bound(self, runner: Runner, bound: int) -> None:
        """If unbounded variables were given bounds, a better solution may lie outside them."""
        if not self.formulation.has_objective or (self.ctx.problem and "optimal" in self.ctx.problem.unprovable):
            return
        runner.bound = bound if runner.bound is None else max(bound, runner.bound, key=self._cost)
        if self._is_refuted(runner):
            raise EngineError(f"{runner.name} claimed a bound that a checked solution refutes")
        self._update_bound()
        self._decide_if(self.ctx.objective == self.ctx.bound)

    def _on_complete(self, runner: Runner, seen: list[int | None]) -> None:
        """The proof is about the best solution that the engine has found, or has looked at."""
        if self.ctx.best and self.ctx.objective not in (*runner.objectives, *seen):
            raise EngineError(f"{runner.name} claimed a proof that a checked solution refutes")
        self._decide_if(True)

    def _is_refuted(self, runner: Runner) -> bool:
        objective = self.ctx.objective
        return runner.bound is not None and objective is not None and self._cost(runner.bound) > self._cost(objective)

    def _update_bound(self) -> None:
        bounds = [self.first_bound, *(runner.bound for runner in self.runners)]
        self.ctx.bound = max((bound for bound in bounds if bound is not None), key=self._cost, default=None)

    def _decide_if(self, is_proven: bool) -> None:
        if is_proven:
            self.is_decided = True
            self.ctx.search_is_complete()

    def _cost(self, objective: int | None) -> int:
        return (objective or 0) * (-1 if self.formulation.maximize else 1)


class _Clock:
    """`task.time_left`. A search may ask at each step, and measuring the run's CPU time takes a millisecond."""

    def __init__(self, ctx: WorkerContext, deadline: float, reserve_s: float) -> None:
        self._ctx, self._latest, self._deadline, self._next_look = ctx, deadline, deadline, 0.0
        self._reserve_s = reserve_s

    def __call__(self) -> float:
        if (now := time.monotonic()) >= self._next_look:
            self._deadline, self._next_look = min(now + self._ctx.time_left(), self._latest), now + 0.1
        return max(self._deadline - self._reserve_s - now, 0.0)
