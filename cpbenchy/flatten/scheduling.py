"""Constraints on tasks and boxes."""

import numpy as np

from cpbenchy.flatten.arithmetic import affine, check_difference, product
from cpbenchy.flatten.formulas import all_along, all_of, any_along, any_of, compare
from cpbenchy.flatten.logic import indicators, literals, require
from cpbenchy.problem import TRUE, Linear, Problem
from cpbenchy.problem.constraints import Boxes, Cumulative, Intervals, NoOverlap, VariableCumulative
from cpbenchy.support.arrays import Ints, as_rows
from cpbenchy.support.errors import Unsupported


def check_sizes(problem: Problem, sizes: Linear) -> None:
    if (problem.bounds(sizes)[0] < 0).any():
        raise Unsupported("a task or box whose length can be negative")


def _intervals(problem: Problem, starts: Linear, sizes: Linear) -> Intervals:
    parts = (affine(problem, part).reshape(-1, starts.shape[-1]) for part in (starts, sizes, starts + sizes))
    return Intervals(*parts)


def no_overlap(
    problem: Problem, origins: Linear, sizes: Linear, ignore_empty: bool, present: Ints | int = TRUE
) -> None:
    """No two boxes that are present overlap. The last axis holds the dimensions, and the one before it the boxes."""
    count, dimensions = origins.shape[-2:]
    least, present = problem.bounds(sizes)[0].min(), np.broadcast_to(present, origins.shape[:-1])
    if least <= 0 and ignore_empty:
        present = literals(problem, all_of(all_along(compare(sizes, "ne", 0)), *_unless_true(present)))
    is_solid = least > 0 or (least == 0 and ignore_empty)
    if count <= 2:
        keep_pairs_apart(problem, origins, origins + sizes, present)
    elif is_solid and (dimensions == 1 or (dimensions == 2 and (present == TRUE).all())):
        intervals = tuple(_intervals(problem, origins[..., d], sizes[..., d]) for d in range(dimensions))
        problem.add(NoOverlap(intervals, as_rows(present)))
    else:
        parts = [part.reshape(-1, count, dimensions) for part in (origins, sizes, origins + sizes)]
        check_difference(problem, parts[0], parts[2])
        intervals = tuple(Intervals(*(part[..., d] for part in parts)) for d in range(dimensions))
        problem.add(Boxes(intervals, as_rows(present)))


def keep_pairs_apart(problem: Problem, starts: Linear, ends: Linear, present: Ints) -> None:
    """Of two boxes that are present, one ends before the other starts, in some dimension."""
    count, dimensions = starts.shape[-2:]
    first, second = np.triu_indices(count, 1)
    orders = [compare(ends[..., a, :], "le", starts[..., b, :]) for a, b in ((first, second), (second, first))]
    apart = [any_along(order) if dimensions > 1 else order._replace(sums=order.sums[..., 0]) for order in orders]
    absent = (~literal for side in (first, second) for literal in _unless_true(present[..., side]))
    require(problem, any_of(*absent, *apart))


def _unless_true(present: Ints) -> list[Ints]:
    return [] if (present == TRUE).all() else [present]


def cumulative(
    problem: Problem, starts: Linear, sizes: Linear, demands: Linear, capacity: Linear, present: Ints | int = TRUE
) -> None:
    """At no time do the running tasks that are present demand more than the capacity."""
    check_sizes(problem, sizes)
    require(problem, compare(capacity, "ge", 0))
    present, (low, high) = np.broadcast_to(present, starts.shape), problem.bounds(demands)
    if (low < 0).any():
        demands = product(problem, demands, Linear.of_literals(present))
        return require(problem, compare(loads(problem, starts, sizes, demands), "le", capacity[..., None]))
    kind, demands = (Cumulative, Linear.of(low)) if (low == high).all() else (VariableCumulative, demands)
    demands, capacity = affine(problem, demands).reshape(-1, starts.shape[-1]), affine(problem, capacity).reshape(-1)
    if kind is VariableCumulative:  # the binary digits of a demand can add up to twice its size
        check_difference(problem, demands * 2, demands)
    problem.add(kind(_intervals(problem, starts, sizes), demands, capacity, as_rows(present)))


def loads(problem: Problem, starts: Linear, sizes: Linear, demands: Linear) -> Linear:
    """The total demand at each start and each end, which are the only times when it changes."""
    check_sizes(problem, sizes)
    ends = starts + sizes
    times = Linear.concatenate([starts, ends])[..., None]
    running = all_of(compare(starts[..., None, :], "le", times), compare(ends[..., None, :], "gt", times))
    return product(problem, indicators(problem, running), demands[..., None, :]).sum()
