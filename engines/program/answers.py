"""From what a program prints to checked solutions, and to a claim that can be believed."""

import sys
import time
from collections.abc import Callable
from contextlib import suppress

import numpy as np

from cpbenchy.checking.checker import LEFT_OUT, Malformed, Posed, Violation
from cpbenchy.checking.stream import AnswerStream
from cpbenchy.checking.verdict import checker_for
from cpbenchy.engines.program.process import Process
from cpbenchy.processes.system import cause_of_death
from cpbenchy.search.task import Found, Task
from cpbenchy.support.arrays import Ints
from cpbenchy.support.errors import EngineError, Unsupported, excerpt

_USUAL_EXIT_CODES = (0, 10, 20, 30)  # many solvers use those of the SAT Competition in any format
_NO_PROOFS = ("SATISFIABLE", "UNKNOWN")
_LAST_S = 1.5  # a program's time limit is rounded down, so it may end about a second early
_LONGEST_DELAY_S = 0.05  # older solutions of one batch are skipped after this time, so that the newest is checked


class Answers:
    """What a program prints during one call."""

    def __init__(self, task: Task, name: str, format: str | None, posed: Posed) -> None:
        self.task, self.name, self.written, self.checker = task, name, posed.written, checker_for(format)
        self.decode: Callable[[list[str]], Ints | dict[str, int]] = self.checker.decoder(posed)
        self.stream, self.variable_count = AnswerStream(self.checker), posed.variable_count
        self.best: Found | None = None
        self._is_partial = False  # its best solution has left out variables
        self._fault: Violation | None = None  # the first wrong solution

    def claim_of(self, process: Process) -> str | None:
        """Report the solutions until the program ends. Raises an error if it has failed, unless it was stopped."""
        sys.set_int_max_str_digits(0)
        has_news = False
        for data in process.output():
            self._report_all(self.stream.add(data))
            if has_news and not data and (solution := self.stream.unfinished()):  # few formats mark a solution's end
                with suppress(Violation):
                    self._report(solution)
            has_news = bool(data)
        code = process.exit_code()
        self._report_all(self.stream.close(is_cut_short=process.is_stopped or code not in _USUAL_EXIT_CODES))
        return None if process.is_stopped else self._checked_claim(code)

    def _report_all(self, solutions: list[list[str]]) -> None:
        deadline = time.monotonic() + _LONGEST_DELAY_S
        for solution in solutions:
            if time.monotonic() < deadline or solution is solutions[-1]:
                try:
                    self._report(solution)
                except Violation as violation:
                    self._fault = self._fault or violation

    def _report(self, solution: list[str]) -> None:
        values, is_partial = self.decode(solution), False
        if isinstance(values, dict):
            own = self.task.problem.own_names
            names = zip(self.written.names if self.written else own, own, strict=True)
            values = {name: values[there] for there, name in names if there in values}
            if own and not values:
                raise Malformed("expected values of the instance's variables, found none")
            found = self.task.report(values)
        else:
            given = values[: self.variable_count + 1]
            is_partial = len(given) <= self.variable_count or bool((given[1:] == LEFT_OUT).any())
            found = self.task.report(self._assignment(np.maximum(values, 0)))
        if not found:
            raise Violation("its values violate a constraint or a domain")
        if not (self.best and self.best.is_better_than(found)):
            self.best, self._is_partial = found, is_partial

    def _assignment(self, values: Ints) -> Ints:
        """The solution, for a format that numbers its variables. Those that the program has left out are false."""
        if self.written and self.written.decoded:
            return self.written.decoded(values)[: self.task.formulation.size]
        own = values[1 : self.variable_count + 1]
        return np.pad(own, (0, self.variable_count - len(own)))

    def _checked_claim(self, code: int) -> str:
        by_code = {number: claim for claim, number in (self.checker.exit_codes or {}).items()}
        claim = self.stream.claim or by_code.get(code) or ("SATISFIABLE" if self.best else None)
        # Some solvers have further exit codes for a search that their own time limit has ended.
        is_at_its_limit = code > 0 and self.stream.claim in _NO_PROOFS and self.task.time_left() < _LAST_S
        if not (code in _USUAL_EXIT_CODES or is_at_its_limit) or not (claim or self._fault):
            ending = cause_of_death(code) if code else "ended without an answer"
            remark = f", after printing {excerpt(self.stream.last_remark)}" * bool(self.stream.last_remark)
            raise EngineError(f"the program {ending}{remark}")
        if self._fault or not claim:
            raise EngineError(f"the program printed something that is no solution: {self._fault}")
        if claim == "UNSUPPORTED":
            raise Unsupported(f"the program {self.name} does not support this instance")
        if claim == "UNSATISFIABLE" and (self.best or code == 10):
            cause = "printed a solution" if self.best else "exited with 10, which means SATISFIABLE"
            raise EngineError(f"the program claimed UNSATISFIABLE, but {cause}")
        if claim in ("SATISFIABLE", "OPTIMUM FOUND") and not self.best:
            raise EngineError(f"the program claimed {claim}, but printed no values; it may need an option for that")
        if claim == "OPTIMUM FOUND" and self.stream.has_loose_values:
            raise EngineError("the program claimed OPTIMUM FOUND, but its last solution is cut short")
        if claim == "OPTIMUM FOUND" and self.best and self.best.objective is not None:
            self._check_optimum(self.best.objective)
        return claim

    def _check_optimum(self, objective: int) -> None:
        """The claim must be about the solution that we have, and not about one whose values are missing."""
        if (cost := self.stream.objective) is None and self._is_partial:
            raise EngineError("the program claimed OPTIMUM FOUND, but printed neither an o line nor all values")
        if cost is not None and (claimed := self.written.objective(cost) if self.written else cost) != objective:
            raise EngineError(f"the program claimed the optimum {claimed}, but its best solution has {objective}")
