"""The code behind the rows of tables: that of installed packages, and importing it only when it is needed."""

import importlib
import os
import sys
from contextlib import suppress
from functools import cache
from typing import Any

from cpbenchy.support.errors import UsageError, describe


def imported(reference: str) -> Any:
    """`module` or `module:name`."""
    module, _, name = reference.partition(":")
    try:
        return getattr(importlib.import_module(module), name) if name else importlib.import_module(module)
    except Exception as error:
        if module.startswith("cpbenchy."):
            raise
        raise UsageError(f"cannot load {reference}: {describe(error)}") from error


def created(plugin: Any) -> Any:
    """Wherever users can give an object, its class will do too."""
    return plugin() if isinstance(plugin, type) else plugin


def installed(group: str) -> dict[str, str]:
    """The references that installed packages declare as entry points, by name."""
    if not any(map(_extends_cpbenchy, sys.path)):
        return {}
    from importlib.metadata import entry_points

    return {point.name: point.value for point in entry_points(group=group)}


def versions_in(folder: str) -> list[tuple[str, str]]:
    """The name and the version of each package that is installed in the folder, in lower case."""
    stems = (os.path.splitext(name)[0].lower().split("-") for name in _metadata_folders(folder))
    return [(parts[0], parts[1]) for parts in stems if len(parts) > 1]


@cache
def _extends_cpbenchy(folder: str) -> bool:
    for name in _metadata_folders(folder):
        with suppress(OSError), open(os.path.join(folder, name, "entry_points.txt"), "rb") as file:
            if b"[cpbenchy" in file.read():
                return True
    return False


def _metadata_folders(folder: str) -> list[str]:
    """Importing `importlib.metadata` for this would add a quarter to the start of a small instance."""
    with suppress(OSError):
        return [name for name in os.listdir(folder or ".") if name.endswith((".dist-info", ".egg-info"))]
    return []
