"""Models, which the `minizinc` program flattens."""

import re
import signal
import tempfile
from contextlib import suppress
from typing import NamedTuple

from cpbenchy.formats.minizinc import CONFIGURATION, interface
from cpbenchy.formats.minizinc.reader import parse_flatzinc
from cpbenchy.formats.minizinc.recipe import Recipe
from cpbenchy.formats.minizinc.shown import Request, Shown
from cpbenchy.formats.minizinc.sources import minizinc_command, model_texts, start
from cpbenchy.formats.minizinc.translation import translate
from cpbenchy.problem import Problem
from cpbenchy.processes.system import cause_of_death
from cpbenchy.support.errors import FormatError, InstanceError


class Crash(FormatError):
    """The compiler has died of a fault of its own."""


class Flattened(NamedTuple):
    text: str
    recipe: str  # of its output
    printed: str  # by the model's traces
    complaints: str

    @property
    def is_inconsistent(self) -> bool:
        return bool(re.search(r"(?m)^constraint bool_eq\(false,true\)", self.text))


def load_minizinc(path: str, *data: str) -> Problem:
    with minizinc_command(path, *data) as (program, *paths):
        command = [program, "--solver", CONFIGURATION, *paths]
        request = Request(interface_of(command, path))
        flat = flatten(command, path, "".join(request.text))
    if rest := Recipe(program, flat.recipe, request.computed) if request.computed else None:
        rest.start()
    try:
        model = parse_flatzinc(flat.text)
        inputs = [output for output in model.outputs if rest and rest.reads(output.name)]
        others = [one for one in model.outputs if not one.name.startswith("X_INTRODUCED_")]
        # Plugins get a solution under the model's names, also for variables that only the objective shows.
        model.outputs = list({one.name: one for one in [*inputs, *others, *request.take(model, flat.printed)]}.values())
        problem = translate(model)
    except InstanceError as error:
        error.path, error.line = path, None  # the line is one of the flat model, which the user does not have
        raise
    problem.structure = Shown(request, problem.structure, rest, inputs)
    problem.structure.objective_names = request.objective_names(flat.recipe)
    return problem


def interface_of(command: list[str], path: str) -> interface.Interface:
    printed, _ = _run([*command, *interface.OPTIONS], path)
    return interface.Interface.of(printed, _texts(command))


def flatten(command: list[str], path: str, addition: str = "") -> Flattened:
    """The addition is more of the model."""
    # The optimiser of MiniZinc 2.6 can crash. It also forgets that set variables can be equal by being empty.
    with suppress(Crash):
        flat = _flatten(command, path, addition)
        if not (flat.is_inconsistent and any(re.search(r"\bvar\s+set\b", text) for text in _texts(command))):
            return flat
    return _flatten([*command, "--no-optimize"], path, addition)


def _texts(command: list[str]) -> list[str]:
    return list(model_texts([word for word in command if word.endswith(".mzn")]).values())


def _flatten(command: list[str], path: str, addition: str) -> Flattened:
    # These files have no names, so nothing can be left behind.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as recipe:
        descriptors = [output.fileno(), recipe.fileno()]
        options = "--compile --output-mode dzn --fzn /dev/fd/{} --ozn /dev/fd/{}".format(*descriptors).split()
        options += ["--output-objective", "--input-from-stdin"]
        printed, complaints = _run([*command, *options], path, addition, descriptors)
        recipe.seek(output.seek(0))
        return Flattened(
            output.read().decode(errors="replace"), recipe.read().decode(errors="replace"), printed, complaints
        )


def _run(command: list[str], path: str, text: str = "", descriptors: list[int] | None = None) -> tuple[str, str]:
    printed, complaints = (compiler := start(command, descriptors or [])).communicate(text)
    if -compiler.returncode in (signal.SIGABRT, signal.SIGSEGV):
        raise Crash(f"MiniZinc {cause_of_death(compiler.returncode)} on it:\n{complaints.strip()}", path)
    if compiler.returncode:
        places = re.findall(r"^\s*(\S.*?\.(?:mzn|dzn|json)):(\d+)", complaints, re.M)
        own = [
            place for place in places if not re.search(r"/(share/minizinc|minizinc/(library|corrections))/", place[0])
        ]
        path, line = own[0] if own else (path, 0)
        raise FormatError(f"MiniZinc cannot flatten it:\n{complaints.strip()}", path, int(line))
    return printed, complaints
