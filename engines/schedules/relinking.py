"""The engine `tabu`, for shops: tabu searches, each of which starts between the results of two earlier ones."""

import itertools
from collections.abc import Iterator

import numpy as np

from cpbenchy.engines.compiled import random_state
from cpbenchy.engines.schedules.heuristic import Schedule, order_by, random_order, report
from cpbenchy.engines.schedules.tabu import improve
from cpbenchy.scheduling.project import Project
from cpbenchy.search.task import Task

_FIRST_SIZE = 6
_FIRST_PATIENCE = 5000  # steps without a gain that end a search
_TRIES_PER_MEMBER = 5  # searches without a gain that end an elite
_SPACING = 0.4  # of the mean distance to the members


def search(task: Task) -> bool:
    return report(schedules, task)


def schedules(project: Project, first: Schedule | None, draw: np.random.Generator) -> Iterator[Schedule]:
    """The time limit is unknown, so an elite that has stalled gives way to a larger one, with longer searches."""
    modes = first.modes if first else project.first_modes
    order = order_by(project, first.starts) if first else random_order(project, modes, draw)
    for effort in itertools.count(1):
        size, patience = effort * _FIRST_SIZE, effort * max(_FIRST_PATIENCE, 5 * len(order))
        elite: list[Schedule] = []
        stalled = 0
        while stalled < _TRIES_PER_MEMBER * size:
            for result in improve(project, order, modes, patience, random_state(draw)):
                yield result
            stalled = stalled + 1 if elite and result.makespan >= elite[0].makespan else 0
            _admit(elite, size, result)
            if len(elite) < size:
                order = random_order(project, modes, draw)
            else:
                # A weighted mean of the starts keeps every order on which the two agree.
                mother, father = (elite[member] for member in draw.choice(size, 2, replace=False))
                share = draw.uniform(0.3, 0.7)
                order = order_by(project, share * mother.starts + (1 - share) * father.starts)
                modes = np.where(draw.random(len(modes)) < share, mother.modes, father.modes)
        order = random_order(project, modes, draw)


def _admit(elite: list[Schedule], size: int, newcomer: Schedule) -> None:
    """It competes with a member that is much like it, or else with the worst."""
    if len(elite) < size:
        elite.append(newcomer)
    else:
        distances = np.array([np.abs(newcomer.starts - member.starts).mean() for member in elite])
        rival = distances.argmin() if distances.min() < _SPACING * distances.mean() else -1
        if newcomer.makespan <= elite[rival].makespan:
            elite[rival] = newcomer
    elite.sort(key=lambda member: member.makespan)
