"""The built-in plugin `collect`: the instances in files, folders and globs."""

from __future__ import annotations

import glob
import os
import re
from functools import cached_property
from typing import TYPE_CHECKING

from cpbenchy.formats.minizinc import pairing
from cpbenchy.plugins.markers import hookimpl
from cpbenchy.registry.detection import candidates, detect
from cpbenchy.registry.formats import FORMATS
from cpbenchy.runs.spec import Instance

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
        if self.config.getoption("format") not in (None, "minizinc"):
            return {}
        return pairing.pair([path for paths in self._paths.values() for path in paths or ()], self.config.sources)

    def _expand(self, source: str) -> list[str] | None:
        matches = [source] if os.path.exists(source) else sorted(glob.glob(os.path.expanduser(source), recursive=True))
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
        if is_named:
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
        if found or has_loader or (format and format not in FORMATS):
            return [Instance(path, format or (found[0] if len(found) == 1 else None))]
        self.skipped.append(path)
        return []
