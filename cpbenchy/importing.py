"""Importing the code behind a table's row only when it is needed."""

import importlib
from typing import Any


def imported(reference: str) -> Any:
    """`module` or `module:name`."""
    module, _, name = reference.partition(":")
    return getattr(importlib.import_module(module), name) if name else importlib.import_module(module)
