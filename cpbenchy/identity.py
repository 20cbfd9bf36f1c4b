"""What makes two runs the same: the content of files and the values of settings, never the spelling of a path."""

from __future__ import annotations

import hashlib
import json
import os
from functools import cache
from typing import TYPE_CHECKING, Any

from cpbenchy.errors import UsageError
from cpbenchy.formats import FORMATS
from cpbenchy.importing import imported

if TYPE_CHECKING:
    from cpbenchy.spec import Instance, RunSpec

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


def files_of(instance: Instance) -> list[str]:
    paths = [os.fspath(path) for path in (instance.path, instance.data) if path]
    row = FORMATS.get(instance.format or "")
    return paths + imported(row.includes)(paths[0]) if row and row.includes else paths


class Identities:
    """Reads each instance once."""

    def __init__(self) -> None:
        self.of_instance = cache(self._of_instance)

    def of_run(self, spec: RunSpec, setup: str | None = None) -> str:
        limits = [limit and float(limit) for limit in spec.limits]
        solver = (spec.solver, spec.command, spec.params, spec.seed, spec.cores)
        return digest(self.of_instance(spec.instance), solver, limits, setup)

    def _of_instance(self, instance: Instance) -> str:
        return digest(instance.format, *map(file_digest, files_of(instance)))
