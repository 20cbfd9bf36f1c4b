"""References to code, as `-p` and `--loader` take them: `module`, `file.py`, either with `:Class` or `:Class(k=1)`."""

import ast
import importlib
import os
import re
import sys
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from types import ModuleType
from typing import Any, NamedTuple

from cpbenchy.registry import OBSERVERS
from cpbenchy.support.errors import UsageError, describe, did_you_mean

_REFERENCE = re.compile(r"(?:(.+?):)??(\w+)\s*(\(.*\))?", re.DOTALL)
importing: list[str] = []  # the sources whose top level is running


class Reference(NamedTuple):
    source: str  # a module's name or a file's path
    attribute: str | None = None
    arguments: str = ""

    @staticmethod
    def parse(text: str) -> "Reference":
        match = _REFERENCE.fullmatch(text.strip())
        if match and (match[1] or match[2] in OBSERVERS):
            return Reference(match[1] or OBSERVERS[match[2]].partition(":")[0], match[2], match[3] or "")
        return Reference(text.strip())

    @staticmethod
    def to(plugin: Any) -> "Reference":
        """How another process gets the like of this object. Only an observer keeps its arguments."""
        is_module, kind = isinstance(plugin, ModuleType), type(plugin)
        module = plugin if is_module else sys.modules.get(kind.__module__)
        file = getattr(module, "__file__", None)
        if not (module and file and (is_module or getattr(module, kind.__name__, None) is kind)):
            raise UsageError(f"{plugin!r} works in the worker, so it must be defined at the top level of a file")
        source = module.__name__ if module.__package__ and _origin(module.__name__.partition(".")[0]) else file
        if is_module:
            return Reference(source)
        args, keywords = getattr(plugin, "_created_with", ((), {}))
        arguments = f"({', '.join([*map(_literal, args), *(f'{k}={_literal(v)}' for k, v in keywords.items())])})"
        try:
            literal_arguments(arguments)
        except UsageError as error:
            raise UsageError(f"{kind.__name__} is created again in the worker: {error}") from None
        return Reference(source, kind.__name__, arguments)

    def __str__(self) -> str:
        return f"{self.source}:{self.attribute}{self.arguments}" if self.attribute else self.source

    def resolve(self) -> Any:
        """The module, or what it holds under the name. A class is called with the arguments."""
        try:
            module = self._module()
            if not self.attribute:
                return module
            if not hasattr(module, self.attribute):
                raise UsageError(f"{self.source} has no {self.attribute}{did_you_mean(self.attribute, dir(module))}")
            found = getattr(module, self.attribute)
            args, keywords = literal_arguments(self.arguments or "()")
            return found(*args, **keywords) if isinstance(found, type) or self.arguments else found
        except (Exception, SystemExit) as error:
            raise UsageError(f"cannot load {self}: {describe(error)}") from error

    def file(self) -> str | None:
        return getattr(self._replace(attribute=None).resolve(), "__file__", None)

    def _module(self) -> ModuleType:
        importing.append(self.source)
        try:
            return _import_file(self.source) if self.is_file() else _import_module(self.source)
        finally:
            importing.pop()

    def is_file(self) -> bool:
        return self.source.lower().endswith(".py") or os.sep in self.source


def _import_module(name: str) -> ModuleType:
    _allow_imports_from(os.getcwd())
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise UsageError(f"no such module{did_you_mean(name, [*OBSERVERS, *_python_files('')])}") from None


def _import_file(path: str) -> ModuleType:
    if not os.path.isfile(path):
        raise UsageError(f"no such file{did_you_mean(path, _python_files(os.path.dirname(path)))}")
    path = os.path.realpath(path)
    _allow_imports_from(os.path.dirname(path))
    # Under its own name, so that an `import` of it gives the same module; but it must not hide another one.
    name = os.path.splitext(os.path.basename(path))[0]
    if not name.isidentifier() or _origin(name) != path:
        name = "cpbenchy_plugin_" + re.sub(r"\W", lambda char: f"_{ord(char[0])}_", path)
    if name not in sys.modules:
        loader = SourceFileLoader(name, path)
        module = sys.modules[name] = module_from_spec(spec_from_loader(name, loader))  # type: ignore[arg-type]
        # Not `exec_module`: it would write a bytecode file, and some competitions forbid all writing.
        exec(loader.source_to_code(loader.get_data(path), path), vars(module))
    return sys.modules[name]


def _origin(name: str) -> str | None:
    spec = getattr(sys.modules[name], "__spec__", None) if name in sys.modules else importlib.util.find_spec(name)
    return os.path.realpath(spec.origin) if spec and spec.origin else None


def _allow_imports_from(folder: str) -> None:
    if folder not in sys.path:
        sys.path.append(folder)


def _python_files(folder: str) -> list[str]:
    names = os.listdir(folder or ".") if os.path.isdir(folder or ".") else []
    return [os.path.join(folder, name) for name in names if name.endswith(".py")]


def _literal(value: Any) -> str:
    return repr(os.fspath(value) if isinstance(value, os.PathLike) else value)


def literal_arguments(text: str) -> tuple[list[Any], dict[Any, Any]]:
    try:
        call: Any = ast.parse("f" + text, mode="eval").body
        return [ast.literal_eval(arg) for arg in call.args], {k.arg: ast.literal_eval(k.value) for k in call.keywords}
    except (SyntaxError, ValueError, AttributeError):
        raise UsageError(f"expected literal arguments such as (k=1, name='text'), found {text}") from None
