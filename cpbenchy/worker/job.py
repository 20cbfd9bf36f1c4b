"""The file in which a session describes a run to its worker."""

from __future__ import annotations

import json
from typing import TYPE_CHECKING, Any, NamedTuple

from cpbenchy.plugins.manager import PluginManager
from cpbenchy.plugins.references import Reference
from cpbenchy.runs.spec import Instance, Limits, RunSpec
from cpbenchy.support.errors import UsageError
from cpbenchy.worker import hookspecs
from cpbenchy.worker.context import WorkerContext

if TYPE_CHECKING:
    from cpbenchy.processes.supervisor import NoSupervisor, Supervisor


class Job(NamedTuple):
    spec: RunSpec
    options: dict[str, Any]
    plugins: dict[str, list[Any]]  # references, by name
    events_file: str

    @staticmethod
    def read(path: str) -> Job:
        try:
            with open(path, "rb") as file:
                job = json.load(file)
            fields = job["spec"] | {
                "instance": Instance(*job["spec"]["instance"]),
                "limits": Limits(*job["spec"]["limits"]),
            }
            run_id = fields.pop("run_id")
            spec = RunSpec(**fields)
            spec.run_id = run_id
            return Job(**job | {"spec": spec})
        except (OSError, ValueError, KeyError, TypeError) as error:
            raise UsageError(f"{path}: expected the job file of a run: {error}") from None

    def context(self, supervisor: Supervisor | NoSupervisor) -> WorkerContext:
        plugins = PluginManager(hookspecs)
        for name, reference in self.plugins.items():
            plugins.register(Reference(*reference).resolve(), name)
        return WorkerContext(self.spec, self.options, plugins, supervisor, self.events_file)
