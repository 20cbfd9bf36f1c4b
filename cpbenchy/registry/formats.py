"""The table of formats."""

import sys
from typing import NamedTuple

from cpbenchy.registry import Table
from cpbenchy.support.errors import UsageError
from cpbenchy.support.importing import imported, installed


class Format(NamedTuple):
    """Code is named as `module:name`, and imported only when it is used."""

    load: str  # a function from a path to a Problem, or a subclass of `Loader`
    checker: str  # a subclass of `Checker`
    output: str  # a subclass of `CompetitionOutput`
    suffixes: tuple[str, ...]
    rules: str | None = None  # those that apply where none are named
    signature: bytes | None = None  # a regular expression that matches the start of such a file, and of no other
    takes_data: bool = False  # `load` also gets the paths of the data files, if there are any
    # For a format that only parsing can tell: a function of a path and the format's name. It raises `FormatError` if
    # the file is of another format, and returns False if it may be a broken one of another format.
    parse: str | None = None
    includes: str | None = None  # a function from a path to the other files that belong to the instance
    program: str | None = None  # one that `load` calls, whose version is part of a run's identity
    sense: str | None = None  # a function from a path to `min`, `max`, or None without an objective
    also_reads: str | None = None  # a format whose files pose another problem in this one; the extension tells which
    check_proof: str | None = None  # a function of an instance's text and the path of a proof that it has no solution
    data_suffixes: tuple[str, ...] = ()  # of its data files
    data_alone: str | None = None  # a function from the path of a data file to the reason why it is no instance
    runs_code: bool = False  # loading runs the file, so only one that the user has named is an instance
    write: str | None = None  # a function that writes a Problem to a binary file, and returns a `Written`
    name_constants: str | None = None  # for `convert`: adds to a Problem the variables that `load` left out as fixed

    @property
    def package(self) -> str:
        """It also holds the module `cases`, with instances for tests."""
        return self.load.partition(":")[0].rpartition(".")[0]


class _Formats(Table[Format]):
    def _rows(self) -> dict[str, Format]:
        rows = super()._rows()
        for name, reference in installed("cpbenchy.formats").items():
            try:
                if not isinstance(row := imported(reference), Format) or isinstance(row.suffixes, str):
                    raise UsageError(f"expected a Format with a tuple of suffixes in {reference}, found {row!r}")
                if rows.setdefault(name.lower(), row) is not row:
                    raise UsageError("that name is taken")
            except UsageError as error:
                print(f"cpbenchy: going on without the installed format {name}: {error}", file=sys.stderr)
        return rows


FORMATS = _Formats("cpbenchy.formats.built_in:FORMATS")


def main_rules(format: str | None) -> str | None:
    return row.rules if (row := FORMATS.get(format or "")) else None


def runs_code(format: str | None) -> bool:
    return bool((row := FORMATS.get(format or "")) and row.runs_code)


def programs() -> dict[str, str]:
    """The program that reading calls, for each format that has one."""
    return {name: row.program for name, row in FORMATS.items() if row.program}


def refuse_needless_data(format: str | None, data: str | None) -> None:
    if data and format and not FORMATS[format].takes_data:
        raise UsageError(f"{data}: an instance in the format {format} has no data file")
