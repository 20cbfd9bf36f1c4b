"""The builds of an experiment: of each solver, and of the formats that need more than cpbenchy."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from cpbenchy.experiment.builds.build import Build
from cpbenchy.experiment.builds.code import ALL_ENGINES, Code
from cpbenchy.plugins.references import Reference, literal_arguments
from cpbenchy.registry.formats import FORMATS
from cpbenchy.runs.command_lines import words_of
from cpbenchy.runs.identity import Identities, digest
from cpbenchy.runs.spec import RunSpec
from cpbenchy.search.catalogue import Catalogue, has_choice
from cpbenchy.search.policy import policy
from cpbenchy.support import installation
from cpbenchy.support.errors import writing_to


class Builds:
    def __init__(
        self,
        identities: Identities,
        python: str,
        catalogue: Catalogue,
        plugins_of: Callable[[str], Sequence[Reference]],
        options: Mapping[str, Any],
        out: Path,
        specs: Sequence[RunSpec],
    ) -> None:
        """`plugins_of` gives the outside plugins that a solver's worker loads, and `options` are theirs."""
        self.identities, self.python, self.options = identities, python, options
        self.catalogue, self.plugins_of = catalogue, plugins_of
        self.folder, self._specs = out / "builds", specs
        self.of_format = cache(self._of_format)
        self._of_solvers: dict[tuple[str, str | None, str], Build] = {}

    def of_solver(self, spec: RunSpec) -> Build:
        key = spec.solver, spec.command, repr((spec.params, spec.programs))
        if key not in self._of_solvers:
            build = self._of_rival(spec.command) if spec.command else self._of_worker(spec)
            self._of_solvers[key] = build
        return self._of_solvers[key]

    def by_solver(self) -> dict[str, list[Build]]:
        """Those that have been asked for. A plugin can give the runs of one solver different parameters."""
        builds = defaultdict(list)
        for (solver, _, _), build in self._of_solvers.items():
            builds[solver].append(build)
        return builds

    def save(self, build: Build) -> str:
        """Returns its name. The file lets users, and later sessions, see how two builds differ."""
        name = build.name()
        if not (path := self.folder / f"{name}.json").exists():
            with writing_to(path):
                self.folder.mkdir(exist_ok=True)
                (draft := path.with_suffix(".tmp")).write_text(json.dumps(build.inputs()) + "\n")
                draft.replace(path)
        return name

    def changes(self, build: Build, earlier: str | None) -> list[str]:
        """The names of the parts in which it differs from an earlier build, if that is known."""
        try:
            before = set(map(tuple, json.loads((self.folder / f"{earlier}.json").read_bytes())))
        except (OSError, ValueError):
            return []
        return sorted({name for name, _ in before ^ set(build.inputs())})

    def _of_rival(self, command: str) -> Build:
        return self._build(self._code(), words_of(command))

    def _of_worker(self, spec: RunSpec) -> Build:
        solver = spec.solver.lower()
        code, needed, plugins = self._code(), self._modules_of(solver), self.plugins_of(solver)
        code.add_cpbenchy(installation.FOLDER)
        code.parts.add(("cpbenchy", installation.VERSION))
        files = [os.path.realpath(one.file() or one.source) for one in plugins if one.is_file()]
        modules = [one.source for one in plugins if not one.is_file() and one.file()]
        # A plugin can call any solver. What it has added to the search path, it will add in the worker too.
        is_built_in = all(engine.is_built_in for engine in self.catalogue.named_in(solver))
        is_open = plugins or not is_built_in or has_choice(solver)
        engines = ALL_ENGINES if is_open else ("numpy", "cpmpy")
        found = code.add_python(
            self.python,
            files=files,
            modules=[*engines, *needed, *modules],
            last_folders=[*map(os.path.dirname, files), os.getcwd(), *self._added_folders] if plugins else [],
        )
        arguments = [(one.attribute, literal_arguments(one.arguments or "()")) for one in plugins]
        settings = ["", *_words([arguments, self.options if plugins else {}])]
        commands = [word for name, command in spec.programs.items() for word in (f"-{name}", *words_of(command))]
        build = self._build(code, [*settings, *_words(dict(spec.params)), *commands])
        order = [self.identities.snapshot(path).digest for path in files] + modules
        build.plugin_settings = digest(order, build.words[: len(settings)])
        if not plugins and (missing := set(needed) & set(found["missing"])):
            build.obstacle = f"{self.python} lacks the module {min(missing)}"
        return build

    def _modules_of(self, solver: str) -> list[str]:
        """Those that a solver cannot do without. The files of a plugin's engine count as the plugin's."""
        engines = [one for one in self.catalogue.named_in(solver) if one.name not in self.catalogue.of_plugins]
        engines += [self.catalogue.engine(policy().first_solutions)] * any(engine.is_silent for engine in engines)
        return [module for engine in engines for module in engine.modules()]

    def _of_format(self, format: str | None) -> Build | None:
        """What a worker needs to read that format, if it is more than cpbenchy."""
        if not (row := FORMATS.get(format or "")):
            return None
        code, obstacle = self._code(), None
        if modules := [one.partition(":")[0] for one in (row.load, row.output) if not one.startswith("cpbenchy.")]:
            code.add_python(self.python, modules=modules)
        if row.program and (path := code.program_named(row.program)):
            code.add_program(path)
            told = subprocess.run([path, "--version"], stdin=subprocess.DEVNULL, capture_output=True).stdout
            code.parts.add((row.program, os.fsdecode(told).partition("\n")[0]))
        elif row.program:
            obstacle = f"the format {format} needs the program {row.program}, which is not on the PATH"
        return Build(code.parts, list(code.files.values()), obstacle=obstacle) if code.parts or obstacle else None

    def _code(self) -> Code:
        return Code(self.identities, os.environ)

    def _build(self, code: Code, words: Sequence[str]) -> Build:
        return Build.of(code, words, self.folder / "outputs", self._holds_runs)

    def _holds_runs(self, path: str) -> bool:
        return Path(os.path.realpath(path)) in self._folders_of_runs

    @cached_property
    def _folders_of_runs(self) -> set[Path]:
        folders = {
            os.path.dirname(path) for instance in {one.instance for one in self._specs} for path in instance.paths
        }
        real = [Path(os.path.realpath(folder)) for folder in [*folders, os.getcwd(), str(self.folder.parent)]]
        return {one for folder in real for one in (folder, *folder.parents)}

    @property
    def _added_folders(self) -> list[str]:
        """Another Python has its own packages."""
        is_own = self.python == sys.executable
        return [one for one in sys.path if is_own or not (one.startswith(sys.base_prefix) or "-packages" in one)]


def _words(value: Any) -> Iterator[str]:
    """A nested value as words, among which each text stands alone, since it may be a path."""
    if isinstance(value, dict):
        yield from _words([(f"-{key}", item) for key, item in sorted(value.items(), key=lambda pair: str(pair[0]))])
    elif isinstance(value, list | tuple):
        yield f"-[{len(value)}]"
        for item in value:
            yield from _words(item)
    else:
        yield (
            value if isinstance(value, str) else f"-({sorted(map(repr, value)) if isinstance(value, set) else value!r})"
        )
