"""The forms in which `solve` and `run` take their arguments."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

Path = str | os.PathLike[str]


def listed(items: Any) -> list[Any]:
    """One item will do in the place of a list."""
    return [items] if isinstance(items, str) or not isinstance(items, Iterable) else list(items)


def is_name(argument: object) -> bool:
    """As on the command line, and not a class or an object."""
    return isinstance(argument, str | os.PathLike)


def options_and_objects(plugins: list[Any]) -> tuple[list[str], list[Any]]:
    """The plugins that are named, as words of a command line, and the others."""
    words = [f"--plugin={os.fspath(plugin)}" for plugin in plugins if is_name(plugin)]
    return words, [plugin for plugin in plugins if not is_name(plugin)]


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}
