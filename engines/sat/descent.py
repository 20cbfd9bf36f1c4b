"""Optimising with a SAT solver, by asking it again and again for a better solution."""

from contextlib import suppress

from cpbenchy.engines.clausal import signed, values_of
from cpbenchy.engines.encoded import Encoded
from cpbenchy.engines.sat.oracles import add_clauses, created, is_satisfiable
from cpbenchy.problem.constraints import Clauses
from cpbenchy.search.task import Task
from cpbenchy.support.arrays import Ints

_WITH_BUDGETS = ("cadical195", "cadical300", "glucose3", "glucose4", "glucose42", "minisat22")
_CONFLICTS_FOR_A_LEAP = 2000
_CONFLICTS_BETWEEN_NEWS = 20_000


class Descent:
    """While solutions come easily, it asks for twice the last gain, under an assumption that it can take back."""

    def __init__(self, task: Task, instance: Encoded, name: str) -> None:
        assert instance.encoding
        self._task, self._instance, self._encoding, self._name = task, instance, instance.encoding, name
        self._sign = -1 if task.maximize else 1
        self._best: int | None = None
        self._bounds: list[Clauses] = []
        self._load()

    def run(self) -> bool:
        self._task.ready()
        leap = 0
        while True:
            if (found := self._task.best) and self._is_gain(found.objective):
                self._improve(found.assignment)
            before = self._best
            status = (self._leaps_by(leap) or None) if leap else self._solve()
            if status is False:
                return True
            if status is None:
                leap //= 4
                continue
            self._improve(self._instance.submit(values_of(self._instance.problem, self._solver.get_model())))
            if before is not None and self._best is not None and self._name in _WITH_BUDGETS:
                leap = 2 * abs(self._best - before) - 1

    def _load(self) -> None:
        self._solver = created(self._name, self._instance.params)
        add_clauses(self._solver.solver, [*self._instance.problem.constraints, *self._bounds])

    def _is_gain(self, objective: int | None) -> bool:
        return self._best is None or (objective is not None and self._sign * (self._best - objective) > 0)

    def _solve(self) -> bool | None:
        if self._name not in _WITH_BUDGETS:
            return is_satisfiable(self._solver)
        self._solver.conf_budget(_CONFLICTS_BETWEEN_NEWS)
        return self._solver.solve_limited()

    def _leaps_by(self, leap: int) -> bool:
        assert self._best is not None
        literal, clauses = self._encoding.attempt(goal := self._best - self._sign * leap)
        add_clauses(self._solver.solver, clauses)
        self._solver.conf_budget(_CONFLICTS_FOR_A_LEAP)
        if (status := self._solver.solve_limited([literal])) is False:
            self._task.report_bound(goal)
        if not status:
            self._solver.add_clause([-literal])
        return bool(status)

    def _improve(self, assignment: Ints) -> None:
        """Exclude all that is no better than this solution, and search near it."""
        self._best = best = self._encoding.original.objective_value(assignment)
        assert best is not None
        clauses = self._encoding.better_than(best)
        if self._name.startswith("kissat"):  # it can solve only once
            self._bounds += clauses
            return self._load()
        add_clauses(self._solver.solver, clauses)
        with suppress(NotImplementedError):
            self._solver.set_phases(signed(self._encoding.phases(assignment)).tolist())
