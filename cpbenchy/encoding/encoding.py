"""An encoded Problem, and the ways between its solutions and those of the original."""

from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from cpbenchy.encoding.encoder import Encoder
from cpbenchy.encoding.formula import is_constant
from cpbenchy.encoding.integers import BINARY, DIRECT, ORDER, Listing
from cpbenchy.encoding.size import MOST_LITERALS
from cpbenchy.problem import TRUE, Linear, Problem
from cpbenchy.problem.checking import mend_literals, mend_penalties
from cpbenchy.problem.constraints import Clauses, Constraint, LinearRows, Soft
from cpbenchy.problem.domain import INFINITY
from cpbenchy.support.arrays import Ints, spans, starts_of, unique

Target = Literal["cnf", "wcnf", "opb"]
_MOST_VALUES_OF_A_BOUND = 1 << 40  # for which one integer variable stands for the objective


class Meanings(NamedTuple):
    """Each variable is its offset plus the weights of those of its literals that are true.

    The literals and weights lie end to end, and `counts` says how many each variable has. A literal is `v` or `~v`.
    """

    names: list[str]
    offsets: Ints
    counts: Ints
    literals: Ints
    weights: Ints


def encoded(problem: Problem, target: Target, limit: float | None = None) -> "Encoding":
    """Raises `Unsupported`, and names a constraint, if that would take more literals than the limit."""
    return Encoding(problem, target, MOST_LITERALS if limit is None else limit)


def has_form(problem: Problem, target: Target) -> bool:
    """Whether the Problem is its own encoding."""

    def fits(constraint: Constraint) -> bool:
        if isinstance(constraint, LinearRows):
            return target == "opb" and not constraint.conditions.size and len(constraint.domain) == 1
        if isinstance(constraint, Soft):
            return target != "cnf" and isinstance(constraint.rows, Clauses)
        return isinstance(constraint, Clauses)

    is_boolean = not problem.low.any() and bool((problem.high[1:] == 1).all())
    return is_boolean and (target != "cnf" or problem.objective is None) and all(map(fits, problem.constraints))


class Encoding:
    """`problem` has only 0/1 variables. Several of its solutions may stand for one solution of the original."""

    def __init__(self, original: Problem, target: Target, limit: float) -> None:
        self.original, self._target, self._limit = original, target, limit
        self._is_unchanged = has_form(original, target)
        self._bound: Linear | None = None  # at least the cost, once a better one has been asked for
        self.problem = original.copy() if self._is_unchanged else self._encode()

    def decoded(self, values: Ints) -> Ints:
        """From a value for each variable of `problem`, one for each variable of the original."""
        original, values = self.original, np.asarray(values, np.int64)
        if self._is_unchanged:
            whole = values[: original.variable_count].copy()
        else:
            owners, weights, literals = self._listing
            whole = self._low.copy()
            np.add.at(whole, owners, weights * np.where(literals < 0, 1 - values[~literals], values[literals]))
            for result, terms in self._encoder.distances:
                whole[result] = terms.value(whole).max(axis=1)
        if (whole <= original.high).all():  # or else it is no solution, which the caller's check will find
            mend_literals(original, whole)
            mend_penalties(original, whole)
        return whole

    def better_than(self, objective: int) -> list[Clauses]:
        """Clauses that allow only better solutions. They hold together with those of all earlier calls."""
        return self._better_if(TRUE, objective)

    def attempt(self, objective: int) -> tuple[int, list[Clauses]]:
        """A new literal, and clauses that allow only better solutions if it is true. `better_than` comes first."""
        assert self._bound is not None
        formula = self._encoder.formula
        clauses = self._better_if(int((guard := formula.fresh(1))[0]), objective)
        return int(formula.numbered(guard)[0]), clauses

    def phases(self, assignment: Ints) -> Ints:
        """The literals of `problem` that are true in this assignment of the original."""
        assignment = assignment[: self.original.variable_count]
        if self._is_unchanged:
            return (np.arange(len(assignment)) ^ (assignment - 1))[1:]
        literals = self._encoder.formula.numbered(self._encoder.integers.true_literals(assignment))
        return unique(literals[~is_constant(literals)])

    def meanings(self) -> Meanings:
        """Each named variable of the original as a sum of literals, in their order."""
        original, own = self.original, self.original.own_variables()
        if self._is_unchanged:
            return Meanings(original.own_names, 0 * own, np.ones_like(own), own, np.ones_like(own))
        owners, weights, literals = self._listing
        offsets, is_open = self._low.copy(), ~is_constant(literals)
        np.add.at(offsets, owners[~is_open], (weights * (literals < 0))[~is_open])
        counts = np.bincount(owners[is_open], minlength=original.variable_count)
        places = is_open.nonzero()[0][spans(starts_of(counts)[own], counts[own])]
        return Meanings(original.own_names, offsets[own], counts[own], literals[places], weights[places])

    @property
    def _low(self) -> Ints:
        """The values from which the literals count. They can be above the original's lower bounds."""
        return self._encoder.formula.problem.low[: self.original.variable_count]

    @cached_property
    def _encoder(self) -> Encoder:
        return Encoder(self.original, self._limit, keeps_sums=self._target == "opb")

    def _encode(self) -> Problem:
        original, encoder = self.original, self._encoder
        integers, formula = encoder.integers, encoder.formula
        encoder.encode_problem()
        objective = None if original.objective is None or self._target == "cnf" else original.objective.merged()
        with encoder.blaming(None):
            if objective is not None:
                if self._target == "wcnf":  # a core over order literals raises a bound, and one over values does not
                    integers.steps(Linear.of_variables(objective.variables[integers.is_small(objective.variables)]))
                costs = integers.weighted(objective.variables, np.ones(objective.width, bool))
            variables = np.arange(original.variable_count)
            is_unary = integers.has(variables, DIRECT | ORDER)  # one that no constraint has used is binary,
            if original.objective is not None:  # unless a bound on the objective is going to use it
                is_unary[original.objective.variables] |= ~integers.has(original.objective.variables, BINARY)
            listing = integers.weighted(variables, is_unary)
        constraints = self._taken()
        self._listing = Listing(listing.owners, listing.numbers, formula.numbered(listing.literals))
        problem = formula.output.copy()
        problem.constraints = constraints
        if objective is not None:
            coefficients = objective.coefficients.astype(object)
            least = int(objective.offset) + int(coefficients @ self._low[objective.variables].astype(object))
            problem.objective = formula.numbered_sum(costs.literals, costs.numbers * coefficients[costs.owners], least)
            problem.maximize = original.maximize
        return problem

    def _taken(self) -> list[Constraint]:
        with self._encoder.blaming(None):
            self._encoder.integers.finish()
            return self._encoder.formula.take()

    def _better_if(self, guard: int, objective: int) -> list[Clauses]:
        original, encoder = self.original, self._encoder
        assert original.objective is not None
        sign, rows = -1 if original.maximize else 1, []
        most, encoder.formula.keeps_sums = sign * objective - 1, False
        if self._bound is None:
            cost = original.objective.merged()
            cost = Linear(cost.variables, sign * cost.coefficients.astype(object), _wide(sign * int(cost.offset)))
            self._bound = self._bound_on(cost, most) if cost.width > 1 else cost
            if self._bound is not cost:
                variables = np.append(cost.variables, self._bound.variables)
                coefficients = np.append(cost.coefficients, -self._bound.coefficients)
                rows.append(_at_most(TRUE, Linear(variables, coefficients, cost.offset), int(self._bound.offset)))
        encoder.encode([*rows, _at_most(guard, self._bound, most)])
        clauses = [one for one in self._taken() if isinstance(one, Clauses)]
        self.problem.add_variables((encoder.formula.output.variable_count - self.problem.variable_count,))
        return clauses

    def _bound_on(self, cost: Linear, most: int) -> Linear:
        """A new number up to `most`. The sum is encoded once against it, and each later call only lowers it."""
        problem = self._encoder.formula.problem
        ends = np.where(cost.coefficients > 0, problem.low[cost.variables], problem.high[cost.variables])
        least = int(cost.offset) + int(cost.coefficients @ ends.astype(object))
        if (spread := max(most - least, 0)) < _MOST_VALUES_OF_A_BOUND:
            return Linear(problem.add_variables((1,), 0, spread), _wide([1]), _wide(least))
        worths = [1 << place for place in range(spread.bit_length())]
        return Linear(problem.add_variables((len(worths),)), _wide(worths), _wide(least))


def _wide(numbers: int | list[int]) -> Ints:
    return np.array(numbers, object)


def _at_most(guard: int, total: Linear, most: int) -> LinearRows:
    excess = Linear(total.variables[None], total.coefficients[None], _wide([int(total.offset) - most]))
    return LinearRows(np.array([[guard]]), excess, ((-INFINITY, 0),))
