"""The walk itself. A variable's score is by how much its flip would lessen the weighted shortfalls of the rows."""

from typing import NamedTuple

from cpbenchy.engines.compiled import Floats, njit, random_below
from cpbenchy.engines.walk.rows import Rows
from cpbenchy.support.arrays import Ints

COST, BEST, FLIPS, WORK = range(4)
_SAMPLES, _NOISE_IN_1000 = 24, 10
_TINY = 1e-7


class Walk(NamedTuple):
    """A set is an array with its size first, its members next, and their places in a second half."""

    values: Ints
    best_values: Ints
    flipped_at: Ints
    scores: Floats
    slacks: Ints
    weights: Floats
    steps: Floats  # by which each weight grows
    violated_hard: Ints
    violated_priced: Ints
    improving: Ints  # has all variables with a positive score, and some that had one
    unsaved: Ints  # the variables that may differ from the best values
    counters: Ints
    random: Ints


@njit
def _add(members: Ints, item: int) -> None:
    places = len(members) >> 1
    if not members[places + item]:
        members[0] += 1
        members[members[0]], members[places + item] = item, members[0]


@njit
def _discard(members: Ints, item: int) -> None:
    places = len(members) >> 1
    place, last = members[places + item], members[members[0]]
    members[place], members[places + last] = last, place
    members[places + item] = 0
    members[0] -= 1


@njit
def _gain(slack: int, change: int) -> int:
    return min(slack + change, 0) - min(slack, 0)


@njit
def _rescore(rows: Rows, walk: Walk, row: int, old_slack: int, old_weight: float) -> None:
    """For the row's slack and weight as they are now."""
    slack, weight = walk.slacks[row], walk.weights[row]
    walk.counters[WORK] += rows.row_starts[row + 1] - rows.row_starts[row]
    for term in range(rows.row_starts[row], rows.row_starts[row + 1]):
        variable = rows.variables[term]
        change = rows.coefficients[term] * (1 - 2 * walk.values[variable])
        difference = weight * _gain(slack, change) - old_weight * _gain(old_slack, change)
        walk.scores[variable] += difference
        if difference > 0 and walk.scores[variable] > _TINY:
            _add(walk.improving, variable)


@njit
def _set_violated(rows: Rows, walk: Walk, row: int, is_violated: bool) -> None:
    members = walk.violated_priced if rows.prices[row] else walk.violated_hard
    walk.counters[COST] += rows.prices[row] if is_violated else -rows.prices[row]
    if is_violated:
        _add(members, row)
    else:
        _discard(members, row)


@njit
def begin(rows: Rows, walk: Walk) -> None:
    """From the values and the weights. The scores, the sets and the cost must be zero."""
    for row in range(len(rows.degrees)):
        slack = -rows.degrees[row]
        for term in range(rows.row_starts[row], rows.row_starts[row + 1]):
            coefficient = rows.coefficients[term]
            slack += abs(coefficient) * (walk.values[rows.variables[term]] == (coefficient > 0))
        walk.slacks[row] = slack
        _rescore(rows, walk, row, 0, 0.0)
        if slack < 0:
            _set_violated(rows, walk, row, True)
    for variable in range(len(walk.values)):
        _add(walk.unsaved, variable)


@njit
def _is_better(walk: Walk, variable: int, other: int) -> bool:
    difference = walk.scores[variable] - walk.scores[other]
    is_older = walk.flipped_at[variable] < walk.flipped_at[other]
    return other == 0 or difference > _TINY or (difference > -_TINY and is_older)


@njit
def _escape(rows: Rows, walk: Walk, most_steps: float) -> int:
    """At a local optimum, the violated rows get heavier, and a variable is chosen that helps one of them."""
    is_too_dear = walk.counters[COST] >= walk.counters[BEST]
    for members, grows in (walk.violated_hard, True), (walk.violated_priced, is_too_dear):
        for place in range(1, members[0] + 1 if grows else 0):
            row = members[place]
            if not rows.prices[row] or walk.weights[row] < most_steps * walk.steps[row]:
                walk.weights[row] += walk.steps[row]
                _rescore(rows, walk, row, walk.slacks[row], walk.weights[row] - walk.steps[row])
        walk.counters[WORK] += members[0]
    members = walk.violated_hard if walk.violated_hard[0] else walk.violated_priced
    row, chosen, seen = members[1 + random_below(walk.random, members[0])], 0, 0
    is_noisy = random_below(walk.random, 1000) < _NOISE_IN_1000
    for term in range(rows.row_starts[row], rows.row_starts[row + 1]):
        variable = rows.variables[term]
        if walk.values[variable] != (rows.coefficients[term] > 0):
            seen += 1
            if random_below(walk.random, seen) == 0 if is_noisy else _is_better(walk, variable, chosen):
                chosen = variable
    return chosen


@njit
def walk_on(rows: Rows, walk: Walk, most_work: int, most_steps: float) -> None:
    """`most_steps` limits the weights of priced rows."""
    counters, improving = walk.counters, walk.improving
    while counters[WORK] < most_work:
        if not walk.violated_hard[0] and counters[COST] < counters[BEST]:
            counters[BEST] = counters[COST]
            while walk.unsaved[0]:
                variable = walk.unsaved[walk.unsaved[0]]
                walk.best_values[variable] = walk.values[variable]
                _discard(walk.unsaved, variable)
        if not (walk.violated_hard[0] or walk.violated_priced[0]):
            return
        chosen, samples = 0, 0
        while samples < min(_SAMPLES, 2 * improving[0]):
            variable = improving[1 + random_below(walk.random, improving[0])]
            if walk.scores[variable] <= _TINY:
                _discard(improving, variable)
            else:
                samples += 1
                chosen = variable if _is_better(walk, variable, chosen) else chosen
        chosen = chosen or _escape(rows, walk, most_steps)

        score, direction = walk.scores[chosen], 1 - 2 * walk.values[chosen]
        counters[FLIPS] += 1
        counters[WORK] += 10 + samples + rows.variable_starts[chosen + 1] - rows.variable_starts[chosen]
        for term in range(rows.variable_starts[chosen], rows.variable_starts[chosen + 1]):
            row = rows.own_rows[term]
            old_slack = walk.slacks[row]
            walk.slacks[row] += direction * rows.own_coefficients[term]
            if min(old_slack, walk.slacks[row]) < rows.largest[row]:
                _rescore(rows, walk, row, old_slack, walk.weights[row])
                if (old_slack < 0) != (walk.slacks[row] < 0):
                    _set_violated(rows, walk, row, old_slack >= 0)
        if chosen:  # there is none if the row can never hold
            walk.values[chosen] += direction
            walk.scores[chosen], walk.flipped_at[chosen] = -score, counters[FLIPS]
            _add(walk.unsaved, chosen)
            if -score > _TINY:
                _add(improving, chosen)
