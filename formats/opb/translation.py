"""From the statements of an OPB or WBO file to a Problem."""

import numpy as np

from cpbenchy.flatten.formulas import DIFFERENCES, all_along
from cpbenchy.flatten.logic import literals
from cpbenchy.formats.opb.reader import FIRST_NAMED, KINDS, Text, read_opb
from cpbenchy.problem import Problem
from cpbenchy.problem.constraints import LinearRows, Soft
from cpbenchy.problem.linear import weighted_sum
from cpbenchy.problem.problem import check_variable_count
from cpbenchy.support.arrays import Ints, distinct, ragged_rows, starts_of
from cpbenchy.support.errors import FormatError, located

_RELATIONS = {">=": "ge", "<=": "le", "!=": "ne", "=": "eq", ">": "gt", "<": "lt"}


def load_opb(path: str) -> Problem:
    with located(path):
        return _translate(read_opb(path))


def _translate(text: Text) -> Problem:
    problem, statements = Problem(), text.statements
    terms = _products(problem, _add_variables(problem, text), statements.factor_counts)
    penalties, weights = [terms[:0]], [terms[:0]]
    is_wbo, top = False, None
    for rows, cells in ragged_rows(
        starts_of(statements.term_counts), statements.term_counts, statements.kinds, statements.weights >= 0
    ):
        first, kind = rows[0], KINDS[statements.kinds[rows[0]]]
        if kind == "soft:":
            is_wbo, top = True, int(statements.bounds[first]) if statements.has_bound[first] else None
        elif kind not in _RELATIONS:
            problem.objective = weighted_sum(terms[cells[0]], statements.coefficients[cells[0]])
            problem.maximize = kind == "max:"
        else:
            sums = weighted_sum(terms[cells], statements.coefficients[cells], -statements.bounds[rows])
            constraints = LinearRows(cells[:, :0], sums, DIFFERENCES[_RELATIONS[kind]])
            if statements.weights[first] < 0:
                problem.add(constraints)
            else:
                penalties.append(problem.add_variables(rows.shape))
                weights.append(statements.weights[rows])
                problem.add(Soft(penalties[-1], constraints))
    if is_wbo:
        violated, costs = np.concatenate(penalties), np.concatenate(weights)
        problem.objective = weighted_sum(violated, costs)
        if top is not None and top <= sum(costs.tolist()):
            excess = weighted_sum(violated[None], costs[None], -top)
            problem.add(LinearRows(np.empty((1, 0), np.int64), excess, DIFFERENCES["lt"]))
    elif len(weights) > 1:
        raise FormatError("expected 'soft: TOP ;' in a file with soft constraints, found none", line=1)
    return problem


def _add_variables(problem: Problem, text: Text) -> Ints:
    """Add and name the file's variables, and return the factors as literals."""
    factors, declared = text.statements.factors, text.declared_variables
    check_variable_count(declared, line=1)
    numbers = np.concatenate([np.where(factors < 0, ~factors, factors), np.arange(1, declared + 1)])
    firsts, ranks = distinct(numbers)
    variables, numbers = problem.add_variables(firsts.shape), numbers[firsts]
    is_numbered = numbers < FIRST_NAMED
    problem.name("x", variables[is_numbered], suffixes=numbers[is_numbered])
    problem.name("", variables[~is_numbered], suffixes=text.names)
    own = variables[ranks[: len(factors)]]
    return np.where(factors < 0, ~own, own)


def _products(problem: Problem, factors: Ints, counts: Ints) -> Ints:
    """A literal for each term. Equal products share one."""
    if len(factors) == len(counts):
        return factors
    terms = np.empty(len(counts), np.int64)
    for rows, cells in ragged_rows(starts_of(counts), counts):
        terms[rows] = literals(problem, all_along(np.sort(factors[cells], axis=1)))
    return terms
