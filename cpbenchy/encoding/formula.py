"""The clauses and rows that an encoding has made so far.

While it is being made, its literals are 0/1 variables of a copy of the Problem, beside the integer ones. So an encoder
can use all of `cpbenchy.flatten`. The variables get their final numbers when the clauses are taken out.
"""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from cpbenchy.problem import FALSE, TRUE, Linear, Problem
from cpbenchy.problem.constraints import Clauses, Constraint, LinearRows
from cpbenchy.problem.domain import Domain
from cpbenchy.problem.evaluation import count_true
from cpbenchy.problem.linear import weighted_sum
from cpbenchy.support.arrays import Ints, Mask, as_rows, groups, ragged_rows, spans, starts_of


class NoRoom(Exception):
    """The formula would get more literals than its limit allows."""


class Formula:
    def __init__(self, problem: Problem, limit: float, keeps_sums: bool) -> None:
        self.problem, self.room, self.keeps_sums = problem.copy(), limit, keeps_sums
        self.problem.constraints = []
        self.output = Problem()
        self._clauses: dict[int, list[Any]] = defaultdict(list)  # by their length
        self._rows: list[tuple[Ints, Ints, Ints, Domain]] = []
        self._aliases: list[tuple[Ints, Ints]] = []
        self._numbers = np.zeros(0, np.int64)  # for each 0/1 variable, its literal in the output

    def fresh(self, *shape: int) -> Ints:
        self.expect(math.prod(shape))
        return self.problem.add_variables(shape)

    def fresh_where(self, is_needed: Mask, others: Ints | int) -> Ints:
        literals = np.array(np.broadcast_to(others, is_needed.shape))
        literals[is_needed] = self.fresh(int(np.count_nonzero(is_needed)))
        return literals

    def expect(self, literals: float) -> None:
        """Call this before making an array of that size."""
        if literals > self.room:
            raise NoRoom

    def ranges(self, counts: Ints) -> tuple[Ints, Ints]:
        """For each i and each j below `counts[i]`: i and j."""
        self.expect(counts.sum(dtype=float))
        return np.arange(len(counts)).repeat(counts), spans(np.zeros_like(counts), counts)

    def add(self, *literals: Ints | int) -> None:
        """A clause for each index of these arrays, which broadcast."""
        columns = np.broadcast_arrays(*literals)
        self.expect(columns[0].size)
        is_open = columns[0] != TRUE
        for column in columns[1:]:
            is_open &= column != TRUE
        self._spend((count := int(np.count_nonzero(is_open))) * len(columns))
        if count:
            block = np.empty((count, len(columns)), np.int32)
            for place, column in enumerate(columns):
                block[:, place] = column.ravel() if count == column.size else column[is_open]
            self._clauses[len(columns)].append(block)

    def add_along(self, literals: Ints) -> None:
        """The last axis holds the literals of a clause."""
        self._spend(literals.size)
        if len(rows := as_rows(literals)):
            self._clauses[rows.shape[1]].append(rows.astype(np.int32))

    def add_supports(self, heads: Ints, owners: Ints, literals: Ints) -> None:
        """Each head implies one of the literals that it owns. Axes before the last are for further such sets."""
        counts, order = np.bincount(owners, minlength=heads.shape[-1]), owners.argsort(kind="stable")
        for rows, places in ragged_rows(starts_of(counts), counts):
            self.add_along(np.concatenate([~heads[..., rows, None], literals[..., order[places]]], axis=-1))

    def add_sums(self, literals: Ints, weights: Ints, offsets: Ints, domain: Domain) -> None:
        """Pseudo-Boolean constraints, one for each row."""
        self._spend(literals.size)
        self._rows.append((literals, weights, offsets, domain))

    def replace(self, variables: Ints, literals: Ints) -> None:
        """These variables are those literals, which are the encoder's own and are never replaced themselves."""
        self._aliases.append((variables, literals))

    def take(self) -> list[Constraint]:
        """All that has been added since the last call, on the variables of `output`."""
        self._number_new_variables()
        table, by_length = np.concatenate([self._numbers, ~self._numbers[::-1]]), defaultdict(list)
        while self._clauses:
            for block in self._joined(self._clauses.popitem()[1]):
                for part in _without_constants(table[block]):
                    by_length[part.shape[1]].append(part)
        taken: list[Constraint] = [Clauses(part) for length in sorted(by_length) for part in by_length[length]]
        for literals, weights, offsets, domain in self._rows:
            sums = weighted_sum(table[literals], weights, offsets)
            taken.append(LinearRows(np.empty((len(sums), 0), np.int64), sums, domain))
        self._rows = []
        return taken

    def numbered(self, literals: Ints) -> Ints:
        """After `take`, the same literals in `output`."""
        signs = literals >> 63
        return self._numbers[literals ^ signs] ^ signs

    def numbered_sum(self, literals: Ints, weights: Ints, offset: int) -> Linear:
        return weighted_sum(self.numbered(literals), weights, offset).merged()

    def _spend(self, literals: int) -> None:
        self.expect(literals)
        self.room -= literals

    def _number_new_variables(self) -> None:
        known, low, high = len(self._numbers), self.problem.low, self.problem.high
        is_free = (low == 0) & (high == 1)
        meant = np.arange(len(low))
        if self._aliases:
            variables, literals = map(np.concatenate, zip(*self._aliases, strict=True))
            meant[variables[is_free[variables]]] = literals[is_free[variables]]
            is_other = meant[variables] != literals  # it is fixed, or has several definitions
            self.add(variables[is_other], ~literals[is_other])
            self.add(~variables[is_other], literals[is_other])
            is_free[variables], self._aliases = False, []
        numbers = np.where(low[known:] == 1, TRUE, FALSE)
        numbers[is_free[known:]] = self.output.add_variables((int(is_free[known:].sum()),))
        self._numbers = np.concatenate([self._numbers, numbers])
        self._numbers = self.numbered(meant)

    @staticmethod
    def _joined(blocks: list[Any]) -> Iterator[Ints]:
        """Few blocks, of a size that fits in the cache."""
        whole = np.concatenate(blocks)
        blocks.clear()
        step = (1 << 20) // (whole.shape[1] + 1) + 1
        return (whole[start : start + step] for start in range(0, len(whole), step))


def is_constant(literals: Ints) -> Mask:
    return (literals == TRUE) | (literals == FALSE)


def _without_constants(clauses: Ints) -> Iterator[Ints]:
    if (has_some := count_true(is_constant(clauses)) > 0).any():
        clauses, rest = clauses[~has_some], clauses[has_some]
        rest = rest[count_true(rest == TRUE) == 0]
        for rows in groups(count_true(rest != FALSE)):
            block = rest[rows]
            yield block[block != FALSE].reshape(len(rows), -1)
    if len(clauses):
        yield clauses
