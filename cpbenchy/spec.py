"""What to run: an instance, a solver and its limits."""

import os
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Instance(NamedTuple):
    path: str
    format: str | None = None  # None if it is none that cpbenchy knows
    data: str | None = None  # the file that goes with a model

    @property
    def name(self) -> str:
        return os.path.basename(self.data or self.path)


class Limits(NamedTuple):
    """Each covers all processes of a run. None means no limit."""

    walltime_s: float | None = None
    cputime_s: float | None = None
    memory_mib: float | None = None


@dataclass
class RunSpec:
    instance: Instance
    solver: str = "auto"
    params: dict[str, Any] = field(default_factory=dict)
    seed: int | None = None
    cores: int = 1
    limits: Limits = field(default_factory=Limits)

    @property
    def run_id(self) -> str:
        """The instance's name and a digest of the settings."""
        import hashlib

        settings = (self.instance, self.solver, sorted(self.params.items()), self.seed, self.cores, self.limits)
        return f"{self.instance.name.partition('.')[0]}-{hashlib.sha256(repr(settings).encode()).hexdigest()[:12]}"
