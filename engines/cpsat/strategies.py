"""A Problem's phases as decision strategies that CP-SAT follows faithfully.

CP-SAT measures a domain by its bounds, and has no exact median or middle. But it can choose the variable with the
narrowest or the widest bounds. So it decides on *proxies*: propagation keeps the width of each equal to the rank of a
decision on the real variables, and fixing the proxy to its least value makes that decision.

The constraints that set the widths hold only under the literal `is_on`, which is the first decision. Otherwise presolve
would find that they say nothing about solutions, and remove them.
"""

from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from cpbenchy.engines.cpsat.kinds import KINDS
from cpbenchy.flatten.arithmetic import maximum
from cpbenchy.flatten.formulas import Formula, any_of, compare, equal
from cpbenchy.flatten.logic import literals, require
from cpbenchy.flatten.lowering import lowered
from cpbenchy.problem import Linear, Problem
from cpbenchy.problem.holes import can_have_holes
from cpbenchy.problem.search import Phase, is_static
from cpbenchy.support.arrays import Ints, Mask, ragged_rows, spans, starts_of

_MOST_VALUES = 300_000  # in the domains of one phase, each of which gets a literal
_MOST_PROXIES = 30_000  # CP-SAT looks at all of them for each decision
_WIDEST_PROXY = 1 << 40
_WHICH = {
    "first": "CHOOSE_FIRST",
    "lowest": "CHOOSE_LOWEST_MIN",
    "highest": "CHOOSE_HIGHEST_MAX",
    "smallest domain": "CHOOSE_MIN_DOMAIN_SIZE",
    "largest domain": "CHOOSE_MAX_DOMAIN_SIZE",
}
_VALUE = {"lowest": "SELECT_MIN_VALUE", "highest": "SELECT_MAX_VALUE", "lower half": "SELECT_LOWER_HALF"}
_DESCENDING = ("highest", "upper half", "not lowest")
_CENTRAL = ("median", "not median", "middle", "lower half", "upper half")


class Strategy(NamedTuple):
    variables: Ints
    which: str
    value: str


class Strategies:
    """For a Problem's phases."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        goes_by_size = any("domain" in phase.which for phase in problem.search)
        holed = can_have_holes(lowered(problem, KINDS)) if goes_by_size else None
        self._native = [_native(problem, phase, holed) for phase in problem.search]
        phases = zip(problem.search, self._native, strict=True)
        self._by_proxy = [not native and _fits_proxies(problem, phase) for phase, native in phases]

    @property
    def are_exact(self) -> bool:
        return all(native or by_proxy for native, by_proxy in zip(self._native, self._by_proxy, strict=True))

    def parameters(self) -> dict[str, Any]:
        """What the proxies need."""
        phases, parameters = list(compress(self._problem.search, self._by_proxy)), dict[str, Any]()
        if phases:  # `all_different` and `!=` should remove values, and not only move bounds
            parameters |= {"expand_alldiff_constraints": True, "max_domain_size_for_linear2_expansion": 256}
        if any(phase.value in _CENTRAL for phase in phases):  # probing would find that their proxies end up as 0 or 1
            parameters |= {"cp_model_probing_level": 0, "use_sat_inprocessing": False}
        return parameters

    def encode(self) -> tuple[Problem, list[Strategy]]:
        """The Problem with the proxies after its own variables, and the strategies on that."""
        problem = self._problem.copy()
        strategies = [native or nearest(phase) for phase, native in zip(problem.search, self._native, strict=True)]
        if any(self._by_proxy):
            proxies = _Proxies(problem)
            for place in compress(range(len(strategies)), self._by_proxy):
                strategies[place] = proxies.strategy(problem.search[place])
            strategies.insert(0, Strategy(proxies.is_on[None], "CHOOSE_FIRST", "SELECT_MAX_VALUE"))
        return problem, strategies


def nearest(phase: Phase) -> Strategy:
    """Among CP-SAT's own choices. That is enough as advice to a free search."""
    value = _VALUE.get(phase.value, "SELECT_UPPER_HALF" if phase.value in _DESCENDING else "SELECT_MIN_VALUE")
    return Strategy(phase.variables, _WHICH.get(phase.which, "CHOOSE_MIN_DOMAIN_SIZE"), value)


def _native(problem: Problem, phase: Phase, holed: Mask | None) -> Strategy | None:
    """If CP-SAT's own choices are exact for the phase."""
    if phase.members or phase.which not in _WHICH:
        return None
    sees_holes = "domain" in phase.which and holed is not None and holed[phase.variables].any()
    if (phase.value in _VALUE and not sees_holes) or is_static(phase):
        return nearest(phase)
    if (problem.high - problem.low)[phase.variables].max() <= 1 and "random" not in phase.value:
        is_descending = phase.value in (*_DESCENDING, "not median")
        return nearest(phase._replace(value="highest" if is_descending else "lowest"))
    return None


def _fits_proxies(problem: Problem, phase: Phase) -> bool:
    if phase.members or phase.which not in _WHICH or phase.value not in ("lowest", "highest", *_CENTRAL):
        return False
    _, low, high = problem.intervals(phase.variables)
    values, spread = (high - low + 1).sum(dtype=float), float(high.max() - low.min() + 1)
    widths = (problem.high - problem.low)[phase.variables].sum(dtype=float)
    is_small = widths <= _MOST_PROXIES if phase.value in _CENTRAL else values <= _MOST_VALUES
    return is_small and len(phase.variables) * spread**2 < _WIDEST_PROXY and max(-low.min(), high.max()) < 1 << 31


class _Proxies:
    """Only the upper bounds of the helper variables matter. They fall as the real variables lose values."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.is_on = problem, problem.add_variables(())

    def strategy(self, phase: Phase) -> Strategy:
        problem, count = self.problem, len(phase.variables)
        x = Linear.of_variables(phase.variables)
        owners, low, high = problem.intervals(phase.variables)
        order = np.argsort(owners, kind="stable")
        lengths = (high - low + 1)[order]
        owners, values = owners[order].repeat(lengths), spans(low[order], lengths)
        if "domain" in phase.which:
            merits = self._sizes(x, owners, values) - 1
        else:
            merits = x * {"first": 0, "lowest": -1, "highest": 1}[phase.which]
        # Either the narrowest proxy is chosen, or the widest.
        is_narrowest = phase.which == "smallest domain"
        ties = np.arange(count) if is_narrowest else np.arange(count)[::-1]
        ranks = (merits - problem.bounds(merits)[0].min()) * count + ties
        which = "CHOOSE_MIN_DOMAIN_SIZE" if is_narrowest else "CHOOSE_MAX_DOMAIN_SIZE"
        if phase.value not in _CENTRAL:
            return Strategy(
                self._for_ends(x if phase.value == "lowest" else -x, ranks, merits), which, "SELECT_MIN_VALUE"
            )
        if "half" in phase.value:
            widths = (problem.high - problem.low)[phase.variables]
            owners, values = np.arange(count).repeat(widths), spans(problem.low[phase.variables], widths)
            decisions = compare(x[owners], "le" if phase.value == "lower half" else "gt", values)
        else:
            decisions = compare(x[owners], "ne" if phase.value == "not median" else "eq", values)
        if "median" in phase.value:
            # For a value that is still possible, these are one more than the numbers of values on each side.
            below = self._running_counts(x, owners, values)
            above = self._running_counts(x, owners[::-1], values[::-1])[::-1]
        else:
            copies = self._copy(x)[owners]
            below, above = values - copies, copies - values
        proxies = self._for_centres(decisions, self._copy(ranks)[owners], below, above, is_narrowest)
        return Strategy(proxies, which, "SELECT_MIN_VALUE")

    def _require(self, formula: Formula) -> None:
        require(self.problem, formula, when=self.is_on)

    def _new(self, low: Ints, high: Ints) -> Linear:
        return Linear.of_variables(self.problem.add_variables(low.shape, low, high))

    def _copy(self, linear: Linear) -> Linear:
        copies = self._new(*self.problem.bounds(linear))
        self._require(equal(copies, linear))
        return copies

    def _possible(self, x: Linear, values: Ints) -> Linear:
        """Each is at most 1 while its variable has the value, and 0 after that."""
        is_possible = self.problem.add_variables(values.shape)
        self._require(any_of(equal(x, values), ~is_possible))
        return Linear.of_variables(is_possible)

    def _sizes(self, x: Linear, owners: Ints, values: Ints) -> Linear:
        counts, possible = np.bincount(owners), self._possible(x[owners], values)
        sizes = self._new(np.ones_like(counts), counts)
        for rows, places in ragged_rows(starts_of(counts), counts):
            self._require(equal(sizes[rows], possible[places].sum()))
        return sizes

    def _running_counts(self, x: Linear, owners: Ints, values: Ints) -> Linear:
        """For each value, how many of its variable's values up to it are still possible."""
        places = np.arange(len(values))
        is_first = np.append(True, owners[1:] != owners[:-1])
        counts = self._new(0 * places, places - np.maximum.accumulate(places * is_first) + 1)
        self._require(equal(counts, counts[places - 1] * ~is_first + self._possible(x[owners], values)))
        self._require(compare(counts[np.roll(is_first, -1)], "ge", 1))  # or a solution would leave them open
        return counts

    def _for_ends(self, x: Linear, ranks: Linear, merits: Linear) -> Ints:
        """One proxy for each variable. It shares the variable's lower bound, and is fixed with it."""
        low, high = self.problem.bounds(x)
        unit = int((high - low).max()) + 1  # so that the variable's own width breaks no tie
        proxies = self._new(low, high + unit * self.problem.bounds(ranks)[1])
        self._require(compare(proxies, "ge", x))
        self._require(compare(proxies, "le", x + ranks * unit))
        self._require(compare(proxies, "le", x + merits * (2 * len(x) * unit)))
        return proxies.variables[:, 0]

    def _for_centres(self, decisions: Formula, ranks: Linear, below: Linear, above: Linear, is_narrowest: bool) -> Ints:
        """One proxy for each possible decision. At the centre, the longer side is shortest and the shorter longest."""
        problem = self.problem
        sides = Linear.concatenate([(below * 2 + 1)[:, None], (above * 2)[:, None]])
        low, high = problem.bounds(sides)
        sides = maximum(problem, sides)[:, None] if is_narrowest else sides
        widths = (ranks * int(high.max() - low.min() + 1))[:, None] + sides - int(low.min()) + 1
        proxies = self._new(np.zeros(len(ranks), np.int64), problem.bounds(widths)[1].min(axis=1))
        is_made = literals(problem, decisions)
        self._require(compare(proxies[:, None], "le", widths))
        require(problem, compare(proxies, "le", 0), when=is_made)
        require(problem, compare(proxies, "ge", 1), when=~is_made)
        self._require(any_of(is_made, compare(proxies, "le", 1)))
        return proxies.variables[:, 0]
