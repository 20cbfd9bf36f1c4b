"""Models, which the `minizinc` program flattens. It also turns each flat solution back into the model's terms."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from cpbenchy import files
from cpbenchy.errors import EngineError, FormatError, InstanceError, UsageError
from cpbenchy.formats.minizinc import CONFIGURATION
from cpbenchy.formats.minizinc.reader import parse_flatzinc
from cpbenchy.formats.minizinc.translation import translate
from cpbenchy.problem import Problem
from cpbenchy.processes.system import shelter

_END = "----------"
_DEFINES_INT_NE = rb"(?m)^(test|function|predicate)\b[^(]*\bint_ne\([^;]*="


@contextmanager
def minizinc_command(path: str, *data: str) -> Iterator[list[str]]:
    """The program and its files. It gets a copy of one with a BOM, compression or an extension in capitals."""
    if not (program := shutil.which("minizinc")):
        raise UsageError(f"{path}: a model needs the program minizinc: apt install minizinc, or see minizinc.org")
    command, originals = [program], {}
    with ExitStack() as stack:
        for one in (path, *data):
            stem, suffix = os.path.splitext(one)
            if is_packed := suffix.lower() in files.COMPRESSED_SUFFIXES:
                stem, suffix = os.path.splitext(stem)
            if not (is_packed or _has_mark(one) or suffix != suffix.lower()):
                command.append(os.path.join(os.curdir, one))
                continue
            copy = os.path.join(stack.enter_context(tempfile.TemporaryDirectory()), f"copy{suffix.lower()}")
            with open(copy, "w", encoding="utf-8") as file:
                file.write(files.text(one))
            command += ["-I", os.path.dirname(os.path.abspath(one)), copy]
            originals[copy] = one
        try:
            yield command
        except InstanceError as error:
            for copy, one in originals.items():
                error.message = error.message.replace(copy, one)
            error.path = originals.get(error.path or "", error.path)
            raise


def _has_mark(path: str) -> bool:
    return os.path.isfile(path) and files.head(path).startswith(files.BYTE_ORDER_MARK)


def load_minizinc(path: str, *data: str) -> Problem:
    # These files have no names, so nothing can be left behind. The recipe says how to show a solution.
    with (
        minizinc_command(path, *data) as (program, *paths),
        tempfile.TemporaryFile() as output,
        tempfile.TemporaryFile("a+b") as recipe,
    ):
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
    if own[0][1] and _has_mark(own[0][0]):
        return FormatError("MiniZinc cannot include a file with a byte order mark; save it without one", own[0][0], 1)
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
