"""Constraints whose variables point at positions: element, channels and circuits."""

import numpy as np

from cpbenchy.flatten.arithmetic import affine, check_difference
from cpbenchy.flatten.comparison import seen_so_far
from cpbenchy.flatten.formulas import all_of, any_along, between, equal
from cpbenchy.flatten.logic import literals, require
from cpbenchy.problem import FALSE, Linear, Problem
from cpbenchy.problem.constraints import Circuit, Element, Inverse, VariableElement
from cpbenchy.support.arrays import Ints, side_by_side


def element(problem: Problem, items: Linear, index: Linear) -> Linear:
    """The item at the index, which counts from 0 and is required to be in range."""
    low, high = problem.bounds(items)
    result = problem.add_variables(index.shape, low.min(axis=-1), high.max(axis=-1))
    rows, positions = items.reshape(-1, items.shape[-1]), affine(problem, index).reshape(-1)
    if items.is_constant:
        require(problem, between(positions, 0, items.shape[-1] - 1))
        problem.add(Element(result.ravel(), positions, rows))
    else:
        check_difference(problem, Linear.of_variables(result))
        problem.add(VariableElement(result.ravel(), positions, rows))
    return Linear.of_variables(result)


def matrix_element(problem: Problem, matrix: Linear, row: Linear, column: Linear) -> Linear:
    *outer, height, width = matrix.shape
    require(problem, all_of(between(row, 0, height - 1), between(column, 0, width - 1)))
    return element(problem, matrix.reshape(*outer, height * width), row * width + column)


def ranked(problem: Problem, truths: Ints, rank: str) -> Ints:
    """Of the true literals along the last axis keep the `first`, the `last`, or for `any` all."""
    if rank == "last":
        return ranked(problem, truths[..., ::-1], "first")[..., ::-1]
    if rank == "any":
        return truths
    earlier = side_by_side(np.array([FALSE]), seen_so_far(problem, truths[..., :-1]))
    return literals(problem, all_of(truths, ~earlier))


def points_at(problem: Problem, index: Linear, truths: Ints) -> None:
    """The index, counted from 0, is the position of a true literal."""
    require(problem, between(index, 0, truths.shape[-1] - 1))
    require(problem, ~equal(index[..., None], np.arange(truths.shape[-1])), when=~truths)


def channel(problem: Problem, first: Linear, second: Linear) -> None:
    """If `first[i]` is j, then `second[j]` is i. Both count from 0."""
    if not second.offset.size:
        require(problem, np.full(first.shape, FALSE))
    elif first.offset.size:
        for side in first, second:
            check_difference(problem, side)
        problem.add(Inverse(*(side.reshape(-1, side.shape[-1]) for side in (first, second))))


def circuit(problem: Problem, successors: Linear, may_be_empty: bool = False) -> None:
    """The nodes that are not their own successor form one cycle. Nodes count from 0."""
    size = successors.shape[-1]
    rows = successors.reshape(-1, size)
    if not may_be_empty:
        require(problem, any_along(~equal(rows, np.arange(size))))
    check_difference(problem, rows)
    problem.add(Circuit(rows))
