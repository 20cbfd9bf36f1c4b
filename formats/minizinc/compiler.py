"""Models, which the `minizinc` program flattens. It also turns each flat solution back into the model's terms."""

import os
import re
import shutil
import subprocess
import tempfile
from contextlib import suppress

from cpbenchy.errors import EngineError, FormatError, InstanceError, UsageError
from cpbenchy.formats.minizinc import CONFIGURATION
from cpbenchy.formats.minizinc.reader import parse_flatzinc
from cpbenchy.formats.minizinc.translation import translate
from cpbenchy.problem import Problem
from cpbenchy.processes.system import shelter

_END = "----------"
_DEFINES_INT_NE = rb"(?m)^(test|function|predicate)\b[^(]*\bint_ne\([^;]*="


def minizinc_command(path: str, data: str | None) -> list[str]:
    if not (program := shutil.which("minizinc")):
        raise UsageError(f"{path}: a model needs the program minizinc: apt install minizinc, or see minizinc.org")
    return [program, *(os.path.join(os.curdir, one) for one in (path, data) if one)]


def load_minizinc(path: str, data: str | None = None) -> Problem:
    program, *paths = minizinc_command(path, data)
    # These files have no names, so nothing can be left behind. The recipe says how to show a solution.
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile("a+b") as recipe:
        descriptors = [output.fileno(), recipe.fileno()]
        fzn, ozn = (f"/dev/fd/{descriptor}" for descriptor in descriptors)
        options = f"--compile --output-mode dzn --output-objective --fzn {fzn} --ozn {ozn}".split()
        compiler = _start([program, "--solver", CONFIGURATION, *options, *paths], descriptors)
        _, complaints = compiler.communicate()
        if compiler.returncode:
            raise _fault(complaints, path)
        flat = output.read().decode(errors="replace")
        recipe.seek(0)
        # For optional integers, MiniZinc 2.6 writes a recipe with a builtin that it then lacks.
        if b"int_ne(" in (text := recipe.read()) and not re.search(_DEFINES_INT_NE, text):
            recipe.write(b"\ntest int_ne(int: a, int: b) = a != b;\n")
            recipe.flush()
        printer = _start([program, "--non-unique", "--ozn-file", ozn], descriptors)
    try:
        problem = translate(parse_flatzinc(flat))
    except InstanceError as error:
        error.path, error.line = path, None  # the line is one of the flat model, which the user does not have
        raise
    problem.structure.convert = lambda lines: _in_the_models_terms(printer, lines)
    return problem


def _start(command: list[str], descriptors: list[int]) -> subprocess.Popen[str]:
    pipe = subprocess.PIPE
    return subprocess.Popen(
        command,
        stdin=pipe,
        stdout=pipe,
        stderr=pipe,
        encoding="utf-8",
        errors="replace",
        pass_fds=descriptors,
        preexec_fn=shelter,
    )


def _fault(complaints: str, path: str) -> FormatError:
    places = re.findall(r"^\s*(\S.*?\.(?:mzn|dzn|json)):(\d+)", complaints, re.M)
    own = [place for place in places if "/share/minizinc/" not in place[0]] or [(path, 0)]
    return FormatError(f"MiniZinc cannot flatten it:\n{complaints.strip()}", own[0][0], int(own[0][1]))


def _in_the_models_terms(printer: subprocess.Popen[str], lines: list[str]) -> list[str]:
    assert printer.stdin and printer.stdout and printer.stderr
    with suppress(BrokenPipeError):  # reported below
        print(*lines, _END, sep="\n", file=printer.stdin, flush=True)
    shown: list[str] = []
    for line in printer.stdout:
        if line.rstrip() == _END:
            return shown
        shown.append(line.rstrip("\n"))
    raise EngineError(f"MiniZinc cannot show the solution: {printer.stderr.read().strip()}")
