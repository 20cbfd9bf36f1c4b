"""Tabu search: among the choices that are in conflict, make the change that leaves the fewest conflicts."""

from cpbenchy.engines.choices.structure import Choices
from cpbenchy.engines.compiled import NEVER, njit, random_below
from cpbenchy.support.arrays import Ints

_LEAST_TENURE, _TENURE_SPREAD = 4, 16


@njit
def _count(choices: Choices, pressures: Ints, option: int, change: int) -> int:
    """Returns the work that it took."""
    for place in range(choices.first_conflicts[option], choices.first_conflicts[option + 1]):
        pressures[choices.conflicts[place]] += change
    return choices.first_conflicts[option + 1] - choices.first_conflicts[option]


@njit
def repair(choices: Choices, chosen: Ints, pressures: Ints, tabu_until: Ints, random: Ints, work: int) -> int:
    """Changes `chosen`, and returns the fewest conflicts that it had. The other two arrays must be zero."""
    cost = step = 0
    for option in chosen:
        cost += pressures[option]
        _count(choices, pressures, option, 1)
    fewest = cost
    while cost and work > 0:
        best, best_change, ties = -1, NEVER, 0
        step, work = step + 1, work - len(chosen)
        for choice, current in enumerate(chosen):
            if pressures[current]:
                work -= choices.first_options[choice + 1] - choices.first_options[choice]
                for option in range(choices.first_options[choice], choices.first_options[choice + 1]):
                    change = pressures[option] - pressures[current]
                    if change <= best_change and option != current and (tabu_until[option] < step or change == -cost):
                        best_change, ties = change, ties + 1 if change == best_change else 1
                        best = option if random_below(random, ties) == 0 else best
        if best >= 0:
            former, chosen[choices.owners[best]] = chosen[choices.owners[best]], best
            tabu_until[former] = step + _LEAST_TENURE + random_below(random, _TENURE_SPREAD)
            work -= _count(choices, pressures, former, -1) + _count(choices, pressures, best, 1)
            cost += best_change
            fewest = min(fewest, cost)
    return fewest
