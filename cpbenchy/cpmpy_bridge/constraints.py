"""Each basic kind of constraint in CPMpy's terms."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import Any

import cpmpy as cp
from cpmpy.expressions.core import Comparison, Operator
from cpmpy.expressions.globalconstraints import NoOverlapOptional
from cpmpy.expressions.globalfunctions import Division, Modulo, Multiplication
from cpmpy.transformations.get_variables import get_variables

from cpbenchy.problem import FALSE, TRUE, Linear, Problem
from cpbenchy.problem import constraints as kinds
from cpbenchy.problem.domain import INFINITY, Domain, complement
from cpbenchy.support.arrays import Ints

_OPERATIONS = {"product": Multiplication, "quotient": Division, "remainder": Modulo}
_MAX_LISTED_VALUES = 1000  # a domain with more is stated by its gaps


class Translator:
    def __init__(self, problem: Problem, variables: Mapping[int, Any]) -> None:
        self.problem, self.variables = problem, variables

    def constraints(self) -> list[Any]:
        problem, variables = self.problem, self.variables
        result = [one for constraint in problem.constraints for one in self._translate(constraint)]
        for number in problem.sparse.nonzero()[0].tolist():
            result += _holes(variables[number], problem.domain(number))
        # A variable in no constraint would be no part of the model, and get no value.
        used = get_variables(result, collect=set())
        named = (variables[number] for array in problem.named for number in array.defined().tolist())
        return result + [Comparison(">=", variable, variable.lb) for variable in named if variable not in used]

    def operands(self, linear: Linear) -> list[Any]:
        """The expressions of a flat array. A constant becomes a variable, since not all of CPMpy takes numbers."""
        return [cp.intvar(term, term) if isinstance(term, int) else term for term in self._terms(linear)]

    def _terms(self, linear: Linear) -> list[Any]:
        return [
            (total + offset if offset else total) if total is not None else offset
            for total, offset in zip(self._sums(linear), linear.offset.tolist(), strict=True)
        ]

    def _sums(self, linear: Linear) -> Iterator[Any]:
        """The expressions without their offsets; None where nothing is left."""
        for numbers, coefficients in zip(linear.variables.tolist(), linear.coefficients.tolist(), strict=True):
            terms = [self.variables[number] for number in numbers if number]
            weights = [weight for number, weight in zip(numbers, coefficients, strict=True) if number]
            if any(weight != 1 for weight in weights):
                yield Operator("wsum", [weights, terms])
            else:
                yield Operator("sum", terms) if len(terms) > 1 else next(iter(terms), None)

    def _rows(self, linear: Linear) -> Iterator[list[Any]]:
        return (self._terms(linear[row]) for row in range(len(linear)))

    def _variables(self, numbers: Ints) -> list[Any]:
        return [self.variables[number] for number in numbers.tolist()]

    def _literal(self, literal: int) -> Any:
        if literal in (TRUE, FALSE):
            return cp.BoolVal(literal == TRUE)
        return self.variables[literal] if literal > 0 else ~self.variables[~literal]

    def _junction(self, name: str, literals: list[int]) -> Any:
        neutral = TRUE if name == "and" else FALSE
        if ~neutral in literals:
            return self._literal(~neutral)
        operands = [self._literal(literal) for literal in literals if literal != neutral] or [self._literal(neutral)]
        return Operator(name, operands) if len(operands) > 1 else operands[0]

    def _enforced(self, conditions: list[int], constraint: Any) -> Any:
        return self._junction("and", conditions).implies(constraint) if conditions else constraint

    def _translate(self, constraint: kinds.Constraint) -> Iterator[Any]:
        match constraint:
            case kinds.Clauses(literals):
                yield from (self._junction("or", row) for row in literals.tolist())
            case kinds.Implications(conditions, literals):
                for premises, row in zip(conditions.tolist(), literals.tolist(), strict=True):
                    yield self._enforced(premises, self._junction("and", row))
            case kinds.LinearRows(conditions, sums, domain):
                for premises, total, offset in zip(
                    conditions.tolist(), self._sums(sums), sums.offset.tolist(), strict=True
                ):
                    yield self._enforced(premises, _within(total, offset, domain))
            case kinds.Soft(violated, rows):
                for variable, holds in zip(self._variables(violated), self._translate(rows), strict=True):
                    yield ~variable == holds
            case kinds.Operation(operator, result, left, right):
                for value, *sides in zip(
                    self._variables(result), self.operands(left), self.operands(right), strict=True
                ):
                    yield _OPERATIONS[operator](*sides) == value
            case kinds.Maximum(result, terms):
                for value, row in zip(self._variables(result), self._rows(terms), strict=True):
                    yield cp.Maximum(row) == value
            case kinds.Element(result, index, items):
                for value, position, row in zip(
                    self._variables(result), self.operands(index), self._rows(items), strict=True
                ):
                    as_integer = Operator("wsum", [[1], [position]]) if position.is_bool() else position
                    yield cp.Element(row, as_integer) == value
            case kinds.AllDifferent(terms):
                yield from (cp.AllDifferent(self.operands(terms[row])) for row in range(len(terms)))
            case kinds.Table(scopes, tuples, allowed):
                tuples = tuples.astype(int)
                yield from ((cp.Table if allowed else cp.NegativeTable)(self._variables(row), tuples) for row in scopes)
            case kinds.Automaton(words, transitions, finals):
                triples = list(map(tuple, transitions.tolist()))
                yield from (cp.Regular(self._variables(word), triples, 0, finals.tolist()) for word in words)
            case kinds.Arcs(literals, tails, heads):
                for row in literals.tolist():
                    yield from self._circuit(list(zip(tails.tolist(), heads.tolist(), row, strict=True)))
            case kinds.NoOverlap(dimensions, present):
                for row, literals in enumerate(present.tolist()):
                    if len(dimensions) > 1:
                        yield from _apart([self._tasks(one, row, True) for one in dimensions], len(literals))
                    elif all(literal == TRUE for literal in literals):
                        yield cp.NoOverlap(*self._tasks(dimensions[0], row))
                    else:
                        yield NoOverlapOptional(*self._tasks(dimensions[0], row), list(map(self._literal, literals)))
            case kinds.Cumulative(tasks, demands, capacity, present):
                for row, (limit, literals) in enumerate(zip(self._terms(capacity), present.tolist(), strict=True)):
                    arguments = *self._tasks(tasks, row), self._terms(demands[row]), limit
                    if all(literal == TRUE for literal in literals):
                        yield cp.Cumulative(*arguments)
                    else:
                        yield cp.CumulativeOptional(*arguments, list(map(self._literal, literals)))
            case _:
                raise TypeError(f"no CPMpy form for {type(constraint).__name__}")

    def _tasks(self, tasks: kinds.Intervals, row: int, needs_ends: bool = False) -> tuple[Any, Any, Any]:
        """Without the ends where the sizes are constant, since CPMpy would make a variable of each."""
        starts, sizes, ends = (part[row] for part in tasks)
        has_ends = needs_ends or not sizes.is_constant
        return self.operands(starts), self._terms(sizes), self.operands(ends) if has_ends else None

    def _circuit(self, arcs: list[tuple[int, int, int]]) -> Iterator[Any]:
        """CPMpy's own circuit visits every node. Any other numbers its nodes from one root, so it has one cycle."""
        size = max(max(tail, head) for tail, head, _ in arcs) + 1
        leaving, entering = defaultdict(list), defaultdict(list)
        for tail, head, literal in arcs:
            leaving[tail].append(self._literal(literal))
            entering[head].append(self._literal(literal))
        if not len(leaving) == len(entering) == size:
            yield cp.BoolVal(False)
            return
        yield from (cp.sum(literals) == 1 for literals in [*leaving.values(), *entering.values()])
        numbers = [cp.intvar(0, size - 1) for _ in range(size)]
        if size > 1 and all(tail != head for tail, head, _ in arcs):
            yield cp.Circuit(numbers)
            yield from (self._enforced([literal], numbers[tail] == head) for tail, head, literal in arcs)
            return
        roots = [cp.boolvar() for _ in range(size)]
        yield cp.sum(roots) <= 1
        for tail, head, literal in arcs:
            if tail != head:
                yield self._enforced([literal], roots[head] | (numbers[head] > numbers[tail]))


def _apart(dimensions: list[tuple[Any, Any, Any]], count: int) -> Iterator[Any]:
    """CPMpy has no constraint for rectangles."""
    for a, b in combinations(range(count), 2):
        yield cp.any([ends[i] <= starts[j] for starts, _, ends in dimensions for i, j in ((a, b), (b, a))])


def _within(total: Any, offset: int, domain: Domain) -> Any:
    """`total + offset` lies in the domain."""
    if total is None:
        return cp.BoolVal(any(low <= offset <= high for low, high in domain))
    gaps = complement(domain)
    if len(gaps) == 1 and gaps[0][0] == gaps[0][1]:
        return Comparison("!=", total, gaps[0][0] - offset)
    options = []
    for low, high in domain:
        bounds = [("==", low)] if low == high else [(">=", low), ("<=", high)]
        options.append(cp.all([Comparison(name, total, end - offset) for name, end in bounds if abs(end) < INFINITY]))
    return cp.BoolVal(False) if not options else cp.any(options)


def _holes(variable: Any, domain: Domain) -> list[Any]:
    """CPMpy's variables have only bounds."""
    if sum(high - low + 1 for low, high in domain) <= max(_MAX_LISTED_VALUES, len(domain)):
        return [cp.InDomain(variable, [value for low, high in domain for value in range(low, high + 1)])]
    return [(variable < low) | (variable > high) for low, high in complement(domain)[1:-1]]
