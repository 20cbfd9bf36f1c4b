"""Distances that are only compared with constants, as in `|x - y| > 3`. They need no literals of their own."""

import numpy as np

from cpbenchy.encoding.integers import Integers
from cpbenchy.problem import Linear, Problem
from cpbenchy.problem.constraints import Constraint, LinearRows, Maximum, Reified
from cpbenchy.problem.domain import Domain, complement
from cpbenchy.problem.evaluation import are_within
from cpbenchy.problem.fields import scope_of, some_of
from cpbenchy.support.arrays import Ints, Mask, ragged_rows, side_by_side, starts_of

_MOST_PAIRS = 20_000  # of the values of the two variables
_PAIRS_AT_ONCE = 200_000


def only_compared(problem: Problem) -> Mask:
    """For each variable, whether it is such a distance, and its domain has every value that the distance can take."""
    is_chosen = np.zeros(problem.variable_count, bool)
    for one in problem.constraints:
        if isinstance(one, Maximum) and one.terms.variables.shape[1:] == (2, 2):
            first, second, result = one.terms[:, 0], one.terms[:, 1], one.result
            is_opposite = (first.variables == second.variables) & (first.coefficients == -second.coefficients)
            is_distance = is_opposite.all(axis=1) & (first.offset == -second.offset) & (problem.sparse[result] == 0)
            low, high = problem.bounds(first)
            is_distance &= problem.low[result] <= np.maximum(low, -high).clip(min=0)
            is_chosen[result] = is_distance & (problem.high[result] >= np.maximum(high, -low))
    if not is_chosen.any():
        return is_chosen
    uses = np.zeros(problem.variable_count, np.int64)
    for one in problem.constraints:
        np.add.at(uses, scope_of(one), 1)
        if _is_comparison(one):
            np.add.at(uses, _subjects(one), -1)
    uses[problem.own_variables()] += 1
    if problem.objective is not None:
        uses[problem.objective.variables] += 1
    return is_chosen & (uses == 1)


def have_few_pairs(integers: Integers, distances: Maximum) -> Mask:
    variables = distances.terms.variables[:, 0]
    return integers.is_small(variables).all(axis=1) & (integers.sizes(variables).prod(1, dtype=float) <= _MOST_PAIRS)


def apart(constraints: list[Constraint], is_chosen: Mask) -> tuple[list[Constraint], list[Constraint]]:
    """The constraints that define or compare the chosen distances, and the others."""
    chosen, others = [], []
    for one in constraints:
        if (isinstance(one, Maximum) or _is_comparison(one)) and (is_about := is_chosen[_subjects(one)]).any():
            chosen.append(some_of(one, is_about.nonzero()[0]))
            others += [] if is_about.all() else [some_of(one, (~is_about).nonzero()[0])]
        else:
            others.append(one)
    return chosen, others


def encode(integers: Integers, constraints: list[Constraint]) -> None:
    """Takes the first list from `apart`."""
    distances = [one for one in constraints if isinstance(one, Maximum)]
    differences = Linear.concatenate([one.terms[:, 0] for one in distances])
    places = np.zeros(integers.problem.variable_count, np.int64)
    places[np.concatenate([one.result for one in distances])] = np.arange(len(differences))
    cases: list[tuple[Ints, Linear, Domain]] = [one for one in constraints if isinstance(one, LinearRows)]
    for result, sums, domain, relied_on in (one for one in constraints if isinstance(one, Reified)):
        ways = {True: (result[:, None], sums, domain), False: (~result[:, None], sums, complement(domain))}
        cases += [ways[truth] for truth in relied_on]
    for conditions, sums, domain in cases:
        own = differences[places[sums.variables[:, 0]]]
        cuts = np.diff(integers.sizes(own.variables).prod(axis=1).cumsum() // _PAIRS_AT_ONCE).nonzero()[0] + 1
        for rows in np.split(np.arange(len(own)), cuts):
            for side in 0, 1:
                _restrict(integers, conditions[rows], own[rows], sums[rows], domain, side)


def _restrict(
    integers: Integers, conditions: Ints, differences: Linear, sums: Linear, domain: Domain, side: int
) -> None:
    """Each value of one variable needs an allowed partner or, if that is shorter, excludes the forbidden ones."""
    variables, factors = differences.variables, differences.coefficients
    rows, firsts, takes = integers.values(Linear.of_variables(variables[:, side]))
    owners, seconds, partners = integers.values(Linear.of_variables(variables[rows, 1 - side]))
    gaps = (factors[rows, side] * firsts + differences.offset[rows])[owners] + factors[rows, 1 - side][owners] * seconds
    is_allowed = are_within(np.abs(gaps) * sums.coefficients[rows, 0][owners] + sums.offset[rows][owners], domain)
    counts, excuses = (
        np.bincount(owners[is_allowed], minlength=len(rows)),
        ~side_by_side(conditions[rows], takes[:, None]),
    )
    is_support = counts < 3 * (np.bincount(owners) - counts)
    chosen, allowed = is_support.nonzero()[0], partners[is_allowed]
    for group, places in ragged_rows(starts_of(counts)[chosen], counts[chosen]):
        integers.formula.add_along(side_by_side(excuses[chosen[group]], allowed[places]))
    if side == 0:  # which alone states the whole constraint
        is_excluded = ~is_allowed & ~is_support[owners]
        integers.formula.add(*excuses[owners[is_excluded]].T, ~partners[is_excluded])


def _is_comparison(constraint: Constraint) -> bool:
    if not isinstance(constraint, LinearRows | Reified):
        return False
    return constraint.sums.width == 1 and object not in (
        constraint.sums.coefficients.dtype,
        constraint.sums.offset.dtype,
    )


def _subjects(constraint: Constraint) -> Ints:
    if isinstance(constraint, Maximum):
        return constraint.result
    assert isinstance(constraint, LinearRows | Reified)
    return constraint.sums.variables[:, 0]
