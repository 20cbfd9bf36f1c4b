"""A command's settings and plugins."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from cpbenchy.config.options import KeepingTheLast, Parser, Values
from cpbenchy.plugins.manager import PluginManager, blaming_plugins
from cpbenchy.registry import WORKER_PLUGINS
from cpbenchy.support.errors import UsageError, did_you_mean
from cpbenchy.support.files import read_toml

if TYPE_CHECKING:
    from cpbenchy.rules import Rules

SETTINGS_FILE = "cpbenchy.toml"
IGNORE_SETTINGS = "CPBENCHY_IGNORE_SETTINGS"  # with this environment variable, that file is not read
_ADDING_UP = ("plugins", "params")  # any other option replaces that of the layers below
_COMMANDS = ("solve", "run")  # a table of such a name holds the settings of that command alone
_NO_DEFAULT: Any = object()


class Config:
    """Options come from the command line, then the rules, then `cpbenchy.toml`, then their defaults."""

    def __init__(
        self, plugins: PluginManager, parser: Parser, args: list[str], settings: Mapping[str, Any] = {}
    ) -> None:
        """Read the built-in options. Those of plugins follow in `load_plugins`. `settings` rank just below `args`."""
        parser.getgroup("plugins").addoption(
            "-p",
            "--plugin",
            dest="plugins",
            action="append",
            default=[],
            metavar="PLUGIN",
            help="load module, module:Class, file.py or file.py:Class(k=1); no:NAME turns one off (repeatable)",
        )
        self.pluginmanager = plugins
        self.hook = self.pluginmanager.hook
        self.command, self.notes = parser.command, dict[str, None]()
        self._parser, self._args, self._own_options = parser, args, {action.dest for action in parser.actions}
        file = {SETTINGS_FILE: _saved_settings()}
        self._tables = file | {f"cpbenchy.{parser.command}": settings}
        self._read_options(strict=False)
        self.rules: Rules | None = None
        if name := self.options.get("rules"):
            from cpbenchy.rules import find_rules

            self.rules = find_rules(name)
            self._tables = file | {str(self.rules.path): self.rules.options, f"cpbenchy.{parser.command}": settings}
            self._read_options(strict=False)

    def load_plugins(self, built_in: Mapping[str, str] = WORKER_PLUGINS, objects: Sequence[Any] = ()) -> None:
        self.pluginmanager.load(self.getoption("plugins"), built_in, objects)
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

    def given_on_the_command_line(self, name: str) -> list[Any]:
        """The values of an option that repeats, without those from files."""
        return self._parser.read_args(self._args, strict=False).get(name, [])

    def given_by_layer(self, name: str) -> list[list[Any]]:
        """The values of an option that repeats, for each layer of settings that has some. The command line is last."""
        return [layer[name] for layer in self._layers if isinstance(layer.get(name), list) and layer[name]]

    def json_options(self) -> dict[str, Any]:
        """The options as a worker gets them."""
        return _json_safe(self.options | {"params": dict(self.options.get("params", ()))})

    def plugin_options(self) -> dict[str, Any]:
        return {name: value for name, value in self.json_options().items() if name not in self._own_options}

    def default_of(self, name: str) -> Any:
        return _json_safe(self._parser.defaults().get(name))

    def note(self, message: str) -> None:
        """Something that the user should know before the runs start."""
        self.notes[message] = None

    def _read_options(self, strict: bool) -> None:
        layers: list[Values] = []
        for path, table in self._tables.items():
            try:
                shared = {key: value for key, value in table.items() if key not in _COMMANDS}
                if not isinstance(own := table.get(self._parser.section, {}), dict):
                    raise UsageError(f"expected a table for {self._parser.section}, found {own!r}")
                shared = {key: value for key, value in shared.items() if key not in own or key in _ADDING_UP}
                layers += [self._parser.read_table(part, strict) for part in (shared, own)]
            except UsageError as error:
                raise UsageError(f"{path}: {error}") from None
        layers.append(self._parser.read_args(self._args, strict))
        self.options, self._layers = self._parser.defaults(), layers
        for layer in layers:
            self.options |= layer | {name: self.options[name] + layer[name] for name in _ADDING_UP if name in layer}
        for action in self._parser.actions:
            if isinstance(action, KeepingTheLast) and (given := self.given_by_layer(action.dest)):
                self.options[action.dest] = given[-1][-1]
        self.sources: list[str] = self.options.pop("sources")
        self._as_read = dict(self.options)


def default_out() -> str:
    """Where `cpbenchy run` would write, for the commands that read it."""
    settings = _saved_settings()
    return str((settings | dict(settings.get("run", {}))).get("out", "results"))


def _saved_settings() -> dict[str, Any]:
    return read_toml(SETTINGS_FILE) if os.path.exists(SETTINGS_FILE) and IGNORE_SETTINGS not in os.environ else {}


def _json_safe(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _json_safe(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_json_safe(item) for item in value]
    return value if value is None or isinstance(value, str | int | float) else str(value)
