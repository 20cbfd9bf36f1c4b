"""The tables through which the core finds formats, engines, observers and competitions without importing them.

The four trees of those names give the first rows, and installed packages add theirs by entry points. A row names its
code as `module:name`, which is imported only when the row is used.
"""

from collections import UserDict
from functools import cached_property
from typing import NamedTuple, TypeVar

from cpbenchy.support.importing import imported, installed

Row = TypeVar("Row")


class Table(UserDict[str, Row]):
    """Rows by name. It is filled on first use, since the code that has the rows imports the core."""

    def __init__(self, source: str) -> None:
        self._source = source

    @cached_property
    def data(self) -> dict[str, Row]:  # type: ignore[override]
        return self._rows()

    def _rows(self) -> dict[str, Row]:
        return dict(imported(self._source))


class Command(NamedTuple):
    """One that only a format needs."""

    module: str  # it has `main(args)`
    summary: str
    is_supervised: bool = False  # it solves an instance, and `main` also gets the supervisor


COMMANDS = Table[Command]("cpbenchy.formats:COMMANDS")
ENGINES = Table[str]("cpbenchy.engines:ENGINES")
OBSERVERS = Table[str]("cpbenchy.observers:OBSERVERS")  # those that `-p` takes by their bare names
SCORINGS = Table[str]("cpbenchy.competitions:SCORINGS")
_COMPETITIONS = Table[str]("cpbenchy.competitions:COMPETITIONS")

ENGINE_POLICY = "cpbenchy.engines.auto:POLICY"
PROGRAM_ENGINE = "cpbenchy.engines.program:Program"  # it gets the name and the command of `-s NAME=COMMAND`
PART_SEARCH = "cpbenchy.engines.auto:search_part"  # the function behind `task.solve`

# The built-in plugins, in the order of loading.
WORKER_PLUGINS = {
    "formats": "cpbenchy.worker.loading",
    "engines": "cpbenchy.engines.plugin",
    "solvers": "cpbenchy.engines.settings",
    "output": "cpbenchy.observers.plugin",
}
EXPERIMENT_PLUGINS = WORKER_PLUGINS | {
    "collect": "cpbenchy.formats.collecting:Collector",
    "executors": "cpbenchy.experiment.executors.plugin",
    "check": "cpbenchy.observers:CheckSolutions",
    "terminal": "cpbenchy.observers.terminal:Terminal",
}


def competitions() -> dict[str, str]:
    """The package of each. It has its rules as TOML files, and a module `submission` with `layout`."""
    return installed("cpbenchy.competitions") | dict(_COMPETITIONS)
