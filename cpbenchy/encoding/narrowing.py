"""Taking values that no solution has out of the domains, since each value costs literals. All constraints stay."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial

import numpy as np

from cpbenchy.problem import Linear, Problem
from cpbenchy.problem import constraints as kinds
from cpbenchy.problem.domain import INFINITY, Domain, clipped
from cpbenchy.problem.evaluation import operate
from cpbenchy.problem.linear import TooLarge
from cpbenchy.support.arrays import Ints, groups, side_by_side, spans, unique

_ROUNDS = 4  # of tightening bounds
_MOST_VALUES = 10_000  # that are listed to find those of a function
_MOST_TERMS = 4  # of a function for which that is tried
_MOST_SHAPES = 2000  # in one batch of constraints, since each takes a step in Python


def narrow(problem: Problem, constraints: list[kinds.Constraint]) -> None:
    """Variables with at most two values keep them, so that 0/1 variables stay what they are."""
    if (problem.high - problem.low <= 1).all():
        return
    for constraint in constraints:
        _keep_listed_values(problem, constraint)
    rows = [row for constraint in constraints if (row := _as_row(problem, constraint))]
    for _ in range(_ROUNDS):
        low, high = problem.low.copy(), problem.high.copy()
        for row in rows:
            with suppress(TooLarge):
                _tighten(problem, low, high, *row)
        if not _set_bounds(problem, low, high):
            break
    for constraint in constraints:
        _keep_results(problem, constraint)


# Bounds


def _as_row(problem: Problem, constraint: kinds.Constraint) -> tuple[Linear, int, int] | None:
    match constraint:
        case kinds.Sum(result, sums) if sums.coefficients.dtype != object:
            row = sums - Linear.of_variables(result), 0, 0
        case kinds.Maximum(result, terms):
            row = (terms - Linear.of_variables(result)[:, None]).reshape(-1), -INFINITY, 0
        case kinds.LinearRows(conditions, sums, domain) if domain and not conditions.size:
            row = sums, domain[0][0], domain[-1][1]
        case _:
            return None
    is_wide = object in (row[0].coefficients.dtype, row[0].offset.dtype)
    return None if is_wide or (problem.high[row[0].variables] - problem.low[row[0].variables] <= 1).all() else row


def _tighten(problem: Problem, low: Ints, high: Ints, sums: Linear, lowest: int, highest: int) -> None:
    """A term can rise above its least value only by the room that the least values of all terms leave."""
    least, most = problem.bounds(sums)
    for sign, room, bound in (1, highest - least, highest), (-1, most - lowest, lowest):
        if abs(bound) < INFINITY:
            moves = room[:, None] // np.maximum(np.abs(sums.coefficients), 1)
            rises, falls = sign * sums.coefficients > 0, sign * sums.coefficients < 0
            np.minimum.at(high, sums.variables[rises], problem.low[sums.variables[rises]] + moves[rises])
            np.maximum.at(low, sums.variables[falls], problem.high[sums.variables[falls]] - moves[falls])


def _set_bounds(problem: Problem, low: Ints, high: Ints) -> bool:
    is_new = ((low > problem.low) | (high < problem.high)) & (low <= high) & (problem.high - problem.low > 1)
    holed, plain = (is_new & (problem.sparse != 0)).nonzero()[0], is_new & (problem.sparse == 0)
    problem.low[plain], problem.high[plain] = low[plain], high[plain]
    ends = list(zip(low[holed].tolist(), high[holed].tolist(), strict=True))
    _keep(problem, holed, np.column_stack([low[holed], high[holed]]), lambda i: (ends[i],))
    return bool(is_new.any())


# Values


def _keep_listed_values(problem: Problem, constraint: kinds.Constraint) -> None:
    match constraint:
        case kinds.LinearRows(conditions, sums, domain) if sums.width == 1 and len(domain) > 1 and not conditions.size:
            variables = sums.plain_variables()
            _keep(problem, variables, 0 * variables[:, None], lambda _: domain)
        case kinds.Table(scopes, tuples, True):
            for variables, cells in zip(scopes.T, tuples.T, strict=True):
                _keep(problem, variables, 0 * variables[:, None], partial(lambda cells, _: _domain_of(cells), cells))


def _keep_results(problem: Problem, constraint: kinds.Constraint) -> None:
    combine: Callable[..., Ints]
    match constraint:
        case kinds.Element(result, _, items):
            return _keep(problem, result, items.offset, lambda row: _domain_of(items.offset[row]))
        case kinds.Sum(result, sums):
            terms, combine = sums[:, None], lambda values: values
        case kinds.Maximum(result, terms):
            combine = lambda *values: np.concatenate(values)  # noqa: E731
        case kinds.Operation(operator, result, left, right):
            terms = Linear.concatenate([left[:, None], right[:, None]])
            combine = lambda first, second: operate(operator, first[:, None], second).ravel()  # noqa: E731
        case _:
            return
    if not len(result) or terms.shape[1] * terms.width > _MOST_TERMS or terms.coefficients.dtype == object:
        return

    def results(row: int) -> Domain | None:
        operands = [_values_of(problem, terms[row, place]) for place in range(terms.shape[1])]
        is_few = all(map(len, operands)) and (
            isinstance(constraint, kinds.Maximum) or np.prod(list(map(len, operands))) <= _MOST_VALUES
        )
        return _domain_of(combine(*operands)) if is_few else None

    parts = *_domain_keys(problem, terms.variables), terms.coefficients, terms.offset
    _keep(problem, result, side_by_side(*(part.reshape(len(result), -1) for part in parts)), results)


def _values_of(problem: Problem, total: Linear) -> Ints:
    """Of one sum, or none if there are too many."""
    values = total.offset[None]
    for variable, coefficient in zip(total.variables, total.coefficients, strict=True):
        lows, highs = np.array(problem.domain(variable)).T
        if len(values) * (highs - lows + 1).sum(dtype=float) > _MOST_VALUES:
            return values[:0]
        values = (values[:, None] + coefficient * spans(lows, highs - lows + 1)).ravel()
    return values


def _domain_of(values: Ints) -> Domain:
    values = unique(values).astype(np.int64)
    ends = np.diff(values) > 1
    lows, highs = np.append(values[:1], values[1:][ends]), np.append(values[:-1][ends], values[-1:])
    return tuple(zip(lows.tolist(), highs.tolist(), strict=True))


def _domain_keys(problem: Problem, variables: Ints) -> list[Ints]:
    return [column[variables] for column in (problem.low, problem.high, problem.sparse)]


def _keep(problem: Problem, variables: Ints, keys: Ints, allowed_for: Callable[[int], Domain | None]) -> None:
    """Each variable keeps only the values that are allowed for its position, which the row of keys determines."""
    places = (problem.high[variables] - problem.low[variables] > 1).nonzero()[0]
    if not len(places):
        return
    keys = np.zeros((len(places), 0), np.int64) if not keys.strides[0] else keys[places]
    shapes = list(groups(np.column_stack([*_domain_keys(problem, variables[places]), keys])))
    if len(shapes) > _MOST_SHAPES:
        return
    # All are worked out before any domain changes, since the keys describe the domains as they are now.
    firsts = [int(places[rows[0]]) for rows in shapes]
    domains = [(problem.domain(variables[first]), allowed_for(first)) for first in firsts]
    for rows, (old, allowed) in zip(shapes, domains, strict=True):
        if allowed and (new := _common(old, allowed)) and new != old:
            chosen = variables[places[rows]]
            problem.low[chosen], problem.high[chosen] = new[0][0], new[-1][1]
            problem.sparse[chosen] = len(problem.sparse_domains) if len(new) > 1 else 0
            problem.sparse_domains += [new] * (len(new) > 1)


def _common(first: Domain, second: Domain) -> Domain:
    if min(len(first), len(second)) == 1:
        ((low, high),), other = sorted([first, second], key=len)
        return clipped(other, low, high)
    edges = [np.array([(low, high + 1) for low, high in domain]).ravel() for domain in (first, second)]
    cuts = unique(np.concatenate(edges))
    is_in_both = (edges[0].searchsorted(cuts, "right") & edges[1].searchsorted(cuts, "right") & 1)[:-1] == 1
    return tuple(zip(cuts[:-1][is_in_both].tolist(), (cuts[1:][is_in_both] - 1).tolist(), strict=True))
