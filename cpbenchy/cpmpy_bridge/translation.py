"""From a CPMpy model to a Problem. CPMpy decomposes the global constraints that are not listed here.

Expressions of the same shape, such as all `x[i] + 2 <= x[j]`, are translated together.
"""

from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
from cpmpy.exceptions import CPMpyException
from cpmpy.expressions.core import BoolVal, Expression
from cpmpy.expressions.variables import NegBoolView, _NumVarImpl
from cpmpy.transformations.decompose_global import decompose_in_tree, decompose_objective
from cpmpy.transformations.get_variables import get_variables
from cpmpy.transformations.normalize import toplevel_list
from cpmpy.transformations.safening import no_partial_functions, safen_objective

from cpbenchy.cpmpy_bridge.variables import instance_variables
from cpbenchy.flatten import arithmetic, comparison, connection, counting, scheduling, tables
from cpbenchy.flatten.formulas import Formula, Junction, all_along, compare, equal, implies
from cpbenchy.flatten.logic import indicators, literals, require
from cpbenchy.problem import Linear, Problem
from cpbenchy.problem.linear import check_magnitude
from cpbenchy.support.arrays import Ints
from cpbenchy.support.errors import Unsupported, excerpt

_RELATIONS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_LOGICAL = frozenset({"and", "or", "not", "->", *_RELATIONS})
_FUNCTIONS: dict[str, Callable[..., Linear]] = {
    "abs": arithmetic.absolute,
    "mul": arithmetic.product,
    "div": arithmetic.quotient,
    "mod": arithmetic.remainder,
    "pow": arithmetic.power,
    "element": connection.element,
}
_FUNCTIONS_OF_A_LIST: dict[str, Callable[..., Linear]] = {
    "min": arithmetic.minimum,
    "max": arithmetic.maximum,
    "nvalue": counting.distinct_count,
}
_TABLES = ("table", "negative_table")
_GLOBALS = frozenset({"alldifferent", "circuit", "inverse", "cumulative", "no_overlap", *_TABLES})
_TAKEN = frozenset({*_FUNCTIONS, *_FUNCTIONS_OF_A_LIST, *_GLOBALS})
_FEW = 8  # operands or terms


def problem_of(model: Any) -> Problem:
    """It has the model's solutions and objective. Its named variables are the model's own."""
    try:
        constraints, objective = _decomposed(model)
        translator = _Translator(instance_variables(model), get_variables([constraints, objective]))
        for places in _by_shape(constraints):
            translator.require([constraints[place] for place in places])
        if objective is not None:
            translator.problem.objective = translator.values([objective])[0]
            translator.problem.bounds(translator.problem.objective)  # refuses what could overflow
            translator.problem.maximize = not model.objective_is_min
    except RecursionError:
        raise Unsupported("an expression that is nested more deeply than Python's stack allows") from None
    return translator.problem


def _decomposed(model: Any) -> tuple[list[Any], Any]:
    """Afterwards a function can be undefined only where that makes a whole constraint false."""
    constraints, objective = [model.constraints], model.objective_
    if objective is not None and not isinstance(objective, Expression | int | np.integer):
        raise Unsupported(f"the objective {excerpt(str(objective))}, which is not an integer expression")
    try:
        if isinstance(objective, Expression):
            objective, safeguards = safen_objective(objective)
            objective, definitions = decompose_objective(objective, _TAKEN)
            constraints += [safeguards, definitions]
        return decompose_in_tree(no_partial_functions(toplevel_list(constraints)), _TAKEN), objective
    except (CPMpyException, NotImplementedError) as error:
        raise Unsupported(f"a constraint that CPMpy cannot decompose: {error}") from None


def _shape(part: Any) -> Hashable:
    """Equal for expressions that differ only in their variables and constants. Those have the shape None."""
    if isinstance(part, list | tuple | np.ndarray):
        return tuple(map(_shape, part))
    if isinstance(part, _NumVarImpl | BoolVal) or not isinstance(part, Expression):
        return None
    if part.name in _TABLES:
        return part.name, _shape(part.args[0]), np.asarray(part.args[1]).tobytes()
    return part.name, _shape(part.args)


def _by_shape(expressions: Sequence[Any]) -> list[list[int]]:
    places: dict[Hashable, list[int]] = {}
    for place, expression in enumerate(expressions):
        places.setdefault(_shape(expression), []).append(place)
    return list(places.values())


def _integers(numbers: Any) -> Ints:
    given = np.asarray(numbers)
    check_magnitude(estimate := given.astype(float))
    if (is_fraction := estimate != estimate.round()).any():
        raise Unsupported(f"the number {estimate[is_fraction][0]}, which is not an integer")
    return np.array(numbers, np.int64)


class _Translator:
    """A parameter `alike` is a list of expressions of one shape. The results have a row for each."""

    def __init__(self, own: list[Any], used: list[Any]) -> None:
        self.problem = Problem()
        variables = {variable.name: variable for variable in (*own, *used)}
        low, high = _integers([(variable.lb, variable.ub) for variable in variables.values()]).reshape(-1, 2).T
        numbers = self.problem.add_variables(low.shape, low, high)
        self._numbers = dict(zip(variables, numbers.tolist(), strict=True))
        self.problem.name("", numbers[: len(own)], suffixes=[variable.name for variable in own])

    def require(self, alike: Sequence[Any]) -> None:
        problem, name = self.problem, _shape(alike[0]) and alike[0].name
        if name not in _GLOBALS:
            require(problem, self._formula(alike))
        elif name == "alldifferent":
            comparison.all_different(problem, self._lists([one.args for one in alike]))
        elif name == "circuit":  # every node is on it
            successors = arithmetic.affine(problem, self._lists([one.args for one in alike]))
            require(problem, ~equal(successors, np.arange(successors.shape[1])))
            connection.circuit(problem, successors, may_be_empty=True)
        elif name == "inverse":
            connection.channel(problem, *(arithmetic.affine(problem, side) for side in self._arguments(alike)))
        elif name in _TABLES:
            scopes = self._lists([one.args[0] for one in alike])
            tables.table(problem, scopes, _integers(alike[0].args[1]), allowed=name == "table")
        else:
            self._require_tasks(name, *self._arguments(alike))

    def _require_tasks(self, name: str, starts: Linear, sizes: Linear, *others: Linear) -> None:
        if len(others) % 2:  # the ends are optional
            require(self.problem, equal(starts + sizes, others[0]))
        sizes = self._not_negative(sizes)
        if name == "cumulative":
            scheduling.cumulative(self.problem, starts, sizes, self._not_negative(others[-2]), others[-1])
        else:
            scheduling.no_overlap(self.problem, starts[..., None], sizes[..., None], ignore_empty=True)

    def _not_negative(self, amounts: Linear) -> Linear:
        """Requires that, and returns the amounts with bounds that show it."""
        require(self.problem, compare(amounts, "ge", 0))
        return arithmetic.absolute(self.problem, amounts)

    def _formula(self, alike: Sequence[Any]) -> Formula:
        name = _shape(alike[0]) and alike[0].name
        if name not in _LOGICAL:
            return literals(self.problem, equal(self._value(alike), 1))
        if name in _RELATIONS:
            left, right = self._arguments(alike)
            return compare(left, _RELATIONS[name], right)
        if len(alike[0].args) > _FEW:
            truths = literals(self.problem, equal(self._lists([one.args for one in alike]), 1))
            return all_along(truths) if name == "and" else ~all_along(~truths)
        parts = tuple(map(self._formula, zip(*(one.args for one in alike), strict=True)))
        if name in ("and", "or"):
            return Junction(name == "and", parts)
        return ~parts[0] if name == "not" else implies(*parts)

    def values(self, expressions: Sequence[Any]) -> Linear:
        """Of expressions of any shapes."""
        groups = _by_shape(expressions)
        parts = [self._value([expressions[place] for place in places]) for places in groups]
        if len(parts) < 2:
            return parts[0] if parts else Linear.of(np.zeros(0, np.int64))
        # All are padded to the longest sum.
        parts = [arithmetic.affine(self.problem, part) if part.width > _FEW else part for part in parts]
        return Linear.concatenate(parts)[np.concatenate(groups).argsort()]

    def _lists(self, lists: Sequence[Any]) -> Linear:
        return self.values([item for items in lists for item in items]).reshape(len(lists), len(lists[0]))

    def _arguments(self, alike: Sequence[Any]) -> list[Linear]:
        return [
            self._lists(column) if isinstance(column[0], list | tuple | np.ndarray) else self._value(column)
            for column in zip(*(one.args for one in alike), strict=True)
        ]

    def _value(self, alike: Sequence[Any]) -> Linear:
        if _shape(alike[0]) is None:
            return self._leaves(alike)
        problem, name = self.problem, alike[0].name
        if name in _LOGICAL:
            return indicators(problem, self._formula(alike))
        if name in _FUNCTIONS:
            return _FUNCTIONS[name](problem, *self._arguments(alike))
        if name in _FUNCTIONS_OF_A_LIST:
            return _FUNCTIONS_OF_A_LIST[name](problem, self._lists([one.args for one in alike]))
        if name == "sum":
            return self._lists([one.args for one in alike]).sum()
        if name == "wsum":
            weights, terms = self._arguments(alike)
            return (terms * weights.offset).sum()
        if name in ("-", "sub"):
            *first, last = self._arguments(alike)
            return sum(first, -last)
        raise Unsupported(f"the expression {excerpt(str(alike[0]))}, which only some solvers know")

    def _leaves(self, leaves: Sequence[Any]) -> Linear:
        numbers, constants = [0] * len(leaves), [0] * len(leaves)
        for place, leaf in enumerate(leaves):
            if isinstance(leaf, _NumVarImpl):
                is_negated = isinstance(leaf, NegBoolView)
                numbers[place] = ~self._numbers[leaf._bv.name] if is_negated else self._numbers[leaf.name]
            else:
                constants[place] = leaf.value() if isinstance(leaf, BoolVal) else leaf
        return Linear.of_literals(np.array(numbers, np.int64)) + _integers(constants)
