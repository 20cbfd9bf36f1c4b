"""Cumulative constraints."""

import numpy as np

from cpbenchy.encoding.integers import Integers, parts_of
from cpbenchy.flatten.formulas import any_of, compare
from cpbenchy.flatten.logic import require, witnesses
from cpbenchy.problem import FALSE, TRUE, Linear
from cpbenchy.problem.constraints import Intervals
from cpbenchy.support.arrays import Ints

_TIMES_FOR_A_TASK = 30  # with more, comparing the tasks in pairs makes fewer clauses


def cumulative(integers: Integers, tasks: Intervals, demands: Linear, capacity: Linear, present: Ints) -> None:
    """The load is checked at each time if there are few times, and otherwise at the start of each task."""
    problem = integers.problem
    for row in range(len(capacity)):
        used = (demands.offset[row] > 0).nonzero()[0]
        if not len(used):
            continue
        starts, ends = tasks.starts[row, used], tasks.ends[row, used]
        earliest, latest = problem.bounds(starts)
        is_small = integers.is_small(np.append(parts_of(starts)[0], parts_of(ends)[0])).all()
        if is_small and latest.max() - earliest.min() < _TIMES_FOR_A_TASK * len(used):
            times = np.arange(earliest.min(), latest.max() + 1)
            runs = _runs_at(integers, starts, ends, present[row, used], times[:, None])
        else:
            integers.formula.expect(len(used) ** 2)
            is_idle = compare(starts, "gt", starts[:, None]), compare(ends, "le", starts[:, None]), ~present[row, used]
            runs = ~witnesses(problem, any_of(*is_idle))
        require(problem, compare((Linear.of_literals(runs) * demands.offset[row, used]).sum(), "le", capacity[row]))


def _runs_at(integers: Integers, starts: Linear, ends: Linear, present: Ints, times: Ints) -> Ints:
    """For each time and task, a literal that is true if the task runs then."""
    integers.formula.expect(len(times) * len(present))
    has_begun, goes_on = ~integers.at_least(starts, times + 1), integers.at_least(ends, times + 1)
    can_run = (has_begun != FALSE) & (goes_on != FALSE)
    must_run = (has_begun == TRUE) & (goes_on == TRUE)
    runs = integers.formula.fresh_where(can_run & ~must_run, np.where(must_run, present, FALSE))
    integers.formula.add(~has_begun, ~goes_on, ~present, np.where(must_run, TRUE, runs))
    return runs
