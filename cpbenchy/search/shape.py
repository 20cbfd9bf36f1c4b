"""The features of a Problem that decide which engines can take it."""

from functools import cached_property

import numpy as np

from cpbenchy.flatten.lowering import lowered
from cpbenchy.problem import Linear, Problem
from cpbenchy.problem.constraints import (
    BASIC_KINDS,
    Circuit,
    Clauses,
    Constraint,
    Cumulative,
    Implications,
    LinearRows,
    NoOverlap,
    Soft,
)
from cpbenchy.problem.linear import reach

# Each class of problems includes those before it. Only the last has tasks that share resources.
CLAUSAL, BOOLEAN, LINEAR, UNSCHEDULED, GENERAL = range(5)
_NEVER_LINEAR = BASIC_KINDS - {Clauses, Implications, LinearRows, Soft} | {Circuit}


class Shape:
    """It goes by the Problem's basic kinds. The others are decomposed when the first such feature is asked for."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.has_objective = problem, problem.objective is not None
        self.structure: str | None = getattr(problem.structure, "kind", None)

    @cached_property
    def basic(self) -> Problem:
        return lowered(self.problem, BASIC_KINDS)

    @cached_property
    def is_boolean(self) -> bool:
        return _is_boolean(self.basic)

    @property
    def is_enumerable(self) -> bool:
        """Of 0/1 problems: a plain tree search may get through."""
        return self.basic.variable_count <= 64

    @cached_property
    def kind(self) -> int:
        kinds = set(map(type, self._constraints))
        if self.is_boolean and kinds <= {Clauses, Implications}:
            return CLAUSAL
        if kinds <= {Clauses, Implications, LinearRows} and not self.basic.sparse.any():
            return BOOLEAN if self.is_boolean else LINEAR
        return GENERAL if kinds & {Cumulative, NoOverlap} else UNSCHEDULED

    def is_within(self, kind: int) -> bool:
        """Whether it is in this class of problems. Decomposing can take minutes, so the plain cases go without it."""
        if kind <= BOOLEAN and not _is_boolean(self.problem):
            return False
        if kind <= LINEAR and not _NEVER_LINEAR.isdisjoint(map(type, self.problem.constraints)):
            return False
        return kind == GENERAL or self.kind <= kind

    @cached_property
    def bits(self) -> int:
        """Of the largest value that a variable or a sum can reach."""
        return _bits(self.basic)

    @cached_property
    def own_bits(self) -> int:
        """As `bits`, but without the sums that decomposing would add."""
        return _bits(self.problem)

    @property
    def has_makespan(self) -> bool:
        """Its objective is one variable, and it has tasks that share resources."""
        objective = self.problem.objective
        return self.kind == GENERAL and objective is not None and objective.merged().width == 1

    @property
    def has_machines(self) -> bool:
        return any(isinstance(one, NoOverlap) and len(one.dimensions) == 1 for one in self._constraints)

    @property
    def size(self) -> int:
        """The number of integers in its constraints, more or less."""
        parts = [part.variables if isinstance(part, Linear) else part for one in self._constraints for part in one]
        return sum(part.size for part in parts if isinstance(part, np.ndarray))

    @property
    def is_nearly_boolean(self) -> bool:
        own = self.problem.own_variables()
        return ((self.problem.low[own] < 0) | (self.problem.high[own] > 1)).sum() <= len(own) / 100

    @property
    def looks_random(self) -> bool:
        """Generated formulas have clauses of one or two lengths, and those from applications of many."""
        return len({one.literals.shape[1] for one in self._constraints if isinstance(one, Clauses)}) <= 2

    @property
    def is_mostly_pairs(self) -> bool:
        blocks = [one.literals for one in self._constraints if isinstance(one, Clauses)]
        return sum(len(block) for block in blocks if block.shape[1] == 2) > 0.8 * sum(map(len, blocks))

    @cached_property
    def _constraints(self) -> list[Constraint]:
        return _as_hard(self.basic.constraints)


def _as_hard(constraints: list[Constraint]) -> list[Constraint]:
    return [one.rows if isinstance(one, Soft) else one for one in constraints]


def _is_boolean(problem: Problem) -> bool:
    return not problem.low.any() and bool((problem.high[1:] == 1).all())


def _bits(problem: Problem) -> int:
    sizes, is_boolean = np.maximum(-problem.low, problem.high), _is_boolean(problem)
    largest = int(sizes.max())
    for sums in (problem.objective, *(part for one in _as_hard(problem.constraints) for part in one)):
        if isinstance(sums, Linear):
            terms = sums.coefficients if is_boolean else sums.coefficients * sizes[sums.variables]
            largest = max(largest, int(np.max(reach(terms, sums.offset), initial=0)))
    return largest.bit_length()
