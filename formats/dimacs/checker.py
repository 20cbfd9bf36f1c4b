"""The answers of the SAT Competition and the MaxSAT Evaluation."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from cpbenchy.checking.checker import LEFT_OUT, Checker, Cost, Malformed, Posed, Violation
from cpbenchy.formats.dimacs.reader import Batch, read_dimacs
from cpbenchy.formats.literals import literals_in, values_of
from cpbenchy.runs.spec import Instance
from cpbenchy.support.arrays import Ints, Mask
from cpbenchy.support.errors import excerpt

if TYPE_CHECKING:
    from cpbenchy.checking.checker import Decoder


class SATChecker(Checker):
    letters = "csv"
    claims: tuple[str, ...] = ("SATISFIABLE", "UNSATISFIABLE", "UNKNOWN")
    exit_codes: ClassVar[Mapping[str, int]] = {"SATISFIABLE": 10, "UNSATISFIABLE": 20}
    longest_line = 4096
    can_decode = True
    last_line = re.compile(r"[os] |v.*+(?<= 0)")

    def decoder(self, posed: Posed) -> Decoder:
        return partial(_sat_values, posed.variable_count)

    def evaluate(self, instance: Instance, solution: list[str]) -> None:
        """A partial model is enough if it satisfies each clause."""
        numbers = literals_in(" ".join(solution))
        if not len(numbers) or numbers[-1] or not numbers[:-1].all():
            raise Malformed("expected one 0, at the end of the last v line")
        count, batches = read_dimacs(instance.path, is_maxsat=False)
        if (beyond := numbers[np.abs(numbers) > count]).size:
            raise Malformed(f"expected variables up to {count} in the v lines, found {beyond[0]}")
        truths = np.zeros(2 * count + 2, bool)
        truths[numbers - (numbers < 0)] = True
        if (both := (truths & truths[::-1]).nonzero()[0]).size:
            raise Violation(f"variable {both[0]} is both true and false")
        _cost(batches, truths)


class MaxSATChecker(Checker):
    letters = "csov"
    claims = (*SATChecker.claims, "OPTIMUM FOUND")
    exit_codes: ClassVar[Mapping[str, int]] = {**SATChecker.exit_codes, "OPTIMUM FOUND": 30}
    can_decode = True
    last_line = re.compile(r"[os] |v +\S.++(?<= 0)")

    def decoder(self, posed: Posed) -> Decoder:
        return partial(_maxsat_values, posed.variable_count)

    def evaluate(self, instance: Instance, solution: list[str]) -> Cost:
        if len(solution) > 1:
            raise Malformed(f"expected one v line, found {len(solution)}")
        if not re.fullmatch("[01]*", bits := solution[0].strip()):
            raise Malformed(f"expected only 0 and 1 in the v line, found {excerpt(bits)}")
        count, batches = read_dimacs(instance.path, is_maxsat=True)
        if len(bits) < count:
            raise Malformed(f"expected {count} values in the v line, found {len(bits)}")
        values = np.frombuffer(f"0{bits}".encode(), np.uint8) == ord("1")
        return Cost(_cost(batches, np.concatenate([values, ~values[::-1]])))


def _sat_values(count: int, solution: list[str]) -> Ints:
    values = values_of(literals := literals_in(" ".join(solution)))
    if literals[-1:].tolist() != [0] and np.count_nonzero(values != LEFT_OUT) <= count:
        raise Malformed("expected one 0, at the end of the last v line")
    return values


def _maxsat_values(count: int, solution: list[str]) -> Ints:
    """A string of 0 and 1, or literals as before 2020."""
    lines = [line.strip() for line in solution]
    if not re.fullmatch("[01]*", bits := "".join(lines)):
        return values_of(literals_in(" ".join(lines)))
    if len(lines[-1]) >= count:  # so earlier lines are earlier solutions
        bits = lines[-1]
    return np.frombuffer(f"0{bits}".encode(), np.uint8).astype(np.int64) - ord("0")


def _cost(batches: list[Batch], truths: Mask) -> int:
    """`truths` is indexed by literals, so `~v` counts from its end."""
    cost = 0
    for literals, weights in batches:
        is_false = ~truths[literals].any(axis=1)
        if weights is not None:
            cost += sum(weights[is_false].tolist())
        elif is_false.any():
            clause = literals[is_false.argmax()]
            raise Violation(f"the clause {excerpt(' '.join(map(str, [*(clause + (clause < 0))[:40], 0])))} is false")
    return cost
