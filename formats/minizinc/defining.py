"""Choosing the variable that each equation of a FlatZinc model defines. No choice changes the solutions."""

from collections.abc import Sequence

import numpy as np

from cpbenchy.flatten.formulas import Formula, Within
from cpbenchy.flatten.logic import define, require
from cpbenchy.formats.minizinc.outputs import items_of
from cpbenchy.formats.minizinc.reader import Model, Variable
from cpbenchy.problem import Linear, Problem
from cpbenchy.support.arrays import Ints

# These can be solved for any of their variables. They come last, when the functions have taken their results.
EQUATIONS = frozenset({"int_lin_eq", "bool_lin_eq", "int_eq", "bool_eq"})
_SHOWN, _HIDDEN, _OBJECTIVE = 1, 2, 3


class Definer:
    def __init__(self, problem: Problem, model: Model) -> None:
        self.problem = problem
        # A clause or a half reification leaves its variable open, whatever its annotation says.
        self.annotated = {
            place: model.defined[place].number
            for name, _, place in model.constraints
            if place in model.defined and name != "bool_clause" and not name.endswith("_imp")
        }
        problem.is_defined[list(self.annotated.values())] = 1
        self.ranks = np.full(problem.variable_count, _HIDDEN)
        shown = (item for output in model.outputs for item in items_of(output))
        self.ranks[[one.number for one in shown if type(one) is Variable and one.kind != "set"]] = _SHOWN
        if type(model.objective) is Variable:
            self.ranks[model.objective.number] = _OBJECTIVE

    def require(self, name: str, formula: Formula, places: Sequence[int]) -> None:
        """The formula of a batch, whose constraints stand at these places."""
        if not (isinstance(formula, Within) and formula.sides):
            return require(self.problem, formula)
        variables = np.array([self.annotated.get(place, 0) for place in places]).reshape(formula.sums.shape)
        if not variables.all():
            chosen = self._best(formula.sums) if name in EQUATIONS else self._open(formula.sides[1].plain_variables())
            variables = np.where(variables, variables, chosen)
        define(self.problem, variables, formula)

    def _open(self, variables: Ints) -> Ints:
        """0 in place of those that have a definition or a single value."""
        problem = self.problem
        return variables * ((problem.is_defined[variables] == 0) & (problem.low[variables] < problem.high[variables]))

    def _best(self, sums: Linear) -> Ints:
        """In each sum, the open variable that ranks above the others, if there is one."""
        sums = sums.padded(max(sums.width, 1))
        candidates = self._open(sums.variables) * (np.abs(sums.coefficients) == 1)
        ranks = self.ranks[candidates] * (candidates != 0)
        is_best = ranks == ranks.max(axis=-1, keepdims=True)
        return (candidates * is_best).sum(axis=-1) * (is_best.sum(axis=-1) == 1)
