"""`ctx`: a run as its plugins see it."""

from __future__ import annotations

import math
import os
import sys
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from cpbenchy.search.incumbent import Incumbent, Solution
from cpbenchy.worker.announcing import Announcer

if TYPE_CHECKING:
    from pathlib import Path

    from pluggy import PluginManager

    from cpbenchy.cpmpy_bridge.solutions import SolutionReader
    from cpbenchy.problem import Problem
    from cpbenchy.processes.supervisor import NoSupervisor, Supervisor
    from cpbenchy.runs.spec import RunSpec

_PATIENCE_S = 0.1  # for a plugin that is busy with a solution when the run ends


class WorkerContext:
    def __init__(
        self,
        spec: RunSpec,
        options: dict[str, Any],
        plugins: PluginManager,
        supervisor: Supervisor | NoSupervisor,
        events_file: str | None = None,
    ) -> None:
        self.spec, self.options, self.plugins, self.supervisor = spec, options, plugins, supervisor
        self.events_file = events_file  # None if there is no parent

        self.problem: Problem | None = None  # None if the instance was loaded as a CPMpy model
        self.is_read_by_format = False  # so the instance means what its file says, which a loader's need not
        self.model_is_taken = False  # a plugin had the model before the solver existed, and may have changed it
        self.may_need_model = False  # a plugin could ask for it at a stop
        self.solver: Any = None
        self.solver_args: dict[str, Any] = {}
        self.engine: str | None = None  # the engines that search, such as `ortools` or `cpmpy:exact`

        self.status = "unknown"
        self.incumbent = Incumbent()
        self.wants_all_solutions = False  # of an instance without an objective
        self.error: str | None = None
        self.exception: BaseException | None = None  # what ended the run early
        self.terminated: str | None = None
        self.finishing_s = 0.0  # after a stop, the engines have this long for their last solutions
        self.times: dict[str, float] = {}
        self.extra: dict[str, Any] = {}
        self.reports_failures = True  # on standard error; if not, the caller raises `exception`
        self.exit_code = 0
        self.has_answered = False
        self.is_late = False  # the supervisor has given the answer, perhaps with an earlier solution
        self.has_false_report = False  # a plugin has reported values that are no solution

        self._artifacts: set[str] = set()
        self._model: Any = None
        self._reader: SolutionReader | None = None
        self._stoppers: list[Callable[[], object]] = []
        self._has_early_report = False
        self._starters: list[Callable[[], object]] = []
        self._search_began = False
        self._announcer, self._process = Announcer(plugins, self), os.getpid()
        self._model_lock, self._solution_lock = threading.RLock(), threading.RLock()

    # For plugins

    @property
    def model(self) -> Any:
        """The instance as a `cpmpy.Model`, or None before it is loaded. Changes count until the solver exists."""
        with self._model_lock:
            if self._model is None and self.problem is not None:
                from cpbenchy.search.completion import model_for_plugins

                self._model = model_for_plugins(self.problem)
                if self.best:
                    self.best.assign(self._model)
            self.model_is_taken |= self._model is not None and self.solver is None
            return self._model

    @model.setter
    def model(self, model: Any) -> None:
        self._model = model
        self.model_is_taken |= self.solver is None

    @property
    def solution(self) -> dict[str, Any] | None:
        """The best solution, as the value of each of the instance's own variables by name."""
        return self.incumbent.values()

    @property
    def objective(self) -> int | None:
        return self.incumbent.objective

    @objective.setter
    def objective(self, objective: int | None) -> None:
        """A plugin's own search may set this along with `status`. Only the objective of a checked solution counts."""

    @property
    def bound(self) -> int | None:
        return self.incumbent.bound

    @bound.setter
    def bound(self, bound: int | None) -> None:
        self.incumbent.bound = bound

    def elapsed(self) -> float:
        return time.monotonic() - self.supervisor.started

    def cputime(self) -> float:
        """Of all processes of the run."""
        return self.supervisor.cputime_s()

    def time_left(self) -> float:
        """Seconds until a time limit if all cores are kept busy; infinite without a limit."""
        walltime_s, cputime_s, _ = self.spec.limits
        wall = walltime_s - self.elapsed() if walltime_s else math.inf
        cpu = (cputime_s - self.cputime()) / self.spec.cores if cputime_s else math.inf
        return max(min(wall, cpu), 0.0)

    def artifact(self, name: str) -> Path:
        """The path of a file of this run's own. Its folder exists."""
        from pathlib import Path

        folder = Path(self.options.get("out") or "", "logs")
        folder.mkdir(parents=True, exist_ok=True)
        if self.events_file and name != "out" and name not in self._artifacts:  # a later attempt removes them
            self._artifacts.add(name)
            with open(folder / f"{self.spec.run_id}.artifacts", "a", encoding="utf-8") as names:
                print(name, file=names)
        return folder / f"{self.spec.run_id}.{name}"

    def record(self, key: str, value: Any) -> None:
        """Add a value to the result's `extra`. One that JSON cannot hold raises `TypeError`."""
        import json

        # numpy's numbers and arrays are what plugins most often have in hand.
        plain = json.dumps(value, default=lambda v: v.tolist() if hasattr(v, "tolist") else json.dumps(v))
        self.extra[key] = json.loads(plain)

    def emit(self, kind: str, /, **data: Any) -> None:
        """Send an event to the parent. `cpbenchy solve` has no parent."""
        if self.events_file:
            from cpbenchy.runs.events import Event, append_event

            append_event(self.events_file, Event(self.elapsed(), kind, data))

    def log(self, message: object) -> None:
        print(f"[{self.elapsed():8.3f}] {message}", file=sys.stderr, flush=True)

    def report_solution(self, objective: int | None = None) -> None:
        """Announce the solution that the variables of `ctx.model` hold. It is checked, and kept for a stop."""
        if self.solver is None:  # the model may still change, so the check has to wait
            self._has_early_report = True
            return
        self.search_begins()
        if self.best and objective == self.objective:
            return
        if not (solution := self.solution_on_model()):
            if self.has_values_on_model():
                return self.refuse_report("they violate a constraint or a domain")
        elif objective in (None, solution.objective):
            return self.offer(solution)
        elif not self.best or solution.objective != self.objective:
            self.refuse_report(f"they have the objective {solution.objective}, which counts instead of {objective}")
            return self.offer(solution)
        self.refuse_report("the variables of ctx.model do not hold it, so the output leaves it out")
        with self._solution_lock:
            if not self.incumbent.is_frozen:
                self.emit("solution", objective=objective)
                self._announcer.tell_observers(objective)

    # For engines and for the worker

    @property
    def best(self) -> Solution | None:
        return self.incumbent.solution

    @property
    def is_direct(self) -> bool:
        """The solver is a `Portfolio`, and not one of CPMpy's."""
        return hasattr(self.solver, "members")

    @property
    def reader(self) -> SolutionReader:
        """Reads solutions off the variables of the model, as the model was when this was first used."""
        if self._reader is None:
            from cpbenchy.cpmpy_bridge.solutions import SolutionReader

            self._reader = SolutionReader(self.model)
        return self._reader

    def solution_on_model(self) -> Solution | None:
        """What a plugin has put on the variables, if that is a solution."""
        if self._model is None:
            return None
        from cpbenchy.search.completion import solution_on
        from cpbenchy.search.formulations import ProblemFormulation

        searches_problem = isinstance(getattr(self.solver, "formulation", None), ProblemFormulation)
        return solution_on(self.model, self.problem, None if searches_problem else self.reader)

    def has_values_on_model(self) -> bool:
        from cpbenchy.cpmpy_bridge.variables import instance_variables

        return self._model is not None and any(one.value() is not None for one in instance_variables(self._model))

    def refuse_report(self, reason: str) -> None:
        if not self.has_false_report:
            self.has_false_report = True
            print(f"cpbenchy: warning: a plugin handed over values as a solution, but {reason}", file=sys.stderr)

    def take_early_report(self) -> None:
        if self._has_early_report and (solution := self.solution_on_model()):
            self.offer(solution)
        elif self._has_early_report:
            self.refuse_report("they are no solution of the final model")

    def checkpoint(self) -> Callable[[], None]:
        """Returns a function that undoes the changes to the model from now on."""
        model, is_taken = self._model, self.model_is_taken
        state = {
            key: list(value) if key == "constraints" else value for key, value in getattr(model, "__dict__", {}).items()
        }

        def undo() -> None:
            self._model, self.model_is_taken = model, is_taken
            if state:
                model.__dict__ = state

        return undo

    def offer(self, solution: Solution, can_wait: bool = False) -> None:
        """Keep and announce the solution if it is better. With `can_wait`, the caller must call `update_outputs`."""
        if os.getpid() != self._process:  # the answer is given by the worker, which would not know this solution
            return self.refuse_report("it did so in a child process; send them to the hook, and report them there")
        with self._solution_lock:
            if not self.incumbent.update(solution, accepts_any=self.wants_all_solutions):
                return
            self.status = "feasible"
            self.emit("solution", objective=solution.objective)
            self._announcer.announce(solution.objective, can_wait and not self.wants_all_solutions, self._assign_best)

    def update_outputs(self, can_wait: bool) -> None:
        """Outputs that are slow to format a solution skip some, and get the newest one here."""
        with self._solution_lock:
            if self._announcer.are_outputs_due(can_wait) and not self.terminated:
                self._assign_best()  # an observer may have tried other values since
                self._announcer.tell_outputs(self.objective)

    def search_is_complete(self) -> None:
        """There is no solution better than those that were offered."""
        with self._solution_lock:
            if self.problem and not self.problem.can_prove(bool(self.best), self.objective):
                self.error = "the search is over, but proves nothing: some variables have no bounds"
            elif self.incumbent.mark_proven():
                self.status = "unsat" if not self.best else "feasible" if self.objective is None else "optimal"

    def on_search(self, starter: Callable[[], object]) -> None:
        """Have this called as soon as the solver has the whole instance."""
        self._starters.append(starter)
        if self._search_began:
            starter()

    def search_begins(self) -> None:
        with self._solution_lock:
            if not (self._search_began or self.incumbent.is_frozen):
                self._search_began = True
                self.emit("solving")
                for starter in self._starters:
                    starter()

    def search_lasts(self) -> None:
        """The search is taking long enough to be stopped, so build the model now if a plugin could need it then."""
        if self.may_need_model and not self.terminated:
            _ = self.model

    def on_stop(self, stopper: Callable[[], object]) -> None:
        """Have this called when the run is stopped, from another thread."""
        self._stoppers.append(stopper)
        if self.terminated:
            stopper()

    def stop(self, reason: str) -> None:
        self.terminated = reason
        for stopper in self._stoppers:
            stopper()

    def close(self, is_search_running: bool) -> Solution | None:
        """Accept no more solutions, and return the best, which is then on the model's variables.

        If the search is still running in another thread, it is kept from overwriting those values.
        """
        has_lock = self._solution_lock.acquire(timeout=_PATIENCE_S)
        self.incumbent.freeze()
        if has_lock:
            self._solution_lock.release()
        if self.best and self._model is not None:
            self._announcer.wait_for_outputs(self.options.get("grace", 1.0) * 0.7)
            self.best.assign(self._model)
            if is_search_running:
                from cpbenchy.cpmpy_bridge.variables import instance_variables, pin_values

                pin_values(self._reader.variables if self._reader else instance_variables(self._model))
        return self.best

    def _assign_best(self) -> None:
        if self.best and self._model is not None:
            self.best.assign(self._model)
