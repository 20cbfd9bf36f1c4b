"""What every writer tells the user about a converted file, in its comments and in the output of `convert`."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from cpbenchy.formats.text import write_lines
from cpbenchy.problem import Problem
from cpbenchy.support.tables import printable


def on_assumed_bounds(problem: Problem) -> list[str]:
    start = "Warning: the instance has unbounded variables, and this file holds only the values within assumed bounds."
    doubts = []
    if "unsat" in problem.unprovable:
        doubts.append("If the file has no solution, the instance may still have one.")
    if "optimal" in problem.unprovable and problem.objective is not None:
        if problem.best_outside is None:
            doubts.append("The instance may have a better optimum than the file.")
        else:
            limit = f"{'at least' if problem.maximize else 'at most'} {problem.best_outside}"
            doubts.append(f"An optimum of the file is one of the instance if the instance's objective is {limit}.")
    return [" ".join([start, *doubts])] if doubts else []


def on_objective(sign: int, offset: int) -> str:
    if (sign, offset) == (1, 0):
        return "The instance's objective equals this file's cost."
    if sign < 0:
        formula = f"{offset} - cost" if offset else "-cost"
    else:
        formula = f"cost {'-' if offset < 0 else '+'} {abs(offset)}"
    return f"The instance's objective is {formula}, where cost is the value that a solver gives for this file."


def write_comments(file: BinaryIO, start: str, lines: Iterable[str]) -> None:
    """A line break in a user's name must not end the comment."""
    write_lines(file, (f"{start} {printable(line)}" for line in lines))


def on_symbols(problem: Problem) -> Iterator[str]:
    """For variables whose values stand for words."""
    arrays = defaultdict(list)
    for array in problem.named:
        if array.labels:
            arrays[tuple(array.labels)].append(array.name)
    for labels, names in arrays.items():
        yield f"In {', '.join(names)}: " + ", ".join(f"{value} stands for {word}" for value, word in enumerate(labels))
