"""The output variables of a FlatZinc model: naming them in the Problem, and showing their values."""

import math
from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np

from cpbenchy.flatten.formulas import equal
from cpbenchy.flatten.logic import require
from cpbenchy.formats.minizinc.reader import Output, Variable, size_of
from cpbenchy.formats.minizinc.sets import members
from cpbenchy.formats.minizinc.words import Words
from cpbenchy.problem import Linear, Problem
from cpbenchy.support.arrays import Ints
from cpbenchy.support.errors import FormatError


class Outputs:
    def __init__(self, problem: Problem, outputs: list[Output]) -> None:
        cells = [cell for output in outputs for name, item in places_of(output) for cell in _cells(name, item)]
        self.numbers = np.array([number for _, number in cells], np.int64)
        # A variable has one name, so a second use of it gets a copy.
        is_copy, named = np.ones(len(cells), bool), self.numbers.copy()
        is_copy[np.unique(self.numbers, return_index=True)[1]] = False
        originals = Linear.of_variables(self.numbers[is_copy])
        named[is_copy] = problem.add_variables(originals.shape, *problem.bounds(originals))
        require(problem, equal(Linear.of_variables(named[is_copy]), originals))
        problem.name("", named, suffixes=[name for name, _ in cells])
        self.outputs, self.assignments = outputs, Assignments(outputs)

    def show(self, own_values: list[int], objective: int | None = None) -> list[str]:
        """The lines of a solution. FlatZinc has none for the objective."""
        return self.assignments(self.by_number(own_values))

    def by_number(self, own_values: list[int]) -> Ints:
        values = np.zeros(self.numbers.max(initial=0) + 1, np.int64)
        values[self.numbers] = np.fromiter(own_values, np.int64, len(own_values))
        return values


class Assignments:
    """The lines `name = value;` that a FlatZinc solver prints for these outputs."""

    def __init__(self, outputs: list[Output]) -> None:
        self.template = "\n".join(map(_template, outputs))
        self.words = Words([item for output in outputs for item in items_of(output)])

    def __call__(self, values: Ints) -> list[str]:
        return (self.template % tuple(self.words(values))).split("\n") if self.template else []


def items_of(output: Output) -> list[Any]:
    return output.value if isinstance(output.value, list) else [output.value]


def _template(output: Output) -> str:
    text = f"[{', '.join(['%s'] * len(output.value))}]" if isinstance(output.value, list) else "%s"
    if output.index_sets is not None:
        ranges = ("{}..{}".format(*one.domain[0]) if one.domain else "1..0" for one in output.index_sets)
        text = f"array{len(output.index_sets)}d({', '.join(ranges)}, {text})"
    return f"{output.name.replace('%', '%%')} = {text};"


def places_of(output: Output) -> Iterator[tuple[str, Any]]:
    """Each item with its name."""
    if not isinstance(output.value, list):
        return iter([(output.name, output.value)])
    domains = [one.domain for one in output.index_sets or ()] or [((1, len(output.value)),)]
    if math.prod(map(size_of, domains)) != len(output.value):
        raise FormatError(f"expected index sets that fit the {len(output.value)} items of {output.name}, found others")
    if not output.value:  # its other index sets may be of any size
        return iter([])
    axes = [[str(index) for low, high in domain for index in range(low, high + 1)] for domain in domains]
    return zip((f"{output.name}[{','.join(index)}]" for index in product(*axes)), output.value, strict=True)


def _cells(name: str, item: Any) -> list[tuple[str, int]]:
    if not isinstance(item, Variable):
        return []
    if item.kind != "set":
        return [(name, item.number)]
    return [(f"{name}{{{value}}}", number) for value, number in zip(members(item.domain), item.number, strict=True)]
