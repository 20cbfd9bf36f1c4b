"""Constraints on tasks and boxes."""

import numpy as np

from cpbenchy.flatten.arithmetic import affine, product
from cpbenchy.flatten.formulas import all_along, all_of, any_along, any_of, compare, equal
from cpbenchy.flatten.logic import indicators, literals, require
from cpbenchy.problem import FALSE, TRUE, Linear, Problem
from cpbenchy.problem.constraints import Cumulative, Intervals, NoOverlap
from cpbenchy.support.arrays import Ints
from cpbenchy.support.errors import Unsupported


def check_sizes(problem: Problem, sizes: Linear) -> None:
    if (problem.bounds(sizes)[0] < 0).any():
        raise Unsupported("a task or box whose length can be negative")


def _intervals(problem: Problem, starts: Linear, sizes: Linear) -> Intervals:
    parts = (affine(problem, part).reshape(-1, starts.shape[-1]) for part in (starts, sizes, starts + sizes))
    return Intervals(*parts)


def no_overlap(problem: Problem, origins: Linear, sizes: Linear, ignore_empty: bool) -> None:
    """No two boxes overlap. The last axis holds the dimensions, and the one before it the boxes."""
    count, dimensions = origins.shape[-2:]
    least = problem.bounds(sizes)[0].min()
    can_be_empty = least <= 0
    present = np.full(origins.shape[:-1], TRUE)
    if can_be_empty and ignore_empty:
        present = literals(problem, all_along(compare(sizes, "ne", 0)))
    # Engines disagree on where an empty box may lie, and CP-SAT 9.15 loses solutions with optional rectangles.
    # So such boxes are kept apart pair by pair.
    if count > 2 and ((least > 0 and dimensions <= 2) or (least == 0 and ignore_empty and dimensions == 1)):
        intervals = tuple(_intervals(problem, origins[..., d], sizes[..., d]) for d in range(dimensions))
        problem.add(NoOverlap(intervals, present.reshape(-1, count)))
        return
    first, second = np.triu_indices(count, 1)
    ends = origins + sizes
    orders = [compare(ends[..., a, :], "le", origins[..., b, :]) for a, b in ((first, second), (second, first))]
    apart = [any_along(order) if dimensions > 1 else order._replace(sums=order.sums[..., 0]) for order in orders]
    absent = (~present[..., first], ~present[..., second]) if can_be_empty else ()
    require(problem, any_of(*absent, *apart))


def cumulative(problem: Problem, starts: Linear, sizes: Linear, demands: Linear, capacity: Linear) -> None:
    """At no time do the running tasks demand more than the capacity."""
    check_sizes(problem, sizes)
    require(problem, compare(capacity, "ge", 0))
    if (problem.bounds(demands)[0] < 0).any():
        require(problem, compare(loads(problem, starts, sizes, demands), "le", capacity[..., None]))
    else:
        owners, amounts, present = _split(problem, affine(problem, demands).reshape(-1, starts.shape[-1]))
        tasks = Intervals(*(part[:, owners] for part in _intervals(problem, starts, sizes)))
        problem.add(Cumulative(tasks, Linear.of(amounts), affine(problem, capacity).reshape(-1), present))


def _split(problem: Problem, demands: Linear) -> tuple[Ints, Ints, Ints]:
    """Each task demands its least, and an optional copy of it adds each binary digit of the rest.

    Returns for the tasks and the copies: the original's position, the amount, and the literal of its presence.
    """
    low, high = problem.bounds(demands)
    unit = np.abs(demands.coefficients).max(axis=-1, initial=1, where=demands.variables != 0)
    steps = (high - low) // unit
    places = np.arange(int(steps.max()).bit_length())
    is_needed = (steps[..., None] >> places) > 0
    worths = (unit[..., None] * is_needed) << places
    digits = np.full(is_needed.shape, FALSE)
    digits[is_needed] = problem.add_variables((int(is_needed.sum()),))
    if (is_variable := steps > 0).any():
        require(problem, equal(Linear(digits, worths, low)[is_variable], demands[is_variable]))
    owners, used = is_needed.any(axis=0).nonzero()
    return (
        np.append(np.arange(low.shape[1]), owners),
        np.hstack([low, worths[:, owners, used]]),
        np.hstack([np.full(low.shape, TRUE), digits[:, owners, used]]),
    )


def loads(problem: Problem, starts: Linear, sizes: Linear, demands: Linear) -> Linear:
    """The total demand at each start and each end, which are the only times when it changes."""
    check_sizes(problem, sizes)
    ends = starts + sizes
    times = Linear.concatenate([starts, ends])[..., None]
    running = all_of(compare(starts[..., None, :], "le", times), compare(ends[..., None, :], "gt", times))
    return product(problem, indicators(problem, running), demands[..., None, :]).sum()
