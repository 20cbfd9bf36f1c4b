"""The file formats, and the pieces from which an output for a new one is made."""

import os
from typing import Any

from cpbenchy.cpmpy_bridge.variables import instance_variables, solution_dict
from cpbenchy.problem.written import Written
from cpbenchy.registry import Command
from cpbenchy.registry.detection import detect
from cpbenchy.registry.formats import FORMATS, Format
from cpbenchy.runs.status import status_line
from cpbenchy.support import files
from cpbenchy.support.errors import excerpt, located

__all__ = [
    "FORMATS",
    "Format",
    "Written",
    "detect",
    "instance_variables",
    "number",
    "read_dzn",
    "solution_dict",
    "status_line",
]

COMMANDS = {
    "flatzinc": Command(
        f"{__name__}.minizinc.solve_command",
        "solve with the flags of a MiniZinc solver; also called fzn-cpbenchy",
        is_supervised=True,
    ),
    "minizinc": Command(
        f"{__name__}.minizinc.install_command", "register cpbenchy as a MiniZinc solver, with `minizinc install`"
    ),
}


def read_dzn(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The assignments of a MiniZinc data file, as plain Python values."""
    from cpbenchy.formats.minizinc.dzn import parse_dzn

    with located(os.fspath(path)):
        return parse_dzn(files.text(os.fspath(path)))


def why_no_instance(data: str) -> str:
    """Reading raises if the file is broken, which is then the better message."""
    fields = excerpt(", ".join(read_dzn(data)))
    return f"expected the data of a known scheduling model, found {fields}; name its .mzn file first"


def number(value: Any) -> str:
    """A number as competitions print it: without a decimal point or an exponent, if it is whole."""
    return str(int(value) if value == int(value) else value)
