"""Choosing the track whose rules score a set of results."""

import sys
from collections.abc import Sequence
from pathlib import Path

from cpbenchy.registry.formats import main_rules
from cpbenchy.result import RunResult
from cpbenchy.rules import Track, built_in_rules, find_rules

_WITHOUT_A_COMPETITION = Track(scoring="xcsp3-points", wrong_answer_voids="instance")


def track_of(
    results: Sequence[RunResult], rules: str | None = None, scoring: str | None = None, folders: Sequence[Path] = ()
) -> Track:
    """The rules that are named, or else those of the runs, or else the main track of their format.

    `folders` hold the results.
    """
    track = find_rules(rules).track if rules else _track_of_runs(results, folders) or _track_of_format(results)
    return track._replace(scoring=scoring or track.scoring)


def _track_of_runs(results: Sequence[RunResult], folders: Sequence[Path]) -> Track | None:
    found = {name: name and _find(name, folders) for name in {result.rules for result in results}}
    tracks = [find_rules(name).track if name else None for name in found.values()]
    if all(track and track == tracks[0] for track in tracks):
        return tracks[0] if tracks else None
    if names := ", ".join(sorted(filter(None, found))):
        reason = "the runs do not all have the same rules" if len(found) > 1 else "that file is not found"
        print(f"cpbenchy: not scoring by {names}, since {reason}; choose with --rules", file=sys.stderr)
    return None


def _track_of_format(results: Sequence[RunResult]) -> Track:
    names = {main_rules(format) for format in {result.format for result in results}}
    return find_rules(name).track if len(names) == 1 and (name := names.pop()) else _WITHOUT_A_COMPETITION


def _find(name: str, folders: Sequence[Path]) -> str | None:
    """A user's file may have moved with the project. The one that keeps most of its path is taken."""
    if name in built_in_rules():
        return name
    parts, places = Path(name).parts, [*(one for folder in sorted(folders) for one in folder.parents), Path.cwd()]
    paths = (place.joinpath(*parts[start:]) for start in range(len(parts)) for place in places)
    return next((str(path) for path in paths if path.is_file()), None)
