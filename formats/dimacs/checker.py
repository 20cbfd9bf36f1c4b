"""The answers of the SAT Competition and the MaxSAT Evaluation."""

import re
from collections.abc import Mapping
from typing import ClassVar

import numpy as np

from cpbenchy.checking.checker import Checker, Cost, Malformed, Violation
from cpbenchy.formats.dimacs.reader import Batch, read_dimacs
from cpbenchy.runs.spec import Instance
from cpbenchy.support.arrays import Mask
from cpbenchy.support.errors import excerpt


class SATChecker(Checker):
    letters = "csv"
    claims: tuple[str, ...] = ("SATISFIABLE", "UNSATISFIABLE", "UNKNOWN")
    exit_codes: ClassVar[Mapping[str, int]] = {"SATISFIABLE": 10, "UNSATISFIABLE": 20}
    longest_line = 4096

    def evaluate(self, instance: Instance, solution: list[str]) -> None:
        """A partial model is enough if it satisfies each clause."""
        text = " ".join(solution)
        if wrong := re.search(r"(?<!\S)(?!-?[0-9]{1,18}(?!\S))\S+", text):
            raise Malformed(f"expected a literal in the v lines, found {excerpt(wrong[0])}")
        numbers = np.array(text.split(), np.int64)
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
