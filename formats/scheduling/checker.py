"""Schedules, as lines such as `v start[0,1] = 3`. This shares nothing with the model that engines get."""

import re

import numpy as np

from cpbenchy.checking.checker import Checker, Cost, Malformed, Violation
from cpbenchy.formats.scheduling.loading import read_project
from cpbenchy.runs.spec import Instance
from cpbenchy.scheduling.project import Project
from cpbenchy.support.arrays import Ints, groups
from cpbenchy.support.errors import excerpt


class ScheduleChecker(Checker):
    def evaluate(self, instance: Instance, solution: list[str]) -> Cost:
        schedule = _Schedule(read_project(instance.path, str(instance.format)), _values(solution))
        schedule.keeps_the_order()
        schedule.overloads_nothing()
        return Cost(int(schedule.ends.max(initial=0)))


class _Values(dict[str, int]):
    def __missing__(self, name: str) -> int:
        raise Malformed(f"{name} has no value")


def _values(lines: list[str]) -> _Values:
    values = _Values()
    for line in lines:
        if not (match := re.fullmatch(r"([^=]+)=(-?[0-9]{1,18})", "".join(line.split()))):
            raise Malformed(f"expected 'name = integer' in a v line, found {excerpt(line)}")
        if values.setdefault(match[1], int(match[2])) != int(match[2]):
            raise Malformed(f"expected one value for {match[1]}, found two")
    return values


class _Schedule:
    def __init__(self, project: Project, values: _Values) -> None:
        self.project = project
        if project.job_sizes is None:
            self.places = [f"[{task}]" for task in range(len(project.mode_counts))]
        else:
            self.places = [f"[{j},{k}]" for j, size in enumerate(project.job_sizes.tolist()) for k in range(size)]
        self.starts = np.array([values[f"start{place}"] for place in self.places], np.int64)
        self.modes = self._modes(values)
        self.ends = self.starts + project.durations[self.modes]

    def _modes(self, values: _Values) -> Ints:
        project, modes = self.project, self.project.first_modes.copy()
        for task, (place, count) in enumerate(zip(self.places, project.mode_counts.tolist(), strict=True)):
            name = f"mode{place}" if project.machines is None else f"machine{place}"
            if count > 1 or name in values:
                labels = list(range(count) if project.machines is None else project.machines[modes[task] :][:count])
                if values[name] not in labels:
                    raise Violation(f"{name} = {values[name]} is none of {', '.join(map(str, labels))}")
                modes[task] += labels.index(values[name])
        return modes

    def keeps_the_order(self) -> None:
        if (self.starts < 0).any():
            raise Violation(f"{self._start(self.starts.argmin())} is negative")
        precedences, lags = self.project.precedences, self.project.lags
        for arcs, earliest in (precedences, self.ends[precedences[:, 0]]), (lags, self.starts[lags[:, 0]] + lags[:, 2]):
            for row in (self.starts[arcs[:, 1]] < earliest).nonzero()[0]:
                before, after = arcs[row, :2]
                raise Violation(f"{self._start(after)} must be at least {earliest[row]}, given {self._start(before)}")

    def overloads_nothing(self) -> None:
        project = self.project
        demands = project.demands[np.isin(project.demands[:, 0], self.modes)]
        for rows in groups(demands[:, 1]):
            modes, resources, amounts = demands[rows].T
            tasks, capacity = project.task_of_mode[modes], project.capacities[resources[0]]
            name = f"resource {resources[0]}" if project.machines is None else f"machine {project.machines[modes[0]]}"
            if not project.is_renewable[resources[0]]:
                if amounts.sum() > capacity:
                    raise Violation(f"{name} has a budget of {capacity}, and {amounts.sum()} are spent")
                continue
            order = np.concatenate([self.ends[tasks], self.starts[tasks]]).argsort(kind="stable")  # ends come first
            loads = np.concatenate([-amounts, amounts])[order].cumsum()
            for event in (loads > capacity).nonzero()[0]:
                start = self._start(tasks[order[event] % len(tasks)])
                raise Violation(f"{name} has a capacity of {capacity}, and {loads[event]} are in use at {start}")

    def _start(self, task: int | np.integer) -> str:
        return f"start{self.places[task]} = {self.starts[task]}"
