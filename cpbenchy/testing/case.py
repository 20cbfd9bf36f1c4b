"""An instance with its answer, and what a format provides to make such."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from hypothesis.strategies import SearchStrategy

from cpbenchy.registry.formats import FORMATS
from cpbenchy.runs.spec import Instance

Values = tuple[int, ...]
Traits = Collection[str]


@dataclass(frozen=True, repr=False)
class Case:
    format: str
    text: str
    status: str = "unknown"  # `optimal`, `feasible` without an objective, or `unsat`; `unknown` if it is too hard
    optimum: int | None = None
    sense: str | None = None  # `min` or `max`, if it has an objective
    solutions: Mapping[Values, int | None] | None = None  # with their costs, where they are listed

    def __repr__(self) -> str:
        return f"Case({self.format}, {self.status}, optimum={self.optimum})\n{self.text}"

    @property
    def has_objective(self) -> bool:
        return self.sense is not None or self.optimum is not None

    @property
    def is_satisfiable(self) -> bool:
        """False also where that is not known."""
        return self.status in ("optimal", "feasible")

    def save(self, folder: str | Path, name: str = "instance") -> Instance:
        suffix = FORMATS[self.format].suffixes[0] if self.format in FORMATS else f".{self.format}"
        (path := Path(folder, name + suffix)).write_text(self.text, encoding="utf-8")
        return Instance(str(path), self.format)


class Generator(NamedTuple):
    """By default it keeps to what the format's competition sends. Traits narrow that to a track, or widen it."""

    small: Callable[[Traits], SearchStrategy[Case]]
    hard: Callable[[Traits, int, Random], Case]  # of the given size; at 100, too hard to close in seconds
    edges: Callable[[Traits], Iterable[Case]] = lambda traits: ()
    comment: str | None = None  # what starts a comment line
    left_out: str | None = None  # what its instances lack unless a trait asks for it, which `conform` tells


def by_brute_force(
    format: str,
    text: str,
    domains: Iterable[Sequence[int]],
    holds: Callable[[Values], Any],
    cost: Callable[[Values], int] | None = None,
    sense: str = "min",
) -> Case:
    solutions = {values: cost(values) if cost else None for values in product(*domains) if holds(values)}
    if not (cost and solutions):
        return Case(format, text, "feasible" if solutions else "unsat", None, cost and sense, solutions)
    return Case(format, text, "optimal", (max if sense == "max" else min)(map(cost, solutions)), sense, solutions)


def line(*words: object) -> str:
    return " ".join(str(word) for word in words if word != "") + "\n"
