"""The search: walks of varied temper, each from fresh weights, and often from the best solution of any engine."""

from itertools import count

import numpy as np

from cpbenchy.engines.compiled import NEVER, random_state
from cpbenchy.engines.walk.flipping import BEST, COST, WORK, Walk, begin, walk_on
from cpbenchy.engines.walk.rows import Rows, rows_for
from cpbenchy.search.task import Task
from cpbenchy.support.arrays import Ints

# How far the weights of priced rows may grow; the step of a hard row; the work for each term until weights fade.
_TEMPERS = ((30.0, 1.0, 30), (1.0, 3.0, 300), (300.0, 3.0, 1000), (3.0, 0.3, 100))
_LEAST_WORK, _STALLED_LAPS = 500_000, 12


def search(task: Task) -> bool:
    problem = task.problem
    draw, rows = np.random.default_rng(task.params.get("seed", 0)), rows_for(problem)
    walk = _new_walk(rows, draw)
    task.ready()
    for attempt in count():
        most_steps, hard_step, fading = _TEMPERS[attempt % len(_TEMPERS)]
        if (news := task.news() if attempt or task.start is None else task.start) is not None:
            _adopt(rows, walk, news)
        if walk.counters[BEST] < NEVER and attempt % 3 != 2:
            walk.values[:] = walk.best_values
        elif attempt:
            walk.values[1:] = draw.random(len(walk.values) - 1) < draw.choice([0, 0.5])
        mean_price = rows.prices.sum() / max(np.count_nonzero(rows.prices), 1) or 1
        walk.steps[:] = np.where(rows.prices, rows.prices / mean_price, hard_step) / rows.largest
        walk.weights[:] = walk.steps
        stalled, faded_at = 0, -NEVER
        while stalled < _STALLED_LAPS * (1 + attempt // len(_TEMPERS)):
            best, work = walk.counters[BEST], walk.counters[WORK]
            if work - faded_at >= fading * len(rows.variables):
                walk.weights[:] = walk.steps + 0.3 * (walk.weights - walk.steps)
                faded_at = _begin(rows, walk)
            walk_on(rows, walk, work + _LEAST_WORK + 5 * len(rows.variables), most_steps)
            stalled = 0 if walk.counters[BEST] < best else stalled + 1
            if not (stalled and walk.counters[BEST]):
                task.submit(walk.best_values.copy())
            if not walk.counters[BEST]:
                return True  # nothing is cheaper than paying for no row
    return False


def _new_walk(rows: Rows, draw: np.random.Generator) -> Walk:
    variable_count, row_count = len(rows.variable_starts) - 1, len(rows.degrees)
    values, best_values, flipped_at = np.zeros((3, variable_count), np.int64)
    hard, priced = np.zeros((2, 2 * row_count + 2), np.int64)
    improving, unsaved = np.zeros((2, 2 * variable_count + 2), np.int64)
    weights, steps = np.zeros((2, row_count))
    scores, slacks, counters = np.zeros(variable_count), np.zeros(row_count, np.int64), np.array([0, NEVER, 0, 0])
    return Walk(
        values,
        best_values,
        flipped_at,
        scores,
        slacks,
        weights,
        steps,
        hard,
        priced,
        improving,
        unsaved,
        counters,
        random_state(draw),
    )


def _begin(rows: Rows, walk: Walk) -> int:
    for state in walk.scores, walk.violated_hard, walk.violated_priced, walk.improving:
        state[:] = 0
    walk.counters[COST] = 0
    begin(rows, walk)
    return int(walk.counters[WORK])


def _adopt(rows: Rows, walk: Walk, values: Ints) -> None:
    walk.values[: len(values)] = values
    _begin(rows, walk)
    if walk.counters[COST] < walk.counters[BEST]:
        walk.counters[BEST], walk.best_values[:] = walk.counters[COST], walk.values
