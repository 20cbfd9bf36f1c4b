"""Loading a Problem into Exact, and its search."""

import time
from collections.abc import Iterator
from typing import Any

import exact
import numpy as np

from cpbenchy.engines.clausal import rows_of
from cpbenchy.engines.encoded import Encoded
from cpbenchy.problem import Linear, Problem
from cpbenchy.problem.constraints import Constraint, LinearRows, Soft
from cpbenchy.problem.domain import INFINITY, Domain
from cpbenchy.processes.system import keeping_signal_handlers
from cpbenchy.search.shape import LINEAR
from cpbenchy.search.task import Task
from cpbenchy.support.errors import EngineError, UsageError

Terms = list[tuple[int, str]]
_TERMS_AT_ONCE = 20_000


def search(task: Task) -> bool:
    instance = Encoded(task, "opb", LINEAR)
    options = {"verbosity": 0} | instance.params
    try:
        with keeping_signal_handlers():
            solver = exact.Exact(
                [(key, str(int(value) if isinstance(value, bool) else value)) for key, value in options.items()]
            )
    except (ValueError, RuntimeError) as error:
        raise UsageError(f"Exact refuses its parameters: {error}") from None
    loader = _Loader(instance.problem, solver)
    deadline = time.monotonic() + task.time_limit
    task.ready()
    while (state := solver.runOnce()) != "UNSAT":
        if state == "SAT":
            instance.submit(np.array(solver.getLastSolutionFor(loader.names), np.int64))
            if not loader.has_objective:
                break
            solver.boundObjByLastSol()
        elif state not in ("PAUSED", "INPROCESSED"):
            raise EngineError(f"Exact gave up, in the state {state}")
        if time.monotonic() > deadline:
            return False
    return True


class _Loader:
    def __init__(self, problem: Problem, solver: Any) -> None:
        self.problem, self.solver = problem, solver
        self.names = list(map(str, range(problem.variable_count)))
        self.bounds = dict(zip(self.names, zip(problem.low.tolist(), problem.high.tolist(), strict=True), strict=True))
        for name, (low, high) in self.bounds.items():
            solver.addVariable(name, low, high)
        for constraint in problem.constraints:
            self._add(constraint)
        self.has_objective = False
        if problem.objective is not None:
            ((terms, _),) = self._rows(problem.objective.merged()[None])
            self.has_objective = bool(terms)
            if terms:
                solver.setObjective(terms, not problem.maximize)

    def _rows(self, sums: Linear) -> Iterator[tuple[Terms, int]]:
        step, name = _TERMS_AT_ONCE // (sums.width + 1) + 1, self.names.__getitem__
        for block in (sums[start : start + step] for start in range(0, len(sums), step)):
            lists = block.coefficients.tolist(), block.variables.tolist(), block.offset.tolist()
            for coefficients, variables, offset in zip(*lists, strict=True):
                yield list(zip(coefficients, map(name, variables), strict=True)), offset

    def _add(self, constraint: Constraint) -> None:
        if isinstance(constraint, Soft):
            constraint = constraint.relaxed()
        if not isinstance(constraint, LinearRows):
            for terms, offset in self._rows(Linear.of_literals(rows_of(constraint)).sum()):
                self.solver.addConstraint(terms, True, 1 - offset)
            return
        conditions, sums, domain = constraint
        if not conditions.shape[1] and len(domain) == 1:
            ((low, high),) = domain
            for terms, offset in self._rows(sums):
                self.solver.addConstraint(terms, low > -INFINITY, low - offset, high < INFINITY, high - offset)
            return
        for row, excuses in zip(self._rows(sums), self._rows(Linear.of_literals(~conditions).sum()), strict=True):
            self._add_unless(row, domain, excuses)

    def _add_unless(self, row: tuple[Terms, int], domain: Domain, excuses: tuple[Terms, int]) -> None:
        """The row lies in the domain unless `excuses`, a count of literals, is above 0."""
        if len(domain) != 1:  # one of the intervals is chosen
            choices = [f"c{len(self.bounds) + i}" for i in range(len(domain))]
            for choice, interval in zip(choices, domain, strict=True):
                self.solver.addVariable(choice)
                self.bounds[choice] = (0, 1)
                self._add_unless(row, (interval,), ([(-1, choice)], 1))
            self.solver.addConstraint([*excuses[0], *((1, choice) for choice in choices)], True, 1 - excuses[1])
            return
        for sign, end in zip((1, -1), domain[0], strict=True):
            if abs(end) < INFINITY:
                terms, needed = [(sign * weight, name) for weight, name in row[0]], sign * (end - row[1])
                shortfall = needed - sum(weight * self.bounds[name][weight < 0] for weight, name in terms)
                if shortfall > 0:
                    terms += [(shortfall * weight, name) for weight, name in excuses[0]]
                    self.solver.addConstraint(terms, True, needed - shortfall * excuses[1])
