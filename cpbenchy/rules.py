"""A track's rules: a TOML file of options, with a table `[track]` for what is no option."""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from cpbenchy.registry import competitions
from cpbenchy.support.errors import UsageError, did_you_mean
from cpbenchy.support.files import read_toml
from cpbenchy.support.importing import imported


class Track(NamedTuple):
    title: str = ""
    competition: str | None = None  # whose layout a submission has
    formats: Sequence[str] = ()  # that it has, if the option `format` does not fix one
    scoring: str = "solved"
    wrong_answer_voids: str = "all"  # or the instance's `series`, or only the `instance`
    answers_sigterm: bool = True
    needs_proof: bool = False
    may_write_files: bool = True
    sigterm_after: Sequence[float] = (1, 2)  # the range of seconds in which `conform` sends it
    traits: Sequence[str] = ()  # of its instances, as for `cpbenchy.testing.instances`
    call: str | None = None  # the track's name or flag in the organisers' call
    second_hand: Sequence[str] = ()  # the values that are known only from entrants
    unconfirmed: Sequence[str] = ()  # the values that have no source


class Rules(NamedTuple):
    name: str
    path: Path
    options: dict[str, Any]
    track: Track

    @property
    def formats(self) -> list[str]:
        return [str(self.options["format"]).lower()] if "format" in self.options else list(self.track.formats)


@cache
def built_in_rules() -> dict[str, Path]:
    """With those of installed packages."""
    folders = [Path(imported(package).__file__).parent for package in competitions().values()]
    return dict(sorted((path.stem.lower(), path) for folder in folders for path in folder.glob("*.toml")))


def find_rules(name: str, folder: Path = Path(), extending: tuple[Path, ...] = ()) -> Rules:
    """By name or by path. A file can start from other rules, with `extends = "NAME"`."""
    known = built_in_rules()
    path = known.get(name.lower()) or folder / name
    if not path.is_file():
        raise UsageError(f"no rules are named {name!r}{did_you_mean(name, known) or '; see cpbenchy rules'}")
    if path.resolve() in extending:
        raise UsageError(f"{path}: these rules extend themselves")
    name = name.lower() if name.lower() in known else os.path.abspath(path)
    options = {key.replace("_", "-"): value for key, value in read_toml(str(path)).items()}
    track = _track_settings(options.pop("track", {}), path)
    for key in {"plugins", "loader"} & options.keys():
        options[key] = _beside(path, options[key])
    if (base_name := options.pop("extends", None)) is None:
        return Rules(name, path, options, Track(**track))
    base = find_rules(str(base_name), path.parent, (*extending, path.resolve()))
    for key in {"plugins", "params"} & options.keys() & base.options.keys():
        if type(base.options[key]) is type(options[key]) in (list, dict):
            options[key] = base.options[key] + options[key] if key == "plugins" else base.options[key] | options[key]
    merged = {
        key: value for key, value in (base.options | options).items() if not (key.endswith("-limit") and value is False)
    }
    return Rules(name, path, merged, base.track._replace(**track))


def _track_settings(table: Any, path: Path) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise UsageError(f"{path}: expected a table for track, found {table!r}")
    settings = {key.replace("-", "_"): value for key, value in table.items()}
    for key, value in settings.items():
        if key not in Track._fields:
            raise UsageError(f"{path}: [track] has no setting {key!r}{did_you_mean(key, Track._fields)}")
        default = Track._field_defaults[key]
        kind = str if default is None else list if isinstance(default, tuple) else type(default)
        if not isinstance(value, kind):
            raise UsageError(f"{path}: expected a {kind.__name__} for {key}, found {value!r}")
    if settings.get("wrong_answer_voids", "all") not in ("all", "series", "instance"):
        raise UsageError(f"{path}: expected all, series or instance for wrong-answer-voids")
    if [type(one) in (int, float) and one > 0 for one in settings.get("sigterm_after", (1, 2))] != [True, True]:
        raise UsageError(f"{path}: expected two positive numbers for sigterm-after")
    if "scoring" in settings:
        settings["scoring"] = _beside(path, settings["scoring"])
    return settings


def _beside(path: Path, references: Any) -> Any:
    """A Python file that the rules name is looked for in their own folder first."""
    if isinstance(references, list):
        return [_beside(path, reference) for reference in references]
    file, suffix, _ = str(references).partition(".py")
    return os.path.join(path.parent, references) if suffix and (path.parent / f"{file}.py").is_file() else references
