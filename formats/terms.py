"""Sums as solvers expect them in a file, with one term for each variable."""

import numpy as np

from cpbenchy.support.arrays import Ints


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
