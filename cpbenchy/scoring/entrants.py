"""Telling apart the configurations in a folder, which may share a solver's name."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from cpbenchy.result import RunResult

_SETTINGS = ("params", "cores", "limits", "command", "setup")


def entrant_names(results: Sequence[RunResult]) -> list[str]:
    """For each result its solver, with those settings in which that solver's results on some instance differ."""
    by_task: dict[tuple[Any, ...], RunResult] = {}
    differing: dict[str, set[str]] = defaultdict(set)
    for result in results:
        first = by_task.setdefault((result.solver, task_of(result)), result)
        if first is not result:
            differing[result.solver] |= {name for name in _SETTINGS if getattr(first, name) != getattr(result, name)}
    return [
        _name(result, differing[result.solver]) if result.solver in differing else result.solver for result in results
    ]


def task_of(result: RunResult) -> tuple[str, int | None]:
    """Each seed counts like another instance."""
    return result.instance_id or result.instance, result.seed


def _name(result: RunResult, settings: set[str]) -> str:
    shown: dict[str, Any] = {}
    for name in filter(settings.__contains__, _SETTINGS):
        value = getattr(result, name)
        shown |= dict(sorted(value.items())) if isinstance(value, dict) else {name: value}
    words = [f"{key}={value}" for key, value in shown.items() if value is not None]
    return f"{result.solver} ({', '.join(words)})" if words else result.solver
