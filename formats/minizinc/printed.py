"""From the lines `name = value;` that another solver prints to the values of a Problem's variables."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any

from cpbenchy.checking.checker import Malformed, Posed
from cpbenchy.formats.minizinc.completion import flat_items
from cpbenchy.formats.minizinc.dzn import parse_dzn
from cpbenchy.formats.minizinc.outputs import places_of
from cpbenchy.formats.minizinc.reader import Variable
from cpbenchy.formats.minizinc.sets import members
from cpbenchy.formats.minizinc.shown import Shown
from cpbenchy.support.errors import InstanceError

Cell = tuple[str, Any]  # the name of an item, and its variable if the instance's own model has it


class Printed:
    def __init__(self, posed: Posed) -> None:
        self.members: dict[str, int] = {}  # of the enums
        self.needed: set[str] = set()
        structure = posed.problem.structure
        if posed.written:
            self.cells = dict(_arrays_with(posed.written.names))
        else:
            outputs = (structure.outputs if isinstance(structure, Shown) else structure).outputs
            self.cells = {output.name: list(places_of(output)) for output in outputs}
        if not posed.written and isinstance(structure, Shown):
            request = structure.request
            self.members = {name: at for names in request.enums.values() for at, name in enumerate(names, 1)}
            self.needed = self.cells.keys() & set(request.names)
        else:
            self.needed = set(self.cells)

    def __call__(self, solution: list[str]) -> dict[str, int]:
        """Values that are no integers, Booleans, enums or sets of those are left for an engine to find."""
        try:
            given = parse_dzn("\n".join(solution))
        except InstanceError as error:
            raise Malformed(f"expected name = value; in the solution: {error.message}") from None
        if missing := self.needed - given.keys():
            raise Malformed(f"{min(missing)} has no value")
        values: dict[str, int] = {}
        for name in self.cells.keys() & given.keys():
            cells = self.cells[name]
            items = [given[name]] if cells and cells[0][0] == name else flat_items(given[name])
            if len(items) != len(cells):
                raise Malformed(f"expected {len(cells)} values for {name}, found {len(items)}")
            for cell, item in zip(cells, items, strict=True):
                values.update(self._values(*cell, item))
        return values

    def _values(self, name: str, variable: Any, item: Any) -> Iterator[tuple[str, int]]:
        if isinstance(variable, Variable) and variable.kind == "set":
            if isinstance(item, set | list | range):
                held = item if isinstance(item, range) else {self.members.get(one, one) for one in item}
                yield from ((f"{name}{{{one}}}", int(one in held)) for one in members(variable.domain).tolist())
        elif isinstance(item, int | str) and isinstance(value := self.members.get(str(item), item), int):
            yield name, int(value)


def _arrays_with(names: Sequence[str]) -> Iterator[tuple[str, list[Cell]]]:
    """Of a file that cpbenchy has written, in which an array is just large enough for its named cells."""
    indices = defaultdict(list)
    for name in names:
        if cell := re.fullmatch(r"(\w+)\[(.*)\]", name):
            indices[cell[1]].append(list(map(int, cell[2].split(","))))
        else:
            yield name, [(name, None)]
    for name, rows in indices.items():
        axes = [map(str, range(min(axis), max(axis) + 1)) for axis in zip(*rows, strict=True)]
        yield name, [(f"{name}[{','.join(index)}]", None) for index in product(*axes)]
