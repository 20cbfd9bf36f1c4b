"""What is left of a Problem when some of its variables are fixed."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from cpbenchy.problem import constraints as kinds
from cpbenchy.problem.checking import are_in_domains, holds
from cpbenchy.problem.definitions import Definitions
from cpbenchy.problem.domain import INFINITY
from cpbenchy.problem.evaluation import Assignment, count_true
from cpbenchy.problem.fields import LITERALS, VARIABLES, changed, scope_of, some_of
from cpbenchy.problem.linear import Linear
from cpbenchy.problem.problem import FALSE, TRUE, Problem
from cpbenchy.support.arrays import Ints, Mask, distinct

_MANY_CONSTANTS = 32  # in one list; with fewer, a constraint is left as it is


class Restrictions:
    """Makes them one after the other, with some work shared. Only decisions of the definitions can be fixed."""

    def __init__(self, definitions: Definitions) -> None:
        self.definitions, self.problem = definitions, definitions.problem
        self._scopes = list(map(scope_of, self.problem.constraints))

    def with_fixed(self, variables: Ints, numbers: Ints) -> "Restriction | None":
        """None if the fixed values alone violate a constraint."""
        problem = self.problem
        if not are_in_domains(problem, variables, numbers):
            return None
        values, is_open = problem.low.copy(), problem.low < problem.high
        values[variables], is_open[variables] = numbers, False
        assignment = self.definitions.complete(values)
        for _, results, inputs in self.definitions.steps:
            is_open[results] = (count_true(is_open[inputs]) > 0)[:, None] & (results != 0)
        holed = (~is_open & (problem.sparse != 0)).nonzero()[0]
        if not are_in_domains(problem, holed, values[holed]):
            return None
        left = []
        for constraint, scope in zip(problem.constraints, self._scopes, strict=True):
            is_left = count_true(is_open[scope]) > 0
            if not is_left.all() and not (holds(constraint, assignment) | is_left).all():
                return None
            if is_left.any():
                left.append(some_of(constraint, is_left.nonzero()[0]))
        return Restriction(problem, left, assignment, is_open)


class Restriction:
    """Its `problem` has the open variables under new numbers, their constraints, and the same objective values."""

    def __init__(self, whole: Problem, left: list[kinds.Constraint], assignment: Assignment, is_open: Mask) -> None:
        self.problem = part = Problem()
        self._assignment, self._open = assignment, is_open.nonzero()[0]
        self._numbers = np.zeros(whole.variable_count, np.int64)
        self._numbers[self._open] = new = part.add_variables(
            self._open.shape, whole.low[self._open], whole.high[self._open]
        )
        part.sparse[new], part.sparse_domains = whole.sparse[self._open], whole.sparse_domains.copy()
        for constraint in left:
            for smaller in _shortened(changed(constraint, self._field)):
                part.add(smaller)
        part.objective = None if whole.objective is None else self._linear(whole.objective)
        part.maximize, part.has_free_auxiliaries = whole.maximize, whole.has_free_auxiliaries
        part.name("open", self._still_open(whole.own_variables()))
        phases = (one._replace(variables=self._still_open(one.variables)) for one in whole.search if not one.members)
        part.search = [phase._replace(scopes=()) for phase in phases if len(phase.variables)]

    def lifted(self, values: Ints) -> Ints:
        """The assignment of the whole Problem for one of the restriction."""
        whole = self._assignment.values.copy()
        whole[self._open] = values[1 : len(self._open) + 1]
        return whole

    def narrowed(self, whole: Ints) -> Ints:
        """The converse of `lifted`, for an assignment that has the fixed values."""
        values = self.problem.low.copy()
        values[1 : len(self._open) + 1] = whole[self._open]
        return values

    def _still_open(self, variables: Ints) -> Ints:
        return (numbers := self._numbers[variables])[numbers != 0]

    def _field(self, name: str, part: Any) -> Any:
        if isinstance(part, Linear):
            return self._linear(part)
        if name in LITERALS:
            numbers = self._numbers[np.maximum(part, ~part)]
            constants = np.where(self._assignment.truths[part], TRUE, FALSE)
            return np.where(numbers == 0, constants, np.where(part < 0, ~numbers, numbers))
        if name in VARIABLES:  # these places take no constant, so each value gets a variable
            numbers = self._numbers[part]
            firsts, ranks = distinct(values := self._assignment.values[part[numbers == 0]])
            numbers[numbers == 0] = self.problem.add_variables(firsts.shape, values[firsts], values[firsts])[ranks]
            return numbers
        return part

    def _linear(self, linear: Linear) -> Linear:
        """The fixed terms go into the offset, and the others move to the front."""
        numbers = self._numbers[linear.variables]
        fixed = self._assignment.values[linear.variables] * (numbers == 0)
        offset = np.einsum("...k,...k->...", linear.coefficients, fixed) + linear.offset
        is_open = numbers != 0
        counts = is_open.sum(axis=-1)
        is_used = np.arange(counts.max(initial=0)) < np.asarray(counts)[..., None]
        variables, coefficients = np.zeros(is_used.shape, np.int64), np.ones(is_used.shape, linear.coefficients.dtype)
        variables[is_used], coefficients[is_used] = numbers[is_open], linear.coefficients[is_open]
        return Linear(variables, coefficients, np.asarray(offset, linear.offset.dtype))


def _shortened(constraint: kinds.Constraint) -> Iterator[kinds.Constraint]:
    """The same constraints, without the long runs of constants in their lists."""
    match constraint:
        case kinds.Clauses(literals):
            if len(literals := literals[count_true(literals == TRUE) == 0]):
                yield kinds.Clauses(literals)
        case kinds.VariableElement(result, position, items) if position.is_constant and _in_range(position, items):
            yield kinds.Sum(result, items[np.arange(len(items)), position.offset])
        case kinds.AllDifferent(terms) | kinds.Counts(terms) if terms.shape[1] > _MANY_CONSTANTS:
            is_constant = (terms.variables != 0).sum(axis=2) == 0
            is_long = count_true(is_constant) > _MANY_CONSTANTS
            if not is_long.all():
                yield some_of(constraint, (~is_long).nonzero()[0])
            for row in is_long.nonzero()[0]:
                yield from _without_constants(some_of(constraint, np.array([row])), is_constant[row])
        case _:
            yield constraint


def _in_range(position: Linear, items: Linear) -> bool:
    return bool(((position.offset >= 0) & (position.offset < items.shape[1])).all())


def _without_constants(one: kinds.AllDifferent | kinds.Counts, is_constant: Mask) -> Iterator[kinds.Constraint]:
    terms, constants = one.terms[:, ~is_constant], one.terms.offset[:, is_constant]
    if not terms.offset.size or (isinstance(one, kinds.Counts) and not one.values.is_constant):
        yield one
    elif isinstance(one, kinds.Counts):
        fixed = one._replace(terms=Linear.of(constants), weights=one.weights[:, is_constant])
        totals = Assignment(np.zeros(1, np.int64)).result(fixed).astype(np.int64)
        limits = tuple(limit - totals for limit in one.limits)
        yield one._replace(terms=terms, weights=one.weights[:, ~is_constant], limits=limits)
    else:
        ends = np.concatenate([[-INFINITY - 1], np.sort(constants[0]), [INFINITY + 1]])
        gaps = (ends[1:] > ends[:-1] + 1).nonzero()[0]
        if (ends[1:] == ends[:-1]).any() or len(gaps) * terms.shape[1] > 8 * len(ends) + 10_000:
            yield one
            return
        free = tuple(zip((ends[gaps] + 1).tolist(), (ends[gaps + 1] - 1).tolist(), strict=True))
        yield kinds.LinearRows(np.empty((terms.shape[1], 0), np.int64), terms[0], free)
        if terms.shape[1] > 1:
            yield kinds.AllDifferent(terms)
