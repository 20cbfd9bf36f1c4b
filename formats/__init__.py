"""The file formats, and the pieces from which an output for a new one is made."""

import importlib
import os
import re
from contextlib import suppress
from typing import Any, NamedTuple

from cpbenchy import files
from cpbenchy.bridge.variables import instance_variables, solution_dict
from cpbenchy.errors import FormatError, InstanceError, located

__all__ = ["FORMATS", "Format", "detect", "instance_variables", "number", "read_dzn", "solution_dict", "status_line"]


class Format(NamedTuple):
    load: str  # `module:function`, from a path to a Problem; imported only when it is used
    suffixes: tuple[str, ...]
    signature: bytes | None = None  # a regular expression that matches the start of such a file, and of no other
    takes_data: bool = False  # `load` also gets the path of a data file, if there is one
    check: str | None = None  # for a format that only parsing can tell: `module:function` of a path and the name


_AFTER_C_LINES, _AFTER_STAR_LINES = rb"(?i)(?:\s*c[^\r\n]*+)*+\s*", rb"(?i)(?:\s*\*[^\r\n]*+)*+\s*"
_SCHEDULES = "cpbenchy.formats.schedules"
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
    "minizinc": Format("cpbenchy.formats.minizinc.compiler:load_minizinc", (".mzn",), takes_data=True),
    "flatzinc": Format(
        "cpbenchy.formats.minizinc.translation:load_flatzinc",
        (".fzn",),
        rb'\s*\{\s*"(?:variables|arrays|constraints|version)"',
    ),
    "jsplib": Format(f"{_SCHEDULES}:load_jsplib", (".jss", ".jsp"), check=f"{_SCHEDULES}:check"),
    "fjsp": Format(f"{_SCHEDULES}:load_fjsp", (".fjs", ".fjsp"), check=f"{_SCHEDULES}:check"),
    "rcpsp": Format(
        f"{_SCHEDULES}:load_rcpsp",
        (".sm", ".mm", ".rcp", ".sch"),
        rb"(?is)(?:.{0,2000}?\n)?(?:jobs +\(incl\. supersource|PRECEDENCE RELATIONS:\s*jobnr)",
        check=f"{_SCHEDULES}:check",
    ),
}
_LARGEST_TO_TRY = 1 << 28
_HEAD_SIZES = (1 << 14, 1 << 22)  # the second is for files that open with long comments


def detect(path: str) -> str | None:
    """The format that the content decides, or else the extension, which real files often get wrong."""
    return names[0] if len(names := candidates(path)) == 1 else None


def candidates(path: str) -> list[str]:
    """More than one if the file is ambiguous."""
    stem, suffix = os.path.splitext(path.lower())
    if suffix in files.COMPRESSED_SUFFIXES:
        suffix = os.path.splitext(stem)[1]
    by_suffix = [name for name, row in FORMATS.items() if suffix in row.suffixes]
    if not os.path.isfile(path):  # a pipe can be read only once
        return by_suffix
    for size in _HEAD_SIZES:
        with suppress(FormatError):  # loading will say what is wrong
            head = files.head(path, size).removeprefix(files.BYTE_ORDER_MARK)
            for name, row in FORMATS.items():
                if row.signature and re.match(row.signature, head):
                    return [name]
    if (by_suffix and not FORMATS[by_suffix[0]].check) or os.path.getsize(path) > _LARGEST_TO_TRY:
        return by_suffix
    return _by_parsing(path, by_suffix)


def _by_parsing(path: str, by_suffix: list[str]) -> list[str]:
    fitting, error_lines = [], {}
    for name in dict.fromkeys([*by_suffix, *FORMATS]):
        try:
            if check := FORMATS[name].check:
                module, _, function = check.partition(":")
                getattr(importlib.import_module(module), function)(path, name)
                fitting.append(name)
        except InstanceError as error:
            error_lines[name] = error.line or 0
        if fitting and fitting == by_suffix:
            break
    # A broken file belongs to the reader that gets furthest in it, whose message will be the most useful.
    furthest = [name for name, line in error_lines.items() if line == max(error_lines.values()) > 1]
    return fitting or by_suffix or ([] if path.lower().endswith(".dzn") else furthest[:1])


def read_dzn(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The assignments of a MiniZinc data file, as plain Python values."""
    from cpbenchy.formats.minizinc.dzn import parse_dzn

    with located(os.fspath(path)):
        return parse_dzn(files.text(os.fspath(path)))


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
