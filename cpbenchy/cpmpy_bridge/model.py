"""A Problem as a `cpmpy.Model`, whose parts are built when they are first used."""

from __future__ import annotations

import copy
import re
from collections.abc import Callable
from functools import cached_property
from typing import Any

import cpmpy
import numpy as np
from cpmpy.expressions.variables import _BoolVarImpl, _IntVarImpl
from cpmpy.solvers.solver_interface import SolverStatus

from cpbenchy.cpmpy_bridge.constraints import Translator
from cpbenchy.flatten.lowering import lowered
from cpbenchy.problem import Problem
from cpbenchy.problem.constraints import BASIC_KINDS
from cpbenchy.support.arrays import Ints

Extend = Callable[[Problem, Ints], Ints]  # gives a solution the variables that a lowered Problem has added


def _with_least_values(lowered: Problem, values: Ints) -> Ints:
    return np.append(values, lowered.low[len(values) :])


class ProblemModel(cpmpy.Model):  # type: ignore[misc]
    def __init__(self, problem: Problem, extend: Extend = _with_least_values) -> None:
        self.cpm_status = SolverStatus("Model")
        self.objective_is_min = None if problem.objective is None else not problem.maximize
        self._problem, self._variables = problem, _Variables(problem, extend)
        self.own_variables = self._variables.create_named()

    @property
    def basic_problem(self) -> Problem:
        """The one that the constraints come from."""
        return self._variables.lower()

    @cached_property
    def constraints(self) -> list[Any]:
        return Translator(self.basic_problem, self._variables).constraints()

    @cached_property
    def objective_(self) -> Any:
        objective = self._problem.objective
        return None if objective is None else Translator(self._problem, self._variables).operands(objective[None])[0]

    def has_objective(self) -> bool:
        return vars(self).get("objective_", self._problem.objective) is not None

    def copy(self) -> ProblemModel:
        twin = copy.copy(self)
        twin.constraints = list(self.constraints)
        return twin

    def show(self, values: Ints) -> None:
        """Put a solution of the Problem on the variables."""
        self._variables.show(values)

    def assignment(self) -> Ints:
        """The values on the variables. One that no constraint needs gets its least."""
        values = self._problem.low.copy()
        for number, variable in self._variables.items():
            if variable._value is not None and number < len(values):
                values[number] = variable._value
        return values


class _Variables(dict[int, Any]):
    """CPMpy's variables by their numbers in the Problem. An auxiliary one is created when it is first needed."""

    def __init__(self, problem: Problem, extend: Extend) -> None:
        self.problem, self._extend = problem, extend
        self.solution: list[int] | None = None

    def lower(self) -> Problem:
        before, self.problem = self.problem, lowered(self.problem, BASIC_KINDS)
        if self.problem is not before and self.solution:
            self.show(np.array(self.solution))
        return self.problem

    def create_named(self) -> list[Any]:
        created = []
        for array in self.problem.named:
            numbers = array.defined()
            bounds = self.problem.low[numbers].tolist(), self.problem.high[numbers].tolist()
            variables = list(map(_variable, *bounds, names := array.cell_names()))
            self.update(zip(numbers.tolist(), variables, strict=True))
            for variable in variables if array.labels else ():
                variable.labels = array.labels
            created += variables
            # CPMpy tells variables apart by name, and numbers its own IV0, BV0 and so on.
            for clash in re.finditer(r"(?m)^([IB])V([0-9]+)$", "\n".join(names)):
                kind = _IntVarImpl if clash[1] == "I" else _BoolVarImpl
                kind.counter = max(kind.counter, int(clash[2]) + 1)
        return created

    def __missing__(self, number: int) -> Any:
        variable = self[number] = _variable(int(self.problem.low[number]), int(self.problem.high[number]), None)
        if self.solution:
            variable._value = (bool if variable.is_bool() else int)(self.solution[number])
        return variable

    def show(self, values: Ints) -> None:
        self.solution = solution = self._extend(self.problem, values).tolist()
        for number, variable in list(self.items()):
            variable._value = bool(solution[number]) if type(variable) is _BoolVarImpl else solution[number]


def _variable(low: int, high: int, name: str | None) -> Any:
    # Not `cpmpy.intvar`, which refuses names that start with IV or BV.
    return _BoolVarImpl(name=name) if (low, high) == (0, 1) else _IntVarImpl(low, high, name=name)
