"""What the writer of a format reports about the file that it has made from a Problem."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from cpbenchy.support.arrays import Ints


class Written(NamedTuple):
    """The Problem's objective is `sign * cost + offset`, where the cost is the value of the file's objective."""

    notes: Sequence[str] = ()  # sentences for the user, such as how the variables map back
    sign: int = 1
    offset: int = 0
    names: Sequence[str] = ()  # if the file names its variables: what it calls each of the Problem's `own_names`
    # If the file numbers them: a function from an array with the value of variable i at index i to an assignment of
    # the Problem. The array may be shorter or longer than the file needs, and missing values count as 0.
    decoded: Callable[[Ints], Ints] | None = None
    variable_count: int = 0  # if the file numbers them: up to which a solver gives values

    def objective(self, cost: int) -> int:
        return self.sign * cost + self.offset
