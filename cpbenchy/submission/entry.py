"""An entry: the settings that `cpbenchy solve` would use, and the user's files and packages that those need."""

import ast
import importlib.metadata
import json
import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from cpbenchy.config import Config, run_options
from cpbenchy.experiment.builds.imports import imported_by
from cpbenchy.plugins.references import Reference
from cpbenchy.search.catalogue import Catalogue
from cpbenchy.search.engine import Engine
from cpbenchy.submission.programs import Programs
from cpbenchy.support.errors import UsageError


class Entry:
    def __init__(self, config: Config) -> None:
        self.files: dict[str, Path] = {}  # by their paths in the entry's folder
        self.packages: set[str] = set(config.getoption("require"))
        self._distributions = importlib.metadata.packages_distributions()
        option = config.getoption
        manager = config.pluginmanager
        self.solver, programs = run_options.solver_and_programs(config)
        self.catalogue = Catalogue(manager.get_plugins(), programs)
        self._origins = {
            plugin.name.lower(): manager.origins.get(name)
            for name, plugin in manager.list_name_plugin()
            if isinstance(plugin, Engine)
        }
        self.params = dict(option("params"))
        for path in map(Path, option("include")):
            self._include(path)
        packer = Programs(self._include)
        commands = [f"{name}={packer.packed(command)}" for name, command in programs.items()]
        self.needs = packer.needs(list(self.files.values()))
        self.settings: dict[str, Any] = {
            "solver": [*commands, self.solver],
            **{name: option(name) for name in ("format", "seed", "cores", "grace")},
            **{name: value for name, value in config.plugin_options().items() if value != config.default_of(name)},
            "params": [f"{key}={value!r}" for key, value in option("params")],
            "plugins": ["no:cpbenchy_conf.py", *map(self._packed, option("plugins"))],
            "loader": option("loader") and self._packed(option("loader")),
        }
        self.has_own_code = bool(option("loader") or any(not text.startswith("no:") for text in option("plugins")))
        for path in self.files.values():
            for module in _imports(path) if path.suffix == ".py" else ():
                self._need(module, path)

    def need_module(self, name: str) -> None:
        self.packages |= set(self._distributions.get(name, ())) - {"cpbenchy"}

    def need_engine(self, engine: Engine) -> None:
        if self._origins.get(engine.name, "asked for") != "asked for":
            raise UsageError(f"the archive would lack the engine {engine.name}; name its file or module with -p")
        for module in engine.modules() if engine.name not in self._origins else ():
            self.need_module(module.partition(".")[0])

    def _include(self, path: Path) -> str:
        """A file below the current folder keeps its path, and any other its name."""
        if not path.exists():
            raise UsageError(f"{path}: no such file")
        relative = Path(os.path.relpath(path))
        place = Path(path.resolve().name) if ".." in relative.parts else relative
        for file in [path] if path.is_file() else sorted(path.rglob("*")):
            parts = file.relative_to(path).parts
            if any(part.startswith(".") or part == "__pycache__" for part in parts):
                continue
            stays_inside = file.is_file() and file.resolve().is_relative_to(path.resolve())
            if file != path and file.is_symlink() and not stays_inside:
                raise UsageError(f"{file} is a link to {file.resolve()}, which you have not named; put a copy there")
            name = place.joinpath(*parts).as_posix()
            if file.is_file() and not self.files.setdefault(name, file).samefile(file):
                raise UsageError(f"{file} and {self.files[name]} would both be {name} in the archive")
        return place.as_posix()

    def _packed(self, text: str) -> str:
        """The reference as it reads inside the archive."""
        reference = Reference.parse(text)
        top = reference.source.partition(".")[0]
        if text.startswith("no:") or (top == "cpbenchy" and not reference.is_file()):
            return text
        if not reference.is_file() and top in self._distributions:
            self.need_module(top)
            return text
        if not (file := reference.file()):
            raise UsageError(f"{text}: expected a file, or a module of an installed package")
        return str(reference._replace(source=self._include(Path(reference.source if reference.is_file() else file))))

    def _need(self, module: str, importer: Path) -> None:
        if module in sys.stdlib_module_names or module == "cpbenchy":
            return
        if module in self._distributions:
            return self.need_module(module)
        spec = find_spec(module)
        places = [spec.origin] if spec and spec.origin else list(spec.submodule_search_locations or ()) if spec else []
        packed = [path.resolve() for path in self.files.values()]
        for place in (Path(place).resolve() for place in places):
            if not any(path.is_relative_to(place) for path in packed):
                raise UsageError(f"{importer} imports {os.path.relpath(place)}; name that with --include")


def as_toml(settings: dict[str, Any]) -> str:
    """JSON spells strings, numbers and lists as TOML does."""
    given = {name: value for name, value in settings.items() if value is not None}
    return "".join(f"{json.dumps(name)} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in given.items())


def _imports(path: Path) -> list[str]:
    """The top-level modules that the file imports, also inside its functions."""
    try:
        tree = ast.parse(path.read_bytes(), path)
    except (SyntaxError, ValueError) as error:
        raise UsageError(f"{path}: {error}") from None
    return sorted({name.partition(".")[0] for node in ast.walk(tree) for name in imported_by(node, "")})
