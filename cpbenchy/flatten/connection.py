"""Constraints whose variables point at positions: element, channels and circuits."""

import numpy as np

from cpbenchy.flatten.arithmetic import affine, variables_of
from cpbenchy.flatten.comparison import seen_so_far
from cpbenchy.flatten.formulas import all_of, any_along, between, equal
from cpbenchy.flatten.logic import literals, require
from cpbenchy.problem import FALSE, Linear, Problem
from cpbenchy.problem.constraints import Circuit, Element
from cpbenchy.support.arrays import Ints, side_by_side, spans


def element(problem: Problem, items: Linear, index: Linear) -> Linear:
    """The item at the index, which counts from 0 and is required to be in range."""
    low, high = problem.bounds(items)
    result = problem.add_variables(index.shape, low.min(axis=-1), high.max(axis=-1))
    rows, positions = items.reshape(-1, items.shape[-1]), affine(problem, index).reshape(-1)
    if items.is_constant:
        require(problem, between(positions, 0, items.shape[-1] - 1))
        problem.add(Element(result.ravel(), positions, rows))
    else:  # CP-SAT 9.15 would expand it like this too, but reads freed memory while it does
        owners, values, takes = _arcs(problem, positions, items.shape[-1])
        require(problem, equal(Linear.of_variables(result.ravel()[owners]), rows[owners, values]), when=takes)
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


def _arcs(problem: Problem, pointers: Linear, size: int) -> tuple[Ints, Ints, Ints]:
    """Each pointer of a flat array, each value in 0..size-1 that it can take, and the literal for that."""
    require(problem, between(pointers, 0, size - 1))
    if pointers.width != 1 or (pointers.coefficients != 1).any():
        pointers = Linear.of_variables(variables_of(problem, pointers))
    owners, low, high = problem.intervals(pointers.variables[:, 0])
    low, high = np.maximum(low + pointers.offset[owners], 0), np.minimum(high + pointers.offset[owners], size - 1)
    counts = np.maximum(high - low + 1, 0)
    owners, values = owners.repeat(counts), spans(low, counts)
    return owners, values, literals(problem, equal(pointers[owners], values))


def channel(problem: Problem, first: Linear, second: Linear) -> None:
    """If `first[i]` is j, then `second[j]` is i. Both count from 0."""
    # Lists of one length are inverse permutations, so the converse holds too, and helps propagation.
    for source, target in [(first, second), (second, first)][: 1 + (first.shape == second.shape)]:
        owners, values, takes = _arcs(problem, source.reshape(-1), target.shape[-1])
        constraints, positions = np.divmod(owners, source.shape[-1])
        require(problem, equal(target.reshape(-1, target.shape[-1])[constraints, values], positions), when=takes)


def circuit(problem: Problem, successors: Linear, may_be_empty: bool = False) -> None:
    """The nodes that are not their own successor form one cycle. Nodes count from 0."""
    size = successors.shape[-1]
    rows = successors.reshape(-1, size)
    if not may_be_empty:
        require(problem, any_along(~equal(rows, np.arange(size))))
    for row in range(len(rows)):
        tails, heads, takes = _arcs(problem, rows[row], size)
        if len(tails):
            problem.add(Circuit(tails, heads, takes))
