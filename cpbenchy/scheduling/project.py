"""Tasks, their modes, and the resources that those need. A machine is a resource with the capacity 1."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import numpy as np

from cpbenchy.support.arrays import Ints, Mask, distinct, starts_of

Mode = tuple[int, Sequence[int]]  # a duration, and the demand for each resource
Operation = Sequence[tuple[int, int]]  # each machine that can do it, with the duration there


@dataclass
class Project:
    mode_counts: Ints  # for each task; its modes follow those of the task before
    durations: Ints  # for each mode
    demands: Ints  # rows of mode, resource and a positive amount, in order of the modes
    capacities: Ints
    is_renewable: Mask  # any other resource is a budget for the whole project
    precedences: Ints  # rows of a task, and one that starts after it ends
    lags: Ints = field(default_factory=lambda: np.empty((0, 3), np.int64))  # rows i, j, lag: start i + lag <= start j
    job_sizes: Ints | None = None  # in a shop, the number of tasks of each job
    machines: Ints | None = None  # in a shop, the machine of each mode as the file writes it
    is_flexible: bool = False

    @cached_property
    def first_modes(self) -> Ints:
        return starts_of(self.mode_counts)

    @cached_property
    def task_of_mode(self) -> Ints:
        return np.arange(len(self.mode_counts)).repeat(self.mode_counts)

    @cached_property
    def successors(self) -> list[list[int]]:
        successors: list[list[int]] = [[] for _ in range(len(self.mode_counts))]
        for before, after in zip(*self.precedences.T.tolist(), strict=True):
            successors[before].append(after)
        return successors

    def predecessor_counts(self) -> list[int]:
        return np.bincount(self.precedences[:, 1], minlength=len(self.mode_counts)).tolist()

    @cached_property
    def order(self) -> Sequence[int]:
        """The tasks, each after its predecessors. Those on or behind a cycle are missing."""
        if (self.precedences[:, 0] < self.precedences[:, 1]).all():
            return range(len(self.mode_counts))
        waiting = self.predecessor_counts()
        order = [task for task, count in enumerate(waiting) if not count]
        for task in order:
            for successor in self.successors[task]:
                waiting[successor] -= 1
                if not waiting[successor]:
                    order.append(successor)
        return order

    @property
    def kind(self) -> str | None:
        """Which heuristics can take it."""
        if len(self.order) < len(self.mode_counts):
            return None
        if len(self.lags):
            return "project with time lags" if self.is_renewable.all() and self.mode_counts.max() == 1 else None
        return "project" if self.job_sizes is None else "shop"

    @property
    def is_uneven_job_shop(self) -> bool:
        """Some job has more or fewer operations than there are machines."""
        is_job_shop = self.job_sizes is not None and not self.is_flexible
        return is_job_shop and bool(np.any(self.job_sizes != len(self.capacities)))

    @cached_property
    def longest_steps(self) -> Ints:
        """For each task, the longest that it can delay another. If any schedule exists, one fits in their sum."""
        steps = np.maximum.reduceat(self.durations, self.first_modes)
        np.maximum.at(steps, self.lags[:, 0], self.lags[:, 2])
        return steps

    def tails(self, durations: Ints) -> list[int]:
        """For each task, the longest chain of durations that begins with it."""
        tails, successors = durations.tolist(), self.successors
        for task in reversed(self.order):
            if successors[task]:
                tails[task] += max(map(tails.__getitem__, successors[task]))
        return tails


def project_of(
    tasks: Sequence[Sequence[Mode]],
    capacities: Sequence[int],
    precedences: Sequence[Sequence[int]] = (),
    lags: Sequence[Sequence[int]] = (),
    is_renewable: Sequence[bool] | None = None,
) -> Project:
    modes = list(chain.from_iterable(tasks))
    amounts = np.array([demands for _, demands in modes], np.int64).reshape(len(modes), len(capacities))
    return Project(
        np.array(list(map(len, tasks)), np.int64),
        np.array([duration for duration, _ in modes], np.int64),
        np.column_stack([*amounts.nonzero(), amounts[amounts != 0]]),
        np.array(capacities, np.int64),
        np.ones(len(capacities), bool) if is_renewable is None else np.array(is_renewable, bool),
        np.array(precedences, np.int64).reshape(-1, 2),
        np.array(lags, np.int64).reshape(-1, 3),
    )


def shop_of(job_sizes: Ints, machines: Ints, durations: Ints, option_counts: Ints | None = None) -> Project:
    """`machines` and `durations` have an entry for each option of each operation. Without counts, each has one."""
    count = int(job_sizes.sum())
    firsts, resources = distinct(machines)
    later = np.delete(np.arange(count), starts_of(job_sizes)[job_sizes > 0])
    return Project(
        np.ones(count, np.int64) if option_counts is None else option_counts,
        durations,
        np.column_stack([np.arange(len(machines)), resources, np.ones(len(machines), np.int64)]),
        np.ones(len(firsts), np.int64),
        np.ones(len(firsts), bool),
        np.column_stack([later - 1, later]),
        job_sizes=job_sizes,
        machines=machines,
        is_flexible=option_counts is not None,
    )


def flexible_shop_of(jobs: Sequence[Sequence[Operation]]) -> Project:
    operations = list(chain.from_iterable(jobs))
    machines, durations = np.array(list(chain.from_iterable(operations)), np.int64).reshape(-1, 2).T
    return shop_of(np.array(list(map(len, jobs))), machines, durations, np.array(list(map(len, operations))))
