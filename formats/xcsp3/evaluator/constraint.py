"""One constraint of a batch, with values in the place of its terms."""

from typing import Any, NamedTuple

from cpbenchy.formats.xcsp3.evaluator.operators import COMPARISONS
from cpbenchy.formats.xcsp3.evaluator.valuation import Valuation
from cpbenchy.formats.xcsp3.instance import STAR, Batch, Condition, Instance, Ranges, Terms


class DivisionByZero(Exception):
    """An expression of the constraint has no value."""


class Requirement(NamedTuple):
    """A condition whose operand is known."""

    operator: str
    ranges: list[tuple[int, int]]

    def holds(self, value: int) -> bool:
        if self.operator in COMPARISONS:
            return COMPARISONS[self.operator](value, self.ranges[0][0])
        return any(low <= value <= high for low, high in self.ranges) == (self.operator == "in")

    def __str__(self) -> str:
        items = [str(low) if low == high else f"{low}..{high}" for low, high in self.ranges]
        return f"({self.operator},{items[0] if len(items) == 1 else '{' + ','.join(items) + '}'})"


class Constraint:
    """Children are looked up by tag: `constraint["list"]` is a list of integers, a matrix is a list of those."""

    def __init__(self, instance: Instance, batch: Batch, row: int, valuation: Valuation) -> None:
        self.instance, self.batch, self.row, self.valuation = instance, batch, row, valuation
        self.children: dict[str, list[Any]] = {}
        for tag, _, value in batch.parts:
            self.children.setdefault(tag, []).append(self._resolve(value))

    def __contains__(self, tag: str) -> bool:
        return tag in self.children

    def __getitem__(self, tag: str) -> Any:
        return self.children[tag][0]

    def get(self, tag: str, default: Any) -> Any:
        return self.children.get(tag, [default])[0]

    def all(self, tag: str) -> list[Any]:
        return self.children.get(tag, [])

    def start_index(self, nth: int = 0) -> int:
        return self.batch.start_index(nth)

    def _resolve(self, value: Any) -> Any:
        if isinstance(value, Condition):
            return Requirement(value.operator, self._resolve(value.operand))
        if isinstance(value, Ranges):
            return list(zip(self._values(value.low[self.row]), self._values(value.high[self.row]), strict=True))
        if not hasattr(value, "ndim"):
            return value
        return self._values(value[self.row]) if value.ndim == 2 else [self._values(row) for row in value[self.row]]

    def _values(self, terms: Terms) -> list[Any]:
        listed = terms.tolist()
        values = self.valuation.of(listed)
        if None in values and any(value is None and term != STAR for term, value in zip(listed, values, strict=True)):
            raise DivisionByZero
        return values
