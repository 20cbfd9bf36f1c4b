"""A Project as a Problem that minimises the makespan."""

from functools import cached_property

import numpy as np

from cpbenchy.flatten.formulas import compare, equal
from cpbenchy.flatten.logic import require
from cpbenchy.problem import TRUE, Definitions, Linear, Problem
from cpbenchy.problem.constraints import Cumulative, Intervals, Maximum, NoOverlap, Reified
from cpbenchy.problem.linear import check_magnitude
from cpbenchy.scheduling.construction import first_schedule
from cpbenchy.scheduling.project import Project
from cpbenchy.support.arrays import Ints, groups, ragged_rows, spans


def problem_of(project: Project) -> Problem:
    model = Model(project)
    if schedule := first_schedule(project):
        model.problem.start = model.values_of(*schedule)
    return model.problem


def schedule_of(project: Project, own_values: list[int]) -> tuple[Ints, Ints]:
    """Each task's start and mode, from the values of the Problem's named variables."""
    starts, labels = np.split(np.array(own_values), [len(project.mode_counts)])
    chosen = _labels(project)[project.first_modes]
    chosen[_labelled_tasks(project)] = labels
    return starts, (_labels(project) == chosen[project.task_of_mode]).nonzero()[0]


def _labels(project: Project) -> Ints:
    """What the answer calls each mode."""
    return spans(project.mode_counts * 0, project.mode_counts) if project.machines is None else project.machines


def _labelled_tasks(project: Project) -> Ints:
    return ((project.mode_counts > 1) | project.is_flexible).nonzero()[0]


class Model:
    def __init__(self, project: Project) -> None:
        self.project, self.problem = project, Problem()
        self.problem.structure = project
        self._add_variables()
        self._choose_one_mode()
        self._name_the_answer()
        self._keep_the_order()
        for rows in groups(project.demands[:, 1]):
            self._share(project.demands[rows[0], 1], project.demands[rows, 0], project.demands[rows, 2])
        self._minimise_the_makespan()

    def values_of(self, starts: Ints, modes: Ints) -> Ints:
        values = np.zeros(self.problem.variable_count, np.int64)
        values[self.start_variables] = starts
        values[self.chosen[modes][self.chosen[modes] != TRUE]] = 1
        return self._definitions.complete(np.maximum(values, self.problem.low)).values

    @cached_property
    def _definitions(self) -> Definitions:
        return Definitions(self.problem, given=np.append(self.start_variables, self.chosen[self.chosen != TRUE]))

    def _add_variables(self) -> None:
        project, problem = self.project, self.problem
        shortest, steps = np.minimum.reduceat(project.durations, project.first_modes), project.longest_steps
        check_magnitude(steps.sum(dtype=float) * project.demands[:, 2].max(initial=1))
        # Engines cut the horizon down to the best schedule so far.
        horizon, tails = int(steps.sum()), np.array(project.tails(shortest))
        self.start_variables = problem.add_variables(shortest.shape, 0, horizon - tails)
        self.starts = Linear.of_variables(self.start_variables)
        self.makespan = problem.add_variables((), min(max(tails.max(), self._busiest()), horizon), horizon)
        self.chosen = np.full(len(project.durations), TRUE)
        has_choice = project.mode_counts[project.task_of_mode] > 1
        self.chosen[has_choice] = problem.add_variables((int(has_choice.sum()),))
        self.sizes = self._by_mode(project.durations, np.arange(len(shortest)))
        self.ends = self.starts + self.sizes
        if self.ends.width > 1:
            self.ends = Linear.of_variables(self._defined(self.ends))

    def _busiest(self) -> int:
        """The time that the most wanted resource needs for the tasks that have no choice."""
        project = self.project
        mode, resource, amount = project.demands.T
        is_sure = (project.mode_counts[project.task_of_mode[mode]] == 1) & project.is_renewable[resource]
        work = np.zeros(len(project.capacities), np.int64)
        np.add.at(work, resource[is_sure], (amount * project.durations[mode])[is_sure])
        return int((-(-work // np.maximum(project.capacities, 1))).max(initial=0))

    def _defined(self, definition: Linear, bounds: tuple[Ints, Ints] | None = None) -> Ints:
        variables = self.problem.add_variables(definition.shape, *(bounds or self.problem.bounds(definition)))
        require(self.problem, equal(Linear.of_variables(variables), definition))
        return variables

    def _by_mode(self, numbers: Ints, tasks: Ints) -> Linear:
        """For each of the tasks, the number that goes with its mode."""
        firsts, counts = self.project.first_modes[tasks], self.project.mode_counts[tasks]
        variables = np.zeros(len(tasks), np.int64)
        for rows, modes in ragged_rows(firsts, counts):
            if modes.shape[1] > 1:
                total = (Linear.of_literals(self.chosen[modes]) * numbers[modes]).sum()
                variables[rows] = self._defined(total, (numbers[modes].min(axis=1), numbers[modes].max(axis=1)))
        return Linear.of_variables(variables) + np.where(counts > 1, 0, numbers[firsts])

    def _choose_one_mode(self) -> None:
        for _, modes in ragged_rows(self.project.first_modes, self.project.mode_counts):
            if modes.shape[1] > 1:
                require(self.problem, equal(Linear.of_literals(self.chosen[modes]).sum(), 1))

    def _name_the_answer(self) -> None:
        project, tasks = self.project, _labelled_tasks(self.project)
        if project.job_sizes is None:
            places = [f"[{task}]" for task in range(len(project.mode_counts))]
        else:
            steps = [f"{k}]" for k in range(project.job_sizes.max())]
            places = [f"[{j},{step}" for j, size in enumerate(project.job_sizes.tolist()) for step in steps[:size]]
        self.problem.name("start", self.start_variables, suffixes=places)
        if len(tasks):
            labels = self._defined(self._by_mode(_labels(project), tasks))
            name = "mode" if project.machines is None else "machine"
            self.problem.name(name, labels, suffixes=[places[task] for task in tasks.tolist()])
            modes = (self.chosen != TRUE).nonzero()[0]
            of_modes = Linear.of_variables(labels[tasks.searchsorted(project.task_of_mode[modes])])
            self.problem.implied.append(Reified(self.chosen[modes], of_modes - _labels(project)[modes], ((0, 0),)))

    def _keep_the_order(self) -> None:
        before, after = self.project.precedences.T
        require(self.problem, compare(self.ends[before], "le", self.starts[after]))
        before, after, lags = self.project.lags.T
        require(self.problem, compare(self.starts[before] + lags, "le", self.starts[after]))

    def _share(self, resource: int, modes: Ints, amounts: Ints) -> None:
        """A renewable resource is never overloaded, and a budget is not overspent."""
        project, capacity = self.project, self.project.capacities[resource]
        if not project.is_renewable[resource]:
            return require(
                self.problem, compare((Linear.of_literals(self.chosen[modes]) * amounts).sum(), "le", capacity)
            )
        modes, amounts = (array[project.durations[modes] > 0] for array in (modes, amounts))
        require(self.problem, ~self.chosen[modes[amounts > capacity]])
        if len(modes) < 2:
            return
        tasks = project.task_of_mode[modes]
        if 2 * amounts.min() > capacity:
            starts, sizes = self.starts[tasks][None], Linear.of(project.durations[modes][None])
            self.problem.add(NoOverlap((Intervals(starts, sizes, starts + sizes),), self.chosen[modes][None]))
            return
        # A task holds for sure what all of its modes need, and an optional task adds the rest of each mode.
        by_mode = np.zeros(len(project.durations), np.int64)
        by_mode[modes] = amounts
        least = np.minimum.reduceat(by_mode, project.first_modes)
        sure, rest = least.nonzero()[0], amounts - least[tasks]
        modes, starts = modes[rest > 0], self.starts[tasks[rest > 0]]
        optional = starts, Linear.of(project.durations[modes]), starts + project.durations[modes]
        parts = zip((self.starts[sure], self.sizes[sure], self.ends[sure]), optional, strict=True)
        intervals = Intervals(*(Linear.concatenate(pair)[None] for pair in parts))
        demands = Linear.of(np.append(least[sure], rest[rest > 0])[None])
        present = np.append(np.full(len(sure), TRUE), self.chosen[modes])[None]
        self.problem.add(Cumulative(intervals, demands, Linear.of(capacity[None]), present))

    def _minimise_the_makespan(self) -> None:
        is_last = np.ones(len(self.starts), bool)
        if len(self.project.order) == len(is_last):
            is_last[self.project.precedences[:, 0]] = False
        self.problem.add(Maximum(self.makespan[None], self.ends[is_last][None]))
        self.problem.objective = Linear.of_variables(self.makespan)
