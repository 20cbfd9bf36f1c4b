"""Sums and clauses as solvers expect them in a file, with each variable once."""

import numpy as np

from cpbenchy.problem import FALSE, TRUE
from cpbenchy.problem.evaluation import count_true
from cpbenchy.support.arrays import Ints, Mask


def merged_terms(variables: Ints, coefficients: Ints) -> tuple[Ints, Ints]:
    """The first term on each variable of a row gets the coefficients of all of them. There is at least one column."""
    if not variables.shape[1]:
        return np.zeros((len(variables), 1), np.int64), np.zeros((len(variables), 1), coefficients.dtype)
    coefficients, ordered = np.where(variables, coefficients, 0), np.sort(variables, axis=1)
    if not ((ordered[:, 1:] == ordered[:, :-1]) & (ordered[:, 1:] > 0)).any():
        return variables, coefficients
    is_first = np.diff(ordered, axis=1, prepend=-1) != 0
    terms = np.take_along_axis(coefficients, variables.argsort(axis=1), axis=1)
    merged = np.zeros_like(terms)
    merged[is_first] = np.add.reduceat(terms.ravel(), np.flatnonzero(is_first))
    return ordered, merged


def tidied_clauses(clauses: Ints) -> tuple[Ints, Mask]:
    """The clauses that are not always true, and which those are. A repeated literal becomes `FALSE`."""
    variables = np.sort(np.maximum(clauses, ~clauses), axis=1)
    is_needed = count_true(clauses == TRUE) == 0
    if len(odd := np.flatnonzero(count_true((variables[:, 1:] == variables[:, :-1]) & (variables[:, 1:] > 0)))):
        clauses = clauses.copy()
        rows = np.take_along_axis(clauses[odd], np.maximum(clauses[odd], ~clauses[odd]).argsort(axis=1), axis=1)
        is_needed[odd] &= (rows[:, 1:] != ~rows[:, :-1]).all(axis=1)
        rows[:, 1:][rows[:, 1:] == rows[:, :-1]] = FALSE
        clauses[odd] = rows
    return clauses if is_needed.all() else clauses[is_needed], is_needed
