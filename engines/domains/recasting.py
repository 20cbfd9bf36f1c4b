"""A Problem with only the forms that have propagators, and a plain variable for each operand."""

import numpy as np

from cpbenchy.flatten.lowering import lowered
from cpbenchy.problem import Linear, Problem
from cpbenchy.problem import constraints as kinds
from cpbenchy.problem.constraints import BASIC_KINDS
from cpbenchy.support.arrays import Ints, distinct, unique

_WITH_PROPAGATORS = BASIC_KINDS - {kinds.Soft, kinds.Implications, kinds.Element, kinds.Automaton, kinds.NoOverlap}
_ZERO = ((0, 0),)
_MOST_TUPLES_TO_COMPLEMENT = 100_000


class Recast:
    """The variables of the original keep their numbers."""

    def __init__(self, original: Problem) -> None:
        original = lowered(original, _WITH_PROPAGATORS)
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
            case kinds.Operation(operator, result, left, right):
                add(kinds.Operation(operator, result, self._plain(left), self._plain(right)))
            case kinds.Maximum(result, terms):
                add(kinds.Maximum(result, self._plain(terms)))
            case kinds.AllDifferent(terms):
                add(kinds.AllDifferent(self._plain(terms)))
            case kinds.Table(variables, tuples, False):
                add(self._as_supports(variables, tuples) or constraint)
            case kinds.Arcs(literals, tails, heads):
                for row in literals:
                    self._add_circuit(row, tails, heads)
            case kinds.Cumulative(tasks, demands, capacity, present):
                add(
                    kinds.Cumulative(kinds.Intervals(*map(self._plain, tasks)), demands, self._plain(capacity), present)
                )
            case _:
                add(constraint)

    def _as_supports(self, variables: Ints, conflicts: Ints) -> kinds.Table | None:
        """A table of allowed tuples propagates more than one of forbidden tuples."""
        low, high = self.problem.low[variables].min(axis=0), self.problem.high[variables].max(axis=0)
        if np.prod(high - low + 1, dtype=float) > min(_MOST_TUPLES_TO_COMPLEMENT, 100 * len(conflicts) + 100):
            return None
        is_allowed = np.ones(high - low + 1, bool)
        is_allowed[tuple((conflicts[((conflicts >= low) & (conflicts <= high)).all(axis=1)] - low).T)] = False
        return kinds.Table(variables, np.argwhere(is_allowed) + low, True)

    def _add_circuit(self, literals: Ints, tails: Ints, heads: Ints) -> None:
        tails, heads = distinct(np.concatenate([tails, heads]))[1].reshape(2, -1)
        count, arcs = int(max(tails.max(), heads.max())) + 1, Linear.of_literals(literals)
        for ends in tails, heads:
            order, degrees = np.argsort(ends, kind="stable"), np.bincount(ends, minlength=count)
            for degree in unique(degrees):
                chosen = order[degrees[ends[order]] == degree].reshape((degrees == degree).sum(), degree)
                self._equal(arcs[chosen].sum() - 1)
        length = int(self._variables((count - arcs[tails == heads].sum())[None])[0])
        self.cycle_lengths[len(self.problem.constraints)] = length
        is_real = tails != heads
        self.problem.add(kinds.Arcs(literals[None, is_real], tails[is_real], heads[is_real]))
