"""A Problem with only the forms that have propagators: each operand is a plain variable, and automata are tables."""

import numpy as np

from cpbenchy.engines.clausal import rows_of
from cpbenchy.flatten.formulas import any_of, compare
from cpbenchy.flatten.logic import require
from cpbenchy.problem import Linear, Problem
from cpbenchy.problem import constraints as kinds
from cpbenchy.support.arrays import Ints, distinct, groups, unique

_ZERO = ((0, 0),)
_MOST_TUPLES_TO_COMPLEMENT = 100_000


class Recast:
    """The variables of the original keep their numbers."""

    def __init__(self, original: Problem) -> None:
        self.problem = original.copy()
        self.problem.constraints = []
        self.cycle_lengths: dict[int, int] = {}  # by the circuit's place among the constraints
        for constraint in original.constraints:
            self._add(constraint)
        objective = Linear.of(0) if original.objective is None else original.objective.merged()
        self.objective = -objective if original.maximize else objective
        self.cost = int(self._variables(self.objective[None])[0])

    def _variables(self, linear: Linear) -> Ints:
        flat = linear.reshape(-1).padded(max(linear.width, 1))
        variables = flat.variables[:, 0].copy()
        is_other = (flat.offset != 0) | (flat.coefficients[:, 0] != 1) | flat.coefficients[:, 1:].any(axis=1)
        if is_other.any():
            variables[is_other] = self.problem.add_variables(
                (int(is_other.sum()),), *self.problem.bounds(flat[is_other])
            )
            self._equal(flat[is_other] - Linear.of_variables(variables[is_other]))
        return variables.reshape(linear.shape)

    def _plain(self, linear: Linear) -> Linear:
        return Linear.of_variables(self._variables(linear))

    def _equal(self, differences: Linear) -> None:
        self.problem.add(kinds.LinearRows(np.empty((len(differences), 0), np.int64), differences, _ZERO))

    def _add(self, constraint: kinds.Constraint) -> None:
        add = self.problem.add
        match constraint:
            case kinds.Soft():
                self._add(constraint.relaxed())
            case kinds.Implications():
                add(kinds.Clauses(rows_of(constraint)))
            case kinds.Operation(operator, result, left, right):
                add(kinds.Operation(operator, result, self._plain(left), self._plain(right)))
            case kinds.Maximum(result, terms):
                add(kinds.Maximum(result, self._plain(terms)))
            case kinds.AllDifferent(terms):
                add(kinds.AllDifferent(self._plain(terms)))
            case kinds.Element(result, position, items):
                scopes = np.column_stack([self._variables(position), result])
                for rows in groups(items.offset):
                    pairs = np.column_stack([np.arange(items.shape[1]), items.offset[rows[0]]])
                    add(kinds.Table(scopes[rows], pairs, True))
            case kinds.Table(variables, tuples, False):
                add(self._as_supports(variables, tuples) or constraint)
            case kinds.Automaton():
                self._add_automata(*constraint)
            case kinds.Circuit():
                self._add_circuit(constraint)
            case kinds.NoOverlap():
                self._add_orders(constraint)
            case kinds.Cumulative(tasks, demands, capacity, present):
                add(
                    kinds.Cumulative(kinds.Intervals(*map(self._plain, tasks)), demands, self._plain(capacity), present)
                )
            case _:
                add(constraint)

    def _add_orders(self, boxes: kinds.NoOverlap) -> None:
        """Of two boxes that are present, one ends before the other starts, in some dimension."""
        first, second = np.triu_indices(boxes.present.shape[1], 1)
        orders = [
            compare(ends[:, a], "le", starts[:, b])
            for starts, _, ends in boxes.dimensions
            for a, b in ((first, second), (second, first))
        ]
        require(self.problem, any_of(~boxes.present[:, first], ~boxes.present[:, second], *orders))

    def _as_supports(self, variables: Ints, conflicts: Ints) -> kinds.Table | None:
        """A table of allowed tuples propagates more than one of forbidden tuples."""
        low, high = self.problem.low[variables].min(axis=0), self.problem.high[variables].max(axis=0)
        if np.prod(high - low + 1, dtype=float) > min(_MOST_TUPLES_TO_COMPLEMENT, 100 * len(conflicts) + 100):
            return None
        is_allowed = np.ones(high - low + 1, bool)
        is_allowed[tuple((conflicts[((conflicts >= low) & (conflicts <= high)).all(axis=1)] - low).T)] = False
        return kinds.Table(variables, np.argwhere(is_allowed) + low, True)

    def _add_automata(self, words: Ints, transitions: Ints, finals: Ints) -> None:
        count, length = words.shape
        highs = np.append(0, np.full(length, transitions[:, ::2].max(initial=0)))
        states = self.problem.add_variables((count, length + 1), 0, highs)
        self.problem.add(
            kinds.Table(np.stack([states[:, :-1], words, states[:, 1:]], axis=-1).reshape(-1, 3), transitions, True)
        )
        self.problem.add(kinds.Table(states[:, -1:], finals[:, None], True))

    def _add_circuit(self, circuit: kinds.Circuit) -> None:
        tails, heads = distinct(np.concatenate([circuit.tails, circuit.heads]))[1].reshape(2, -1)
        count, arcs = int(max(tails.max(), heads.max())) + 1, Linear.of_literals(circuit.literals)
        for ends in tails, heads:
            order, degrees = np.argsort(ends, kind="stable"), np.bincount(ends, minlength=count)
            for degree in unique(degrees):
                chosen = order[degrees[ends[order]] == degree].reshape((degrees == degree).sum(), degree)
                self._equal(arcs[chosen].sum() - 1)
        length = int(self._variables((count - arcs[tails == heads].sum())[None])[0])
        self.cycle_lengths[len(self.problem.constraints)] = length
        is_real = tails != heads
        self.problem.add(kinds.Circuit(tails[is_real], heads[is_real], circuit.literals[is_real]))
