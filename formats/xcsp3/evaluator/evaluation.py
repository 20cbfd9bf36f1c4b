"""Checking one assignment: its domains, then each constraint, then its cost."""

from collections.abc import Sequence
from dataclasses import replace
from operator import index
from typing import Any

from cpbenchy.checking.checker import Violation
from cpbenchy.formats.xcsp3.evaluator.constraint import Constraint, DivisionByZero
from cpbenchy.formats.xcsp3.evaluator.description import describe_scope, describe_variable
from cpbenchy.formats.xcsp3.evaluator.lookups import Automaton, Tuples, in_domain
from cpbenchy.formats.xcsp3.evaluator.rules import RULES, objective
from cpbenchy.formats.xcsp3.evaluator.valuation import Valuation, steps_of
from cpbenchy.formats.xcsp3.instance import Batch, Instance, Part
from cpbenchy.support.arrays import Ints
from cpbenchy.support.errors import located

_LOOKUPS = {"supports": Tuples, "conflicts": Tuples, "transitions": Automaton}


def evaluate(instance: Instance, values: Sequence[int] | Ints) -> int | None:
    """The cost of a solution, or None without an objective. Raises `Violation` for any other assignment.

    `values[v]` is the value of variable v, and `values[0]` is ignored.
    """
    return Evaluator(instance).evaluate(values)


class Evaluator:
    """For many assignments of one instance: its tables are arranged only once."""

    def __init__(self, instance: Instance) -> None:
        self.instance = instance
        self.domains = [instance.domains[i] for i in instance.domain_indices.tolist()]
        self.steps = [steps_of(expressions.tree) for expressions in instance.expressions]
        self.lookups: dict[int, Any] = {}  # by identity, since batches share their tables
        self.batches = [
            replace(batch, parts=list(map(self._with_lookup, batch.parts))) for batch in instance.constraints
        ]

    def evaluate(self, values: Sequence[int] | Ints) -> int | None:
        """See the function `evaluate`."""
        variables = self._within_domains(values)
        with located(self.instance.path):
            valuation = Valuation(variables, self.instance.expressions, self.steps)
            for batch in self.batches:
                self._check(batch, valuation)
            return self._cost(self.instance.objective, valuation) if self.instance.objective else None

    def _with_lookup(self, part: Part) -> Part:
        if part.tag not in _LOOKUPS:
            return part
        if id(part.value) not in self.lookups:
            self.lookups[id(part.value)] = _LOOKUPS[part.tag](part.value)
        return part._replace(value=self.lookups[id(part.value)])

    def _within_domains(self, values: Sequence[int] | Ints) -> list[int]:
        if len(values) != len(self.domains) + 1:
            raise ValueError(f"expected an unused entry and {len(self.domains)} values, found {len(values)} entries")
        variables = [0, *map(index, values[1:])]  # numpy's integers would overflow
        for variable, domain in enumerate(self.domains, 1):
            if not in_domain(variables[variable], domain):
                assigned = describe_variable(self.instance, variable, variables[variable])
                raise Violation(f"{self.instance.path}: {assigned} is outside its domain")
        return variables

    def _check(self, batch: Batch, valuation: Valuation) -> None:
        rule = RULES[batch.name]
        for row in range(len(batch)):
            try:
                fault = next(rule(Constraint(self.instance, batch, row, valuation)), None)
            except DivisionByZero:
                fault = "it divides by zero"
            if fault:
                raise self._violation(batch, row, valuation, fault)

    def _cost(self, batch: Batch, valuation: Valuation) -> int:
        try:
            return objective(Constraint(self.instance, batch, 0, valuation))
        except DivisionByZero:
            raise self._violation(batch, 0, valuation, "it divides by zero") from None

    def _violation(self, batch: Batch, row: int, valuation: Valuation, fault: str) -> Violation:
        scope = describe_scope(self.instance, batch, row, valuation.variables)
        fault = fault if len(fault) <= 200 else fault[:197] + "..."
        return Violation(f"{self.instance.path}:{batch.lines[row]}: <{batch.name}> is violated by {scope}: {fault}")
