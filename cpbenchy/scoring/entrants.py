"""Telling apart the builds and configurations that share a solver's name, and the instances that share a file's."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from cpbenchy.result import RunResult
from cpbenchy.support.names import distinct_names

_SETTINGS = ("params", "cores", "limits")
_SETTINGS_OF_A_BUILD = ("command", "setup")  # between builds these differ as a matter of course
_DIGITS = 6  # of a digest


class Labels:
    """As `mine@3fa2c1 (k=2)`: a solver's name, its build if it has several, and the settings in which it differs.

    No two results on one task have the same label, so a ranking drops none.
    """

    def __init__(self, results: Sequence[RunResult]) -> None:
        self.results = results

    def solver(self, result: RunResult) -> str:
        return self._solvers[result.key]

    def instance(self, result: RunResult) -> str:
        return self._instances[result.instance, result.instance_id]

    def version(self, result: RunResult) -> str:
        """The solver's name, with its build if it has several."""
        return self._versions[_build_of(result)]

    @cached_property
    def _versions(self) -> dict[tuple[Any, ...], str]:
        """A format's build, as that of MiniZinc, sets results apart only from those of the same format."""
        kinds = set(map(_build_of, self.results))
        builds = Counter(solver for solver, _ in {kind[:2] for kind in kinds})
        format_builds = Counter(kind[:3] for kind in kinds)
        versions = {}
        for kind in kinds:
            solver, build, _, format_build = kind
            shown = [build] * (builds[solver] > 1) + [format_build] * (format_builds[kind[:3]] > 1)
            ending = ".".join(one[:_DIGITS] if one else "unknown" for one in shown)
            versions[kind] = f"{solver}@{ending}" if ending else solver
        return versions

    @cached_property
    def _solvers(self) -> dict[str, str]:
        results, tasks = self.results, list(map(task_of, self.results))
        labels = list(map(self.version, results))
        of_solver = self._differing([one.solver for one in results], tasks, _SETTINGS)
        of_build = self._differing(labels, tasks, _SETTINGS_OF_A_BUILD)
        if not (of_solver or of_build or any(one.awaits_rerun for one in results)):
            return {result.key: label for result, label in zip(results, labels, strict=True)}
        settings = [
            _shown(one, of_solver[one.solver] | of_build[label]) + ["before the rerun"] * one.awaits_rerun
            for one, label in zip(results, labels, strict=True)
        ]
        for last_resort in "folder", "run_id":
            entrants = [(label, *words) for label, words in zip(labels, settings, strict=True)]
            counts = Counter(zip(entrants, tasks, strict=True))
            clashing = {entrant for (entrant, _), count in counts.items() if count > 1}
            for result, entrant, words in zip(results, entrants, settings, strict=True):
                words += _shown(result, {last_resort}) if entrant in clashing else []
        return {
            result.key: f"{label} ({', '.join(words)})" if words else label
            for result, label, words in zip(results, labels, settings, strict=True)
        }

    def _differing(self, names: list[str], tasks: list[Any], settings: tuple[str, ...]) -> dict[str, set[str]]:
        """By name, the settings in which its results on some task differ. Only a name with several there has a key."""
        firsts: dict[Any, RunResult] = {}
        differing: dict[str, set[str]] = defaultdict(set)
        for name, task, result in zip(names, tasks, self.results, strict=True):
            if (first := firsts.setdefault((name, task), result)) is not result:
                differing[name].update(one for one in settings if getattr(first, one) != getattr(result, one))
        return differing

    @cached_property
    def _instances(self) -> dict[tuple[str, str | None], str]:
        latest = {(one.instance, one.instance_id): one for one in self.results}  # its folder may have moved
        names = distinct_names({key: (one.instance, one.path or one.instance, one.data) for key, one in latest.items()})
        counts = Counter(names.values())  # more than one if a file has changed
        return {key: name if counts[name] == 1 else f"{name}@{str(key[1])[:_DIGITS]}" for key, name in names.items()}


def task_of(result: RunResult) -> tuple[str, int | None]:
    """Each seed counts like another instance."""
    return result.instance_id or result.instance, result.seed


def _build_of(result: RunResult) -> tuple[str, str | None, str | None, str | None]:
    return result.solver, result.build, result.format, result.format_build


def _shown(result: RunResult, settings: set[str]) -> list[str]:
    words = []
    for name in filter(settings.__contains__, (*_SETTINGS, *_SETTINGS_OF_A_BUILD, "folder", "run_id")):
        value = getattr(result, name)
        pairs = sorted(value.items()) if isinstance(value, dict) else [(name, value)]
        words += [f"{key}={item}" for key, item in pairs if item is not None]
    return words
