"""Finding the variables that a condition defines.

MiniZinc compiles `v = if c then a else b endif` to `c -> v = a` and `not c -> v = b`, and annotates neither.
It does the same for an index that may be out of range, and for a divisor that may be 0.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from cpbenchy.formats.minizinc.reader import Model, Variable
from cpbenchy.problem import Linear, Problem
from cpbenchy.problem.constraints import Choice

Equation = dict[int, int]  # the weight of each variable in a sum that is 0, with the constant under the number 0
_PREDICATES = frozenset(
    {f"{name}_{suffix}" for name in ("int_eq", "bool_eq", "int_lin_eq") for suffix in ("reif", "imp")}
    | {"array_bool_and", "array_bool_and_imp", "bool_clause", "bool_clause_reif", "array_bool_or"}
)
_LONGEST_CLAUSE = 6


def define_conditionals(problem: Problem, model: Model) -> None:
    """The model has been translated, so its arguments are of the right kinds. This adds only implied constraints."""
    is_open = ((problem.is_defined == 0) & (problem.low < problem.high)).tolist()
    implications, by_width = _Implications(model), defaultdict(list)
    for condition in [one for one in implications.of_true if one in implications.of_false]:
        if_true, if_false = (
            {
                # Of the variables in an equation, the result is the one that was introduced last.
                result: equation
                for truth in truths[condition]
                for equation in implications.equations(truth)
                if (result := max((x for x, weight in equation.items() if is_open[x] and abs(weight) == 1), default=0))
            }
            for truths in (implications.of_true, implications.of_false)
        )
        inputs = {x for equation in implications.equations(condition) for x in equation}
        for result in [x for x in if_true if x in if_false and x not in inputs]:
            is_open[result] = False
            branches = if_true[result], if_false[result]
            by_width[max(map(len, branches))].append((result, condition.number, *branches))
    for width, rows in by_width.items():
        results, conditions, *sides = zip(*rows, strict=True)
        values = (_solved(results, equations, width) for equations in sides)
        problem.implied.append(Choice(np.array(results), np.array(conditions), *values))
        problem.is_defined[list(results)] = 1


class _Implications:
    """What follows from a Boolean variable by one constraint."""

    def __init__(self, model: Model) -> None:
        self.of_true, self.of_false = defaultdict[Variable, list[Any]](list), defaultdict[Variable, list[Any]](list)
        self.reified: dict[Any, list[Any]] = {}  # the arguments of the equation that each variable implies
        self.conjuncts: dict[Any, list[Any]] = {}
        # MiniZinc writes the operands of a condition into the clause. These give the condition of those operands.
        self.all_of: dict[frozenset[Any], Any] = {}
        self.any_of: dict[frozenset[Any], Any] = {}
        clauses = []
        for name, arguments, _ in model.constraints:
            if name not in _PREDICATES:
                continue
            if "_eq_" in name:
                self.reified[arguments[-1]] = arguments
            elif name == "bool_clause":
                clauses.append(arguments)
            elif name == "array_bool_or" and arguments[-1] is True:
                clauses.append([arguments[0], []])
            elif name.startswith("array_bool_and") and _is_boolean(arguments[-1]):
                self.conjuncts[arguments[1]] = arguments[0]
                self.all_of[frozenset(arguments[0])] = arguments[1]
            elif name == "array_bool_or" or (name == "bool_clause_reif" and not arguments[1]):
                self.any_of[frozenset(arguments[0])] = arguments[-1]
        for true, false in clauses if self.reified else ():
            if len(true) == 1 and false:
                self._add(self.of_true, self.all_of, false, true[0])
            elif not false and 1 < len(true) <= _LONGEST_CLAUSE:
                for place, truth in enumerate(true):
                    self._add(self.of_false, self.any_of, true[:place] + true[place + 1 :], truth)

    def _add(
        self, implied: dict[Variable, list[Any]], named: dict[frozenset[Any], Any], operands: list[Any], truth: Any
    ) -> None:
        if truth in self.reified or truth in self.conjuncts:
            condition: Any = operands[0] if len(operands) == 1 else named.get(frozenset(operands))
            if _is_boolean(condition):
                implied[condition].append(truth)

    def equations(self, truth: Variable) -> Iterator[Equation]:
        for one in self.conjuncts.get(truth, [truth]):
            if _is_boolean(one) and (arguments := self.reified.get(one)):
                weights, terms, total = arguments[:3] if len(arguments) == 4 else ([1], arguments[:1], arguments[1])
                equation = {0: 0}
                for weight, term in zip([*weights, -1], [*terms, total], strict=True):
                    number, amount = (term.number, weight) if type(term) is Variable else (0, weight * term)
                    equation[number] = equation.get(number, 0) + amount
                yield equation


def _is_boolean(item: Any) -> bool:
    return type(item) is Variable and item.kind == "bool"


def _solved(results: tuple[int, ...], equations: tuple[Equation, ...], width: int) -> Linear:
    """The value that each equation gives its result."""
    rows, offsets = [], []
    for result, equation in zip(results, equations, strict=True):
        sign = -equation[result]
        terms = [(x, weight * sign) for x, weight in equation.items() if x not in (0, result) and weight]
        rows.append(terms + [(0, 1)] * (width - len(terms)))
        offsets.append(equation[0] * sign)
    cells = np.array(rows, np.int64)
    return Linear(cells[..., 0], cells[..., 1], np.array(offsets, np.int64)).trimmed()
