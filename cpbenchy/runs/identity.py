"""What makes two runs the same: the content of files and the values of settings, never the spelling of a path."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Hashable
from functools import cache
from typing import Any, NamedTuple, Protocol

from cpbenchy.registry.formats import FORMATS
from cpbenchy.support.errors import UsageError
from cpbenchy.support.importing import imported

Stamp = tuple[int, int, int] | None
_ENCODER = json.JSONEncoder(sort_keys=True, default=repr)


def digest(*parts: Any) -> str:
    return hashlib.sha256(_ENCODER.encode(parts).encode()).hexdigest()[:20]


def file_digest(path: str) -> str:
    """A plugin may name instances that are no files, and then the name is all that is known."""
    if not os.path.isfile(path):
        return path
    hasher = hashlib.sha256()
    try:
        with open(path, "rb", buffering=0) as file:
            while chunk := file.read(1 << 16):
                hasher.update(chunk)
    except OSError as error:
        raise UsageError(f"{path}: cannot be read: {error.strerror}") from None
    return hasher.hexdigest()


def stamp_of(path: str) -> Stamp:
    """It changes whenever the file is written, and is much quicker to take than a digest."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


class Snapshot(NamedTuple):
    """A file as it was when the runs were planned."""

    path: str
    stamp: Stamp
    digest: str

    @staticmethod
    def of(path: str) -> Snapshot:
        return Snapshot(path, stamp_of(path), file_digest(path))

    def has_changed(self) -> bool:
        return stamp_of(self.path) != self.stamp and file_digest(self.path) != self.digest


class InstanceFiles(Hashable, Protocol):
    """What decides the identity of an instance."""

    @property
    def paths(self) -> list[str]: ...

    @property
    def format(self) -> str | None: ...


def _included_files(path: str, format: str | None) -> list[str]:
    row = FORMATS.get(format or "")
    return imported(row.includes)(path) if row and row.includes else []


class Identities:
    """Reads each file once."""

    def __init__(self) -> None:
        self.snapshot = cache(Snapshot.of)
        self._included_files = cache(_included_files)
        self.snapshots_of = cache(self._snapshots_of)
        self.of_instance = cache(self._of_instance)

    def _snapshots_of(self, instance: InstanceFiles) -> list[Snapshot]:
        paths = list(map(os.fspath, instance.paths))
        return list(map(self.snapshot, paths + self._included_files(paths[0], instance.format)))

    def _of_instance(self, instance: InstanceFiles) -> str:
        return digest(instance.format, *(file.digest for file in self.snapshots_of(instance)))
