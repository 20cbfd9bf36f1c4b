"""Bounds for the variables that are declared as plain `var int`."""

import math
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import Any

from cpbenchy.formats.minizinc.reader import Model, Variable

ASSUMED = 2**30  # the product of two such values still fits in an engine's integers
Bounds = tuple[float, float]


def bound_the_unbounded(model: Model) -> set[str]:
    """Give each such variable the bounds that its constraints imply, or else assumed ones.

    Returns the verdicts that a search within these bounds cannot reach.
    """
    bounds = {variable: (-math.inf, math.inf) for variable in model.variables if variable.domain is None}
    users = defaultdict(list)
    for number, (_, arguments, _) in enumerate(model.constraints if bounds else ()):
        for item in (item for argument in arguments for item in (argument if type(argument) is list else [argument])):
            if type(item) is Variable and item in bounds:
                users[item].append(number)
    _propagate(model, bounds, users, list(bounds))
    unprovable = set()
    if type(goal := model.objective) is Variable and goal in bounds and math.inf in map(abs, bounds[goal]):
        # Cutting off the worst solutions loses no optimum, and often bounds all other variables.
        (low, high), assumed = bounds[goal], _closed(bounds[goal])
        bounds[goal] = (assumed[0], high) if model.goal == "maximize" else (low, assumed[1])
        _propagate(model, bounds, users, [goal])
        unprovable.add("unsat")
    for variable, ends in bounds.items():
        low, high = _closed(ends)
        variable.domain = ((low, high),) if low <= high else ()
        if (low, high) != ends:
            unprovable = {"unsat", "optimal"}
    return unprovable


def _closed(ends: Bounds) -> tuple[int, int]:
    low, high = ends
    return int(low if low > -math.inf else min(high, 0) - ASSUMED), int(
        high if high < math.inf else max(low, 0) + ASSUMED
    )


def _propagate(
    model: Model, bounds: dict[Variable, Bounds], users: dict[Variable, list[int]], changed: list[Variable]
) -> None:
    waiting = deque(dict.fromkeys(number for variable in changed for number in users[variable]))
    while waiting:
        name, arguments, _ = model.constraints[waiting.popleft()]
        try:
            implied = list(_implied(name, arguments, bounds))
        except (TypeError, ValueError, AttributeError):  # the translation will say what is wrong with it
            continue
        for variable, (low, high) in implied:
            if type(variable) is Variable and (old := bounds.get(variable)):
                # Only an open end is filled in, so each variable changes twice at most.
                bounds[variable] = (low if old[0] == -math.inf else old[0], high if old[1] == math.inf else old[1])
                if bounds[variable] != old:
                    waiting.extend(users[variable])


def _implied(name: str, arguments: list[Any], bounds: dict[Variable, Bounds]) -> Iterator[tuple[Any, Bounds]]:
    def of(term: Any) -> Bounds:
        if type(term) is not Variable:
            return int(term), int(term)
        return (term.domain[0][0], term.domain[-1][1]) if term.domain else bounds.get(term, (0, 0))

    def size(term: Any) -> float:
        return max(map(abs, of(term)))

    match name, arguments:
        case "int_lin_eq" | "int_lin_le", [weights, terms, total]:
            for sign in (1, -1) if name == "int_lin_eq" else (1,):
                yield from _at_most([sign * weight for weight in weights], terms, list(map(of, terms)), sign * total)
        case "int_eq" | "int_le" | "int_lt" | "bool2int", [a, b]:
            yield from _implied(
                "int_lin_eq" if name[-2:] in ("eq", "nt") else "int_lin_le", [[1, -1], [a, b], 0], bounds
            )
        case "int_plus", [a, b, total]:
            yield from _implied("int_lin_eq", [[1, 1, -1], [a, b, total], 0], bounds)
        case "int_times", [a, b, result]:
            most = size(a) * size(b) if size(a) and size(b) else 0
            yield result, (0 if a is b or min(of(a)[0], of(b)[0]) >= 0 else -most, most)
            for factor, other in (a, b), (b, a):
                if a is b or not all(of(one)[0] <= 0 <= of(one)[1] for one in (other, result)):
                    yield factor, (-size(result), size(result))
        case "cpbenchy_table_int", [scope, cells]:
            yield from (
                (x, (min(column), max(column))) for i, x in enumerate(scope) if (column := cells[i :: len(scope)])
            )
        case "cpbenchy_regular", [word, symbols, *_]:
            yield from ((letter, (1, symbols)) for letter in word)
        case "cpbenchy_circuit" | "cpbenchy_subcircuit", [successors, first]:
            yield from ((node, (first, first + len(successors) - 1)) for node in successors)
        case "cpbenchy_inverse", [f, f_first, g, g_first]:
            yield from _implied("cpbenchy_circuit", [f, g_first], bounds)
            yield from _implied("cpbenchy_circuit", [g, f_first], bounds)
        case "int_abs", [a, result] if size(a) == math.inf:
            yield from [(a, (-size(result), size(result))), (result, (0, math.inf))]
        case "int_pow" | "int_pow_fixed", [a, b, result] if size(a) < math.inf and size(b) < 64:
            yield result, (-(max(size(a), 1) ** size(b)), max(size(a), 1) ** size(b))
        case "int_pow" | "int_pow_fixed", [a, _, result] if of(a)[0] >= 0:
            yield result, (0, math.inf)
        case "int_abs" | "int_div" | "int_mod", [a, *_, result]:
            yield result, (0 if name == "int_abs" else -size(a), size(a))
        case "set_in", [a, values] if values.domain:
            yield a, (values.domain[0][0], values.domain[-1][1])
        case (
            ("int_max" | "int_min", [*items, result])
            | ("array_int_maximum" | "array_int_minimum", [result, items])
            | ("array_int_element" | "array_var_int_element", [_, items, result])
        ):
            yield result, (min(of(item)[0] for item in items), max(of(item)[1] for item in items))
            if "element" in name:
                yield arguments[0], (1, len(items))
            else:
                beyond = (-math.inf, of(result)[1]) if "max" in name else (of(result)[0], math.inf)
                yield from ((item, beyond) for item in items)


def _at_most(weights: list[int], terms: list[Any], ranges: list[Bounds], total: int) -> Iterator[tuple[Any, Bounds]]:
    least = [weight * ends[weight < 0] if weight else 0 for weight, ends in zip(weights, ranges, strict=True)]
    open_count, known = least.count(-math.inf), sum(value for value in least if value > -math.inf)
    for weight, term, own in zip(weights, terms, least, strict=True):
        if weight and open_count == (own == -math.inf):
            room = (total - known + (0 if open_count else own)) // abs(weight)
            yield term, (-math.inf, room) if weight > 0 else (-room, math.inf)
