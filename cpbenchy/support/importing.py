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


@cache
def _extends_cpbenchy(folder: str) -> bool:
    """A quick look, since `importlib.metadata` would add a quarter to the start of a small instance."""
    with suppress(OSError):
        for name in os.listdir(folder or "."):
            if name.endswith((".dist-info", ".egg-info")):
                with suppress(OSError), open(os.path.join(folder, name, "entry_points.txt"), "rb") as file:
                    if b"[cpbenchy" in file.read():
                        return True
    return False
