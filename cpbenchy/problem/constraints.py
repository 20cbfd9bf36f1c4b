"""The closed set of constraint kinds. One object holds many constraints: the first axis of its arrays counts them.

A literal is a 0/1 variable `v` or its negation `~v`. A `Linear` called affine has at most one variable in each entry.
A kind with a `result` is a function, and can serve as the definition of that variable.
"""

from typing import Literal, NamedTuple

from cpbenchy.problem.domain import Domain
from cpbenchy.problem.linear import Linear
from cpbenchy.support.arrays import Ints, Mask, side_by_side

BOTH_WAYS = (True, False)


# Clauses and sums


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


# Functions


class Soft(NamedTuple):
    """The result is 1 exactly where the clause or the row does not hold.

    An engine may set it to 1 needlessly, since the objective pays for it: each solution is mended before it counts.
    """

    result: Ints
    rows: Clauses | LinearRows

    def relaxed(self) -> Clauses | LinearRows:
        """The rows hold unless the result is 1."""
        if isinstance(self.rows, Clauses):
            return Clauses(side_by_side(self.rows.literals, self.result[:, None]))
        return self.rows._replace(conditions=side_by_side(self.rows.conditions, ~self.result[:, None]))


class Reified(NamedTuple):
    """The result is 1 exactly where the sum lies in the domain.

    `relied_on` has the values of the result that other constraints rely on. If that is only True, an engine may set
    the result to 0 needlessly, which halves its work.
    """

    result: Ints
    sums: Linear
    domain: Domain
    relied_on: tuple[bool, ...] = BOTH_WAYS


class Conjunction(NamedTuple):
    """The result is 1 exactly where all literals of the row are true. `relied_on` is as in `Reified`."""

    result: Ints
    literals: Ints
    relied_on: tuple[bool, ...] = BOTH_WAYS


class RunningOr(NamedTuple):
    """There is a result for each literal of a row. It says whether that literal or an earlier one is true."""

    result: Ints
    literals: Ints


class Sum(NamedTuple):
    result: Ints
    sums: Linear


class Choice(NamedTuple):
    """Each row has one literal as its condition."""

    result: Ints
    conditions: Ints
    if_true: Linear
    if_false: Linear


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
    """`result = items[position]`, counted from 0. The position is affine and in range, and the items are constants."""

    result: Ints
    position: Linear
    items: Linear


class VariableElement(NamedTuple):
    """As `Element`, with items of any kind. It also states that the position is in range."""

    result: Ints
    position: Linear
    items: Linear


class DistinctCount(NamedTuple):
    """The number of different values of the affine terms, apart from the `ignored` ones."""

    result: Ints
    terms: Linear
    ignored: Linear


# Comparing and counting


class AllDifferent(NamedTuple):
    terms: Linear  # affine


class Counts(NamedTuple):
    """Count, cardinality and bin packing. For each set of values, the terms that take one of them have a total weight.

    That total stands in each of the `relations` (lt, le, ge, gt, eq or ne) to the limit that goes with it.
    """

    terms: Linear  # affine; the axes are constraint and term
    weights: Ints
    values: Linear  # the axes are constraint, set and member
    relations: tuple[str, ...]
    limits: tuple[Linear, ...]  # the axes are constraint and set


class Lex(NamedTuple):
    """The first list comes before the second in lexicographic order. Unless `is_strict`, they may be equal."""

    first: Linear
    second: Linear
    is_strict: bool


# Tuples and words


class Table(NamedTuple):
    """Each row of variables takes one of the tuples or, if they are not `allowed`, none of them."""

    variables: Ints
    tuples: Ints  # may be of a narrower type
    allowed: bool


class ShortTable(NamedTuple):
    """As `Table`, on affine terms. Where a tuple has a star, any value matches."""

    terms: Linear
    tuples: Ints
    stars: Mask
    allowed: bool


class Automaton(NamedTuple):
    """Each row of variables spells a word that leads from state 0 to a final state."""

    variables: Ints
    transitions: Ints  # rows of state, value, next state; deterministic
    finals: Ints


class NondeterministicAutomaton(NamedTuple):
    variables: Ints
    transitions: Ints
    finals: Ints


# Pointers


class Inverse(NamedTuple):
    """Each `first[i]` is a position j in `second`, and `second[j]` is i. Both count from 0."""

    first: Linear
    second: Linear


class Circuit(NamedTuple):
    """The nodes that are not their own successor form one cycle, if there are any. Nodes count from 0."""

    successors: Linear


class Arcs(NamedTuple):
    """A circuit on literals: the arcs whose literals are true form one cycle, and a loop on each node outside it."""

    literals: Ints
    tails: Ints  # the same for all rows
    heads: Ints


# Tasks and boxes


class Intervals(NamedTuple):
    """Affine, with `starts + sizes = ends` stated by other constraints, and no negative size."""

    starts: Linear
    sizes: Linear
    ends: Linear


class NoOverlap(NamedTuple):
    """Any two boxes whose `present` literals are true are apart in some dimension.

    A box that is present has no size of 0. There are at most two dimensions, and with two all boxes are present.
    """

    dimensions: tuple[Intervals, ...]
    present: Ints


class Boxes(NamedTuple):
    """`NoOverlap` without its restrictions. Sizes may even be negative, and the ends need not be affine."""

    dimensions: tuple[Intervals, ...]
    present: Ints


class Cumulative(NamedTuple):
    """At no time do the running tasks whose `present` literals are true demand more than the capacity.

    The capacity is affine, and the demands are constant. Neither is negative.
    """

    tasks: Intervals
    demands: Linear
    capacity: Linear
    present: Ints


class VariableCumulative(NamedTuple):
    """As `Cumulative`, with affine demands."""

    tasks: Intervals
    demands: Linear
    capacity: Linear
    present: Ints


Function = (
    Soft
    | Reified
    | Conjunction
    | RunningOr
    | Sum
    | Choice
    | Operation
    | Maximum
    | Element
    | VariableElement
    | DistinctCount
)
Constraint = (
    Function
    | Clauses
    | Implications
    | LinearRows
    | AllDifferent
    | Counts
    | Lex
    | Table
    | ShortTable
    | Automaton
    | NondeterministicAutomaton
    | Inverse
    | Circuit
    | Arcs
    | NoOverlap
    | Boxes
    | Cumulative
    | VariableCumulative
)

# What is left when the other kinds are decomposed. Most constraint solvers have these.
BASIC_KINDS: frozenset[type] = frozenset(
    {Clauses, Implications, LinearRows, Soft, Operation, Maximum, Element}
    | {AllDifferent, Table, Automaton, Arcs, NoOverlap, Cumulative}
)
