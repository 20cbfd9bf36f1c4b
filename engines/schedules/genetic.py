"""The engine `genetic`, for projects: lists of the tasks are crossed, and scheduled forwards and then backwards."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cpbenchy.engines.compiled import NEVER, Table, njit, random_below, random_state
from cpbenchy.engines.schedules.generation import Modes, Network, Profile, generate, modes_of, network_of, profile_of
from cpbenchy.engines.schedules.heuristic import Schedule, order_by, random_order, report
from cpbenchy.scheduling.project import Project
from cpbenchy.search.task import Task
from cpbenchy.support.arrays import Ints

_FIRST_SIZE = 50
_CHILDREN_PER_PAIR = 12
_FIRST_SPACING = 1.5  # the mean difference of starts that tells two members apart, in mean durations


class Population(NamedTuple):
    """A row for each member, and a last one for the child that is being made."""

    lists: Table
    modes: Table
    starts: Table
    costs: Ints  # the makespan, or more than any makespan where a budget is overspent


def search(task: Task) -> bool:
    return report(schedules, task)


def schedules(project: Project, first: Schedule | None, draw: np.random.Generator) -> Iterator[Schedule]:
    """The best member after each batch of births. The time limit is unknown, so each population is larger."""
    network, modes, random = network_of(project), modes_of(project), random_state(draw)
    profile, count, horizon = profile_of(modes), len(project.mode_counts), int(project.longest_steps.sum())
    chosen, batch = first.modes if first else project.first_modes, 10 + 50_000 // count
    spent = np.zeros_like(modes.budgets)
    for size in (_FIRST_SIZE << doublings for doublings in itertools.count()):
        lists = np.array([random_order(project, chosen, draw) for _ in range(size + 1)])
        if first and size == _FIRST_SIZE:
            lists[0] = order_by(project, first.starts)
        members = Population(lists, np.tile(chosen, (size + 1, 1)), np.zeros_like(lists), np.full(size + 1, NEVER))
        children = _CHILDREN_PER_PAIR * size**2
        for born in range(0, children, batch):
            spacing = _FIRST_SPACING * count * project.durations.mean() * max(1 - born / children, 0.05)
            breed(network, modes, profile, members, spent, random, horizon, spacing, born, born + batch)
            best = members.costs[:size].argmin()
            if members.costs[best] <= horizon:
                yield Schedule(int(members.costs[best]), members.starts[best].copy(), members.modes[best].copy())


@njit
def _cross(members: Population, mother: int, father: int, random: Ints) -> None:
    """The child follows its father, but for a stretch in the middle of the list."""
    lists, modes, _, _ = members
    child, count = len(lists) - 1, lists.shape[1]
    one, other = random_below(random, count), random_below(random, count)
    for task in range(count):
        modes[child, task] = -1  # not yet in the list
    place = 0
    for parent, end in ((father, min(one, other)), (mother, max(one, other)), (father, count)):
        for task in lists[parent]:
            if place < end and modes[child, task] < 0:
                lists[child, place], modes[child, task] = task, modes[parent, task]
                place += 1


@njit
def _shift(network: Network, tasks: Ints, random: Ints) -> None:
    """Move a task along the list, but not past a predecessor or successor."""
    count = len(tasks)
    place, side = random_below(random, count), random_below(random, 2)
    task, stride = tasks[place], 2 * side - 1
    for _ in range(1 + random_below(random, count // 2)):
        if not 0 <= place + stride < count:
            return
        other = tasks[place + stride]
        for index in range(network.firsts[side * count + task], network.firsts[side * count + task + 1]):
            if network.neighbours[index] == other:
                return
        tasks[place], tasks[place + stride] = other, task
        place += stride


@njit
def _vary_modes(modes: Modes, chosen: Ints, spent: Ints, changes: int, random: Ints) -> int:
    """Change some modes at random, and then others to get back within the budgets. Return the excess that remains."""
    excess = 0
    for budget in range(len(spent)):
        spent[budget] = 0
        for mode in chosen:
            spent[budget] += modes.costs[mode, budget]
        excess += max(spent[budget] - modes.budgets[budget], 0)
    for attempt in range(changes + 2 * len(chosen)):
        if attempt >= changes and not excess:
            break
        task = random_below(random, len(chosen))
        old, new = chosen[task], modes.firsts[task] + random_below(random, modes.firsts[task + 1] - modes.firsts[task])
        new_excess = 0
        for budget in range(len(spent)):
            change = modes.costs[new, budget] - modes.costs[old, budget]
            new_excess += max(spent[budget] + change - modes.budgets[budget], 0)
        if attempt < changes or new_excess < excess:
            chosen[task], excess = new, new_excess
            for budget in range(len(spent)):
                spent[budget] += modes.costs[new, budget] - modes.costs[old, budget]
    return excess


@njit
def _rival(members: Population, spacing: float) -> int:
    """The member whose place the child may take: the nearest within the spacing, or else the worst."""
    _, _, starts, costs = members
    child, worst = len(costs) - 1, 0
    for member in range(child):
        worst = member if costs[member] > costs[worst] else worst
    rival = worst
    for member in range(child if costs[child] <= costs[worst] else 0):
        distance = 0
        for task in range(starts.shape[1]):
            distance += abs(starts[member, task] - starts[child, task])
        if distance <= spacing:
            rival, spacing = member, distance
    return rival


@njit
def breed(
    network: Network,
    modes: Modes,
    profile: Profile,
    members: Population,
    spent: Ints,
    random: Ints,
    horizon: int,
    spacing: float,
    first_birth: int,
    last_birth: int,
) -> None:
    """The first births are those of the members themselves, from the lists that they were given."""
    lists, chosen, starts, costs = members
    child, count = len(lists) - 1, lists.shape[1]
    for birth in range(first_birth, last_birth):
        mother = father = birth
        if birth >= child:
            mother, other, father = (
                random_below(random, child),
                random_below(random, child),
                random_below(random, child),
            )
            mother = other if costs[other] < costs[mother] else mother
        _cross(members, mother, father, random)
        changes = random_below(random, 3) if birth >= child else birth
        for _ in range(changes):
            _shift(network, lists[child], random)
        excess = _vary_modes(modes, chosen[child], spent, changes, random)
        generate(network, modes, profile, lists[child], chosen[child], 0)
        makespan = generate(network, modes, profile, lists[child], chosen[child], 1)
        costs[child] = horizon + excess if excess else makespan
        for task in range(count):
            starts[child, task] = makespan - profile.times[task]
        rival = _rival(members, spacing) if birth >= child else birth
        if costs[child] <= costs[rival]:
            costs[rival] = costs[child]
            for task in range(count):
                lists[rival, task], chosen[rival, task] = lists[child, task], chosen[child, task]
                starts[rival, task] = starts[child, task]
