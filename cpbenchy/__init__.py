"""Enter and benchmark solvers in constraint, pseudo-Boolean and SAT competitions."""

from __future__ import annotations

import importlib

TYPE_CHECKING = False  # importing `typing` for this would delay taking the signals
if TYPE_CHECKING:
    from cpbenchy.errors import FormatError, Unsupported
    from cpbenchy.loader import Loader
    from cpbenchy.markers import hookimpl
    from cpbenchy.observer import Observer
    from cpbenchy.problem import Problem
    from cpbenchy.spec import Instance, Limits, RunSpec

__version__ = "0.1.0"
__all__ = ["FormatError", "Instance", "Limits", "Loader", "Observer", "Problem", "RunSpec", "Unsupported", "hookimpl"]

_MODULES = {
    "FormatError": "errors",
    "Instance": "spec",
    "Limits": "spec",
    "Loader": "loader",
    "Observer": "observer",
    "Problem": "problem",
    "RunSpec": "spec",
    "Unsupported": "errors",
    "hookimpl": "markers",
}


def __getattr__(name: str) -> object:
    # The command must take its signals before anything slow is imported.
    if name in _MODULES:
        return getattr(importlib.import_module(f"cpbenchy.{_MODULES[name]}"), name)
    if name in ("formats", "observers"):
        return importlib.import_module(f"cpbenchy.{name}")
    raise AttributeError(f"module 'cpbenchy' has no attribute {name!r}")
