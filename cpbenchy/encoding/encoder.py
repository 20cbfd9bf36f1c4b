"""Working through the constraints of a Problem, until only clauses and pseudo-Boolean rows are left."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import numpy as np

from cpbenchy.encoding import arithmetic, bounded_sums, circuits, comparison, distances, linear, scheduling, tables
from cpbenchy.encoding.formula import Formula, NoRoom
from cpbenchy.encoding.integers import Integers
from cpbenchy.encoding.narrowing import narrow
from cpbenchy.encoding.size import least_literals, refusal
from cpbenchy.encoding.sums import Sums
from cpbenchy.flatten.lowering import decompose
from cpbenchy.problem import Problem
from cpbenchy.problem import constraints as kinds
from cpbenchy.problem.constraints import Constraint
from cpbenchy.problem.fields import count_of

# Each gets the fields of its kind. It may add constraints to the Problem. The other kinds are decomposed.
_ENCODERS: dict[type, Callable[..., None]] = {
    kinds.Clauses: lambda integers, literals: integers.formula.add_along(literals),
    kinds.Reified: linear.reified,
    kinds.Operation: arithmetic.operation,
    kinds.Maximum: arithmetic.maximum,
    kinds.Element: tables.element,
    kinds.AllDifferent: comparison.all_different,
    kinds.Lex: comparison.lex,
    kinds.Table: tables.table,
    kinds.ShortTable: tables.short_table,
    kinds.Automaton: tables.automaton,
    kinds.NondeterministicAutomaton: tables.automaton,
    kinds.Arcs: circuits.arcs,
    kinds.Cumulative: scheduling.cumulative,
}


class Encoder:
    def __init__(self, problem: Problem, limit: float, keeps_sums: bool) -> None:
        self._original, self._limit = problem, limit
        self._largest: tuple[float, Constraint | None] = 0, None  # the constraint that has taken the most literals
        self.formula = Formula(problem, limit, keeps_sums)
        self._set_aside, self._constraints = self._narrowed()
        self.distances = [one for one in self._set_aside if isinstance(one, kinds.Maximum)]  # they get no literals
        self.integers = Integers(self.formula)

    def encode_problem(self) -> None:
        if self.distances:
            with self.blaming(self.distances[0]):
                distances.encode(self.integers, self._set_aside)
        self.encode(self._constraints)

    def encode(self, constraints: list[Constraint]) -> None:
        estimates = [least_literals(self.integers, one) if count_of(one) else 0 for one in constraints]
        with self.blaming(constraints[int(np.argmax(estimates))] if constraints else None):
            self.formula.expect(sum(estimates))
        sums = list(self._sums_left(constraints))
        for is_wide in False, True:
            self._encode_sums([one for one in sums if (one[0].reach.dtype == object) == is_wide])

    @contextmanager
    def blaming(self, constraint: Constraint | None) -> Iterator[None]:
        """If the room runs out, name this constraint, or an earlier one that has taken a third of it."""
        room = self.formula.room
        try:
            yield
        except NoRoom:
            spent, largest = self._largest
            raise refusal(self._original, largest if 3 * spent > self._limit else constraint, self._limit) from None
        if constraint and room - self.formula.room > self._largest[0]:
            self._largest = room - self.formula.room, constraint

    def _narrowed(self) -> tuple[list[Constraint], list[Constraint]]:
        """Narrow the domains. Returns the constraints that go to `distances`, and the others."""
        problem, constraints = self.formula.problem, self._original.constraints
        is_chosen = distances.only_compared(self._original)
        candidates, others = distances.apart(constraints, is_chosen)
        narrow(problem, others)
        if not candidates:
            return [], constraints
        integers = Integers(self.formula)
        for one in candidates:
            if isinstance(one, kinds.Maximum):
                is_chosen[one.result] = distances.have_few_pairs(integers, one)
        narrow(problem, distances.apart(candidates, is_chosen)[1])
        problem.high[is_chosen] = problem.low[is_chosen]
        return distances.apart(constraints, is_chosen)

    def _sums_left(self, constraints: Iterable[Constraint]) -> Iterator[tuple[Sums, Constraint]]:
        """Linear constraints come last, since they choose by the encodings that their variables have by then."""
        problem, waiting = self.formula.problem, deque((one, one) for one in constraints)  # each with its origin
        rows: deque[tuple[Constraint, Constraint]] = deque()
        while waiting or rows:
            is_last = not waiting
            constraint, origin = (waiting or rows).popleft()
            if not count_of(constraint):
                continue
            with self.blaming(origin):
                if isinstance(constraint, kinds.LinearRows) and not is_last:
                    rows.append((constraint, origin))
                elif isinstance(constraint, kinds.LinearRows):
                    yield from ((sums, origin) for sums in linear.linear_rows(self.integers, *constraint))
                elif encode := _ENCODERS.get(type(constraint)):
                    encode(self.integers, *constraint)
                else:
                    decompose(problem, constraint)
            waiting += ((one, origin) for one in problem.constraints)
            problem.constraints = []

    def _encode_sums(self, parts: list[tuple[Sums, Constraint]]) -> None:
        """All at once, since their total size decides how they are encoded."""
        if not (parts := [part for part in parts if len(part[0].counts)]):
            return
        with self.blaming(max(parts, key=lambda part: len(part[0].variables))[1]):
            sums = bounded_sums.simplified(self.integers, Sums.joined([sums for sums, _ in parts]))
            if len(sums.counts):
                plan = bounded_sums.Plan(self.integers, sums)
                self.formula.expect(plan.literals.sum() / 2)  # the estimate can be too high
                plan.carry_out()
