"""Checking a solution of a model. MiniZinc flattens the model with the solution as more data.

That mostly leaves nothing. What it leaves concerns variables that the solution does not show, and goes to Gecode.
"""

import os
import re
import subprocess
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from cpbenchy.checking.checker import Cost, Malformed, Violation
from cpbenchy.formats.minizinc import recipe
from cpbenchy.formats.minizinc.compiler import Crash, Flattened, flatten, interface_of
from cpbenchy.formats.minizinc.dzn import parse_dzn
from cpbenchy.formats.minizinc.given import Given
from cpbenchy.formats.minizinc.interface import Type
from cpbenchy.formats.minizinc.reader import parse_flatzinc
from cpbenchy.formats.minizinc.sources import minizinc_command
from cpbenchy.formats.minizinc.syntax import COMMENT, STRING
from cpbenchy.runs.spec import Instance
from cpbenchy.support.errors import EngineError, FormatError, InstanceError, Unsupported, excerpt

# It has MiniZinc's own decompositions, but for those that are wrong.
_CONFIGURATION = os.path.join(os.path.dirname(__file__), "checking.msc")
_LONGEST_CHECK_MS = 600_000
_BLANK = rf"(?>\s|{COMMENT})*+"
_STATEMENT = re.compile(
    rf"""{_BLANK}(\w+|'[^']*')\s*=((?>[^;"'%/]++|{COMMENT}|{STRING}|'[^']*'|/)*+)(?:;|\Z){_BLANK}"""
)
_OPEN_VALUE = re.compile(rf"{COMMENT}|{STRING}|'[^']*'|(\b_\b)")
_SOLVE = re.compile(r"(?ms)^solve\b.*?\b(?:satisfy|(?:min|max)imize ([^;]*));\s*\Z")
_UNBOUNDED = re.compile(r"(?m)^var (?:int:|.*infinity)")


class Evaluation:
    def __init__(self, instance: Instance, solution: list[str]) -> None:
        statements = _statements("\n".join(solution))
        named_cost = dict(statements).get("_objective")  # a Boolean or a member of an enum
        statements = [one for one in statements if one[0] != "_objective"]
        with minizinc_command(*instance.paths) as (self.program, *paths):
            command = [self.program, "--solver", _CONFIGURATION, *paths]
            try:
                interface = interface_of(command, instance.path)
            except FormatError as error:
                raise Unsupported(f"MiniZinc cannot read it: {_gist(error.message)}") from None
            values = {name.strip("'"): value for name, value in statements}
            for name in (name for name in interface.shown if name not in interface.output_only):
                if "_" in (value := values.get(name, "_")) and any(_OPEN_VALUE.findall(value)):
                    raise Malformed(f"{name} has no value")
            # These cannot be given as data, so they are compared with what MiniZinc computes.
            computed = {name: interface.shown[name] for name in values if name in interface.output_only}
            addition = recipe.request(computed)
            if named_cost:
                addition += f'constraint trace_stdout("\\ncpbenchy cost " ++ show(sum([0, {named_cost}\n])), true);\n'
            given = [one for one in statements if one[0].strip("'") not in computed]
            self.flat = _flatten_given(given, interface.shown, command, addition)
        self.method = interface.method
        if self.flat.is_inconsistent:
            raise Violation(f"MiniZinc finds that it is no solution. {_gist(self.flat.complaints)}")
        if computed:
            self._compare(computed, values)

    def best_cost(self) -> Cost | None:
        value = self._solve(self.flat.text)
        for named in map(int, re.findall(r"(?m)^cpbenchy cost (-?\d+)", self.flat.printed)):
            if named != value and not self.can_cost(named):
                raise Violation(f"the objective value printed stands for {named}, but the solution's is {value}")
            value = named
        return None if value is None else Cost(value, self.method)

    def can_cost(self, value: int) -> bool:
        """`_objective` cannot be given as data, so it is fixed in the flat model."""
        if not (solve := _SOLVE.search(self.flat.text)) or not solve[1]:
            return False
        try:
            self._solve(f"{self.flat.text[: solve.start()]}constraint int_eq({solve[1]}, {value});\nsolve satisfy;\n")
        except Violation:
            return False
        return True

    def _compare(self, computed: dict[str, Type], values: dict[str, str]) -> None:
        with closing(recipe.Recipe(self.program, self.flat.recipe, computed)) as rest:
            if any(map(rest.reads, re.findall(r"(\w+) *::.*\boutput_(?:var|array)\b", self.flat.text))):
                return  # they depend on variables that the solution does not show
            try:
                texts = rest.texts([])
            except EngineError as error:
                raise Unsupported(f"MiniZinc cannot compute {', '.join(computed)}: {error}") from None
        for name, text in texts.items():
            if _value(values[name]) != _value(text):
                raise Violation(f"{name} is given as {_gist(values[name])}, but the solution makes it {_gist(text)}")

    def _solve(self, flat: str) -> int | None:
        """The best objective value. Raises `Violation` if there is no solution."""
        solve = _SOLVE.search(flat)
        objective = solve and solve[1]
        if not re.search(r"(?m)^constraint\b", flat):
            if not objective:
                return None
            if fixed := re.search(rf"(?m): {re.escape(objective)}\b[^=\n]*= (-?\d+);|^solve.* (-?\d+);", flat):
                return int(fixed[1] or fixed[2])
        printed = self._by_gecode(flat, objective)
        # Gecode's integers end at 2^31, so with a variable that has no bounds it proves nothing.
        is_sure = not _UNBOUNDED.search(flat)
        if "=====UNSATISFIABLE=====" in printed and is_sure:
            raise Violation("MiniZinc finds that it is no solution")
        if not objective and "----------" in printed:
            return None
        if "==========" in printed and (costs := re.findall(r"cpbenchy_cost = (-?\d+);", printed)):
            return int(costs[-1])
        from cpbenchy.formats.minizinc.completion import best_cost

        cost = best_cost(parse_flatzinc(flat))
        return cost.value if cost else None

    def _by_gecode(self, flat: str, objective: str | None) -> str:
        if objective:
            declaration = f"var int: cpbenchy_cost :: output_var = {objective};\n"
            flat = re.sub(r"(?m)^(?=constraint\b|solve\b)", lambda _: declaration, flat, count=1)
        with tempfile.NamedTemporaryFile("w", encoding="utf-8", suffix=".fzn") as file:
            print(flat, file=file, flush=True)
            options = f"--solver gecode -G std --time-limit {_LONGEST_CHECK_MS}".split()
            return subprocess.run([self.program, *options, file.name], capture_output=True, errors="replace").stdout


def _statements(text: str) -> list[tuple[str, str]]:
    """Each name with the text of its value."""
    found, position = [], 0
    while match := _STATEMENT.match(text, position):
        found.append((match[1], match[2]))
        position = match.end()
    if not re.fullmatch(_BLANK, text[position:]):
        raise Malformed(f"expected name = value; in the solution, found {excerpt(text[position:])}")
    return found


def _flatten_given(
    given: list[tuple[str, str]], kinds: dict[str, Type], command: list[str], addition: str
) -> Flattened:
    try:
        return _flatten_with(Given(given, kinds), command, addition)
    except Violation:
        if any(kind.holds_array for kind in kinds.values()):
            with suppress(Violation, Unsupported):
                return _flatten_with(Given(given, kinds, is_flat=True), command, addition)
        raise


def _flatten_with(given: Given, command: list[str], addition: str) -> Flattened:
    solution, addition = given.data, addition + given.text
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "solution.dzn")
        data.write_text("".join(f"{name} ={value}\n;" for name, value in solution), encoding="utf-8")
        try:
            return flatten([*command, "--allow-multiple-assignments", str(data)], "", addition)
        except FormatError as error:
            fault = error
    gist = _gist(fault.message.replace(str(data), "solution"))
    if "internal error" in fault.message:
        fault = Crash(fault.message.replace(str(data), "solution"))
    if str(data) not in fault.message:
        # Some decompositions fail on constants, such as an array in which all values are absent.
        equations = "".join(f"constraint {name} = ({value}\n);" for name, value in solution)
        try:
            return flatten(command, "", addition + equations)
        except FormatError as error:
            fault = error if isinstance(error, Crash) else fault
        if isinstance(fault, Crash) or not _can_flatten(command):
            raise Unsupported(f"MiniZinc cannot evaluate it: {gist}")
    raise Violation(f"MiniZinc finds that it is no solution. {gist}")


def _value(text: str) -> object:
    """So that the layout of a value does not count."""
    with suppress(InstanceError):
        value = parse_dzn(f"value = {text}")["value"]
        return list(value) if isinstance(value, range) else sorted(value) if isinstance(value, set) else value
    return "".join(text.split())


def _can_flatten(command: list[str]) -> bool:
    with suppress(FormatError):
        return bool(flatten(command, ""))
    return False


def _gist(text: str) -> str:
    return " ".join(text.removeprefix("MiniZinc cannot flatten it:").split())[:400]
