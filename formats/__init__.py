"""The file formats, and the pieces from which an output for a new one is made."""

import os
import re
import sys
from collections import UserDict
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

from cpbenchy.cpmpy_bridge.variables import instance_variables, solution_dict
from cpbenchy.support import files
from cpbenchy.support.errors import FormatError, InstanceError, UsageError, located
from cpbenchy.support.importing import imported, installed

__all__ = ["FORMATS", "Format", "detect", "instance_variables", "number", "read_dzn", "solution_dict", "status_line"]


class Format(NamedTuple):
    """Code is named as `module:name`, and imported only when it is used."""

    load: str  # a function from a path to a Problem, or a subclass of `Loader`
    checker: str  # a subclass of `Checker`
    output: str  # a subclass of `CompetitionOutput`
    suffixes: tuple[str, ...]
    rules: str | None = None  # those that apply where none are named
    signature: bytes | None = None  # a regular expression that matches the start of such a file, and of no other
    takes_data: bool = False  # `load` also gets the paths of the data files, if there are any
    parse: str | None = None  # for a format that only parsing can tell: a function of a path and the format's name
    includes: str | None = None  # a function from a path to the other files that belong to the instance
    program: str | None = None  # one that `load` calls, whose version is part of a run's identity
    sense: str | None = None  # a function from a path to `min`, `max`, or None without an objective
    also_reads: str | None = None  # a format whose files pose another problem in this one; the extension tells which

    @property
    def package(self) -> str:
        """It also holds the module `cases`, with instances for tests."""
        return self.load.partition(":")[0].rpartition(".")[0]


class _Formats(UserDict[str, Format]):
    """Filled on first use, since the rows of installed packages import this module."""

    def __init__(self) -> None:
        pass

    @cached_property
    def data(self) -> dict[str, Format]:  # type: ignore[override]
        rows: dict[str, Format] = dict(imported(f"{__name__}.built_in:FORMATS"))
        for name, reference in installed("cpbenchy.formats").items():
            try:
                if not isinstance(row := imported(reference), Format) or isinstance(row.suffixes, str):
                    raise UsageError(f"expected a Format with a tuple of suffixes in {reference}, found {row!r}")
                if rows.setdefault(name.lower(), row) is not row:
                    raise UsageError("that name is taken")
            except UsageError as error:
                print(f"cpbenchy: going on without the installed format {name}: {error}", file=sys.stderr)
        return rows


FORMATS = _Formats()
_LARGEST_TO_TRY = 1 << 28
_HEAD_SIZES = (1 << 14, 1 << 22)  # the second is for files that open with long comments


def main_rules(format: str | None) -> str | None:
    return row.rules if (row := FORMATS.get(format or "")) else None


def refuse_needless_data(format: str | None, data: str | None) -> None:
    if data and format and not FORMATS[format].takes_data:
        raise UsageError(f"{data}: an instance in the format {format} has no data file")


def detect(path: str) -> str | None:
    """The format that the content decides, or else the extension, which real files often get wrong."""
    return names[0] if len(names := candidates(path)) == 1 else None


def remark_on(path: str, format: str, named: str | None) -> str | None:
    """The format and the reason for it, if the extension does not stand for it. `named` is the user's choice."""
    by_suffix = _by_suffix(path)
    if format in by_suffix or (named and not by_suffix):
        return None
    reason = "as --format or the rules say" if named else "judging by the file's content"
    return f"{format}, {reason}" + "".join(f", though the extension stands for {name}" for name in by_suffix[:1])


def _by_suffix(path: str) -> list[str]:
    suffix = os.path.splitext(files.unpacked_name(path))[1].lower()
    return [name for name, row in FORMATS.items() if suffix in row.suffixes]


def candidates(path: str, is_instance: bool = True) -> list[str]:
    """More than one if the file is ambiguous. A broken file needs its extension, unless it surely is an instance."""
    by_suffix = _by_suffix(path)
    if not os.path.isfile(path):  # a pipe can be read only once
        return by_suffix
    for size in _HEAD_SIZES:
        with suppress(FormatError):  # loading will say what is wrong
            head = files.head(path, size).removeprefix(files.BYTE_ORDER_MARK)
            for name, row in FORMATS.items():
                if row.signature and re.match(row.signature, head):
                    return [one for one in by_suffix if FORMATS[one].also_reads == name] or [name]
    if (by_suffix and not FORMATS[by_suffix[0]].parse) or os.path.getsize(path) > _LARGEST_TO_TRY:
        return by_suffix
    return _by_parsing(path, by_suffix, is_instance)


def _by_parsing(path: str, by_suffix: list[str], is_instance: bool) -> list[str]:
    fitting, error_lines = [], {}
    for name in dict.fromkeys([*by_suffix, *FORMATS]):
        try:
            if parse := FORMATS[name].parse:
                # A broken file of another format can be a job shop with uneven rows, so those beat no extension.
                is_uneven = getattr(imported(parse)(path, name), "is_uneven_job_shop", False)
                if name in by_suffix or not (by_suffix and is_uneven):
                    fitting.append(name)
        except InstanceError as error:
            error_lines[name] = error.line or 0
        if fitting and fitting == by_suffix:
            break
    # A broken file belongs to the reader that gets furthest in it, whose message will be the most useful.
    furthest = [name for name, line in error_lines.items() if line == max(error_lines.values()) > 1]
    return fitting or by_suffix or (furthest[:1] if is_instance and not path.lower().endswith(".dzn") else [])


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
