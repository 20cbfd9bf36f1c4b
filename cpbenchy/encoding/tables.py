"""Tables and automata. Each value needs a support, so unit propagation removes all values that have none."""

import numpy as np

from cpbenchy.encoding.integers import Integers, parts_of
from cpbenchy.problem import FALSE, TRUE, Linear
from cpbenchy.support.arrays import Ints, Mask, distinct, groups, side_by_side, unique


def table(integers: Integers, variables: Ints, tuples: Ints, allowed: bool) -> None:
    short_table(integers, Linear.of_variables(variables), tuples, np.zeros(tuples.shape, bool), allowed)


def element(integers: Integers, result: Ints, position: Linear, items: Linear) -> None:
    scopes = Linear.concatenate([position[:, None], Linear.of_variables(result)[:, None]])
    is_shared = not items.offset.strides[0]
    for rows in [np.arange(len(result))] if is_shared else groups(items.offset):
        pairs = np.column_stack([np.arange(items.shape[1]), items.offset[rows[0]]])
        short_table(integers, scopes[rows], pairs, np.zeros(pairs.shape, bool), True)


def short_table(integers: Integers, terms: Linear, tuples: Ints, stars: Mask, allowed: bool) -> None:
    formula = integers.formula
    formula.expect(len(terms) * tuples.size)
    if not len(tuples):
        return formula.add(np.array([FALSE if allowed else TRUE]))
    columns = [_Column(integers, terms[:, i], tuples[:, i], stars[:, i]) for i in range(tuples.shape[1])]
    if not allowed:
        return formula.add_along(~np.stack([column.cells() for column in columns], axis=-1))
    for column in columns:
        column.exclude_other_values()
    if len(columns) <= 2 and not stars.any():
        for one, other in zip(columns, columns[::-1], strict=True) if len(columns) == 2 else ():
            formula.add_supports(one.literals, one.ranks, other.cells())
        return
    # A column that has each value only once tells which tuple is taken.
    key = next((column for column in columns if column.literals.shape[1] == len(tuples)), None)
    if key:
        taken = key.cells()
    else:
        taken = formula.fresh_where(np.all([column.cells() != FALSE for column in columns], axis=0), FALSE)
        formula.add_along(taken)
    for column in columns:
        if column is not key:
            formula.add(~taken, column.cells())
            column.require_supports(taken)


class _Column:
    """One column of a table, with the term that it has in each constraint."""

    def __init__(self, integers: Integers, terms: Linear, cells: Ints, stars: Mask) -> None:
        self._integers, self._terms, self._stars = integers, terms, stars
        firsts, self.ranks = distinct(cells[~stars])
        self._values = cells[~stars][firsts].astype(np.int64)
        self.literals = integers.equals(terms[:, None], self._values)

    def cells(self) -> Ints:
        """For each constraint and tuple, whether the term matches."""
        if not self._stars.any():
            return self.literals[:, self.ranks]
        cells = np.full((len(self._terms), len(self._stars)), TRUE)
        cells[:, ~self._stars] = self.literals[:, self.ranks]
        return cells

    def exclude_other_values(self) -> None:
        if not self._stars.any():
            integers = self._integers
            is_small = integers.is_small(parts_of(self._terms)[0])
            _, values, literals = integers.values(self._terms[is_small])
            integers.formula.add(~literals[self._values.take(self._values.searchsorted(values), mode="clip") != values])
            integers.formula.add_along(self.literals[~is_small])

    def require_supports(self, taken: Ints) -> None:
        formula, owners, supports = self._integers.formula, self.ranks, taken[:, ~self._stars]
        if self._stars.any():  # one literal stands for all tuples with a star, and supports each value
            starred = formula.fresh(len(taken), 1)
            formula.add_along(side_by_side(~starred, taken[:, self._stars]))
            owners = np.append(owners, np.arange(len(self._values)))
            supports = side_by_side(supports, starred.repeat(len(self._values), axis=1))
        formula.add_supports(self.literals, owners, supports)


def automaton(integers: Integers, words: Ints, transitions: Ints, finals: Ints) -> None:
    """A literal for each state and each transition at each position. The automaton need not be deterministic."""
    formula, (count, length) = integers.formula, words.shape
    layers = _useful_transitions(transitions, finals, length)
    if not (all(map(len, layers)) if length else 0 in finals):
        return formula.add(np.array([FALSE]))
    formula.expect(count * sum(map(len, layers)))
    states = np.full((count, 1), TRUE)
    for position, (sources, values, targets) in enumerate(transitions[layer].T for layer in layers):
        column = _Column(integers, Linear.of_variables(words[:, position]), values, np.zeros(len(values), bool))
        sources, targets = distinct(sources)[1], distinct(targets)[1]
        # A transition that is the only one out of its state, or into it, needs no literal of its own.
        is_only_exit, is_only_entry = np.bincount(sources)[sources] == 1, np.bincount(targets)[targets] == 1
        taken = formula.fresh_where(np.broadcast_to(~is_only_exit, (count, len(values))), states[:, sources])
        following = np.full((count, targets.max() + 1), FALSE)
        following[:, targets[is_only_entry]] = taken[:, is_only_entry]
        joins = unique(targets[~is_only_entry])
        following[:, joins] = formula.fresh(count, len(joins))
        for ends, owners, is_shared in (states, sources, ~is_only_exit), (following, targets, ~is_only_entry):
            firsts, ranks = distinct(owners[is_shared])
            formula.add(~taken[:, is_shared], ends[:, owners[is_shared]])
            formula.add_supports(ends[:, owners[is_shared][firsts]], ranks, taken[:, is_shared])
        formula.add(~taken, column.cells())
        column.require_supports(taken)
        column.exclude_other_values()
        states = following


def _useful_transitions(transitions: Ints, finals: Ints, length: int) -> list[Ints]:
    """For each position, those that lie on a path from the start to a final state."""
    sources, _, targets = transitions.T
    size = max(transitions[:, ::2].max(initial=0), finals.max(initial=0)) + 1
    layers, states = [], np.array([0])
    for _ in range(length):
        layers.append(np.bincount(states, minlength=size)[sources].nonzero()[0])
        states = targets[layers[-1]]
    states = finals
    for position, layer in reversed(list(enumerate(layers))):
        layers[position] = layer[np.bincount(states, minlength=size)[targets[layer]] > 0]
        states = sources[layers[position]]
    return layers
