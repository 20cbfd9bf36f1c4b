"""The file formats, and the pieces from which an output for a new one is made."""

import os
import re
from contextlib import suppress
from typing import Any, NamedTuple

from cpbenchy import files
from cpbenchy.bridge.variables import instance_variables, solution_dict
from cpbenchy.errors import FormatError

__all__ = ["FORMATS", "Format", "detect", "instance_variables", "number", "solution_dict", "status_line"]


class Format(NamedTuple):
    load: str  # `module:function`, from a path to a Problem; imported only when it is used
    suffixes: tuple[str, ...]
    signature: bytes | None = None  # a regular expression that matches the start of such a file, and of no other


_AFTER_C_LINES, _AFTER_STAR_LINES = rb"(?i)(?:\s*c[^\r\n]*+)*+\s*", rb"(?i)(?:\s*\*[^\r\n]*+)*+\s*"
FORMATS = {
    "xcsp3": Format("cpbenchy.formats.xcsp3.translation:load_xcsp3", (".xml", ".xcsp3"), rb"\s*<[?!i]"),
    "cnf": Format("cpbenchy.formats.dimacs:load_cnf", (".cnf", ".dimacs"), _AFTER_C_LINES + rb"p[ \t]+cnf\s"),
    "wcnf": Format(
        "cpbenchy.formats.dimacs:load_wcnf",
        (".wcnf",),
        _AFTER_C_LINES + rb"(?:p[ \t]+wcnf\s|[-\d\s]*+h[-\d \t]*\b0\s)",
    ),
    "wbo": Format("cpbenchy.formats.opb.translation:load_opb", (".wbo",), _AFTER_STAR_LINES + rb"soft[ \t]*:"),
    "opb": Format(
        "cpbenchy.formats.opb.translation:load_opb",
        (".opb", ".pbo", ".pbs"),
        _AFTER_STAR_LINES + rb"(?:(?:min|max)[ \t]*:\s*[-+\d;]|[-+]?\s*\d+[\s*]*~?x\d|[-+]\d+ [^\n=]*=[^\n]*;)",
    ),
}
_HEAD_SIZES = (1 << 14, 1 << 22)  # the second is for files that open with long comments


def detect(path: str) -> str | None:
    """The format that the content decides, or else the extension, which real files often get wrong."""
    stem, suffix = os.path.splitext(path.lower())
    if suffix in files.COMPRESSED_SUFFIXES:
        suffix = os.path.splitext(stem)[1]
    for size in _HEAD_SIZES if os.path.isfile(path) else ():  # a pipe can be read only once
        with suppress(FormatError):  # loading will say what is wrong
            head = files.head(path, size).removeprefix(files.BYTE_ORDER_MARK)
            for name, row in FORMATS.items():
                if row.signature and re.match(row.signature, head):
                    return name
    return next((name for name, row in FORMATS.items() if suffix in row.suffixes), None)


def number(value: Any) -> str:
    """A number as competitions print it: without a decimal point or an exponent, if it is whole."""
    return str(int(value) if value == int(value) else value)


def status_line(status: str, has_objective: bool) -> str:
    """The `s` line for a run's status."""
    if status == "optimal" and has_objective:
        return "s OPTIMUM FOUND"
    return {"optimal": "s SATISFIABLE", "feasible": "s SATISFIABLE", "unsat": "s UNSATISFIABLE"}.get(
        status, "s UNKNOWN"
    )
