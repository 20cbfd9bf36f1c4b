"""One run of an experiment, as the parent's hooks and the executors see it."""

import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cpbenchy.experiment.builds.build import Build
from cpbenchy.experiment.store import read_outcome
from cpbenchy.result import RunResult
from cpbenchy.runs.identity import Snapshot
from cpbenchy.runs.spec import RunSpec


@dataclass(eq=False)
class Run:
    spec: RunSpec
    out: Path
    cmd: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    builds: list[Build] = field(default_factory=list)  # of its solver, and of its format if that has one
    instance_files: list[Snapshot] = field(default_factory=list)
    planned_on: str | None = None  # the machine that has read those files
    compiled_engines: list[str] = field(default_factory=list)  # those that it may start
    python: str = sys.executable  # which has those engines
    starts_afresh: bool = False  # an earlier attempt does not count, even if that has ended
    cpus: list[int] | None = None  # those that it is pinned to
    memory_nodes: list[int] | None = None
    report: dict[str, Any] | None = None  # the data of the `result` event
    extra: dict[str, Any] = field(default_factory=dict)
    grace_s: float = 1.0
    terminates: bool = True  # at a limit it is asked for its best solution, and not just killed
    is_checked: bool = False
    known: dict[str, Any] = field(default_factory=dict)  # the fields of the result that are fixed beforehand

    @property
    def run_id(self) -> str:
        return self.spec.run_id

    def artifact(self, name: str) -> Path:
        return self.out / "logs" / f"{self.run_id}.{name}"

    @property
    def log_file(self) -> Path:
        return self.artifact("log")

    @property
    def events_file(self) -> Path:
        return self.artifact("events.jsonl")

    @property
    def output_file(self) -> Path:
        """The answer, in the protocol of the instance's competition."""
        return self.artifact("out")

    @property
    def stdout_file(self) -> Path:
        """Where an executor sends standard output. Standard error goes to `log_file`."""
        return self.output_file if self.spec.command else self.log_file

    @property
    def scratch(self) -> Path:
        """Exists while the run does."""
        return self.out / "scratch" / self.run_id

    @property
    def outcome_file(self) -> Path:
        """Holds the result from the end of the run until it is stored, so that no parent has to be alive then."""
        return self.out / "unstored" / f"{self.run_id}.json"

    @property
    def outcome_draft(self) -> Path:
        return self.outcome_file.with_suffix(".tmp")

    def outcome(self) -> RunResult | None:
        return read_outcome(self.outcome_file)
