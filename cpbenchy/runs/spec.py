"""What to run: an instance, a solver and its limits."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple


class Instance(NamedTuple):
    path: str
    format: str | None = None  # None if it is none that cpbenchy knows
    data: str | None = None  # the file that goes with a model; the first, if there are several
    more_data: tuple[str, ...] = ()  # the others. Only `solve` and `check` take more than one

    @classmethod
    def of_files(cls, paths: Sequence[str], format: str | None) -> "Instance":
        """From a command line: the instance's file, and then any data files."""
        path, *data = paths
        return cls(path, format, data[0] if data else None, tuple(data[1:]))

    @property
    def paths(self) -> list[str]:
        """The instance's file, and then all its data files."""
        return [path for path in (self.path, self.data, *self.more_data) if path]

    @property
    def name(self) -> str:
        return os.path.basename(self.data or self.path)


class Limits(NamedTuple):
    """Each covers all processes of a run. None means no limit."""

    walltime_s: float | None = None
    cputime_s: float | None = None
    memory_mib: float | None = None

    @property
    def longest_walltime_s(self) -> float | None:
        """Under a CPU limit alone, a solver that sleeps would never end."""
        return self.walltime_s or (self.cputime_s and 2 * self.cputime_s + 2)

    def most_cputime_s(self, cores: int) -> float | None:
        return min(filter(None, (self.cputime_s, self.walltime_s and self.walltime_s * cores)), default=None)


@dataclass
class RunSpec:
    instance: Instance
    solver: str = "auto"
    params: dict[str, Any] = field(default_factory=dict)
    seed: int | None = None
    cores: int = 1
    limits: Limits = field(default_factory=Limits)
    command: str | None = None  # of a rival, with its placeholders; `solver` is then its name
    programs: dict[str, str] = field(default_factory=dict)  # the commands of those that `solver` names as engines

    @cached_property
    def run_id(self) -> str:
        """A session sets this anew after `cpbenchy_modify_runs`, so that it covers the worker's plugins too."""
        from cpbenchy.runs.identity import Identities

        return self.identity(Identities().of_instance(self.instance))

    def identity(self, instance: str, solver: str | None = None) -> str:
        """From the digest of the instance. One of the solver's code and settings replaces its command and params."""
        from cpbenchy.runs.identity import digest

        limits = [limit and float(limit) for limit in self.limits]
        command = self.command or self.programs or None
        return digest(instance, (self.solver, solver or (command, self.params), self.seed, self.cores), limits)
