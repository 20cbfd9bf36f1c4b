"""The file formats, and the pieces from which an output for a new one is made."""

import os
import re
from typing import Any, NamedTuple

from cpbenchy import files
from cpbenchy.bridge.variables import instance_variables, solution_dict
from cpbenchy.errors import FormatError

__all__ = ["FORMATS", "Format", "detect", "instance_variables", "number", "solution_dict", "status_line"]


class Format(NamedTuple):
    load: str  # `module:function`, from a path to a Problem; imported only when it is used
    suffixes: tuple[str, ...]
    signature: bytes | None = None  # a regular expression that matches the start of such a file, and of no other


FORMATS = {
    "xcsp3": Format("cpbenchy.formats.xcsp3.translation:load_xcsp3", (".xml", ".xcsp3"), rb"\s*<[?!i]"),
}


def detect(path: str) -> str | None:
    """The format that the content decides, or else the extension, which real files often get wrong."""
    try:
        head = files.head(path).removeprefix(b"\xef\xbb\xbf") if os.path.isfile(path) else b""  # a pipe reads once
    except FormatError:
        head = b""  # loading will say what is wrong
    stem, suffix = os.path.splitext(path.lower())
    if suffix in files.COMPRESSED_SUFFIXES:
        suffix = os.path.splitext(stem)[1]
    by_content = (name for name, row in FORMATS.items() if row.signature and re.match(row.signature, head))
    return next(by_content, None) or next((name for name, row in FORMATS.items() if suffix in row.suffixes), None)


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
