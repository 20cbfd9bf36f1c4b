"""Giving a program its file and calling it, once or under ever tighter bounds."""

import math
import os
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from cpbenchy.checking.checker import Posed
from cpbenchy.engines.program.answers import Answers
from cpbenchy.engines.program.process import Process
from cpbenchy.problem import TRUE, Problem
from cpbenchy.problem.constraints import Clauses
from cpbenchy.problem.written import Written
from cpbenchy.registry.formats import FORMATS
from cpbenchy.runs import command_lines
from cpbenchy.runs.spec import Limits, RunSpec
from cpbenchy.search.task import Found, Task
from cpbenchy.support.arrays import Ints
from cpbenchy.support.errors import EngineError
from cpbenchy.support.importing import imported

_PROOFS = ("OPTIMUM FOUND", "UNSATISFIABLE")
_LEAST_PATIENCE_S = 0.5  # the least time that a call gets when it asks for a large gain


def search(task: Task, spec: RunSpec, folder: str) -> bool:
    """The spec has the program's name and command."""
    caller = _Caller(task, spec, Path(folder))
    caller.command()  # a placeholder without a value is an error, which should not wait for the encoding
    if not caller.placeholder:
        for path in spec.instance.paths:
            if not os.path.isfile(path) or path.startswith(("/dev/stdin", "/dev/fd/")):
                raise EngineError(f"the program cannot read {path} again; name a file, or give it the instance encoded")
        command_lines.unpack(spec, caller.folder)
        return caller.call(None)[0] in _PROOFS
    if caller.placeholder == "cnf" and task.problem.objective is not None:
        return _tighten(task, caller)
    return caller.call(caller.write(task.problem))[0] in _PROOFS


def _tighten(task: Task, caller: "_Caller") -> bool:
    """Each call asks for a better solution than the best of all engines.

    While solutions come easily, it leaps: it asks for twice the last gain, and gives up if that takes long.
    """
    from cpbenchy.encoding import encoded

    encoding, bounds = encoded(task.problem, "cnf"), []
    sign, leap, longest_s = -1 if task.maximize else 1, 0, 0.0
    while True:
        wish, goal = [], None
        if (best := task.best) and best.objective is not None:
            bounds += encoding.better_than(best.objective)
            literal, clauses = encoding.attempt(goal := best.objective - sign * leap) if leap else (TRUE, [])
            bounds += clauses
            wish = [Clauses(np.array([[literal]]))]
        problem = encoding.problem.copy()
        problem.constraints += [*bounds, *wish]
        written, started = _followed_by(encoding.decoded, caller.write(problem)), time.monotonic()
        claim, found = caller.call(written, _LEAST_PATIENCE_S + 2 * longest_s if leap else math.inf)
        if claim is None or not (found or leap):
            return claim == "UNSATISFIABLE"
        if not found:
            if claim == "UNSATISFIABLE" and goal is not None:
                task.report_bound(goal)
            leap //= 4
            continue
        if not found.is_better_than(best):
            raise EngineError("the program printed a solution that violates the bound on the objective")
        longest_s = max(longest_s, time.monotonic() - started)
        if best and best.objective is not None and found.objective is not None:
            leap = 2 * abs(found.objective - best.objective) - 1


def _followed_by(decoded: Callable[[Ints], Ints], written: Written) -> Written:
    first = written.decoded
    assert first
    return written._replace(decoded=lambda values: decoded(first(values)))


class _Caller:
    def __init__(self, task: Task, spec: RunSpec, folder: Path) -> None:
        self.task, self.spec, self.folder = task, spec, folder
        self.placeholder = command_lines.encoded_as(spec.command or "")
        self.format, self.path = spec.instance.format, command_lines.plain_path(spec.instance.path, folder)
        if self.placeholder:
            self.format, suffix = command_lines.ENCODED[self.placeholder]
            self.path = str(folder / f"instance{suffix}")

    def write(self, problem: Problem) -> Written:
        try:
            with open(self.path, "wb") as file:
                return imported(str(FORMATS[str(self.format)].write))(problem, file)
        except OSError as error:
            raise EngineError(f"cannot write {self.path}: {error.strerror}; TMPDIR chooses the folder") from None

    def command(self) -> list[str]:
        given = {self.placeholder: self.path} if self.placeholder else {}
        return command_lines.command_of(self._spec_now(), self.folder, given | {"proof": self.task.proof or os.devnull})

    def call(self, written: Written | None, patience_s: float = math.inf) -> tuple[str | None, Found | None]:
        """Its claim, which is None if it was stopped, and its best solution."""
        answers = Answers(self.task, self.spec.solver, self.format, Posed(self.path, self.task.problem, written))
        self.task.ready()
        environment = os.environ | command_lines.environment_of(self._spec_now(), self.folder)
        claim: str | None = "UNKNOWN"
        with Process(self.command(), environment, patience_s) as process, suppress(TimeoutError):
            claim = answers.claim_of(process)
        return None if process.is_stopped else claim, answers.best

    def _spec_now(self) -> RunSpec:
        """The time is what is left, rounded down, so that a program that keeps to it can still answer."""
        task = self.task
        seconds = None if (left := task.time_left()) == math.inf else max(math.floor(left), 1)
        limits = Limits(seconds, None, self.spec.limits.memory_mib)
        return replace(self.spec, seed=task.seed, cores=task.cores, limits=limits)
