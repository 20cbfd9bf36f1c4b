"""Requiring formulas, and reifying them into literals."""

from collections.abc import Callable, Iterator

import numpy as np

from cpbenchy.flatten.formulas import Formula, Junction, Within
from cpbenchy.problem import FALSE, TRUE, Linear, Problem
from cpbenchy.problem.constraints import BOTH_WAYS, Clauses, Conjunction, LinearRows, Reified, Sum
from cpbenchy.problem.domain import Domain, complement
from cpbenchy.problem.evaluation import count_true
from cpbenchy.support.arrays import Ints, Mask, as_rows, distinct, side_by_side

_ALWAYS = np.empty(0, np.int64)


def require(problem: Problem, formula: Formula, when: Ints | None = None) -> None:
    """The formula holds: everywhere, or where the literal in `when` is true."""
    _require(problem, formula, _ALWAYS if when is None else when[..., None])


def define(problem: Problem, variables: Ints, equations: Within) -> None:
    """Require the equations, each as the definition of its variable if it can be solved for that. 0 names none."""
    _add_rows(problem, equations, _ALWAYS, variables)


def literals(problem: Problem, formula: Formula) -> Ints:
    """Literals that are true exactly where the formula is."""
    return _reify(problem, formula, exactly=True)


def witnesses(problem: Problem, formula: Formula) -> Ints:
    """Literals that can be true only where the formula is. That is all a clause needs, at half the cost."""
    return _reify(problem, formula, exactly=not problem.has_free_auxiliaries)


def indicators(problem: Problem, formula: Formula) -> Linear:
    """1 where the formula is true, and 0 elsewhere."""
    return Linear.of_literals(literals(problem, formula))


def _require(problem: Problem, formula: Formula, conditions: Ints) -> None:
    """The formula holds wherever all the conditions along their last axis do."""
    if isinstance(formula, Within) and not (conditions.size and _has_shared_literals(formula)):
        _add_rows(problem, formula, conditions)
    elif not isinstance(formula, Junction):
        _add_clauses(problem, ~conditions, literals(problem, formula)[..., None])
    elif formula.is_all:
        for part in formula.parts:
            _require(problem, part, conditions[..., None, :] if formula.along else conditions)
    else:
        # The last costly operand needs no literal: it holds if all the others fail.
        costly = [i for i, part in enumerate(formula.parts) if not formula.along and _is_costly(part)][-1:]
        others = formula._replace(parts=tuple(part for i, part in enumerate(formula.parts) if i not in costly))
        operands = list(_operands(problem, others, witnesses))
        if costly:
            _require(problem, formula.parts[costly[0]], side_by_side(conditions, *(~block for block in operands)))
        else:
            _add_clauses(problem, ~conditions, *operands)


def _is_costly(operand: Formula) -> bool:
    if isinstance(operand, Within):
        return not _has_shared_literals(operand)
    return isinstance(operand, Junction) and operand.is_all


def _has_shared_literals(formula: Within) -> bool:
    return formula.sums.width <= 1 and (_is_point(formula.domain) or _is_point(complement(formula.domain)))


def _is_point(domain: Domain) -> bool:
    return len(domain) == 1 and domain[0][0] == domain[0][1]


def _operands(problem: Problem, junction: Junction, reify: Callable[[Problem, Formula], Ints]) -> Iterator[Ints]:
    """The operands' literals, in blocks along a last axis."""
    for part in junction.parts:
        if junction.along:
            yield reify(problem, part)
        elif isinstance(part, Junction) and part.is_all == junction.is_all:
            yield from _operands(problem, part, reify)
        else:
            yield reify(problem, part)[..., None]


def _add_clauses(problem: Problem, *blocks: Ints) -> None:
    clauses = as_rows(side_by_side(*blocks))
    if len(clauses := clauses[(clauses != TRUE).all(axis=1)]):
        problem.add(Clauses(clauses))


def _add_rows(problem: Problem, formula: Within, conditions: Ints, defined: Ints | int = 0) -> None:
    shape = np.broadcast_shapes(formula.sums.shape, conditions.shape[:-1])
    sums = formula.sums.broadcast_to(shape).reshape(-1)
    conditions = as_rows(np.broadcast_to(conditions, (*shape, conditions.shape[-1])))
    decided, inside = _decide(problem, sums, formula.domain)
    if decided.any():
        _add_clauses(problem, ~conditions[decided & ~inside])
    if formula.sides and not conditions.shape[1]:
        for side in formula.sides:  # a variable that stands alone on one side, unless it has a definition
            alone = side.plain_variables()
            defined = np.where(defined, defined, alone * (problem.is_defined[alone] == 0))
        decided |= _add_sums(problem, np.broadcast_to(defined, shape).ravel() * ~decided, sums)
    if decided.any():
        sums, conditions = sums[~decided], conditions[~decided]
    if len(sums):
        problem.add(LinearRows(conditions, sums, formula.domain))


def _add_sums(problem: Problem, variables: Ints, zeros: Linear) -> Mask:
    """Solve `zeros = 0` for the variables. Returns where that was possible."""
    if not variables.any():
        return np.zeros(len(variables), bool)
    is_result = zeros.variables == variables[:, None]
    signs = np.einsum("ij,ij->i", zeros.coefficients, is_result)
    is_solved = (variables != 0) & (count_true(is_result) == 1) & (np.abs(signs) == 1)
    if count := int(is_solved.sum()):
        is_input, signs = ~is_result & is_solved[:, None], -signs[is_solved]
        inputs, weights = (part[is_input].reshape(count, -1) for part in (zeros.variables, zeros.coefficients))
        weights = np.where(inputs, weights * signs[:, None], 1)
        problem.add(Sum(variables[is_solved], Linear(inputs, weights, zeros.offset[is_solved] * signs)))
    return is_solved


def _region(values: Ints, domain: Domain) -> Ints:
    """Which interval or gap of the domain holds each value. The intervals have the odd numbers."""
    edges = np.array([edge for low, high in domain for edge in (low, high + 1)], np.int64)
    return edges.searchsorted(values, "right")


def _decide(problem: Problem, sums: Linear, domain: Domain) -> tuple[Mask, Mask]:
    """Where the bounds alone tell whether the sum is in the domain, and what they tell."""
    low, high = (_region(bound, domain) for bound in problem.bounds(sums))
    return low == high, low % 2 == 1


def _reify(problem: Problem, formula: Formula, exactly: bool) -> Ints:
    if isinstance(formula, Within):
        sums = formula.sums.trimmed().reshape(-1)
        return _reify_sums(problem, sums, formula.domain, exactly).reshape(formula.sums.shape)
    if not isinstance(formula, Junction):
        return np.asarray(formula)
    operands = side_by_side(*_operands(problem, formula, literals if exactly else witnesses))
    if operands.shape[-1] == 1:
        return operands[..., 0]
    # A disjunction is the negated conjunction of its negated operands.
    conjuncts = as_rows(operands if formula.is_all else ~operands)
    firsts, ranks = distinct(conjuncts) if conjuncts.shape[1] <= 16 else (np.arange(len(conjuncts)),) * 2
    conjuncts = conjuncts[firsts]
    undecided = (conjuncts != TRUE).any(axis=1) & (conjuncts != FALSE).all(axis=1)
    result = np.where((conjuncts == TRUE).all(axis=1), TRUE, FALSE)
    result[undecided] = new = problem.add_variables((int(undecided.sum()),))
    if len(new):
        problem.add(Conjunction(new, conjuncts[undecided], BOTH_WAYS if exactly else (formula.is_all,)))
    return (result if formula.is_all else ~result)[ranks].reshape(operands.shape[:-1])


def _reify_sums(problem: Problem, sums: Linear, domain: Domain, exactly: bool) -> Ints:
    if _is_point(complement(domain)) and sums.width == 1:
        return ~_reify_sums(problem, sums, complement(domain), exactly=True)
    ranks = None
    if 0 < sums.width <= 8:
        firsts, ranks = distinct(side_by_side(sums.variables, sums.coefficients, sums.offset[:, None]))
        sums = sums[firsts]
    decided, inside = _decide(problem, sums, domain)
    result, left = np.where(inside, TRUE, FALSE), ~decided
    if sums.width == 1:
        variables, coefficients = sums.variables[:, 0], sums.coefficients[:, 0]
        if (boolean := left & (problem.low[variables] == 0) & (problem.high[variables] == 1)).any():
            if_0, if_1 = (_region(value, domain) % 2 == 1 for value in (sums.offset, sums.offset + coefficients))
            own = np.where(if_0, np.where(if_1, TRUE, ~variables), np.where(if_1, variables, FALSE))
            result[boolean] = own[boolean]
            left &= ~boolean
        if _is_point(domain):
            values = (domain[0][0] - sums.offset) * coefficients
            plain = left & (np.abs(coefficients) == 1) & (np.abs(values) < 1 << 31)
            result[plain] = _value_literals(problem, variables[plain], values[plain])
            left &= ~plain
    result[left] = _new_literals(problem, sums[left], domain, exactly)
    return result if ranks is None else result[ranks]


def _new_literals(problem: Problem, sums: Linear, domain: Domain, exactly: bool) -> Ints:
    new = problem.add_variables(sums.shape)
    if len(new):
        problem.add(Reified(new, sums, domain, BOTH_WAYS if exactly else (True,)))
    return new


def _value_literals(problem: Problem, variables: Ints, values: Ints) -> Ints:
    """The literals for `variable == value`, of which the whole problem has one each."""
    keys, known = (values << 32 | variables).tolist(), problem.value_literals
    result = np.array([known.get(key, FALSE) for key in keys], np.int64)
    if (missing := result == FALSE).any():
        differences = Linear.of_variables(variables[missing]) - values[missing]
        result[missing] = _new_literals(problem, differences, ((0, 0),), exactly=True)
        known.update(zip(keys, result.tolist(), strict=True))
    return result
