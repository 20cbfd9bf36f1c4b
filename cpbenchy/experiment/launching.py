"""A run's command and environment, and the job file from which its worker knows the rest."""

from __future__ import annotations

import os
import shutil
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pluggy

from cpbenchy.experiment.builds.build import Build, without_working_folder
from cpbenchy.experiment.builds.finder import Builds
from cpbenchy.plugins.references import Reference
from cpbenchy.registry import WORKER_PLUGINS
from cpbenchy.registry.formats import FORMATS
from cpbenchy.runs import command_lines
from cpbenchy.runs.events import json_line
from cpbenchy.runs.identity import Identities, digest
from cpbenchy.runs.spec import RunSpec
from cpbenchy.search import preparing
from cpbenchy.search.catalogue import Catalogue
from cpbenchy.search.engine import Engine
from cpbenchy.support import installation
from cpbenchy.support.errors import UsageError, writing_to
from cpbenchy.support.importing import imported

if TYPE_CHECKING:
    from cpbenchy.config import Config
    from cpbenchy.experiment.run import Run


class Launcher:
    builds: Builds
    catalogue: Catalogue

    def __init__(self, config: Config, out: Path) -> None:
        self.config, self.out, self.identities = config, out, Identities()
        self.python = sys.executable
        if python := config.getoption("python"):
            if not (found := shutil.which(python)):
                raise UsageError(f"{python}: no such program")
            self.python = os.path.abspath(found)  # not the real path, which would leave its virtual environment
        self._plugins = cache(self._plugins_of)
        self._known_solvers: set[str] = set()
        self._digest_of = cache(self._digest_of_solver)
        self.environment = os.environ | {preparing.SPARE_CACHE: str(out / "compiled")}

    def identify(self, specs: list[RunSpec]) -> None:
        """Sets each one's `run_id`."""
        programs = {name: command for spec in specs for name, command in spec.programs.items()}
        self.catalogue = Catalogue(self.config.pluginmanager.get_plugins(), programs)
        options = self.config.plugin_options()  # any of which a worker may read
        self.builds = Builds(self.identities, self.python, self.catalogue, self._outside, options, self.out, specs)
        for spec in specs:
            self._refuse_what_cannot_run(spec)
            solver = self._digest_of(_worker_of(spec), *self.builds_of(spec))
            spec.run_id = spec.identity(self.identities.of_instance(spec.instance), solver)

    def builds_of(self, spec: RunSpec) -> list[Build]:
        """The solver's, and the format's if that has one."""
        of_format = self.builds.of_format(spec.instance.format) if self._is_cpbenchy(spec) else None
        return [self.builds.of_solver(spec), *([of_format] if of_format else [])]

    def _is_cpbenchy(self, spec: RunSpec) -> bool:
        """A worker, or a rival that runs this cpbenchy."""
        return not spec.command or __file__ in self.builds.of_solver(spec).paths

    def compile_engines(self, runs: list[Run], announce: Callable[[], object]) -> None:
        """Also for a rival that is this cpbenchy."""
        engines = {
            name for spec in {run.spec.solver: run.spec for run in runs}.values() for name in self._engines(spec)
        }
        if engines:
            preparing.prepare(sorted(engines), self.python, self.environment | self._path(self.out), announce)

    def _engines(self, spec: RunSpec) -> list[str]:
        if spec.command:
            return preparing.compiled_engines("auto") if self._is_cpbenchy(spec) else []
        return preparing.compiled_engines(spec.solver.lower())

    def _refuse_what_cannot_run(self, spec: RunSpec) -> None:
        for name, command in spec.programs.items():
            command_lines.command_of(replace(spec, solver=name, command=command), Path())
        if spec.command:
            command_lines.command_of(spec, Path())
        elif (name := spec.solver.lower()) not in self._known_solvers:
            self._known_solvers.add(name)
            hooks = self.config.hook.cpbenchy_worker_solver.get_hookimpls()
            if not self.config.getoption("python") and {hook.plugin_name for hook in hooks} == {"engines"}:
                self.catalogue.check(name)
        if not (spec.command or self.config.getoption("python")) and (row := FORMATS.get(spec.instance.format or "")):
            for reference in row.load, row.output:
                if not reference.startswith("cpbenchy."):  # an installed package may have misspelt it
                    imported(reference)

    def prepare(self, run: Run) -> None:
        spec, option, instance = run.spec, self.config.getoption, run.spec.instance
        run.grace_s, run.terminates = option("grace"), option("terminate")
        run.builds, run.instance_files = self.builds_of(spec), self.identities.snapshots_of(instance)
        run.planned_on, run.compiled_engines = socket.gethostname(), self._engines(spec)
        run.known = {
            **{name: getattr(spec, name) for name in ("run_id", "solver", "params", "seed", "cores")},
            **dict(zip(("build", "format_build"), map(self.builds.save, run.builds), strict=False)),
            "command": without_working_folder(_command_on_record(spec)) or None,
            "instance": instance.name,
            "format": instance.format,
            "path": os.path.abspath(instance.path),
            "data": instance.data and os.path.abspath(instance.data),
            "instance_id": self.identities.of_instance(instance),
            "setup": self._setup(_worker_of(spec), run.builds[0]),
            "plugins": []
            if spec.command
            else [one.attribute or Path(one.source).name for one in self._outside(spec.solver)],
            "limits": spec.limits._asdict(),
            "rules": self.config.rules and self.config.rules.name,
        }
        if spec.command:
            run.cmd = command_lines.with_full_paths(command_lines.command_of(spec, run.scratch))
            run.env = self.environment | command_lines.environment_of(spec, run.scratch)
            return
        run.python, job = self.python, run.artifact("job.json")
        with writing_to(job):
            job.write_bytes(json_line(self._job(run)))
            run.cmd, run.env = (
                [self.python, "-P", "-m", "cpbenchy.worker", str(job)],
                self.environment | self._path(run.out),
            )
        if spec.programs:  # the keeper removes that folder, however the run ends
            run.env["TMPDIR"] = str(run.scratch)

    def _job(self, run: Run) -> dict[str, Any]:
        spec = run.spec
        own = {"solver": spec.solver, "seed": spec.seed, "out": str(run.out), "stdout": False}
        programs = {
            name: command_lines.joined(command_lines.with_full_paths(command_lines.words_of(command)))
            for name, command in spec.programs.items()
        }
        return {
            "spec": vars(spec) | {"programs": programs},
            "options": self.config.json_options() | own,
            "plugins": self._plugins(spec.solver),
            "events_file": str(run.events_file),
        }

    def _plugins_of(self, solver: str) -> dict[str, Reference]:
        """An engine that the solver does not name stays out, so that a change to it repeats no other solver's runs."""
        manager, named = self.config.pluginmanager, [engine.name for engine in self.catalogue.named_in(solver)]
        return {
            name: reference
            for name, reference in manager.worker_references().items()
            if not isinstance(plugin := manager.get_plugin(name), Engine)
            or plugin.name.lower() in named
            or manager.get_hookcallers(plugin)
        }

    def _outside(self, solver: str) -> list[Reference]:
        loaders = [Reference.parse(loader)] if (loader := self.config.getoption("loader")) else []
        return [reference for name, reference in self._plugins(solver).items() if name not in WORKER_PLUGINS] + loaders

    def _digest_of_solver(self, solver: str | None, *builds: Build) -> str:
        return digest([build.identity() for build in builds], self._setup(solver, builds[0]))

    def _setup(self, solver: str | None, build: Build) -> str | None:
        """A digest of the settings that have no field in the record. None if they are as usual."""
        option = self.config.getoption
        setup = {name: option(name) for name in ("terminate", "grace") if option(name) != self.config.default_of(name)}
        if solver and self._outside(solver):
            setup["plugins"] = build.plugin_settings
        if solver and (turned_off := [name for name in WORKER_PLUGINS if name not in self._plugins(solver)]):
            setup["off"] = turned_off
        return digest(setup) if setup else None

    def _path(self, out: Path) -> dict[str, str]:
        """Another Python gets this cpbenchy and pluggy, and keeps its own versions of all other packages."""
        if not self.config.getoption("python"):
            return {}
        packages = [Path(installation.FOLDER), Path(pluggy.__file__).parent]
        folder = out / "scratch" / f"python-{digest(packages)}"
        folder.mkdir(parents=True, exist_ok=True)
        for package in packages:
            with suppress(FileExistsError):
                (folder / package.name).symlink_to(package)
        return {"PYTHONPATH": os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))}


def _command_on_record(spec: RunSpec) -> str:
    """For a portfolio, that is `NAME=COMMAND` for each of its programs."""
    of_parts = "; ".join(f"{name}={command}" for name, command in spec.programs.items())
    return spec.command or spec.programs.get(spec.solver.lower(), of_parts)


def _worker_of(spec: RunSpec) -> str | None:
    """The solver's name, unless it is a rival."""
    return None if spec.command else spec.solver
