"""The meaning of the integer and Boolean builtins, and of the globals in the solver library.

Each gets a whole batch: every argument is a `Linear` whose first axis counts the constraints, or a `Set`.
A signature has a letter for each argument: x for a value, a for an array, s for a set, and upper case if it is fixed.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from cpbenchy.flatten import arithmetic, comparison, connection, scheduling, tables
from cpbenchy.flatten.formulas import Formula, Within, all_along, any_along, any_of, compare, equal
from cpbenchy.flatten.logic import indicators, literals, require
from cpbenchy.formats.minizinc.reader import Set
from cpbenchy.problem import TRUE, Linear, Problem
from cpbenchy.support.arrays import Ints
from cpbenchy.support.errors import FormatError


def _pair(first: Linear, second: Linear) -> Linear:
    return Linear.concatenate([first[..., None], second[..., None]])


def _comparison(relation: str) -> Callable[..., Formula]:
    return lambda p, a, b: compare(a, relation, b)


def _linear(relation: str) -> Callable[..., Formula]:
    return lambda p, weights, terms, bound: compare((terms * alike(weights, terms).offset).sum(), relation, bound)


def alike(first: Linear, *others: Linear) -> Linear:
    if any(other.shape != first.shape for other in others):
        raise FormatError("expected arrays of one length, found others")
    return first


def _element(p: Problem, index: Linear, items: Linear, result: Linear) -> Formula:
    return equal(connection.element(p, items, index - 1), result) if items.shape[1] else np.zeros(len(index), np.int64)


def _function(function: Callable[..., Linear]) -> Callable[..., Formula]:
    return lambda p, *arguments: equal(function(p, *arguments[:-1]), arguments[-1])


def _confined(function: Callable[..., Linear]) -> Callable[..., Formula]:
    """For a function whose operands may be large where its result is not."""
    return lambda p, a, b, result: equal(function(p, a, b, arithmetic.sizes(p, result)), result)


# These can be reified, with `_reif` or `_imp` and one more argument.
RELATIONS: dict[str, tuple[str, Callable[..., Formula]]] = {
    **{f"{kind}_{r}": ("xx", _comparison(r)) for kind in ("int", "bool") for r in ("eq", "ne", "le", "lt", "ge", "gt")},
    **{
        f"{kind}_lin_{r}": ("Aax", _linear(r)) for kind in ("int", "bool") for r in ("eq", "ne", "le", "lt", "ge", "gt")
    },
    "bool2int": ("xx", _comparison("eq")),
    "bool_not": ("xx", _comparison("ne")),
    "bool_xor": ("xx", _comparison("ne")),
    "bool_and": ("xx", lambda p, a, b: all_along(equal(_pair(a, b), 1))),
    "bool_or": ("xx", lambda p, a, b: any_along(equal(_pair(a, b), 1))),
    "array_bool_and": ("a", lambda p, a: all_along(equal(a, 1))),
    "array_bool_or": ("a", lambda p, a: any_along(equal(a, 1))),
    "array_bool_xor": ("a", arithmetic.odd),
    "bool_clause": ("aa", lambda p, true, false: any_of(any_along(equal(true, 1)), any_along(equal(false, 0)))),
    "set_in": ("xS", lambda p, x, values: Within(x, values.domain)),
}
# These builtins take the truth of their relation as one more argument, without a suffix.
REIFIED_BY_NAME = ("bool_and", "bool_or", "bool_xor", "array_bool_and", "array_bool_or", "array_bool_xor")


def _boxes(p: Problem, origins: Linear, sizes: Linear, ignore_empty: bool, present: Ints | int = TRUE) -> None:
    if origins.shape[1] > 1:
        scheduling.no_overlap(p, alike(origins, sizes), sizes, ignore_empty, present)


def _present(p: Problem, starts: Linear, occurs: Linear | None) -> Ints | int:
    """The literals that say which tasks take place. Without `occurs`, all do."""
    return TRUE if occurs is None else literals(p, equal(alike(occurs, starts), 1))


def _disjunctive(ignore_empty: bool) -> Callable[..., None]:
    def disjunctive(p: Problem, starts: Linear, durations: Linear, occurs: Linear | None = None) -> None:
        require(p, compare(durations, "ge", 0))
        _boxes(
            p,
            starts[..., None],
            arithmetic.absolute(p, durations)[..., None],
            ignore_empty,
            _present(p, starts, occurs),
        )

    return disjunctive


def _diffn(ignore_empty: bool) -> Callable[..., None]:
    return lambda p, x, y, dx, dy: _boxes(p, _pair(alike(x, y, dx, dy), y), _pair(dx, dy), ignore_empty)


def _cumulative(
    p: Problem, starts: Linear, durations: Linear, demands: Linear, capacity: Linear, occurs: Linear | None = None
) -> None:
    if alike(starts, durations, demands).shape[1]:
        scheduling.cumulative(p, starts, durations, demands, capacity, _present(p, starts, occurs))


def _table(p: Problem, scopes: Linear, cells: Linear) -> None:
    if len(cells.shape) != 2:
        raise FormatError("expected an array as the table, found one value")
    if not scopes.shape[1] or cells.shape[1] % scopes.shape[1]:
        raise FormatError("expected whole tuples in the table, found a part of one")
    tables.table(p, scopes, cells.offset[0].reshape(-1, scopes.shape[1]))


def _regular(p: Problem, words: Linear, symbols: Linear, steps: Linear, start: Linear, finals: Set) -> None:
    """States and symbols count from 1, and the state 0 fails."""
    if [len(one.shape) for one in (symbols, steps, start)] != [1, 2, 1]:
        raise FormatError("expected a number of symbols, an array of transitions and a state, found other kinds")
    targets, first = steps.offset[0], start.offset[0]
    sources, letters = np.divmod(np.arange(len(targets)), max(symbols.offset[0], 1))
    transitions = np.column_stack([sources + 1, letters + 1, targets])[targets != 0]
    accepting = np.array(
        [s for s in range(1, len(targets) + 1) if any(a <= s <= b for a, b in finals.domain)], np.int64
    )
    transitions[:, ::2] = np.where(transitions[:, ::2] == first, 0, transitions[:, ::2])
    tables.regular(p, words, transitions, np.where(accepting == first, 0, accepting))


def _circuit(p: Problem, successors: Linear, first: Linear) -> None:
    require(p, ~equal(successors - first[:, None], np.arange(successors.shape[1])))
    connection.circuit(p, successors - first[:, None])


def _power(p: Problem, bases: Linear, exponents: Linear, results: Linear) -> None:
    """As a table where that is small, which leaves out the powers that are too large for the result."""
    for row in range(len(bases)):
        scope = Linear.concatenate([part[row : row + 1] for part in (bases, exponents, results)])
        (least_base, least_exponent, low), (base, exponent, high) = (ends.tolist() for ends in p.bounds(scope))
        if least_exponent < 0 or exponent > 1000 or (base - least_base + 1) * (exponent + 1) > 100_000:
            require(p, _confined(arithmetic.power)(p, scope[:1], scope[1:2], scope[2:]))
            continue
        powers = ((b, e, b**e) for b in range(least_base, base + 1) for e in range(least_exponent, exponent + 1))
        tables.table(p, scope, np.array([one for one in powers if low <= one[2] <= high], np.int64).reshape(-1, 3))


def _extremum(function: Callable[[Problem, Linear], Linear]) -> Callable[..., Formula]:
    return lambda p, result, terms: (
        equal(function(p, terms), result) if terms.shape[1] else np.zeros(len(terms), np.int64)
    )


# These add their constraints, and may return a formula that must hold too. T is a fixed argument that a batch shares.
CONSTRAINTS: dict[str, tuple[str, Callable[..., Any]]] = {
    "int_abs": ("xx", _function(arithmetic.absolute)),
    "int_plus": ("xxx", _function(lambda p, a, b: a + b)),
    "int_times": ("xxx", _confined(arithmetic.product)),
    "int_div": ("xxx", _function(arithmetic.quotient)),
    "int_mod": ("xxx", _function(arithmetic.remainder)),
    "int_pow": ("xxx", _power),
    "int_pow_fixed": ("xxx", _confined(arithmetic.power)),
    "int_max": ("xxx", _function(lambda p, a, b: arithmetic.maximum(p, _pair(a, b)))),
    "int_min": ("xxx", _function(lambda p, a, b: arithmetic.minimum(p, _pair(a, b)))),
    "array_int_maximum": ("xa", _extremum(arithmetic.maximum)),
    "array_int_minimum": ("xa", _extremum(arithmetic.minimum)),
    **{f"array_{kind}_element": ("xax", _element) for kind in ("int", "bool", "var_int", "var_bool")},
    "fzn_all_different_int": ("a", comparison.all_different),
    "fzn_alldifferent_except_0": (
        "a",
        lambda p, x: comparison.all_different_except(p, x, Linear.of(np.zeros(1, np.int64))) if x.shape[1] else None,
    ),
    "fzn_cumulative": ("aaax", _cumulative),
    "fzn_disjunctive": ("aa", _disjunctive(ignore_empty=True)),
    "fzn_disjunctive_strict": ("aa", _disjunctive(ignore_empty=False)),
    "cpbenchy_cumulative_opt": ("aaaxa", _cumulative),
    "cpbenchy_disjunctive_opt": ("aaa", _disjunctive(ignore_empty=True)),
    "cpbenchy_disjunctive_strict_opt": ("aaa", _disjunctive(ignore_empty=False)),
    "fzn_diffn": ("aaaa", _diffn(ignore_empty=False)),
    "fzn_diffn_nonstrict": ("aaaa", _diffn(ignore_empty=True)),
    "cpbenchy_table_int": ("aT", _table),
    "cpbenchy_table_bool": ("aT", _table),
    "cpbenchy_regular": ("aTTTS", _regular),
    "cpbenchy_circuit": ("aX", _circuit),
    "cpbenchy_subcircuit": ("aX", lambda p, x, first: connection.circuit(p, x - first[:, None], may_be_empty=True)),
    "cpbenchy_inverse": ("aXaX", lambda p, f, i, g, j: connection.channel(p, f - j[:, None], g - i[:, None])),
}


def reified(problem: Problem, formula: Formula, truth: Linear, is_half: bool) -> Formula:
    return any_of(equal(truth, 0), formula) if is_half else equal(indicators(problem, formula), truth)
