"""The base of each format's checker, which reads the `c`, `o`, `s` and `v` lines."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar, NamedTuple

from cpbenchy.runs.spec import Instance
from cpbenchy.support.errors import UsageError, excerpt

if TYPE_CHECKING:
    from cpbenchy.problem import Problem
    from cpbenchy.problem.written import Written
    from cpbenchy.support.arrays import Ints

    Decoder = Callable[[list[str]], Ints | dict[str, int]]

STATUS_BY_CLAIM = {
    "OPTIMUM FOUND": "optimal",
    "SATISFIABLE": "feasible",
    "UNSATISFIABLE": "unsat",
    "UNKNOWN": "unknown",
    "UNSUPPORTED": "error",
}
COLOUR = re.compile(r"\x1b\[[\d;]*m")
LEFT_OUT = -1  # in the place of the value of a 0/1 variable
_MOST_BREACHES = 10


class Violation(Exception):
    """The assignment is no solution. It is no `InstanceError`, since the instance is not at fault."""


class Malformed(Violation):
    """The lines hold no whole assignment."""


class Cost(NamedTuple):
    value: int
    sense: str = "min"

    def is_better_than(self, other: int) -> bool:
        return self.value > other if self.sense == "max" else self.value < other


class Posed(NamedTuple):
    """The file that a program is given."""

    path: str
    problem: Problem
    written: Written | None  # None if the Problem was read from this file

    @property
    def variable_count(self) -> int:
        """Of a file that numbers its variables."""
        return self.written.variable_count if self.written else len(self.problem.own_variables())


@dataclass
class Answer:
    text: str = ""
    claim: str | None = None  # as an `s` line spells it
    objectives: list[int] = field(default_factory=list)
    solution: list[str] = field(default_factory=list)  # the text of the `v` lines
    breaches: list[str] = field(default_factory=list)  # of the protocol
    has_loose_values: bool = False  # after its last solution, and without the line that would finish them

    @property
    def has_solution(self) -> bool:
        return self.claim in ("SATISFIABLE", "OPTIMUM FOUND")

    def breach(self, line: int | None, message: str) -> None:
        if len(self.breaches) < _MOST_BREACHES:
            self.breaches.append(f"line {line}: {message}" if line else message)


class Checker:
    """A subclass for each format sets its competition's protocol, and overrides `evaluate`."""

    letters = "csovd"  # that may start a line
    claims: Collection[str] = tuple(STATUS_BY_CLAIM)
    exit_codes: ClassVar[Mapping[str, int] | None] = None  # by claim, and 0 for any other; None if they are ignored
    longest_line: int | None = None  # of a solution
    prints_cost = True
    progress = re.compile(r"o +(-?\d+)(?!\S)")  # a line that announces a better solution
    # For a program that runs as an engine:
    can_decode = False  # it has a `decoder`
    solution_line = re.compile(r"v(?!\S)")
    last_line = re.compile(r"[os] ")  # with which a solution is finished, if one is being printed

    def evaluate(self, instance: Instance, solution: list[str]) -> Cost | None:
        """The solution's cost, or None without an objective. Raises `Violation` for anything else."""
        raise NotImplementedError

    def decoder(self, posed: Posed) -> Decoder:
        """A function from a solution to its values: by name, or with that of variable i at index i.

        It takes all forms that solvers are known to print, and checks no constraint. It may raise `Violation`.
        """
        raise NotImplementedError

    def names_cost(self, solution: list[str]) -> bool:
        """Whether the solution holds its objective value as a word and not as a number. `evaluate` then checks it."""
        return False

    def can_cost(self, instance: Instance, solution: list[str], value: int) -> bool:
        """Whether variables that the solution does not show can give it this value, which is worse than its best."""
        return False

    def check_officially(self, instance: Instance, output: str) -> None:
        """With the organisers' own program. Raises `Violation` if that objects."""
        raise UsageError(f"no official checker is known for the format {instance.format}")

    def read(self, output: str) -> Answer:
        """Takes what can be understood, and notes where the protocol is broken."""
        answer, lines = Answer(), output.split("\n")
        for number, line in enumerate(lines if lines[-1] else lines[:-1], 1):
            if "\x1b" in line and not line.startswith("c "):
                answer.breach(number, "expected plain text, found colour codes")
                line = COLOUR.sub("", line)
            letter, space, text = line[:1], line[1:2], line[2:]
            if not letter or letter not in self.letters or space not in ("", " "):
                answer.breach(
                    number, f"expected a line that starts with {' '.join(self.letters)}, found {excerpt(line)}"
                )
            elif letter == "s":
                self._read_claim(answer, number, text)
            elif letter == "o" and (match := self.progress.match(line)):
                answer.objectives.append(int(match[1]))
                if text[0] == " ":
                    answer.breach(number, "expected one space after o, found more")
            elif letter == "o":
                answer.breach(number, f"expected an integer after o, found {excerpt(text)}")
            elif letter == "v":
                answer.solution.append(text)
                if self.longest_line and len(line) > self.longest_line:
                    answer.breach(number, f"expected at most {self.longest_line} characters, found {len(line)}")
        if lines[-1]:
            answer.breach(len(lines), "expected a newline at the end, found none")
        if answer.claim is None:
            answer.breach(None, "expected an s line, found none")
        return answer

    def _read_claim(self, answer: Answer, number: int, text: str) -> None:
        if answer.claim is not None:
            answer.breach(number, "expected one s line, found another")
        if text not in self.claims:
            answer.breach(number, f"expected one of {', '.join(self.claims)} after s, found {text[:60]!r}")
        if text.strip() in STATUS_BY_CLAIM:
            answer.claim = text.strip()
