"""What the heuristics share: orders of the tasks, and how a stream of schedules becomes an engine."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from cpbenchy.scheduling.model import Model, schedule_of
from cpbenchy.scheduling.project import Project
from cpbenchy.search.task import Task
from cpbenchy.support.arrays import Ints


class Schedule(NamedTuple):
    makespan: int
    starts: Ints
    modes: Ints


Heuristic = Callable[[Project, Schedule | None, np.random.Generator], Iterator[Schedule]]


def report(heuristic: Heuristic, task: Task) -> bool:
    """Pass on each schedule that beats all before it. Heuristics count steps and read no clock, so a run repeats."""
    problem = task.problem
    seed = task.params.get("seed", 0)
    project, best = problem.structure, None
    if task.start is not None:
        starts, modes = schedule_of(project, task.start[problem.own_variables()].tolist())
        best = Schedule(int((starts + project.durations[modes]).max()), starts, modes)
    model = Model(project)
    task.ready()
    for schedule in heuristic(project, best, np.random.default_rng(seed)):
        if not best or schedule.makespan < best.makespan:
            best = schedule
            task.submit(model.values_of(best.starts, best.modes))
    return False


def order_by(project: Project, priorities: Any) -> Ints:
    """The tasks by rising priority. Where none has a lower one than a predecessor, each comes after those."""
    order = np.array(project.order)
    return order[priorities[order].argsort(kind="stable")]


def random_order(project: Project, modes: Ints, draw: np.random.Generator) -> Ints:
    """Tasks with a long chain behind them tend to come first."""
    durations: Any = project.durations[modes] * draw.random(len(modes))
    return order_by(project, -np.array(project.tails(durations)))
