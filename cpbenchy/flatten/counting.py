"""Functions that count or weigh the items of a list."""

import numpy as np

from cpbenchy.flatten.arithmetic import affine, few_values, product
from cpbenchy.flatten.formulas import all_along, all_of, any_along, equal, member
from cpbenchy.flatten.logic import indicators, literals
from cpbenchy.problem import TRUE, Linear, Problem


def count(problem: Problem, terms: Linear, values: Linear) -> Linear:
    """How many of the terms take one of the values."""
    if values.shape[-1] == 1:
        return indicators(problem, equal(terms, values)).sum()
    return indicators(problem, member(terms, values[..., None, :])).sum()


def occurrences(problem: Problem, terms: Linear, values: Linear, weights: Linear | None = None) -> Linear:
    """For each value, the number of terms that take it, or their total weight."""
    takes = indicators(problem, equal(terms[..., None, :], values[..., None]))
    return (takes if weights is None else product(problem, takes, weights[..., None, :])).sum()


def distinct_count(problem: Problem, terms: Linear, ignored: Linear | None = None) -> Linear:
    """How many different values the terms take, apart from the `ignored` ones."""
    terms, length = affine(problem, terms), terms.shape[-1]
    values = few_values(problem, terms)
    if values is not None:
        candidates = Linear.of(values)
        counts = any_along(equal(terms[..., None, :], values[:, None]))
    else:  # count the terms that differ from all before them
        candidates = terms
        later, earlier = np.tril_indices(length, -1)
        differs = np.full((*terms.shape, length), TRUE)
        differs[..., later, earlier] = literals(problem, ~equal(terms[..., later], terms[..., earlier]))
        counts = all_along(differs)
    if ignored is not None:
        counts = all_of(counts, ~member(candidates, ignored[..., None, :]))
    return indicators(problem, counts).sum()
