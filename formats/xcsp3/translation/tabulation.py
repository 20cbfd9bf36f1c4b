"""Intricate predicates on a few small variables, as tables, which propagate far more than their flattened parts."""

import math
from collections.abc import Callable, Iterator
from functools import reduce
from itertools import combinations, pairwise
from typing import Any

import numpy as np

from cpbenchy.flatten.tables import table
from cpbenchy.formats.xcsp3.instance import LEAF, Tree
from cpbenchy.problem import Linear, Problem
from cpbenchy.support.arrays import Ints, Mask, groups, spans

_NOT_LINEAR = ("abs", "sqr", "mul", "div", "mod", "dist", "min", "max", "if")
_LEAST_INTRICACY, _MOST_LEAVES, _MOST_ROWS = 3, 100, 20_000
_MOST_VARIABLES, _MOST_TUPLES = 3, 5000
_MOST_TABLES, _MOST_TUPLES_IN_ALL = 200, 2_000_000
_LARGEST_VALUE = 1 << 31  # so that no operation overflows before it is seen


class _Irregular(Exception):
    """Something that flattening has a rule or a refusal for."""


def tabulate(problem: Problem, tree: Tree, leaves: Linear) -> Mask:
    """Require the predicate for some rows of affine leaves. Returns those that are left."""
    is_left = np.ones(len(leaves), bool)
    if tree.leaf_count > _MOST_LEAVES or len(leaves) > _MOST_ROWS or _intricacy(tree) < _LEAST_INTRICACY:
        return is_left
    leaves = leaves.padded(1)
    variables = leaves.variables[..., 0] * (leaves.coefficients[..., 0] != 0)
    firsts = (variables[:, :, None] == variables[:, None, :]).argmax(axis=2)  # the first leaf with the same variable
    domains = (part[variables] for part in (problem.low, problem.high, problem.sparse))
    alike = list(groups(np.hstack([firsts, leaves.coefficients[..., 0], leaves.offset, *domains])))
    budget = _MOST_TUPLES_IN_ALL if len(alike) <= _MOST_TABLES else 0
    for rows in alike:
        model = rows[0]
        columns = [leaf for leaf, first in enumerate(firsts[model]) if leaf == first and variables[model, leaf]]
        count = math.prod(int(problem.high[v]) - int(problem.low[v]) + 1 for v in variables[model, columns])
        if 0 < len(columns) <= _MOST_VARIABLES and count <= _MOST_TUPLES and count * len(rows) <= budget:
            grids = np.meshgrid(*(_values(problem, variable) for variable in variables[model, columns]))
            grid = np.stack(grids, -1).reshape(-1, len(columns))
            values = np.zeros((len(grid), tree.leaf_count), np.int64)
            values[:, columns] = grid
            leaf_values = values[:, firsts[model]] * leaves.coefficients[model, :, 0] + leaves.offset[model]
            try:
                holds = _value(tree, iter(leaf_values.T)) == 1
            except _Irregular:
                continue
            table(problem, Linear.of_variables(variables[rows][:, columns]), grid[holds])
            is_left[rows], budget = False, budget - count * len(rows)
    return is_left


def _intricacy(tree: Tree) -> int:
    return (tree.operator in _NOT_LINEAR) + sum(map(_intricacy, tree.children))


def _values(problem: Problem, variable: int) -> Ints:
    lows, highs = np.array(problem.domain(variable)).T
    return spans(lows, highs - lows + 1)


def _value(tree: Tree, leaves: Iterator[Ints]) -> Ints:
    if tree is not LEAF and tree.operator not in _OPERATORS:
        raise _Irregular
    value = next(leaves) if tree is LEAF else _OPERATORS[tree.operator](*[_value(one, leaves) for one in tree.children])
    return _small(np.asarray(value, np.int64))


def _small(value: Ints) -> Ints:
    if np.abs(value).max() >= _LARGEST_VALUE:
        raise _Irregular
    return value


def _truth(value: Ints) -> Mask:
    if (value >> 1).any():
        raise _Irregular
    return value == 1


def _remainder(dividend: Ints, divisor: Ints) -> Ints:
    if not divisor.all():
        raise _Irregular
    return np.fmod(dividend, divisor)


_OPERATORS: dict[str, Callable[..., Any]] = {
    **{"neg": np.negative, "abs": np.abs, "sqr": np.square, "sub": np.subtract, "mod": _remainder},
    **{"lt": np.less, "le": np.less_equal, "ge": np.greater_equal, "gt": np.greater},
    "add": lambda *terms: sum(terms),
    "mul": lambda *factors: reduce(lambda a, b: _small(a * b), factors),
    "div": lambda a, b: (a - _remainder(a, b)) // b,
    "dist": lambda a, b: np.abs(a - b),
    "min": lambda *terms: np.min(terms, axis=0),
    "max": lambda *terms: np.max(terms, axis=0),
    "eq": lambda *terms: np.all([a == b for a, b in pairwise(terms)], axis=0),
    "ne": lambda *terms: np.all([a != b for a, b in combinations(terms, 2)], axis=0),
    "not": lambda a: ~_truth(a),
    "and": lambda *terms: np.all([*map(_truth, terms)], axis=0),
    "or": lambda *terms: np.any([*map(_truth, terms)], axis=0),
    "iff": lambda *terms: np.all([_truth(a) == _truth(b) for a, b in pairwise(terms)], axis=0),
    "imp": lambda a, b: (a == 0) | _truth(b),
    "if": lambda condition, a, b: np.where(_truth(condition), a, b),
}
