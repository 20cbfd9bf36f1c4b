"""The literals that stand for integer variables.

A variable gets each of three encodings when a constraint first asks for it, and clauses keep them in agreement:

- direct, with a literal for each `x = value`
- order, with a literal for each `x >= value`
- binary, with a literal for each digit of `x - low`

Only a *small* variable can have the first two. A comparison of any other with a value is a gate on its digits.
"""

from typing import NamedTuple

import numpy as np

from cpbenchy.encoding import gates
from cpbenchy.encoding.at_most_one import at_most_one
from cpbenchy.encoding.formula import Formula
from cpbenchy.problem import FALSE, TRUE, Linear
from cpbenchy.support.arrays import Ints, Mask, distinct, spans, starts_of, unique

DIRECT, ORDER, BINARY = 1, 2, 4
_MOST_VALUES = 4096  # of a small variable
_LITERALS_FOR_A_VALUE = 20  # a rough guess, by which fewer variables are small if there are very many
_RANGE_BITS = 32  # a small variable's values lie this close together


class Listing(NamedTuple):
    """Several entries for each of some terms, in the order of the terms."""

    owners: Ints
    numbers: Ints
    literals: Ints


class Integers:
    def __init__(self, formula: Formula) -> None:
        self.formula, self.problem = formula, formula.problem
        self._by_variable = np.zeros((3, 0), np.int64)  # its encodings, its first place, its first digit
        # A small variable has a place for each value, and one after them where both literals are false.
        self._by_place, self._place_count = np.zeros((3, 1024), np.int64), 1  # a rising key, `x = value`, `x >= value`
        self._digits = np.array([FALSE])
        self._domain_sizes = np.zeros(0, np.int64)
        self._unfinished: list[Ints] = []
        sizes = np.sort(self.sizes(np.arange(self.problem.variable_count)).clip(max=_MOST_VALUES + 1))
        too_many = sizes[sizes.cumsum() * _LITERALS_FOR_A_VALUE > formula.room]
        self._most_values = max(int(too_many.min(initial=_MOST_VALUES + 1)) - 1, 2)

    def sizes(self, variables: Ints) -> Ints:
        problem = self.problem
        if new := problem.sparse_domains[len(self._domain_sizes) :]:
            counts = [sum(high - low + 1 for low, high in domain) for domain in new]
            self._domain_sizes = np.append(self._domain_sizes, counts)
        sparse = problem.sparse[variables]
        return np.where(sparse, self._domain_sizes[sparse], self.spreads(variables) + 1)

    def spreads(self, variables: Ints) -> Ints:
        return self.problem.high[variables] - self.problem.low[variables]

    def is_small(self, variables: Ints) -> Mask:
        return (self.sizes(variables) <= self._most_values) & (self.spreads(variables) < (1 << _RANGE_BITS) - 1)

    def has(self, variables: Ints, encodings: int) -> Mask:
        """Whether each variable has any of these already."""
        self._by_variable = _with_room(self._by_variable, self.problem.variable_count)
        return self._by_variable[0, variables] & encodings != 0

    # Literals of affine terms

    def equals(self, terms: Linear, values: Ints | int) -> Ints:
        variables, factors = parts_of(terms)
        wanted, rest = np.divmod(values - terms.offset, factors)
        return np.where(rest == 0, self._compared(variables, wanted, DIRECT), FALSE)

    def at_least(self, terms: Linear, values: Ints | int) -> Ints:
        variables, factors = parts_of(terms)
        return self._compared(variables, (values - terms.offset - (factors > 0)) // factors + 1, ORDER) ^ factors >> 63

    def values(self, terms: Linear) -> Listing:
        """Of a flat array of small terms: each value, and the literal for `term = value`."""
        return self._listing(terms, DIRECT)

    def steps(self, terms: Linear) -> Listing:
        """Of a flat array of small terms: each value in rising order, and the literal for `term >= value`."""
        return self._listing(terms, ORDER)

    def digits(self, variables: Ints) -> Ints:
        """A row for each variable, which is `variable - low` as a binary number."""
        self._provide(variables, BINARY)
        widths = bit_lengths(self.spreads(variables))
        columns = np.arange(widths.max(initial=0))
        self.formula.expect(len(variables) * len(columns))
        return self._digits[(self._by_variable[2, variables, None] + columns) * (columns < widths[:, None])]

    def weighted(self, variables: Ints, is_unary: Mask) -> Listing:
        """`variable - low` as weights on literals. They are digits, unless the variable is small and `is_unary`."""
        is_unary = is_unary & self.is_small(variables)
        is_direct = is_unary & self.has(variables, DIRECT) & ~self.has(variables, ORDER)
        parts = []
        for chosen, encoding in (is_direct, DIRECT), (is_unary & ~is_direct, ORDER):
            owners, values, literals = self._listing(Linear.of_variables(variables[chosen]), encoding)
            above = values - self.problem.low[variables[chosen]][owners]
            weights = above if encoding == DIRECT else np.diff(above, prepend=0)
            parts.append([part[above > 0] for part in (chosen.nonzero()[0][owners], weights, literals)])
        owners, columns = (digits := self.digits(variables[~is_unary])).nonzero()
        parts.append([(~is_unary).nonzero()[0][owners], 1 << columns, digits[owners, columns]])
        owners, weights, literals = map(np.concatenate, zip(*parts, strict=True))
        order = owners.argsort(kind="stable")
        return Listing(owners[order], weights[order], literals[order])

    def true_literals(self, values: Ints) -> Ints:
        """Those that hold if the first variables have these values."""
        variables, found = np.arange(len(values)), []
        for encoding, holds in (DIRECT, np.equal), (ORDER, np.greater_equal):
            chosen = variables[self.has(variables, encoding)]
            owners, numbers, literals = self._listing(Linear.of_variables(chosen), encoding)
            found.append(np.where(holds(values[chosen][owners], numbers), literals, ~literals))
        digits = self.digits(chosen := variables[self.has(variables, BINARY)])
        found.append(
            (digits ^ ~gates.digits_of((values - self.problem.low[variables])[chosen], digits.shape[1])).ravel()
        )
        return np.concatenate(found)

    def finish(self) -> None:
        """Make each variable take exactly one value of its domain, where its encodings do not do so together."""
        variables, self._unfinished = unique(np.concatenate([np.zeros(0, np.int64), *self._unfinished])), []
        variables = variables[~self.has(variables, ORDER)]
        direct = variables[self.has(variables, DIRECT)]
        owners, _, literals = self.values(Linear.of_variables(direct))
        self.formula.add_supports(np.full(len(direct), TRUE), owners, literals)
        is_alone = ~self.has(direct, BINARY)
        at_most_one(self.formula, self.sizes(direct[is_alone]), literals[is_alone[owners]])
        self._exclude_gaps(variables[~self.has(variables, DIRECT)])

    def _exclude_gaps(self, variables: Ints) -> None:
        owners, lows, highs = self.problem.intervals(variables)
        digits, base = self.digits(variables)[owners], self.problem.low[variables[owners]]
        next_starts, has_next = np.full(len(owners), FALSE), (owners[1:] == owners[:-1]).nonzero()[0]
        next_starts[has_next] = gates.reaches(self.formula, digits[has_next], lows[has_next + 1] - base[has_next])
        self.formula.add(~gates.reaches(self.formula, digits, highs + 1 - base), next_starts)

    def _compared(self, variables: Ints, values: Ints, encoding: int) -> Ints:
        self.formula.expect(values.size)
        if not (is_small := self.is_small(variables)).all():
            variables, is_small = np.broadcast_to(variables, values.shape), np.broadcast_to(is_small, values.shape)
            literals = np.empty(values.shape, np.int64)
            literals[is_small] = self._compared(variables[is_small], values[is_small], encoding)
            literals[~is_small] = self._compared_in_binary(variables[~is_small], values[~is_small], encoding)
            return literals
        self._provide(variables, encoding)
        above, firsts = values - self.problem.low[variables], self._by_variable[1, variables]
        steps = above.clip(0, self.spreads(variables) + 1)
        keys, places = self._by_place[0, : self._place_count], firsts + steps
        if not (has_holes := self.problem.sparse[variables] != 0).any():
            return np.where((above < 0) & (encoding == DIRECT), FALSE, self._by_place[encoding, places])
        wanted, has_holes = keys[firsts] + steps, np.broadcast_to(has_holes, values.shape)
        places[has_holes] = keys.searchsorted(wanted[has_holes])
        is_missing = (above < 0) | (keys[places] != wanted)
        return np.where(is_missing & (encoding == DIRECT), FALSE, self._by_place[encoding, places])

    def _compared_in_binary(self, variables: Ints, values: Ints, encoding: int) -> Ints:
        above = values - self.problem.low[variables]
        literals = np.where((above < 0) & (encoding == ORDER), TRUE, FALSE)
        inside = ((above >= 0) & (above <= self.spreads(variables))).nonzero()[0]
        firsts, ranks = distinct(np.column_stack([variables[inside], above[inside]]))
        digits, above = self.digits(variables[inside[firsts]]), above[inside[firsts]]
        if encoding == ORDER:
            literals[inside] = gates.reaches(self.formula, digits, above)[ranks]
        else:
            literals[inside] = gates.every(self.formula, digits ^ ~gates.digits_of(above, digits.shape[1]))[ranks]
        return literals

    def _listing(self, terms: Linear, encoding: int) -> Listing:
        variables, factors = parts_of(terms)
        self._provide(variables, encoding)
        owners, ranks = self.formula.ranges(sizes := self.sizes(variables))
        firsts, signs = self._by_variable[1, variables], (factors >> 63)[owners]
        places = (firsts + sizes * (factors < 0))[owners] + (ranks ^ signs)  # backwards where the factor is negative
        values = self._by_place[0, places] + (self.problem.low[variables] - self._by_place[0, firsts])[owners]
        literals = (
            self._by_place[DIRECT, places] if encoding == DIRECT else self._by_place[ORDER, places - signs] ^ signs
        )
        return Listing(owners, values * factors[owners] + terms.offset[owners], literals)

    # Making the encodings

    def _provide(self, variables: Ints, encoding: int) -> None:
        if not (is_new := ~self.has(variables, encoding)).any():
            return
        new = unique(variables[is_new])
        self._list_values(new[self.is_small(new) & (self._by_variable[1, new] == 0)])
        new = new[~self.has(new, encoding)]
        self._by_variable[0, new] |= encoding
        self._unfinished.append(new)
        if encoding == BINARY:
            self._set_digits(new, self.formula.fresh(int(bit_lengths(self.spreads(new)).sum())))
        else:
            self._make_unary(new, encoding)
        if encoding != BINARY:
            self._link_order(new[self.has(new, DIRECT) & self.has(new, ORDER)])
        if encoding != ORDER:
            self._link_digits(new[self.has(new, DIRECT) & self.has(new, BINARY)])
        self._provide(new[self.has(new, ORDER) & self.has(new, BINARY)], DIRECT)  # which links the two

    def _list_values(self, variables: Ints) -> None:
        """One literal serves all three encodings of a variable with two values."""
        sizes, start = self.sizes(variables), self._place_count
        self.formula.expect(sizes.sum())
        owners, lows, highs = self.problem.intervals(variables)
        order = owners.argsort(kind="stable")
        owners, lows, highs, low = owners[order], lows[order], highs[order], self.problem.low[variables]
        lengths = highs - lows + 1 + (highs == self.problem.high[variables[owners]])
        bases = self._by_place[0, start - 1] + 1 + starts_of(self.spreads(variables) + 2)
        self._place_count += int(lengths.sum())
        self._by_place = _with_room(self._by_place, self._place_count)
        self._by_place[0, start : self._place_count] = spans((bases - low)[owners] + lows, lengths)
        self._by_variable[1, variables] = firsts = start + starts_of(sizes + 1)
        self._by_place[ORDER, firsts] = TRUE
        self._by_place[DIRECT, firsts[sizes == 1]] = TRUE
        pairs, firsts = variables[sizes == 2], firsts[sizes == 2]
        spreads = self.spreads(pairs)
        upper = self.formula.fresh_where((self.problem.low[pairs] != 0) | (spreads != 1), pairs)
        self._by_place[DIRECT, firsts], self._by_place[1:, firsts + 1] = ~upper, upper
        owners, columns = self.formula.ranges(bit_lengths(spreads))
        self._set_digits(pairs, upper[owners] * (spreads[owners] >> columns & 1))
        self._by_variable[0, variables[sizes <= 2]] = DIRECT | ORDER | BINARY

    def _set_digits(self, variables: Ints, literals: Ints) -> None:
        if len(variables):
            self._by_variable[2, variables] = len(self._digits) + starts_of(bit_lengths(self.spreads(variables)))
            self._digits = np.concatenate([self._digits, literals])

    def _make_unary(self, variables: Ints, encoding: int) -> None:
        """The two unary encodings share the literals for the least and the greatest value."""
        firsts, sizes, (_, equal, above) = self._by_variable[1, variables], self.sizes(variables), self._by_place
        is_first = ~self.has(variables, DIRECT + ORDER - encoding)
        lowest, highest = firsts[is_first], (firsts + sizes - 1)[is_first]
        equal[lowest] = self.formula.fresh(len(lowest))
        above[lowest + 1] = ~equal[lowest]
        equal[highest] = above[highest] = self.formula.fresh(len(highest))
        inner = spans(firsts + 1, sizes - 2) if encoding == DIRECT else spans(firsts + 2, sizes - 3)
        self._by_place[encoding, inner] = self.formula.fresh(len(inner))
        if encoding == ORDER:
            places = spans(firsts + 1, sizes - 2)
            self.formula.add(above[places], ~above[places + 1])

    def _link_order(self, variables: Ints) -> None:
        places, (_, equal, above) = (
            spans(self._by_variable[1, variables] + 1, self.sizes(variables) - 2),
            self._by_place,
        )
        self.formula.add(~equal[places], np.stack([above[places], ~above[places + 1]]))
        self.formula.add(equal[places], ~above[places], above[places + 1])

    def _link_digits(self, variables: Ints) -> None:
        owners, values, literals = self.values(Linear.of_variables(variables) - self.problem.low[variables])
        digits = self.digits(variables)
        self.formula.expect(len(owners) * digits.shape[1])
        self.formula.add(~literals[:, None], digits[owners] ^ ~gates.digits_of(values, digits.shape[1]))


def parts_of(terms: Linear) -> tuple[Ints, Ints]:
    """The variable of each affine term, and its factor, which is never 0."""
    terms = terms.padded(1)
    variables, factors = terms.variables[..., 0], terms.coefficients[..., 0]
    return (variables, factors) if factors.all() else (variables * (factors != 0), factors + (factors == 0))


def bit_lengths(numbers: Ints) -> Ints:
    return (1 << np.arange(63)).searchsorted(numbers, "right")


def _with_room(table: Ints, columns: int) -> Ints:
    if columns <= table.shape[1]:
        return table
    larger = np.zeros((len(table), 2 * columns), np.int64)
    larger[:, : table.shape[1]] = table
    return larger
