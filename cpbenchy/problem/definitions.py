"""Which variables follow from others, and in what order to compute them."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cpbenchy.problem.checking import are_in_domains, holds
from cpbenchy.problem.constraints import Constraint, Counts, Element, Function, Operation, Table, VariableElement
from cpbenchy.problem.evaluation import Assignment
from cpbenchy.problem.fields import FEW_ROWS, inputs_of, joined, results_of, some_of
from cpbenchy.problem.linear import Linear
from cpbenchy.problem.problem import Problem
from cpbenchy.support.arrays import Ints, Mask, distinct, groups, spans, starts_of, unique

_MOST_CELLS_FOR_A_TUPLE = 16  # when a table becomes an array


class Step(NamedTuple):
    """Many definitions of one kind. None of them needs another's result."""

    functions: Function | Counts
    results: Ints  # a row of variables for each function; a cell that holds 0 has none
    inputs: Ints


class Definitions:
    """`steps` compute every variable but the `decisions` and the constants, each from those before it.

    A variable that is `given` counts as a decision. So does one of the instance's that is defined in a circle.
    """

    def __init__(self, problem: Problem, given: Ints | None = None) -> None:
        self.problem, is_known = problem, problem.low == problem.high
        is_known[0 if given is None else given] = True
        self.steps = _in_order(problem, list(_first_definitions(problem, is_known)))
        is_decision = problem.low < problem.high
        for step in self.steps:
            is_decision[step.results] = False
        self.decisions: Ints = is_decision.nonzero()[0]
        self._bounds = [(problem.low[step.results], problem.high[step.results]) for step in self.steps]

    def complete(self, values: Ints) -> Assignment:
        """Compute the defined variables in place. The decisions must lie within their bounds.

        A result is kept within its bounds too. If it should lie outside, its definition fails the check.
        """
        assignment = Assignment(values)
        for step, (low, high) in zip(self.steps, self._bounds, strict=True):
            computed = assignment.result(step.functions).reshape(low.shape)
            assignment.set(step.results, np.minimum(np.maximum(computed, low), high))
        return assignment

    def complete_and_check(self, values: Ints) -> bool:
        """As `complete`, and say whether that gives a solution. What has just been computed needs no check."""
        if not are_in_domains(self.problem, slice(None), values):
            return False
        assignment = Assignment(values)
        for (functions, results, _), (low, high) in zip(self.steps, self._bounds, strict=True):
            computed = assignment.result(functions).reshape(low.shape) * (results != 0)
            if (computed < low).any() or (computed > high).any():
                return False
            assignment.set(results, computed)
        holed = self._holed_results
        is_in_domains = are_in_domains(self.problem, holed, values[holed])
        return is_in_domains and all(holds(constraint, assignment).all() for constraint in self._unchecked)

    @cached_property
    def _holed_results(self) -> Ints:
        results = np.concatenate([[0], *(step.results.ravel() for step in self.steps)])
        return results[self.problem.sparse[results] != 0]

    @cached_property
    def _unchecked(self) -> list[Constraint]:
        """All but the functions that make up a step, unless they can be undefined."""
        steps = (one for one in self.steps if not isinstance(one.functions, Operation | Element | VariableElement))
        computed = {id(step.functions) for step in steps if step.results.all()}
        return joined([one for one in self.problem.constraints if id(one) not in computed], most_rows=FEW_ROWS)


def _first_definitions(problem: Problem, is_known: Mask) -> Iterator[Step]:
    """Any further function with the same result is a plain constraint."""
    is_taken, cell_of = is_known.copy(), np.zeros(len(is_known), np.int64)
    for functions, results in _candidates(problem, is_taken):
        cells = np.arange(results.size).reshape(results.shape)
        cell_of[results] = cells
        results = results * (~is_taken[results] & (cell_of[results] == cells))
        if len(rows := results.any(axis=1).nonzero()[0]):
            is_taken[results] = True
            functions = some_of(functions, rows)
            yield Step(functions, results[rows], inputs_of(functions))


def _candidates(problem: Problem, is_taken: Mask) -> Iterator[tuple[Function | Counts, Ints]]:
    for constraint in [*problem.constraints, *problem.implied]:
        if isinstance(constraint, Function | Counts) and (results := results_of(constraint)) is not None:
            yield constraint, results
    for table in problem.constraints:
        if isinstance(table, Table) and table.allowed and table.tuples.shape[1] > 1:
            open_ends = (end for end in (-1, 0) if not is_taken[table.variables[:, end]].all())
            if lookup := next(filter(None, (_as_lookup(table, end) for end in open_ends)), None):
                yield lookup, lookup.result[:, None]


def _as_lookup(table: Table, column: int) -> Element | None:
    """If the table has exactly one tuple for each combination of the values in its other columns."""
    keys = np.delete(table.tuples, column, axis=1).astype(np.int64)
    if math.prod(len(unique(part)) for part in keys.T) != len(keys) or len(distinct(keys)[0]) != len(keys):
        return None
    low = keys.min(axis=0)
    sizes = keys.max(axis=0) - low + 1
    if sizes.prod(dtype=float) > _MOST_CELLS_FOR_A_TUPLE * len(keys):
        return None
    weights, items = sizes.cumprod() // sizes, np.zeros(sizes.prod(), np.int64)
    items[(keys - low) @ weights] = table.tuples[:, column]
    inputs = np.delete(table.variables, column, axis=1)
    position = Linear(inputs, np.broadcast_to(weights, inputs.shape), np.full(len(inputs), -(low @ weights)))
    return Element(table.variables[:, column], position, Linear.of(items).broadcast_to((len(inputs), len(items))))


def _in_order(problem: Problem, blocks: list[Step]) -> list[Step]:
    """Each function gets a number and a level. The rows of a block that have the same level make one step."""
    if not blocks:
        return []
    counts = np.array([len(block.results) for block in blocks])
    numbers = np.split(np.arange(counts.sum()), counts.cumsum()[:-1])
    levels = _levels_without_cycles(problem, blocks, numbers)
    parts = [
        (level, Step(some_of(block.functions, rows), block.results[rows], block.inputs[rows]))
        for block, own in zip(blocks, numbers, strict=True)
        for rows in groups(levels[own])
        if (level := int(levels[own[rows[0]]])) >= 0
    ]
    return [step for _, step in sorted(parts, key=lambda part: part[0])]


def _levels_without_cycles(problem: Problem, blocks: list[Step], numbers: list[Ints]) -> Ints:
    """A function that is given up to break a cycle has the level -1."""
    definer = np.full(problem.variable_count, -1)
    for block, own in zip(blocks, numbers, strict=True):
        definer[block.results] = own[:, None]
    definer[0] = -1
    cells = [(definer[block.inputs] >= 0).nonzero() for block in blocks]
    needed = np.concatenate([block.inputs[at] for block, at in zip(blocks, cells, strict=True)])
    sources, targets = definer[needed], np.concatenate([own[at[0]] for own, at in zip(numbers, cells, strict=True)])
    count = int(numbers[-1][-1]) + 1
    levels, is_given_up = _levels(count, sources, targets), np.zeros(count, bool)
    if (levels >= 0).all():
        return levels
    # Named variables make the best decisions. Any cycle that is left has a function whose input is not older than its
    # result, which is never so for an auxiliary variable.
    defined, oldest_result = (definer >= 0).nonzero()[0], np.full(count, problem.variable_count)
    np.minimum.at(oldest_result, definer[defined], defined)
    of_named = definer[problem.own_variables()]
    for suspects in of_named[of_named >= 0], targets[needed >= oldest_result[targets]]:
        is_in_cycles = (levels < 0) & (_levels(count, targets, sources) < 0)
        is_given_up[suspects[is_in_cycles[suspects]]] = True
        is_kept = ~is_given_up[sources] & ~is_given_up[targets]
        sources, targets = sources[is_kept], targets[is_kept]
        levels = _levels(count, sources, targets)
    return np.where(is_given_up, -1, levels)


def _levels(count: int, sources: Ints, targets: Ints) -> Ints:
    """For each node of a graph, the length of the longest path to it, or -1 if it lies on or behind a cycle."""
    waiting, degrees = (np.bincount(ends, minlength=count) for ends in (targets, sources))
    starts, targets = starts_of(degrees), targets[sources.argsort(kind="stable")]
    levels, level, ready = np.full(count, -1), 0, (waiting == 0).nonzero()[0]
    while len(ready):
        levels[ready], level = level, level + 1
        reached = targets[spans(starts[ready], degrees[ready])]
        np.subtract.at(waiting, reached, 1)
        ready = unique(reached[waiting[reached] == 0])
    return levels
