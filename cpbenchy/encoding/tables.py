"""Tables and automata. Each value needs a support, so unit propagation removes all values that have none."""

import numpy as np

from cpbenchy.encoding.formula import Formula
from cpbenchy.encoding.integers import Integers, parts_of
from cpbenchy.problem import FALSE, TRUE, Linear
from cpbenchy.support.arrays import Ints, Mask, distinct, groups, side_by_side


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
    places = np.zeros(len(tuples), np.int64)
    columns = [_Column(integers, terms[:, i, None], places, tuples[:, i], stars[:, i]) for i in range(tuples.shape[1])]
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
    """The cells of one column of a table, or of several end to end, with the terms of each constraint."""

    def __init__(self, integers: Integers, terms: Linear, places: Ints, cells: Ints, stars: Mask) -> None:
        """`places` says for each cell which of a constraint's terms it is about."""
        self._integers, self._terms, self._stars = integers, terms, stars
        places, cells = places[~stars], cells[~stars].astype(np.int64)
        firsts, self.ranks = distinct(np.column_stack([places, cells]))
        self._places, self._values = places[firsts], cells[firsts]
        self.literals = integers.equals(terms[:, self._places], self._values)

    def cells(self) -> Ints:
        """For each constraint and cell, whether the term matches."""
        if not self._stars.any():
            return self.literals[:, self.ranks]
        cells = np.full((len(self._terms), len(self._stars)), TRUE)
        cells[:, ~self._stars] = self.literals[:, self.ranks]
        return cells

    def exclude_other_values(self) -> None:
        if self._stars.any():
            return
        integers, (variables, _) = self._integers, parts_of(self._terms)
        if not (is_small := integers.is_small(variables)).all():
            integers.formula.add_supports(np.where(is_small, FALSE, TRUE), self._places, self.literals)
        if np.count_nonzero(self.literals) < integers.sizes(variables).sum(dtype=float) or not is_small.all():
            owners, values, literals = integers.values(self._terms[is_small])
            pairs = np.append(self._places, is_small.nonzero()[1][owners]), np.append(self._values, values)
            listed, found = np.split(distinct(np.column_stack(pairs))[1], [len(self._values)])
            integers.formula.add(~literals[~np.isin(found, listed)])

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
    layers = _useful_transitions(formula, transitions, finals, length)
    if not (length and all(map(len, layers))):
        return formula.add(np.array([TRUE if not length and 0 in finals else FALSE]))
    positions = np.arange(length).repeat(list(map(len, layers)))
    formula.expect(count * len(positions))
    sources, values, targets = transitions[np.concatenate(layers)].T
    nodes = distinct(np.column_stack([np.append(positions, positions + 1), np.append(sources, targets)]))[1]
    sources, targets = nodes.reshape(2, -1)
    states = side_by_side(np.array([TRUE]), formula.fresh(count, int(nodes.max())))
    # A transition that is the only one out of its state, or into it, needs no literal of its own.
    as_source = np.bincount(sources)[sources] == 1
    as_target = (np.bincount(targets)[targets] == 1) & ~as_source
    is_own = np.broadcast_to(~as_source & ~as_target, (count, len(values)))
    taken = formula.fresh_where(is_own, states[:, np.where(as_source, sources, targets)])
    for ends, is_other in (sources, ~as_source), (targets, ~as_target):
        firsts, ranks = distinct(ends := ends[is_other])
        formula.add(~taken[:, is_other], states[:, ends])
        formula.add_supports(states[:, ends[firsts]], ranks, taken[:, is_other])
    column = _Column(integers, Linear.of_variables(words), positions, values, np.zeros(len(values), bool))
    formula.add(~taken, column.cells())
    column.require_supports(taken)
    column.exclude_other_values()


def _useful_transitions(formula: Formula, transitions: Ints, finals: Ints, length: int) -> list[Ints]:
    """For each position, those that lie on a path from the start to a final state."""
    sources, _, targets = transitions.T
    size = max(transitions[:, ::2].max(initial=0), finals.max(initial=0)) + 1
    layers, states, count = [], np.array([0]), 0
    for _ in range(length):
        layers.append(np.bincount(states, minlength=size)[sources].nonzero()[0])
        formula.expect(count := count + len(layers[-1]))
        states = targets[layers[-1]]
    states = finals
    for position, layer in reversed(list(enumerate(layers))):
        layers[position] = layer[np.bincount(states, minlength=size)[targets[layer]] > 0]
        states = sources[layers[position]]
    return layers
