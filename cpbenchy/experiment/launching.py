"""A run's command and environment, and the job file from which its worker knows the rest."""

from __future__ import annotations

import os
import shutil
import sys
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pluggy

import cpbenchy
from cpbenchy.errors import UsageError, writing_to
from cpbenchy.events import json_line
from cpbenchy.executors import rivals
from cpbenchy.formats import FORMATS
from cpbenchy.identity import Identities, digest, file_digest, files_of
from cpbenchy.importing import imported
from cpbenchy.plugins.manager import WORKER_PLUGINS
from cpbenchy.plugins.references import Reference
from cpbenchy.solvers.plugin import check_solver
from cpbenchy.spec import RunSpec

if TYPE_CHECKING:
    from cpbenchy.config import Config
    from cpbenchy.session import Run


class Launcher:
    def __init__(self, config: Config) -> None:
        self.config, self.identities = config, Identities()
        self.python = sys.executable
        if python := config.getoption("python"):
            if not (found := shutil.which(python)):
                raise UsageError(f"{python}: no such program")
            self.python = os.path.abspath(found)  # not the real path, which would leave its virtual environment
        self._known_solvers: set[str] = set()
        self.environment = dict(os.environ)

    def identify(self, spec: RunSpec) -> None:
        """Also refuses what no worker could run."""
        if spec.command:
            rivals.command_of(spec, Path())
        elif (name := spec.solver.lower()) not in self._known_solvers:
            self._known_solvers.add(name)
            hooks = self.config.hook.cpbenchy_worker_solver.get_hookimpls()
            if not self.config.getoption("python") and {hook.plugin_name for hook in hooks} == {"engines"}:
                check_solver(name)
        if not (spec.command or self.config.getoption("python")) and (row := FORMATS.get(spec.instance.format or "")):
            for reference in row.load, row.output:
                if not reference.startswith("cpbenchy."):  # an installed package may have misspelt it
                    imported(reference)
        spec.run_id = self.identities.of_run(spec, self._setups[bool(spec.command)])

    def prepare(self, run: Run) -> None:
        spec, option, instance = run.spec, self.config.getoption, run.spec.instance
        run.grace_s, run.terminates = option("grace"), option("terminate")
        run.known = {
            **{name: getattr(spec, name) for name in ("run_id", "solver", "params", "seed", "cores", "command")},
            "instance": instance.name,
            "format": instance.format,
            "path": os.path.abspath(instance.path),
            "data": instance.data and os.path.abspath(instance.data),
            "instance_id": self.identities.of_instance(instance),
            "setup": self._setups[bool(spec.command)],
            "plugins": [] if spec.command else [one.attribute or Path(one.source).name for one in self._outside],
            "limits": spec.limits._asdict(),
            "rules": self.config.rules and self.config.rules.name,
        }
        if spec.command:
            run.cmd = rivals.command_of(spec, run.scratch)
            run.inputs = list(filter(os.path.isfile, [*files_of(instance), *run.cmd]))
            run.env = self.environment | rivals.environment_of(spec, run.scratch)
            return
        run.inputs = list(filter(os.path.isfile, [*files_of(instance), *(one.source for one in self._outside)]))
        job = run.artifact("job.json")
        with writing_to(job):
            job.write_bytes(json_line(self._job(run)))
            run.cmd, run.env = (
                [self.python, "-P", "-m", "cpbenchy.worker", str(job)],
                self.environment | self._path(run.out),
            )

    def _job(self, run: Run) -> dict[str, Any]:
        spec = run.spec
        own = {"solver": spec.solver, "seed": spec.seed, "out": str(run.out), "stdout": False}
        return {
            "spec": vars(spec),
            "options": self.config.json_options() | own,
            "plugins": self._plugins,
            "events_file": str(run.events_file),
        }

    @cached_property
    def _plugins(self) -> dict[str, Reference]:
        return self.config.pluginmanager.worker_references()

    @cached_property
    def _outside(self) -> list[Reference]:
        loaders = [Reference.parse(loader)] if (loader := self.config.getoption("loader")) else []
        return [reference for name, reference in self._plugins.items() if name not in WORKER_PLUGINS] + loaders

    @cached_property
    def _setups(self) -> tuple[str | None, str | None]:
        """A digest of all else that can change a result, for a worker and for a rival. None if that is as usual."""
        option = self.config.getoption
        stopping = {
            name: option(name) for name in ("terminate", "grace") if option(name) != self.config.default_of(name)
        }
        setup: dict[str, Any] = stopping | ({"python": self.python} if option("python") else {})
        if outside := self._outside:
            setup["plugins"] = [(_content(one), one.attribute, one.arguments.strip("() ")) for one in outside]
            setup["options"] = self.config.plugin_options()  # any of which a worker may read
        if turned_off := [name for name in WORKER_PLUGINS if name not in self._plugins]:
            setup["off"] = turned_off
        return digest(setup) if setup else None, digest(stopping) if stopping else None

    def _path(self, out: Path) -> dict[str, str]:
        """Another Python gets this cpbenchy and pluggy, and keeps its own versions of all other packages."""
        if not self.config.getoption("python"):
            return {}
        packages = [Path(str(package.__file__)).parent for package in (cpbenchy, pluggy)]
        folder = out / "scratch" / f"python-{digest(packages)}"
        folder.mkdir(parents=True, exist_ok=True)
        for package in packages:
            with suppress(FileExistsError):
                (folder / package.name).symlink_to(package)
        return {"PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))}


def _content(reference: Reference) -> str:
    is_built_in = reference.source.startswith("cpbenchy.") and not reference.is_file()
    return reference.source if is_built_in else file_digest(reference.file() or reference.source)
