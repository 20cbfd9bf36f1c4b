"""The output variables of a FlatZinc model: naming them in the Problem, and showing their values."""

import math
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import numpy as np

from cpbenchy.checking.checker import Malformed, Violation
from cpbenchy.errors import FormatError
from cpbenchy.flatten.formulas import equal
from cpbenchy.flatten.logic import require
from cpbenchy.formats.minizinc.reader import Output, Set, Variable, size_of
from cpbenchy.formats.minizinc.sets import members
from cpbenchy.problem import Linear, Problem


class Outputs:
    def __init__(self, problem: Problem, outputs: list[Output]) -> None:
        self.outputs = outputs
        self.convert: Callable[[list[str]], list[str]] = list  # to the terms of the model that was flattened
        is_named = np.zeros(problem.variable_count, bool)
        for output in outputs:
            cells = [cell for place, item in _places(output) for cell in _cells(place, item)]
            numbers = np.array([number for _, number in cells], np.int64)
            # A variable has one name, so a second use of it gets a copy.
            is_first = np.zeros(len(numbers), bool)
            is_first[np.unique(numbers, return_index=True)[1]] = True
            is_copy, is_named[numbers] = is_named[numbers] | ~is_first, True
            originals = Linear.of_variables(numbers[is_copy])
            numbers[is_copy] = problem.add_variables(originals.shape, *problem.bounds(originals))
            require(problem, equal(Linear.of_variables(numbers[is_copy]), originals))
            problem.name(output.name, numbers, suffixes=[place for place, _ in cells])

    def show(self, own_values: list[int]) -> list[str]:
        values, lines = iter(own_values), []
        for name, value, index_sets in self.outputs:
            text = (
                f"[{', '.join(_shown(item, values) for item in value)}]"
                if isinstance(value, list)
                else _shown(value, values)
            )
            if index_sets is not None:
                ranges = ("{}..{}".format(*one.domain[0]) if one.domain else "1..0" for one in index_sets)
                text = f"array{len(index_sets)}d({', '.join(ranges)}, {text})"
            lines.append(f"{name} = {text};")
        return self.convert(lines)

    def own_values_in(self, shown: dict[str, Any]) -> list[int]:
        """The reverse of `show`, from the lines as a data file."""
        values: list[int] = []
        for name, value, _ in self.outputs:
            items, given = value if isinstance(value, list) else [value], _flat(shown.get(name, []))
            if len(items) != len(given):
                raise Malformed(f"expected {len(items)} values for {name}, found {len(given)}")
            values += [number for item, one in zip(items, given, strict=True) for number in _read(name, item, one)]
        return values


def _read(name: str, item: Any, given: Any) -> list[int]:
    is_set = isinstance(item, Set) or getattr(item, "kind", None) == "set"
    if type(given) not in ((set, range) if is_set else (int, bool)):
        raise Malformed(f"expected {'a set' if is_set else 'an integer or a Boolean'} in {name}, found {given!r}")
    values = [int(member in given) for member in members(item.domain).tolist()] if is_set else [int(given)]
    spelt = "{" + ",".join(map(str, sorted(given))) + "}" if is_set else str(given).lower()
    if _shown(item, iter(values)) != spelt:
        raise Violation(f"{name} cannot hold {spelt}")
    return values if isinstance(item, Variable) else []


def _flat(value: Any) -> list[Any]:
    return [item for part in value for item in _flat(part)] if isinstance(value, list) else [value]


def _places(output: Output) -> Iterator[tuple[str, Any]]:
    if not isinstance(output.value, list):
        return iter([("", output.value)])
    domains = [one.domain for one in output.index_sets or ()] or [((1, len(output.value)),)]
    if math.prod(map(size_of, domains)) != len(output.value):
        raise FormatError(f"expected index sets that fit the {len(output.value)} items of {output.name}, found others")
    if not output.value:  # its other index sets may be of any size
        return iter([])
    axes = [[index for low, high in domain for index in range(low, high + 1)] for domain in domains]
    return zip((f"[{','.join(map(str, index))}]" for index in product(*axes)), output.value, strict=True)


def _cells(place: str, item: Any) -> list[tuple[str, int]]:
    if not isinstance(item, Variable):
        return []
    if item.kind != "set":
        return [(place, item.number)]
    return [(f"{place}{{{value}}}", number) for value, number in zip(members(item.domain), item.number, strict=True)]


def _shown(item: Any, values: Iterator[int]) -> str:
    if isinstance(item, Set):
        return "{" + ",".join(map(str, members(item.domain).tolist())) + "}"
    if isinstance(item, Variable) and item.kind == "set":
        return "{" + ",".join([str(value) for value in members(item.domain).tolist() if next(values)]) + "}"
    value = item if not isinstance(item, Variable) else bool(next(values)) if item.kind == "bool" else next(values)
    return str(value).lower()
