"""An XCSP3 instance as written: what the reader returns, and the translation and the evaluator take.

Constraints of one form are kept together in a `Batch`, whose arrays have one row per constraint.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

import numpy as np

from cpbenchy.problem.domain import Domain
from cpbenchy.support.arrays import Ints, Mask

# Each item of a list is a term: one integer, with its kind in the two low bits and a payload above them.
Terms = Ints
CONSTANT = 0  # the payload is the value; for a symbol, its index in `Instance.symbols`
VARIABLE = 1  # the payload is the variable's number, counted from 1 in order of declaration
EXPRESSION = 2  # the payload is `index << 32 | row`, for that row of `Instance.expressions[index]`
STAR = 3
MAX_INTEGER = 10**18 - 1


_Some = TypeVar("_Some", int, Ints)


def pack(kind: int, payloads: _Some) -> _Some:
    return payloads << 2 | kind


def kinds(terms: _Some) -> _Some:
    return terms & 3


def payloads(terms: _Some) -> _Some:
    return terms >> 2


class Tree(NamedTuple):
    """The shape of an expression. Its leaves stand for terms, from left to right."""

    operator: str
    children: tuple["Tree", ...]
    leaf_count: int


LEAF = Tree("leaf", (), 1)


class Expressions(NamedTuple):
    """Expressions of one shape. A leaf may be an expression itself, where a group's argument is one."""

    tree: Tree
    leaves: Terms  # expressions x leaves


class Ranges(NamedTuple):
    """A list whose items may be ranges `low..high`. For any other item, both are that item."""

    low: Terms
    high: Terms


class Condition(NamedTuple):
    """`(operator,operand)`. The operand is one term, or for `in` and `notin` any number of ranges."""

    operator: str
    operand: Ranges


class Table(NamedTuple):
    """Tuples of two or more values. Cells that hold `*` are marked in `stars`."""

    rows: Ints  # in 16 bits if they fit, since tables are most of the largest files
    stars: Mask | None


class Part(NamedTuple):
    """A child element of a constraint. By tag, its value is:

    - `supports`, `conflicts`: a `Table`, or a `Domain` for one variable
    - `transitions`: a list of `(state, value, state)`
    - `start`, `final`: a list of states; `operator`: its name
    - `condition`: a `Condition`; `<conditions>` gives one part for each of its conditions
    - `occurs`, `widths`: `Ranges`
    - any other: `Terms`, as constraints x items, or as constraints x tuples x items for tuples and matrices
    """

    tag: str
    attributes: dict[str, str]
    value: Any


@dataclass
class Batch:
    """Constraints that differ only in their terms. The objective is a batch of one, `minimize` or `maximize`."""

    name: str
    attributes: dict[str, str]
    parts: list[Part]
    lines: Ints

    def __len__(self) -> int:
        return len(self.lines)

    def __contains__(self, tag: str) -> bool:
        return any(part.tag == tag for part in self.parts)

    def __getitem__(self, tag: str) -> Any:
        return self.all(tag)[0]

    def all(self, tag: str) -> list[Any]:
        return [part.value for part in self.parts if part.tag == tag]

    def attribute(self, tag: str, name: str, default: str, nth: int = 0) -> str:
        """An attribute of the nth child with this tag."""
        return [part for part in self.parts if part.tag == tag][nth].attributes.get(name, default)

    def start_index(self, nth: int = 0) -> int:
        """Of the nth list. A circuit may have it on the constraint itself."""
        return int(self.attribute("list", "startIndex", self.attributes.get("startIndex", "0"), nth))


class Declaration(NamedTuple):
    """A `<var>`, whose array has no axes, or an `<array>`. An undefined cell holds 0."""

    name: str
    variables: Ints
    symbolic: bool


@dataclass
class Instance:
    path: str
    declarations: list[Declaration] = field(default_factory=list)
    domains: list[Domain] = field(default_factory=list)
    domain_indices: Ints = field(default_factory=lambda: np.zeros(0, np.int64))  # variable v has entry v - 1
    symbols: list[str] = field(default_factory=list)
    expressions: list[Expressions] = field(default_factory=list)
    constraints: list[Batch] = field(default_factory=list)
    objective: Batch | None = None
