"""Answers in MiniZinc's protocol."""

import json
import re
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar

from cpbenchy import files
from cpbenchy.checking.checker import Answer, Checker, Cost, Malformed, Violation
from cpbenchy.errors import InstanceError, Unsupported, excerpt
from cpbenchy.formats.minizinc.compiler import minizinc_command
from cpbenchy.spec import Instance

_CLOSING_LINES = {
    "==========": "OPTIMUM FOUND",
    "=====UNSATISFIABLE=====": "UNSATISFIABLE",
    "=====UNKNOWN=====": "UNKNOWN",
    "=====UNBOUNDED=====": "UNKNOWN",
    "=====UNSATorUNBOUNDED=====": "UNKNOWN",
    "=====ERROR=====": "UNSUPPORTED",
}
_ASSIGNED = re.compile(r"(?:^|;)\s*([A-Za-z]\w*) *=", re.M)
_LONGEST_CHECK_MS = 600_000


class MiniZincChecker(Checker):
    """MiniZinc itself evaluates the model, with the solution as more data."""

    exit_codes: ClassVar[Mapping[str, int]] = {}
    progress = re.compile(r"_objective = (-?\d+);")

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
        with _with_gecode(instance) as command:
            return self._evaluate(command, solution)

    def _evaluate(self, command: list[str], solution: list[str]) -> Cost | None:
        interface = _call([*command, "--model-interface-only"])
        if interface.returncode:
            raise Unsupported(f"MiniZinc cannot read it: {_gist(interface.stderr)}")
        with tempfile.TemporaryDirectory() as folder:
            # The answer goes to a file, since a model can print to standard output too.
            data, shown = Path(folder, "solution.dzn"), Path(folder, "shown")
            data.write_text("\n".join([*solution, ""]), encoding="utf-8")
            shown.touch()
            given = [*command, "--allow-multiple-assignments", "--output-mode", "dzn", "--output-objective", str(data)]
            done = _call([*given, "--time-limit", str(_LONGEST_CHECK_MS), "--output-to-file", str(shown)])
            output = shown.read_text(encoding="utf-8", errors="replace")
            if "=====UNSATISFIABLE=====" in output + done.stdout or (done.returncode and str(data) in done.stderr):
                gist = _gist(done.stderr.replace(str(data), "solution"))
                raise Violation(f"MiniZinc finds that it is no solution. {gist}")
            answer = self.read(_without_gecode(given, folder, done.stderr) if done.returncode else output)
        if not answer.has_solution:
            compiling = [*command, "--compile", "--no-output-ozn", "--fzn", "/dev/null"]
            if done.returncode and not _call(compiling).returncode:
                raise Violation(f"MiniZinc cannot evaluate the model on it. {_gist(done.stderr)}")
            raise Unsupported(f"MiniZinc cannot evaluate it: {_gist(done.stderr or output)}")
        if missing := {*_ASSIGNED.findall("\n".join(answer.solution))} - {*_ASSIGNED.findall("\n".join(solution))}:
            raise Malformed(f"{min(missing)} has no value")
        return Cost(answer.objectives[-1], json.loads(interface.stdout)["method"]) if answer.objectives else None

    def can_cost(self, instance: Instance, solution: list[str], value: int) -> bool:
        """`_objective` cannot be given as data, so the model is flattened, and its objective fixed there."""
        with _with_gecode(instance) as command, tempfile.TemporaryDirectory() as folder:
            data, flat = Path(folder, "solution.dzn"), Path(folder, "flat.fzn")
            data.write_text("\n".join(solution), encoding="utf-8")
            _call([*command, "--allow-multiple-assignments", "-c", "--no-output-ozn", "--fzn", str(flat), str(data)])
            text = flat.read_text(encoding="utf-8") if flat.exists() else ""
            if not (solve := re.search(r"(?ms)^solve\b.*\b(?:min|max)imize (.*);", text)):
                return False
            flat.write_text(f"{text[: solve.start()]}constraint int_eq({solve[1]}, {value});\nsolve satisfy;\n")
            return "----------" in _call([command[0], "--solver", "gecode", str(flat)]).stdout


class FlatZincChecker(MiniZincChecker):
    """A solution names only the output variables, so an engine looks for the best values of the others."""

    prints_cost = False

    def evaluate(self, instance: Instance, solution: list[str]) -> Cost | None:
        from cpbenchy.formats.minizinc.dzn import parse_dzn
        from cpbenchy.formats.minizinc.reader import parse_flatzinc
        from cpbenchy.formats.minizinc.translation import translate
        from cpbenchy.solvers.completion import completed

        problem = translate(parse_flatzinc(files.text(instance.path)))
        try:
            given = parse_dzn("\n".join(solution))
        except InstanceError as error:
            raise Malformed(f"in the solution: {error.message}") from None
        if (values := completed(problem, problem.structure.own_values_in(given), best=True)) is None:
            raise Violation("no solution of the model has these values")
        cost = problem.objective_value(values)
        return None if cost is None else Cost(cost, "max" if problem.maximize else "min")


@contextmanager
def _with_gecode(instance: Instance) -> Iterator[list[str]]:
    with minizinc_command(*instance.paths) as command:
        yield [*command, "--solver", "gecode", "-G", "std"]


def _without_gecode(command: list[str], folder: str, complaint: str) -> str:
    """Gecode fails on integers beyond 32 bits, but a whole solution mostly leaves it nothing to search for."""
    flat, recipe = Path(folder, "flat.fzn"), str(Path(folder, "recipe.ozn"))
    if _call([*command, "--compile", "--fzn", str(flat), "--ozn", recipe]).returncode:
        return ""
    if re.search(rb"(?m)^(var|constraint)\b", flat.read_bytes()):
        raise Unsupported(f"Gecode cannot complete it: {_gist(complaint)}")
    return _call([command[0], "--ozn-file", recipe], "----------\n").stdout


def _call(command: list[str], text: str = "") -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, input=text, capture_output=True, encoding="utf-8", errors="replace")


def _gist(text: str) -> str:
    return " ".join(text.split())[:400]
