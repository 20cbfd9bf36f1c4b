"""The answers of the Pseudo-Boolean Competition."""

from __future__ import annotations

import re
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from cpbenchy.checking.checker import Checker, Cost, Malformed, Posed, Violation
from cpbenchy.formats.literals import literals_in, values_of
from cpbenchy.formats.opb.reader import FIRST_NAMED, KINDS, Text, read_opb
from cpbenchy.runs.spec import Instance
from cpbenchy.support.arrays import Ints, Mask
from cpbenchy.support.errors import excerpt

if TYPE_CHECKING:
    from cpbenchy.checking.checker import Decoder

_LITERAL = re.compile(r'(-?)(?:x([1-9][0-9]{0,8})(?!\S)|("[^"]*"|\S+))')
_RELATIONS = (np.greater_equal, np.less_equal, np.not_equal, np.equal, np.greater, np.less)  # in the order of KINDS


class PBChecker(Checker):
    can_decode = True

    def decoder(self, posed: Posed) -> Decoder:
        if posed.written:
            return lambda solution: values_of(_numbered_literals(solution))
        numbered, named = posed.problem.named
        if named.variables.size:
            return partial(_values_by_name, {name: place for place, name in enumerate(posed.problem.own_names, 1)})
        return partial(_values_by_number, np.asarray(numbered.suffixes))

    def evaluate(self, instance: Instance, solution: list[str]) -> Cost | None:
        text = read_opb(instance.path)
        statements = text.statements
        false_factors = _sums((~_truths(text, solution)).astype(np.int64), statements.factor_counts)
        totals = _sums(statements.coefficients * (false_factors == 0), statements.term_counts)
        holds = np.ones(len(totals), bool)
        for kind, relation in enumerate(_RELATIONS):
            rows = statements.kinds == kind
            holds[rows] = relation(totals[rows], statements.bounds[rows])
        if (broken := (~holds & (statements.weights < 0)).nonzero()[0]).size:
            row = broken[0]
            number = (statements.kinds[: row + 1] < len(_RELATIONS)).sum()
            raise Violation(f"constraint {number}, {_spelt(text, row)}, is false: its left side is {totals[row]}")
        for row in (statements.kinds >= len(_RELATIONS)).nonzero()[0]:
            if (heading := KINDS[statements.kinds[row]]) != "soft:":
                return Cost(int(totals[row]), heading[:-1])
            cost = sum(statements.weights[~holds].tolist())
            if statements.has_bound[row] and cost >= statements.bounds[row]:
                raise Violation(f"the cost {cost} is not below the top cost {statements.bounds[row]}")
            return Cost(cost)
        return None


def _numbered_literals(solution: list[str]) -> Ints:
    return literals_in(" ".join(solution).replace("x", ""))


def _values_by_number(numbers: Ints, solution: list[str]) -> Ints:
    """The variables are numbered as in the Problem. Solvers also list numbers that the file skips."""
    literals = _numbered_literals(solution)
    literals = literals[np.isin(np.abs(literals), numbers)]
    return values_of(np.sign(literals) * (np.searchsorted(numbers, np.abs(literals)) + 1))


def _values_by_name(places: dict[str, int], solution: list[str]) -> Ints:
    """Likewise, for a file in the general format."""
    literals = []
    for minus, digits, name in _LITERAL.findall(" ".join(solution)):
        if name and name != "0" and name not in places:
            raise Malformed(f"expected a variable of the instance in the v lines, found {excerpt(name)}")
        literals.append(places.get(name or f"x{digits}", 0) * (-1 if minus else 1))
    return values_of(np.array(literals, np.int64))


def _truths(text: Text, solution: list[str]) -> Mask:
    """Of each factor in the file."""
    numbers = {name: FIRST_NAMED + place for place, name in enumerate(text.names)}
    values: dict[int, bool] = {}
    for minus, digits, name in _LITERAL.findall(" ".join(solution)):
        if not digits and name not in numbers:
            raise Malformed(f"expected a variable of the instance in the v lines, found {excerpt(minus + name)}")
        if values.setdefault(int(digits) if digits else numbers[name], not minus) == bool(minus):
            raise Violation(f"{name or 'x' + digits} is both true and false")
    factors = text.statements.factors
    variables, given = np.where(factors < 0, ~factors, factors), np.fromiter(values, np.int64)
    wanted = np.concatenate([variables, np.arange(1, min(text.declared_variables, len(values) + 1) + 1)])
    if (missing := wanted[~np.isin(wanted, given)]).size:
        raise Malformed(f"{_name(text, missing[0])} has no value")
    return np.isin(variables, given[np.fromiter(values.values(), bool)]) != (factors < 0)


def _sums(numbers: Ints, counts: Ints) -> Ints:
    """Of consecutive runs with these lengths, exactly."""
    if numbers.dtype != object and np.abs(numbers).sum(dtype=float) >= 2**62:
        numbers = numbers.astype(object)
    totals = np.concatenate([np.zeros(1, numbers.dtype), numbers.cumsum()])
    return totals[counts.cumsum()] - totals[counts.cumsum() - counts]


def _name(text: Text, number: int) -> str:
    return f"x{number}" if number < FIRST_NAMED else text.names[number - FIRST_NAMED]


def _spelt(text: Text, row: int) -> str:
    statements, words = text.statements, []
    first = statements.term_counts[:row].sum()
    for term in range(first, first + min(statements.term_counts[row], 6)):
        factors = statements.factors[statements.factor_counts[:term].sum() :][: statements.factor_counts[term]]
        words += [
            f"{statements.coefficients[term]:+}",
            *("~" * (f < 0) + _name(text, max(f, ~f)) for f in factors.tolist()),
        ]
    words += ["..."] * int(statements.term_counts[row] > 6)
    return repr(" ".join([*words, KINDS[statements.kinds[row]], str(statements.bounds[row])]))
