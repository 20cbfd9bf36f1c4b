"""What Python code imports, found without running it.

This is a script for the Python that will run the code, since only that one knows where its modules are. So it uses
the standard library alone. It reads a request as JSON, and prints its findings.
"""

from __future__ import annotations

import ast
import hashlib
import importlib.util
import json
import os
import pkgutil
import re
import sys
from contextlib import suppress
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

_STANDARD_LIBRARY = os.path.dirname(os.__file__)
_STARTING_CALLS = re.compile(r"run|call|check_call|check_output|[Pp]open|system|exec[lv]p?e?|CDLL|LoadLibrary")
_IMPORTING_CALLS = ("import_module", "__import__", "run_module")


class Packages:
    """The installed ones. `importlib.metadata` takes up to a second to tell which of them has a module."""

    def __init__(self) -> None:
        self.folders: dict[str, Path] = {}  # of metadata, by the package's name
        self.everywhere = [info for folder in sys.path for info in sorted(Path(folder).glob("*.*-info"))]
        for info in self.everywhere:
            self.folders.setdefault(_name_of(info.stem), info)

    def owners(self, module: str, folder: str) -> list[str]:
        """The packages that have installed this top-level module in this folder."""
        beside = [info for info in self.everywhere if info.parent == Path(folder)]
        for infos in [info for info in beside if _name_of(info.stem) == module.lower()], beside:
            listed = re.compile(rf"^{re.escape(module)}[/.]", re.M)
            if owners := [_name_of(info.stem) for info in infos if listed.search(_text(info / "RECORD"))]:
                return owners
        is_system = os.path.basename(folder) in ("site-packages", "dist-packages")  # whose packages list no files
        return [_name_of(info.stem) for info in beside if is_system and _name_of(info.stem) == module.lower()]

    def version(self, name: str) -> str:
        """With a digest of its files, since a package that is built again often keeps its version."""
        info = self.folders[name]
        rows = [row for row in _text(info / "RECORD").splitlines() if "=" in row and not row.startswith("..")]
        files = sorted(row for row in rows if not row.startswith(info.name) and ".pyc," not in row)
        stated = re.search(r"^Version: (\S+)", _text(info / "METADATA"), re.M)
        version = stated[1] if stated else info.stem.partition("-")[2]
        return f"{version}+{hashlib.sha256(' '.join(files).encode()).hexdigest()[:8]}"

    def requirements(self, name: str) -> list[str]:
        names = re.findall(r"^Requires-Dist: *([\w.-]+)(?!.*\bextra\b)", _text(self.folders[name] / "METADATA"), re.M)
        return [name for name in (_name_of(name.replace("-", "_")) for name in names) if name in self.folders]


class Search:
    def __init__(self, with_requirements: bool) -> None:
        self.packages, self.with_requirements = Packages(), with_requirements
        self.installed: set[str] = set()
        self.files: dict[str, None] = {}  # of the modules that no package has installed
        self.commands: list[tuple[str, str]] = []  # texts that may name a program, each with its module's folder
        self.cpbenchy: str | None = None  # its folder, if it is imported
        self.specs: dict[str, ModuleSpec | None] = {}  # by module
        self.waiting: list[tuple[str, str]] = []  # sources, each with the package that it is in

    def add_module(self, name: str) -> ModuleSpec | None:
        """Returns None unless it is local."""
        if name not in self.specs:
            parent, _, last = name.rpartition(".")
            if not parent:
                spec = self._top_level(name)
            elif (outer := self.add_module(parent)) and outer.submodule_search_locations:
                spec = _find(last, list(outer.submodule_search_locations))
            else:
                spec = None
            self.specs[name] = spec
            if spec and spec.origin and spec.has_location:
                self.add_file(spec.origin, name if spec.submodule_search_locations else parent)
        return self.specs[name]

    def add_file(self, path: str, package: str = "") -> None:
        if path not in self.files and os.path.isfile(path):
            self.files[path] = None
            self.waiting.append((path, package))

    def follow_imports(self) -> None:
        while self.waiting:
            path, package = self.waiting.pop()
            self.add_source(Path(path).read_bytes(), package, os.path.dirname(path))

    def add_source(self, source: str | bytes, package: str, folder: str) -> None:
        try:
            nodes = list(ast.walk(ast.parse(source)))
        except (SyntaxError, ValueError):  # an extension in C, or a fault that the run will report
            return
        texts = [node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)]
        if any(_last_name(node) == "path" and _last_name(getattr(node, "value", None)) == "sys" for node in nodes):
            # It may extend the search path, most likely by a folder that it names.
            near = [os.path.join(base, text) for base in (folder, os.path.dirname(folder), "") for text in ["", *texts]]
            sys.path += [one for one in dict.fromkeys(near) if os.path.isdir(one)]
        names = [name for node in nodes for name in imported_by(node, package)]
        calls = {_last_name(node.func) or "" for node in nodes if isinstance(node, ast.Call)}
        if {"subprocess", "os", "ctypes"} & set(names) and any(map(_STARTING_CALLS.fullmatch, calls)):
            self.commands += [(folder, text) for text in texts if "\n" not in text and "\0" not in text]
        if calls.intersection(_IMPORTING_CALLS):
            # The name may be computed, so all that it could well be counts.
            words = [text.strip(".") for text in texts if re.fullmatch(r"[\w.]*\w\.?", text)]
            names += [name for word in [package, *words] if word for name in [word, *self._modules_in(word)]]
        for name in names:
            self.add_module(name)

    def _modules_in(self, package: str) -> list[str]:
        folders = list(spec.submodule_search_locations or ()) if (spec := self.add_module(package)) else []
        return [f"{package}.{module.name}" for module in pkgutil.iter_modules(folders)]

    def _top_level(self, name: str) -> ModuleSpec | None:
        if not (spec := _find(name)):
            return None
        places = list(spec.submodule_search_locations or ([spec.origin] if spec.origin and spec.has_location else []))
        if not places or os.path.dirname(places[0]) in (_STANDARD_LIBRARY, f"{_STANDARD_LIBRARY}/lib-dynload"):
            return None
        if name == "cpbenchy" and spec.origin:
            self.cpbenchy = places[0]
            return None
        owners = self.packages.owners(name, os.path.dirname(places[0]))
        for owner in owners:
            self._add_package(owner)
        return None if owners else spec

    def _add_package(self, name: str) -> None:
        if name not in self.installed:
            self.installed.add(name)
            for other in self.packages.requirements(name) if self.with_requirements else ():
                self._add_package(other)


def _find(name: str, folders: list[str] | None = None) -> ModuleSpec | None:
    with suppress(ImportError, ValueError):
        spec = PathFinder.find_spec(name, folders) if folders else importlib.util.find_spec(name)
        if spec and folders and not spec.origin:  # a folder without __init__.py, which would look at sys.path again
            spec.submodule_search_locations = [os.path.join(folder, name) for folder in folders]
        return spec
    return None


def imported_by(node: ast.AST, package: str) -> list[str]:
    """The modules that an import statement may load. A relative one names none unless it is in a package."""
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        with suppress(ImportError, ValueError):
            base = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            return [base, *(f"{base}.{alias.name}" for alias in node.names)]
    return []


def _last_name(node: ast.AST | None) -> str | None:
    return getattr(node, "attr", getattr(node, "id", None))


def _name_of(stem: str) -> str:
    return stem.partition("-")[0].lower().replace(".", "_")


def _text(path: Path) -> str:
    return path.read_text("utf-8", "replace") if path.is_file() else ""


def answer(request: dict[str, Any]) -> dict[str, Any]:
    usual = [folder for folder in sys.path if folder != os.path.dirname(os.path.realpath(__file__))]
    sys.path[:] = [*request["first_folders"], *usual, *request["last_folders"]]
    search = Search(request["with_requirements"])
    for path in request["files"]:
        search.add_file(path)
    for source in request["sources"]:
        search.add_source(source, "", os.getcwd())
    for name in request["modules"]:
        search.add_module(name)
    search.follow_imports()
    return {
        "python": sys.version.split()[0],
        "cpbenchy": search.cpbenchy,
        "commands": search.commands,
        "files": list(search.files),
        "packages": {name: search.packages.version(name) for name in search.installed},
        "records": [str(search.packages.folders[name] / "RECORD") for name in search.installed],
        "missing": [name for name in request["modules"] if "." not in name and not _find(name)],
    }


if __name__ == "__main__":
    print(json.dumps(answer(json.load(sys.stdin))))
