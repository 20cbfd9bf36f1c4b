"""Importing the modules beside a model's file."""

import importlib
import os
import pkgutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import ModuleType

_SHARED = {"__main__", "cpbenchy", "cpmpy", *sys.stdlib_module_names}  # a second copy of these would break the process


@contextmanager
def fresh_imports_beside(path: str) -> Iterator[None]:
    """Each load gets its own copy of them, since they may have been edited, or hold the model of an earlier load."""
    folder, usual_path, writes_no_bytecode = folder_of(path), list(sys.path), sys.dont_write_bytecode
    hidden = _remove_modules(module.name for module in pkgutil.iter_modules([folder]))
    known = set(sys.modules)
    sys.path[:] = [folder, *usual_path, os.getcwd()]  # plugins can import from the current folder too
    sys.dont_write_bytecode = True  # Python would miss an edit within the same second
    importlib.invalidate_caches()
    try:
        yield
    finally:
        folders = [folder, os.getcwd(), *(os.path.abspath(one) for one in sys.path if one not in usual_path)]
        _remove_modules(name for name in sys.modules.keys() - known if _is_directly_in(sys.modules[name], folders))
        sys.modules.update(hidden)
        sys.path[:], sys.dont_write_bytecode = usual_path, writes_no_bytecode


def folder_of(path: str) -> str:
    return os.path.dirname(os.path.realpath(path))


def _is_directly_in(module: ModuleType, folders: list[str]) -> bool:
    places = getattr(module, "__path__", None) or [getattr(module, "__file__", None)]
    return any(place and os.path.dirname(os.path.abspath(place)) in folders for place in places)


def _remove_modules(names: Iterable[str]) -> dict[str, ModuleType]:
    """With their submodules. Returns them all by name."""
    tops = set(names) - _SHARED
    return {name: sys.modules.pop(name) for name in list(sys.modules) if name.partition(".")[0] in tops}
