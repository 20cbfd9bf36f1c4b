"""Linear constraints. Short ones become clauses on the literals of values here, and the others bounded sums."""

from collections.abc import Iterator

import numpy as np

from cpbenchy.encoding import gates
from cpbenchy.encoding.formula import Formula
from cpbenchy.encoding.integers import DIRECT, ORDER, Integers, parts_of
from cpbenchy.encoding.sums import Sums
from cpbenchy.flatten.arithmetic import variables_of
from cpbenchy.flatten.lowering import decompose
from cpbenchy.problem import TRUE, Linear
from cpbenchy.problem.constraints import LinearRows, Reified
from cpbenchy.problem.domain import INFINITY, Domain, complement
from cpbenchy.problem.evaluation import count_true
from cpbenchy.support.arrays import Ints, Mask, groups, side_by_side

_MOST_PAIRS = 1000  # of values, for which `=` or `!=` on three variables is encoded value by value


def reified(integers: Integers, result: Ints, sums: Linear, domain: Domain, relied_on: tuple[bool, ...]) -> None:
    """The result of comparing an integer variable with a value is that value's literal."""
    is_own, is_negated = np.zeros(len(result), bool), len(domain) == 2
    inner = complement(domain) if is_negated else domain
    if sums.width == 1 and sums.coefficients.dtype != object and len(inner) == 1:
        ((low, high),) = inner
        if low == high or (low == -INFINITY) != (high == INFINITY):
            is_own = integers.sizes(parts_of(sums)[0]) > 2
    if is_own.any():
        if low == high:
            literals = integers.equals(sums[is_own], low)
        else:
            literals = (
                integers.at_least(sums[is_own], low) if high == INFINITY else integers.at_least(-sums[is_own], -high)
            )
        integers.formula.replace(result[is_own], ~literals if is_negated else literals)
    if not is_own.all():
        decompose(integers.problem, Reified(result[~is_own], sums[~is_own], domain, relied_on))


def linear_rows(integers: Integers, conditions: Ints, sums: Linear, domain: Domain) -> Iterator[Sums]:
    """Yields what is left to encode."""
    guards, sums = _guards(integers.formula, conditions), _exact(integers, sums)
    is_live = (integers.spreads(sums.variables) > 0) & (sums.coefficients != 0)
    offsets = sums.offset + (sums.coefficients * integers.problem.low[sums.variables] * ~is_live).sum(axis=1)
    counts = count_true(is_live).astype(np.int64)
    for rows in groups(counts.clip(max=4)):
        width = int(counts[rows].max())
        places = rows[:, None], (~is_live[rows]).argsort(axis=1, kind="stable")[:, :width]
        part = Linear(sums.variables[places] * is_live[places], sums.coefficients[places], offsets[rows])
        yield from _rows_alike(integers, guards[rows], part, domain)


def _guards(formula: Formula, conditions: Ints) -> Ints:
    """One literal for each row, which its conditions imply."""
    if conditions.shape[1] < 2:
        return conditions[:, 0] if conditions.shape[1] else np.full(len(conditions), TRUE)
    guards = formula.fresh(len(conditions))
    formula.add_along(side_by_side(~conditions, guards[:, None]))
    return guards


def _exact(integers: Integers, sums: Linear) -> Linear:
    """The sums with Python's integers if 64 bits could overflow, and otherwise with 64-bit ones."""
    problem = integers.problem
    sizes = np.maximum(np.maximum(-problem.low[sums.variables], problem.high[sums.variables]), 1)
    exact = object if object in (sums.coefficients.dtype, sums.offset.dtype) else float
    reach = (np.abs(sums.coefficients).astype(exact) * sizes).sum(axis=1) + np.abs(sums.offset)
    kind = object if reach.max() >= INFINITY // 8 else np.int64
    return Linear(sums.variables, sums.coefficients.astype(kind, copy=False), sums.offset.astype(kind, copy=False))


def _rows_alike(integers: Integers, guards: Ints, sums: Linear, domain: Domain) -> Iterator[Sums]:
    is_narrow, gaps = sums.coefficients.dtype != object, complement(domain)
    if is_narrow and 0 < sums.width <= 3 and (_is_point(domain) or _is_point(gaps)):
        is_direct = _suits_values(integers, sums.variables, _is_point(domain))
        if is_direct.any():
            encode, value = (_equal, domain[0][0]) if _is_point(domain) else (_unequal, gaps[0][0])
            encode(integers, guards[is_direct], sums[is_direct], value)
            guards, sums = guards[~is_direct], sums[~is_direct]
    if is_narrow and sums.width == 2 and _is_point(gaps):
        lows = sums.value(integers.problem.low)
        is_aligned = (sums.coefficients.sum(axis=1) == 0) & (lows == gaps[0][0])  # equal digits are what is forbidden
        gates.require_different(
            integers.formula, guards[is_aligned], *map(integers.digits, sums.variables[is_aligned].T)
        )
        guards, sums = guards[~is_aligned], sums[~is_aligned]
    if not len(guards):
        return
    if is_narrow and sums.width <= 1:
        low, high = np.array(gaps, np.int64).reshape(-1, 2).T
        terms = sums[:, None]
        integers.formula.add(~guards[:, None], ~integers.at_least(terms, low), integers.at_least(terms, high + 1))
    elif len(domain) == 1:
        yield _bounded(integers, guards, sums, *domain[0])
    elif len(domain) > 2 and is_narrow:
        totals = Linear.of_variables(variables_of(integers.problem, sums))
        integers.problem.add(LinearRows(guards[:, None], totals, domain))
    else:
        for interval, chosen in zip(domain, one_of(integers.formula, guards, len(domain)).T, strict=True):
            yield _bounded(integers, chosen, sums, *interval)


def one_of(formula: Formula, guards: Ints, count: int) -> Ints:
    """A row of new literals for each guard, which implies one of them."""
    if count == 2 and (guards == TRUE).all():
        return formula.fresh(len(guards), 1) ^ np.array([0, TRUE])
    choices = formula.fresh(len(guards), count)
    formula.add_along(side_by_side(~guards[:, None], choices))
    return choices


def _is_point(domain: Domain) -> bool:
    return len(domain) == 1 and domain[0][0] == domain[0][1]


def _suits_values(integers: Integers, variables: Ints, is_equation: bool) -> Mask:
    """The literals of values carry holes from one domain to another, which pays if other constraints use them too."""
    is_small, sizes = count_true(~integers.is_small(variables)) == 0, integers.sizes(variables)
    is_direct = integers.has(variables, DIRECT) & (sizes > 2)
    if variables.shape[1] < 3:
        is_ordered = integers.has(variables, ORDER) & (sizes > 2)
        return is_small & (is_direct.any(axis=1) | ~is_ordered.any(axis=1) | (not is_equation))
    is_cheap = np.sort(sizes, axis=1)[:, :2].prod(axis=1, dtype=float) <= _MOST_PAIRS
    if not is_equation:
        return is_cheap & is_small & (is_direct | (sizes == 2)).all(axis=1)
    return is_cheap & (not integers.formula.keeps_sums) & is_small & is_direct.all(axis=1)


def _term(sums: Linear, place: int) -> Linear:
    return Linear(sums.variables[:, place, None], sums.coefficients[:, place, None], np.zeros(len(sums), np.int64))


def _equal(integers: Integers, guards: Ints, sums: Linear, value: int) -> None:
    """The values of all terms but one give that of the last."""
    for last in range(sums.width):
        excuses, fits = _completions(integers, guards, sums, value, last)
        integers.formula.add(*excuses, fits)


def _unequal(integers: Integers, guards: Ints, sums: Linear, value: int) -> None:
    widest = int(integers.sizes(sums.variables).sum(axis=0).argmax())
    excuses, fits = _completions(integers, guards, sums, value, widest)
    integers.formula.add(*excuses, ~fits)


def _completions(integers: Integers, guards: Ints, sums: Linear, value: int, last: int) -> tuple[list[Ints], Ints]:
    """For each choice of values for the other terms: its negated literals, and that `last` makes up the value."""
    rows, rest, literals = np.arange(len(sums)), value - sums.offset, [guards]
    for place in set(range(sums.width)) - {last}:
        owners, values, takes = integers.values(_term(sums, place)[rows])
        rows, rest, literals = rows[owners], rest[owners] - values, [*(one[owners] for one in literals), takes]
    return [~one for one in literals], integers.equals(_term(sums, last)[rows], rest)


def _bounded(integers: Integers, guards: Ints, sums: Linear, low: int, high: int) -> Sums:
    problem, (variables, coefficients) = integers.problem, (sums.variables, sums.coefficients)
    reach = np.abs(coefficients) * integers.spreads(variables)
    least = (coefficients * np.where(coefficients > 0, problem.low[variables], problem.high[variables])).sum(axis=1)
    least, most = least + sums.offset, reach.sum(axis=1)
    lows = 0 * most if low == -INFINITY else np.maximum(low - least, 0)
    highs = most if high == INFINITY else np.minimum(high - least, most)
    integers.formula.add(~guards[lows > highs])
    is_open = (lows <= highs) & ((lows > 0) | (highs < most))
    is_term = (variables != 0) & is_open[:, None]
    of_rows = [part[is_open] for part in (guards, lows, highs, is_term.sum(axis=1))]
    return Sums(*of_rows, *(part[is_term] for part in (variables, coefficients, reach)))
