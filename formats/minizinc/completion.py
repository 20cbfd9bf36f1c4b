"""Checking a solution of a flat model: its values are fixed, and an engine looks for those of the other variables."""

from typing import Any

from cpbenchy.checking.checker import Cost, Malformed, Violation
from cpbenchy.formats.minizinc.outputs import items_of
from cpbenchy.formats.minizinc.reader import Model, Set, Variable
from cpbenchy.formats.minizinc.translation import translate
from cpbenchy.formats.minizinc.words import listed_set
from cpbenchy.problem.domain import of_values, union
from cpbenchy.search.completion import completed
from cpbenchy.support.errors import Unsupported


def fix_outputs(model: Model, given: dict[str, Any]) -> None:
    """This comes before the translation, which would assume bounds for a variable that has none."""
    for output in model.outputs:
        items, values = items_of(output), flat_items(given.get(output.name, []))
        if len(items) != len(values):
            raise Malformed(f"expected {len(items)} values for {output.name}, found {len(values)}")
        for item, value in zip(items, values, strict=True):
            _fix(model, output.name, item, value)


def best_cost(model: Model) -> Cost | None:
    model.outputs = []
    problem = translate(model)
    if (values := completed(problem, [])) is None:
        if "unsat" in problem.unprovable:
            raise Unsupported(
                "variables without bounds that the solution does not show, since no values for them were found"
            )
        raise Violation("no solution of the model has these values")
    cost = problem.objective_value(values)
    return None if cost is None else Cost(cost, "max" if problem.maximize else "min")


def _fix(model: Model, name: str, item: Any, value: Any) -> None:
    kind = item.kind if type(item) is Variable else type(item).__name__.lower()
    if type(value) not in ((set, range) if kind == "set" else (int, bool)):
        raise Malformed(
            f"expected {'a set' if kind == 'set' else 'an integer or a Boolean'} in {name}, found {value!r}"
        )
    if kind == "set":
        if any(type(member) is not int for member in (value if type(value) is set else ())):
            raise Malformed(f"expected a set of integers in {name}, found {listed_set(list(value))}")
        held = union([(value.start, value.stop - 1)]) if type(value) is range else of_values(value)
        fits = held == item.domain if type(item) is Set else union([*held, *item.domain]) == item.domain
    elif type(item) is Variable:
        fits = item.domain is None or any(low <= value <= high for low, high in item.domain)
    else:
        fits = value == item
    if not fits or (kind != "set" and type(value).__name__ != kind):
        spelt = listed_set([f"{a}..{b}" if a < b else a for a, b in held]) if kind == "set" else str(value).lower()
        raise Violation(f"{name} cannot hold {spelt}")
    if type(item) is Variable and kind == "set":
        model.constraints.append(("set_eq", [item, Set(held)], -1))
    elif type(item) is Variable:
        item.domain = ((int(value), int(value)),)


def flat_items(value: Any) -> list[Any]:
    return [item for part in value for item in flat_items(part)] if isinstance(value, list) else [value]
