"""The closed set of constraint kinds. One object holds many constraints: the first axis of its arrays counts them.

A literal is a 0/1 variable `v` or its negation `~v`. A `Linear` called affine has at most one variable in each entry.
"""

from typing import Literal, NamedTuple

import numpy as np

from cpbenchy.problem.domain import Domain
from cpbenchy.problem.linear import Linear
from cpbenchy.support.arrays import Ints


class Clauses(NamedTuple):
    """In each row, some literal is true."""

    literals: Ints


class Implications(NamedTuple):
    """If all of a row's conditions are true, so are all of its literals."""

    conditions: Ints
    literals: Ints


class LinearRows(NamedTuple):
    """If all of a row's conditions are true, its sum lies in the domain.

    Here and in the objective, numbers that could overflow are arrays of Python's integers. Such a `Linear` is *wide*.
    """

    conditions: Ints
    sums: Linear
    domain: Domain


class Soft(NamedTuple):
    """`violated` is 1 exactly where the clause or the row does not hold.

    An engine may set it to 1 needlessly, since the objective pays for it: each solution is mended before it counts.
    """

    violated: Ints
    rows: Clauses | LinearRows

    def relaxed(self) -> Clauses | LinearRows:
        """The rows hold unless `violated` is 1."""
        if isinstance(self.rows, Clauses):
            return Clauses(np.column_stack([self.rows.literals, self.violated]))
        return self.rows._replace(conditions=np.column_stack([self.rows.conditions, ~self.violated]))


class Operation(NamedTuple):
    """`result = left OP right`, both affine. Division truncates towards zero, and its divisor is positive."""

    operator: Literal["product", "quotient", "remainder"]
    result: Ints
    left: Linear
    right: Linear


class Maximum(NamedTuple):
    result: Ints
    terms: Linear


class Element(NamedTuple):
    """`result = items[position]`, counted from 0. The position is affine, and the items are constants."""

    result: Ints
    position: Linear
    items: Linear


class AllDifferent(NamedTuple):
    terms: Linear  # affine


class Table(NamedTuple):
    """Each row of variables takes one of the tuples or, if they are not `allowed`, none of them."""

    variables: Ints
    tuples: Ints  # may be of a narrower type
    allowed: bool


class Automaton(NamedTuple):
    """Each row of variables spells a word that leads from state 0 to a final state."""

    variables: Ints
    transitions: Ints  # rows of state, value, next state; deterministic
    finals: Ints


class Circuit(NamedTuple):
    """One constraint: the arcs whose literals are true form one cycle, and a loop on each node outside it."""

    tails: Ints
    heads: Ints
    literals: Ints


class Intervals(NamedTuple):
    """Affine, with `starts + sizes = ends` stated by other constraints, and no negative size."""

    starts: Linear
    sizes: Linear
    ends: Linear


class NoOverlap(NamedTuple):
    """Any two boxes whose `present` literals are true are apart in some dimension. With two, all boxes are present."""

    dimensions: tuple[Intervals, ...]
    present: Ints


class Cumulative(NamedTuple):
    """At no time do the running tasks whose `present` literals are true demand more than the capacity.

    The capacity is affine. The demands are constant, since CP-SAT 9.15 loses solutions if not. Neither is negative.
    """

    tasks: Intervals
    demands: Linear
    capacity: Linear
    present: Ints


Constraint = (
    Clauses
    | Implications
    | LinearRows
    | Soft
    | Operation
    | Maximum
    | Element
    | AllDifferent
    | Table
    | Automaton
    | Circuit
    | NoOverlap
    | Cumulative
)


def count_of(constraints: Constraint) -> int:
    if isinstance(constraints, Circuit):
        return 1
    return next(len(part) for part in constraints if isinstance(part, np.ndarray | Linear))
