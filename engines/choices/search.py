"""The search: attempts at the proof and at a solution, in turns."""

import math

import numpy as np

from cpbenchy.engines.choices.pigeonholes import is_overcrowded
from cpbenchy.engines.choices.structure import choices_of
from cpbenchy.search.task import Task

_FIRST_PROOFS, _WORK_OF_A_TURN = 3, 50_000_000


def search(task: Task) -> bool:
    problem = task.problem
    draw, choices = np.random.default_rng(task.params.get("seed", 0)), choices_of(problem)
    task.ready()
    option_count = len(choices.literals)
    busiest = np.argsort(-np.diff(choices.first_conflicts), kind="stable")[:_FIRST_PROOFS]
    if any(is_overcrowded(choices, option) for option in busiest.tolist()):
        return True

    from cpbenchy.engines.choices.repairing import repair  # numba takes longer to import than those proofs to find
    from cpbenchy.engines.compiled import random_state

    chosen = draw.integers(choices.first_options[:-1], choices.first_options[1:])
    random, record = random_state(draw), math.inf
    work = _WORK_OF_A_TURN + 10 * len(choices.conflicts)
    pressures, tabu_until = np.zeros((2, option_count), np.int64)
    while fewest := repair(choices, chosen, pressures, tabu_until, random, work):
        pressures[:] = tabu_until[:] = 0
        if is_overcrowded(choices, int(draw.integers(option_count))):
            return True
        if fewest < record:
            record = fewest
            task.is_proving()
    is_true = np.isin(np.arange(option_count), chosen)
    values = np.zeros(problem.variable_count, np.int64)
    values[np.maximum(choices.literals, ~choices.literals)] = is_true == (choices.literals >= 0)
    values[choices.settled[choices.settled > 0]] = 1
    task.submit(values)
    return True
