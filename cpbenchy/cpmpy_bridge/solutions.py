"""Solutions on the variables of a CPMpy model."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from cpmpy.expressions.globalconstraints import DirectConstraint
from cpmpy.expressions.utils import argval
from cpmpy.transformations.get_variables import get_variables
from cpmpy.transformations.normalize import toplevel_list

from cpbenchy.cpmpy_bridge.expressions import BITS_OF_A_DIVISION, bits_of, bits_of_divisions, calls_in
from cpbenchy.cpmpy_bridge.variables import own_among, plain_value
from cpbenchy.support.arrays import Ints
from cpbenchy.support.errors import Unsupported


class ModelSolution:
    def __init__(self, reader: "SolutionReader", values: list[Any], objective: int | None) -> None:
        self.reader, self.all_values, self.objective, self.maximize = reader, values, objective, reader.maximize

    def names(self) -> list[str]:
        return [self.reader.variables[i].name for i in self.reader.own_positions]

    def values(self) -> list[Any]:
        return [plain_value(self.reader.variables[i], self.all_values[i]) for i in self.reader.own_positions]

    def name_runs(self) -> list[tuple[str, Ints | Sequence[str]]]:
        return [("", self.names())]

    def numbers(self) -> Ints:
        return np.array([self.all_values[i] for i in self.reader.own_positions], np.int64)

    def assign(self, model: Any) -> None:
        self.reader.assign(self.all_values)


class SolutionReader:
    def __init__(self, model: Any) -> None:
        self.constraints = toplevel_list(model.constraints, merge_and=False)
        self.objective, self.maximize = model.objective_, model.objective_is_min is False
        own = getattr(model, "own_variables", [])
        self.variables = get_variables([own, self.constraints, self.objective])
        positions = {variable.name: position for position, variable in enumerate(self.variables)}
        self.own_positions = [positions[variable.name] for variable in own or own_among(self.variables)]

    @cached_property
    def can_evaluate(self) -> bool:
        """If not, `read` may pass an assignment that is no solution."""
        return len(self.evaluable) == len(self.constraints) and is_exact(self.constraints)

    @cached_property
    def evaluable(self) -> list[Any]:
        """CPMpy cannot evaluate a `DirectConstraint`, which is a call of one solver's own function."""
        return [one for one in self.constraints if not isinstance(one, DirectConstraint)]

    def assign(self, values: list[Any]) -> None:
        for variable, value in zip(self.variables, values, strict=True):
            variable._value = value

    def read(self, verify: bool) -> ModelSolution | None:
        """The solution that the variables hold now, or None if they hold none."""
        if self.variables and all(variable._value is None for variable in self.variables) and self.constraints:
            return None
        for variable in self.variables:
            # Solvers leave out a variable that no constraint needs.
            value = variable.lb if variable._value is None else int(variable._value)
            if not variable.lb <= value <= variable.ub:
                return None
            variable._value = bool(value) if variable.is_bool() else value
        if verify and not all(map(argval, self.evaluable)):
            return None
        objective = None if self.objective is None else _exact_value(self.objective)
        return self.solution([variable._value for variable in self.variables], objective)

    def solution(self, values: list[Any], objective: int | None) -> ModelSolution:
        return ModelSolution(self, values, objective)

    def better_than(self, objective: int) -> Any:
        return self.objective > objective if self.maximize else self.objective < objective


def is_exact(expressions: list[Any]) -> bool:
    """Whether CPMpy computes their values exactly. It adds weighted sums in 64 bits, and divides in doubles."""
    return bits_of(calls_in(expressions, "wsum")) <= 63 and bits_of_divisions(expressions) <= BITS_OF_A_DIVISION


def _exact_value(expression: Any) -> Any:
    """CPMpy's own `value()` wraps around at 2^63 in a weighted sum."""
    match getattr(expression, "name", None) if hasattr(expression, "_args") else None:
        case "wsum":
            return sum(_exact_value(weight) * _exact_value(term) for weight, term in zip(*expression.args, strict=True))
        case "sum":
            return sum(map(_exact_value, expression.args))
        case "mul":
            return math.prod(map(_exact_value, expression.args))
        case "sub":
            return _exact_value(expression.args[0]) - _exact_value(expression.args[1])
        case "-":
            return -_exact_value(expression.args[0])
    if hasattr(expression, "_args") and not is_exact([expression]):
        raise Unsupported(f"numbers that CPMpy cannot compute exactly, inside {expression.name} in the objective")
    value = argval(expression)
    return int(value) if value == int(value) else value
