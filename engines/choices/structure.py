"""Recognising such a formula."""

from typing import NamedTuple

import numpy as np

from cpbenchy.engines.clausal import rows_of
from cpbenchy.problem import FALSE, TRUE, Problem
from cpbenchy.support.arrays import Ints, unique
from cpbenchy.support.errors import Unsupported

_ROUNDS = 3


class Choices(NamedTuple):
    """Options are numbered choice by choice. Each lists its conflicts with the options of other choices."""

    settled: Ints  # literals that are true whatever is chosen
    literals: Ints
    owners: Ints
    first_options: Ints  # of each choice, and one more
    first_conflicts: Ints  # of each option, and one more
    conflicts: Ints


def choices_of(problem: Problem) -> Choices:
    """A clause of two literals is a conflict if either is the negation of an option. All others are choices."""
    blocks, settled = _without_pure_literals(problem)
    pairs = ~np.concatenate([np.zeros((0, 2), np.int64), *(block for block in blocks if block.shape[1] == 2)])
    blocks = [block for block in blocks if block.shape[1] != 2]
    is_wanted = np.zeros(2 * problem.variable_count, bool)  # by literal, so `~v` counts from the end
    for block in blocks:
        is_wanted[block] = True
    is_conflict = is_wanted[pairs].any(axis=1)
    blocks.append(~pairs[~is_conflict])
    literals, pairs = np.concatenate([block.ravel() for block in blocks]), pairs[is_conflict]
    widths = np.concatenate([np.full(len(block), block.shape[1]) for block in blocks])

    variables = np.maximum(literals, ~literals)
    options = np.full(len(is_wanted), -1)
    options[literals] = np.arange(len(literals))
    ends = options[pairs]
    is_regular = widths.all() and variables.all() and len(unique(variables)) == len(variables)
    if problem.objective is not None or not is_regular or (ends < 0).any() or (ends[:, 0] == ends[:, 1]).any():
        raise Unsupported("this instance with choices, which takes only disjoint clauses and conflicts of two literals")

    owners, count = np.arange(len(widths)).repeat(widths), max(len(literals), 1)
    one, other = ends[owners[ends[:, 0]] != owners[ends[:, 1]]].T
    keys = np.sort(np.concatenate([one * count + other, other * count + one]))
    keys = keys[np.diff(keys, prepend=-1) != 0]
    first_conflicts = keys.searchsorted(np.arange(len(literals) + 1) * count)
    return Choices(settled, literals, owners, np.append(0, widths.cumsum()), first_conflicts, keys % count)


def _without_pure_literals(problem: Problem) -> tuple[list[Ints], Ints]:
    """A literal whose negation is in no clause may as well be true. Returns the clauses left, and those literals."""
    blocks, settled = [rows_of(constraint) for constraint in problem.constraints], np.zeros(0, np.int64)
    for _ in range(_ROUNDS):
        occurs = np.zeros(2 * problem.variable_count, bool)
        occurs[[FALSE, TRUE]] = True
        for block in blocks:
            occurs[block] = True
        is_pure = occurs & ~occurs[::-1]
        if not is_pure.any():
            break
        blocks = [block[~is_pure[block].any(axis=1)] for block in blocks]
        settled = np.append(settled, np.r_[: problem.variable_count, -problem.variable_count : 0][is_pure])
    return blocks, settled
