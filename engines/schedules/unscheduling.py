"""The engine `unscheduling`, for projects with time lags: serial generation that goes back when a task is too late."""

from collections.abc import Iterator

import numpy as np

from cpbenchy.engines.compiled import NEVER, Table, njit
from cpbenchy.engines.schedules.heuristic import Schedule, report
from cpbenchy.scheduling.project import Project
from cpbenchy.search.task import Task
from cpbenchy.support.arrays import Ints
from cpbenchy.support.errors import Unsupported

_LARGEST_TABLE = 20_000_000
_PLACINGS_PER_TASK = 300
_USUAL_SHIFT = 10  # in mean durations
_UNRELATED = -NEVER // 2  # the distance where no lags lead, give or take some


def search(task: Task) -> bool:
    return report(schedules, task)


def schedules(project: Project, first: Schedule | None, draw: np.random.Generator) -> Iterator[Schedule]:
    """Each list is the order of the current schedule, with some tasks moved. One that is no worse takes its place."""
    durations, count = project.durations, len(project.durations)
    before, after = project.precedences.T
    lags = np.vstack([project.lags, np.column_stack([before, after, durations[before]])])
    horizon = int(project.longest_steps.sum())
    if max(count * count, 4 * horizon * (len(project.capacities) + 1)) > _LARGEST_TABLE:
        raise Unsupported("time lags between so many tasks, or over so long a time")
    distances = np.full((count, count), _UNRELATED)
    np.fill_diagonal(distances, 0)
    np.maximum.at(distances, (lags[:, 0], lags[:, 1]), lags[:, 2])
    if not close(distances):
        return
    needs, free = np.zeros((count, len(project.capacities)), np.int64), np.tile(project.capacities, (4 * horizon, 1))
    needs[project.demands[:, 0], project.demands[:, 1]] = project.demands[:, 2]
    earliest, incoming = distances.max(axis=0), distances.T.copy()
    current, shortest = (first.starts, first.makespan) if first else (_cycle_by_cycle(distances, horizon), horizon)
    while True:
        wishes = current + draw.random(count)
        for task in draw.choice(count, draw.integers(1, 2 + count // 50)):
            wish = wishes[task] + draw.normal(0, _USUAL_SHIFT * durations.mean())
            wishes = wishes.clip(wish + distances[task], wish - incoming[task])  # the lags drag others along
        starts, tasks = np.empty(count, np.int64), wishes.argsort(kind="stable")
        if place(distances, incoming, durations, needs, free, tasks, earliest.copy(), starts):
            starts -= starts.min()
            if (makespan := int((starts + durations).max())) <= shortest:
                current, shortest = starts, makespan
                yield Schedule(makespan, starts, project.first_modes)


def _cycle_by_cycle(distances: Table, horizon: int) -> Ints:
    """Starts that keep apart the groups which cycles of lags tie together, since each alone is easier to place."""
    reaches = distances > _UNRELATED // 2
    groups = reaches.sum(axis=0) * len(distances) + (reaches & reaches.T).argmax(axis=1)
    return groups * horizon - distances.max(axis=1)


@njit
def close(distances: Table) -> bool:
    """Floyd and Warshall's longest paths. Return whether the lags can be met."""
    count = len(distances)
    for via in range(count):
        if distances[via, via] > 0:
            return False
        for one in range(count):
            lead = distances[one, via]
            for other in range(count if lead > _UNRELATED // 2 else 0):
                distances[one, other] = max(distances[one, other], lead + distances[via, other])
    return True


@njit
def _take(free: Table, need: Ints, start: int, duration: int, sign: int) -> None:
    for time in range(start, start + duration):
        for resource in range(len(need)):
            free[time, resource] -= sign * need[resource]


@njit
def place(
    distances: Table,
    incoming: Table,
    durations: Ints,
    needs: Table,
    free: Table,
    tasks: Ints,
    releases: Ints,
    starts: Ints,
) -> bool:
    """Return whether all tasks got a start. `free` has a row for each moment, and is left as it was."""
    placed = 0
    for _ in range(_PLACINGS_PER_TASK * len(tasks)):
        task = tasks[placed]
        start = releases[task]
        for other in tasks[:placed]:
            start = max(start, starts[other] + incoming[task, other])
        time = start
        while time < start + durations[task] <= len(free):
            for resource in range(needs.shape[1]):
                if free[time, resource] < needs[task, resource]:
                    start = time + 1
            time += 1
        if start + durations[task] > len(free):
            break
        _take(free, needs[task], start, durations[task], 1)
        starts[task], placed = start, placed + 1
        # Those that it leaves too far behind must start later, and all from the first of them are placed again.
        kept = placed
        for index, other in enumerate(tasks[:placed]):
            if starts[other] < start + distances[task, other]:
                releases[other], kept = start + distances[task, other], min(kept, index)
        for other in tasks[kept:placed]:
            _take(free, needs[other], starts[other], durations[other], -1)
        placed = kept
        if placed == len(tasks):
            break
    for other in tasks[:placed]:
        _take(free, needs[other], starts[other], durations[other], -1)
    return placed == len(tasks)
