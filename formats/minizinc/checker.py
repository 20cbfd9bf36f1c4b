"""Answers in MiniZinc's protocol."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, ClassVar

from cpbenchy.checking.checker import Answer, Checker, Cost, Malformed, Posed
from cpbenchy.runs.spec import Instance
from cpbenchy.support import files
from cpbenchy.support.errors import InstanceError, excerpt

if TYPE_CHECKING:
    from cpbenchy.checking.checker import Decoder

_CLOSING_LINES = {
    "==========": "OPTIMUM FOUND",
    "=====UNSATISFIABLE=====": "UNSATISFIABLE",
    "=====UNKNOWN=====": "UNKNOWN",
    "=====UNBOUNDED=====": "UNKNOWN",
    "=====UNSATorUNBOUNDED=====": "UNKNOWN",
    "=====ERROR=====": "UNSUPPORTED",
}
_ASSIGNMENT = re.compile(r"\w+ = ")


class MiniZincChecker(Checker):
    """MiniZinc itself evaluates the model, with the solution as more data."""

    exit_codes: ClassVar[Mapping[str, int]] = {}
    progress = re.compile(r"_objective = (-?\d+);")
    can_decode = True
    solution_line = re.compile(r".*[=;,|\[\]]")  # so plain sentences are left out
    last_line = re.compile(r"-{10}$|={5}")

    def decoder(self, posed: Posed) -> Decoder:
        from cpbenchy.formats.minizinc.printed import Printed

        return Printed(posed)

    def read(self, output: str) -> Answer:
        """The last complete solution counts."""
        answer, block, closing = Answer(), list[str](), None
        for number, line in enumerate(map(str.rstrip, output.split("\n")), 1):
            if not line or line.startswith("%"):
                continue
            if closing:
                answer.breach(number, f"expected only comments after {closing}, found {excerpt(line)}")
            if line == "----------":
                answer.objectives += [int(match[1]) for match in map(self.progress.match, block) if match]
                answer.solution, block = ["", *(one for one in block if not self.progress.match(one))], []
            elif line in _CLOSING_LINES:
                closing = line
                if block:
                    answer.has_loose_values = any(map(_ASSIGNMENT.match, block))
                    answer.breach(number, f"expected ---------- after {excerpt(block[-1])}, found {line}")
            else:
                if "----------" in line or "=====" in line:
                    answer.breach(number, f"expected a separator alone on its line, found {excerpt(line)}")
                block.append(line)
        answer.claim = _CLOSING_LINES[closing] if closing else None
        if answer.solution and closing not in (None, "=========="):
            answer.breach(None, f"expected no {closing} after a solution")
        if answer.solution and answer.claim != "OPTIMUM FOUND":
            answer.claim = "SATISFIABLE"
        if answer.claim is None:
            answer.breach(None, "expected a solution or a line such as =====UNKNOWN=====, found none")
        return answer

    def evaluate(self, instance: Instance, solution: list[str]) -> Cost | None:
        from cpbenchy.formats.minizinc.evaluation import Evaluation

        return Evaluation(instance, solution).best_cost()

    def names_cost(self, solution: list[str]) -> bool:
        return any(line.startswith("_objective = ") for line in solution)

    def can_cost(self, instance: Instance, solution: list[str], value: int) -> bool:
        from cpbenchy.formats.minizinc.evaluation import Evaluation

        return Evaluation(instance, solution).can_cost(value)


class FlatZincChecker(MiniZincChecker):
    """A solution names only the output variables, so an engine looks for the best values of the others."""

    prints_cost = False

    def evaluate(self, instance: Instance, solution: list[str]) -> Cost | None:
        from cpbenchy.formats.minizinc.completion import best_cost, fix_outputs
        from cpbenchy.formats.minizinc.dzn import parse_dzn
        from cpbenchy.formats.minizinc.reader import parse_flatzinc

        model = parse_flatzinc(files.text(instance.path))
        try:
            given = parse_dzn("\n".join(solution))
        except InstanceError as error:
            raise Malformed(f"in the solution: {error.message}") from None
        fix_outputs(model, given)
        return best_cost(model)
