"""Serial schedule generation: each task of a list starts as early as the tasks before it allow."""

from typing import NamedTuple

import numpy as np

from cpbenchy.engines.compiled import NEVER, Indices, Table, njit
from cpbenchy.scheduling.project import Project
from cpbenchy.support.arrays import Ints


class Network(NamedTuple):
    """The predecessors of each task, and then the successors of each."""

    firsts: Indices
    neighbours: Indices


class Modes(NamedTuple):
    firsts: Ints  # for each task, and then the number of modes
    durations: Ints
    needs: Table  # of the renewable resources, several of which share a word
    guards: Ints  # the bit above each resource in a word, which an overload clears
    capacities: Ints  # with the guards
    costs: Table  # for each budget
    budgets: Ints


class Profile(NamedTuple):
    """A linked list of periods, each of which begins when a task ends. The last two entries are its start and end.

    Where tasks end together, only the last of their periods has a length, and what is free in the others means nothing.
    """

    following: Indices
    times: Ints
    free: Table


def network_of(project: Project) -> Network:
    count, (before, after) = len(project.mode_counts), project.precedences.T
    owners, neighbours = np.append(after, before + count), np.append(before, after)
    firsts = np.append(0, np.bincount(owners, minlength=2 * count).cumsum())
    return Network(firsts.astype(np.uint32), neighbours[owners.argsort(kind="stable")].astype(np.uint32))


def modes_of(project: Project) -> Modes:
    amounts = np.zeros((len(project.durations), len(project.capacities)), np.int64)
    amounts[project.demands[:, 0], project.demands[:, 1]] = project.demands[:, 2]
    renewable, capacities = project.is_renewable, project.capacities[project.is_renewable]
    needs = amounts[:, renewable] * (project.durations[:, None] > 0)
    bits = int(capacities.max(initial=0)).bit_length()
    words, fields = np.divmod(np.arange(len(capacities)), 63 // (bits + 1))
    packing = np.zeros((len(capacities), words.max(initial=0) + 1), np.int64)
    packing[np.arange(len(capacities)), words] = 1 << fields * (bits + 1)
    guards = packing.sum(axis=0) << bits
    # A mode that needs more than there is overspends a budget of its own.
    too_much = (needs > capacities).any(axis=1)
    return Modes(
        np.append(project.first_modes, len(project.durations)),
        project.durations,
        np.minimum(needs, capacities) @ packing,
        guards,
        capacities @ packing + guards,
        np.ascontiguousarray(np.column_stack([amounts[:, ~renewable], too_much])),
        np.append(project.capacities[~renewable], 0),
    )


def profile_of(modes: Modes) -> Profile:
    size = len(modes.firsts) + 1
    return Profile(np.zeros(size, np.uint32), np.zeros(size, np.int64), np.zeros((size, len(modes.guards)), np.int64))


@njit
def generate(network: Network, modes: Modes, profile: Profile, tasks: Ints, chosen: Ints, side: int) -> int:
    """Return the makespan, and leave each task's end in the profile. On side 1, time runs backwards.

    The list becomes that of the latest ends first, which is the one to use for the other side.
    """
    following, times, free = profile
    count, words = len(tasks), len(modes.guards)
    following[count], times[count], times[count + 1] = count + 1, 0, NEVER
    for word in range(words):
        free[count, word] = modes.capacities[word]
    for place in range(count):
        task = np.uint32(tasks[place])
        mode, first = np.uint32(chosen[task]), np.uint32(count)
        for index in range(network.firsts[side * count + task], network.firsts[side * count + task + 1]):
            other = network.neighbours[index]
            first = other if times[other] >= times[first] else first
        duration, period = modes.durations[mode], first
        end = times[first] + duration
        while times[period] < end:
            lacking, after = 0, following[period]
            for word in range(words):
                lacking |= ~(free[period, word] - modes.needs[mode, word]) & modes.guards[word]
            if lacking and times[after] > times[period]:
                first, end = after, times[after] + duration
            period = after
        period = first
        while times[following[period]] <= end:
            after = following[period]
            if times[after] > times[period]:
                for word in range(words):
                    free[period, word] -= modes.needs[mode, word]
            period = after
        for word in range(words):
            free[task, word] = free[period, word]
            free[period, word] -= modes.needs[mode, word] if times[period] < end else 0
        times[task], following[task], following[period] = end, following[period], task
    period = np.uint32(count)
    for place in range(count - 1, -1, -1):
        tasks[place] = period = following[period]
    return times[period]
