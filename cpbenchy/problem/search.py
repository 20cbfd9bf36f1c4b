"""The order in which an instance asks for decisions."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from cpbenchy.support.arrays import Ints

# Ties go to the earliest variable, and the choice is made anew at each decision.
VariableChoice = Literal[
    "first",
    "smallest domain",
    "largest domain",
    "lowest",  # the least lower bound
    "highest",  # the greatest upper bound
    "largest regret",  # the widest gap between the two least values
    "most constraints",
    "smallest domain, most constraints",
    "smallest domain for its failures",
    "highest impact",
]
# What the first branch does. The second branch is its negation.
ValueChoice = Literal[
    "lowest",
    "highest",
    "median",  # of two, the lower
    "middle",  # the value nearest to the mean of the bounds; of two, the lower
    "random",
    "not lowest",
    "not highest",
    "not median",
    "not random",
    "lower half",
    "upper half",
    "random half",
    "first interval",  # without holes, the lower half
    "ascending",  # all values in turn, with no new choice of variable in between
]
COUNTING_CONSTRAINTS = ("most constraints", "smallest domain, most constraints", "smallest domain for its failures")


class Phase(NamedTuple):
    """Decisions on these variables, until all are fixed.

    A set is a run of 0/1 variables, one for each value that it can hold. Its domain is the values still undecided.
    """

    variables: Ints
    which: VariableChoice
    value: ValueChoice
    members: Sequence[Ints] = ()  # in a phase on sets, the values that each can hold
    scopes: Sequence[Ints] = ()  # the variables of each constraint as written, if `which` counts constraints


def is_static(phase: Phase) -> bool:
    """Whether the order of the solutions is the same however much a solver propagates."""
    goes_by_rank = any(word in phase.value for word in ("median", "middle", "random"))
    return phase.which == "first" and not goes_by_rank and not phase.members
