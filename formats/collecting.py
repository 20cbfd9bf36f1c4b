"""The built-in plugin `collect`: the instances in files, folders and globs."""

from __future__ import annotations

import glob
import os
import re
from functools import cached_property
from typing import TYPE_CHECKING

from cpbenchy.formats.cpmpy import pairing as script_pairing
from cpbenchy.formats.minizinc import pairing
from cpbenchy.plugins.markers import hookimpl
from cpbenchy.registry.detection import candidates, detect
from cpbenchy.registry.formats import FORMATS, runs_code
from cpbenchy.runs.spec import Instance
from cpbenchy.support.errors import UsageError

if TYPE_CHECKING:
    from cpbenchy.config import Config

_NO_INSTANCES = re.compile(r"(?i)(readme|licen[cs]e|copying)\b.*|.*\.(md|py|pyc|toml|csv|pdf|html|png)")
_OF_EXPERIMENTS = ("results.jsonl", "rerun.json")


class Collector:
    @hookimpl(trylast=True)
    def cpbenchy_collect(self, source: str, config: Config) -> list[Instance] | None:
        self.config, self.skipped = config, list[str]()
        if (paths := self._paths.get(source) or self._expand(source)) is None:
            return None
        instances = [instance for path in paths for instance in self._instances(path, is_named=path == source)]
        if not instances and os.path.isdir(source) and runs_code(config.getoption("format")):
            raise UsageError(f"{source}: the code in a folder is never run; name the files, as in {source}/*.py")
        if self.skipped:
            config.note(
                f"{len(self.skipped)} files in {source} are left out for their format, such as {self.skipped[0]}"
            )
        return instances

    @cached_property
    def _paths(self) -> dict[str, list[str] | None]:
        return {source: self._expand(source) for source in self.config.sources}

    @cached_property
    def _pairs(self) -> dict[str, list[Instance]]:
        """A model and its data can come from different sources."""
        paths = [path for paths in self._paths.values() for path in paths or ()]
        format, pairs = self.config.getoption("format"), dict[str, list[Instance]]()
        if (format is None or runs_code(format)) and not self.config.getoption("loader"):
            pairs |= script_pairing.pair(list(filter(self._may_run, paths)), paths, self._may_be_data)
        if format in (None, "minizinc"):
            pairs |= pairing.pair(paths, self.config.sources)
        return pairs

    @cached_property
    def _matched(self) -> set[str]:
        """The paths that the sources give without a walk through a folder."""
        return {path for source in self.config.sources for path in _matches(source)}

    def _may_run(self, path: str) -> bool:
        """A file's code runs only if the user has named it, or has given the format for a pattern that matches it."""
        return path in self.config.sources or (path in self._matched and runs_code(self.config.getoption("format")))

    def _may_be_data(self, path: str) -> bool:
        is_wanted = path in self._matched or not _NO_INSTANCES.fullmatch(os.path.basename(path))
        is_own_instance = candidates(path, is_instance=False) or runs_code(detect(path))
        return is_wanted and not is_own_instance

    def _expand(self, source: str) -> list[str] | None:
        matches = _matches(source)
        paths = [path for match in matches for path in (self._files_in(match) if os.path.isdir(match) else [match])]
        return list(dict.fromkeys(paths)) if matches else None

    def _files_in(self, top: str) -> list[str]:
        paths, seen = [], {os.path.realpath(self.config.getoption("out"))} - {os.path.realpath(top)}
        for folder, folders, names in os.walk(top, followlinks=True):
            if (real := os.path.realpath(folder)) in seen:
                folders.clear()
                continue
            seen.add(real)
            has_results = "results.jsonl" in names
            ignored = ("builds", "compiled", "logs", "scratch", "slurm", "unstored") if has_results else ()
            folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in ignored)
            names = [name for name in names if not name.startswith(".") and name not in _OF_EXPERIMENTS]
            paths += [os.path.join(folder, name) for name in sorted(names)]
        return paths

    def _instances(self, path: str, is_named: bool) -> list[Instance]:
        if path in self._pairs:
            return self._pairs[path]
        format, has_loader = self.config.getoption("format"), self.config.getoption("loader")
        if is_named or (runs_code(format) and path in self._matched):
            return [Instance(path, format or detect(path))]
        if _NO_INSTANCES.fullmatch(os.path.basename(path)):
            return []
        found = candidates(path, is_instance=False)
        if (
            format in FORMATS
            and not has_loader
            and all(FORMATS[one].package != FORMATS[format].package for one in found)
        ):
            found = []
        if (found or has_loader or (format and format not in FORMATS)) and not runs_code(format):
            return [Instance(path, format or (found[0] if len(found) == 1 else None))]
        self.skipped.append(path)
        return []


def _matches(source: str) -> list[str]:
    return [source] if os.path.exists(source) else sorted(glob.glob(os.path.expanduser(source), recursive=True))
