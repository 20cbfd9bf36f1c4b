"""A command's settings and plugins."""

import os
from typing import Any

from cpbenchy.errors import UsageError, did_you_mean
from cpbenchy.options import Parser, Values
from cpbenchy.plugins.manager import PluginManager, blaming_plugins

SETTINGS_FILE = "cpbenchy.toml"
_ADDING_UP = ("plugins", "params")  # any other option replaces that of the layers below
_NO_DEFAULT: Any = object()


class Config:
    """Options come from the command line, then `cpbenchy.toml`, then their defaults."""

    def __init__(self, parser: Parser, args: list[str]) -> None:
        """Read the built-in options. Those of plugins follow in `load_plugins`."""
        parser.getgroup("plugins").addoption(
            "-p",
            "--plugin",
            dest="plugins",
            action="append",
            default=[],
            metavar="PLUGIN",
            help="load module, module:Class, file.py or file.py:Class(k=1); no:NAME turns one off (repeatable)",
        )
        self.pluginmanager = PluginManager()
        self.hook = self.pluginmanager.hook
        self._parser, self._args = parser, args
        self._tables = {SETTINGS_FILE: read_toml(SETTINGS_FILE)} if os.path.exists(SETTINGS_FILE) else {}
        self._read_options(strict=False)

    def load_plugins(self) -> None:
        self.pluginmanager.load(self.getoption("plugins"))
        with blaming_plugins():
            self.hook.cpbenchy_addoption.call_historic(kwargs={"parser": self._parser})
        self._read_options(strict=False)
        for action in self._parser.required if {"-h", "--help"}.isdisjoint(self._args) else ():
            if self.options[action.dest] is None:
                raise UsageError(f"the option {action.option_strings[-1]} is required")
        with blaming_plugins():
            self.hook.cpbenchy_configure.call_historic(kwargs={"config": self})
        # Only now are all options known, since that hook may have registered more plugins.
        changes = {name: value for name, value in self.options.items() if value != self._as_read.get(name)}
        self._parser.add_help()
        self._read_options(strict=True)
        self.options |= changes

    def getoption(self, name: str, default: Any = _NO_DEFAULT) -> Any:
        """The value of an option, named as `time_limit` or as `--time-limit`."""
        dest = next((action.dest for action in self._parser.actions if name in action.option_strings), name)
        if dest not in self.options:  # it may be that of a plugin that has just been registered
            self._read_options(strict=False)
        value = self.options.get(dest.replace("-", "_"), default)
        if value is _NO_DEFAULT:
            raise UsageError(f"no option is named {name!r}{did_you_mean(name, self.options)}")
        return value

    def json_options(self) -> dict[str, Any]:
        """The options as a worker gets them."""
        return _json_safe(self.options | {"params": dict(self.options.get("params", ()))})

    def _read_options(self, strict: bool) -> None:
        layers: list[Values] = []
        for path, table in self._tables.items():
            try:
                layers.append(self._parser.read_table(table, strict))
            except UsageError as error:
                raise UsageError(f"{path}: {error}") from None
        layers.append(self._parser.read_args(self._args, strict))
        self.options = self._parser.defaults()
        for layer in layers:
            self.options |= layer | {name: self.options[name] + layer[name] for name in _ADDING_UP if name in layer}
        self.sources: list[str] = self.options.pop("sources")
        self._as_read = dict(self.options)


def read_toml(path: str) -> dict[str, Any]:
    import tomllib

    try:
        with open(path, encoding="utf-8-sig") as file:
            return tomllib.loads(file.read())
    except UnicodeError:
        raise UsageError(f"{path}: expected UTF-8, as TOML demands, found another encoding") from None
    except (OSError, ValueError, RecursionError) as error:
        raise UsageError(f"{path}: {error}") from None


def _json_safe(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _json_safe(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_json_safe(item) for item in value]
    return value if value is None or isinstance(value, str | int | float) else str(value)
