"""From clauses to a Problem. The file's variables keep their numbers."""

import numpy as np

from cpbenchy.formats.dimacs.reader import read_dimacs
from cpbenchy.problem import Problem
from cpbenchy.problem.constraints import Clauses, Soft
from cpbenchy.problem.linear import weighted_sum
from cpbenchy.support.errors import located


def load_cnf(path: str) -> Problem:
    return _load(path, is_maxsat=False)


def load_wcnf(path: str) -> Problem:
    """Under a `p cnf` header, all clauses are soft with weight 1."""
    return _load(path, is_maxsat=True)


def _load(path: str, is_maxsat: bool) -> Problem:
    variable_count, batches = read_dimacs(path, is_maxsat)
    problem = Problem()
    with located(path):
        own = problem.add_variables((variable_count,))
    problem.name("x", own, suffixes=own)
    penalties, weights = [own[:0]], [own[:0]]
    for batch in batches:
        if batch.weights is None:
            problem.add(Clauses(batch.literals))
            continue
        if batch.literals.shape[1] == 1:
            penalties.append(~batch.literals[:, 0])
        else:
            penalties.append(problem.add_variables(batch.weights.shape))
            problem.add(Soft(penalties[-1], Clauses(batch.literals)))
        weights.append(batch.weights)
    if is_maxsat:
        problem.objective = weighted_sum(np.concatenate(penalties), np.concatenate(weights))
    return problem
