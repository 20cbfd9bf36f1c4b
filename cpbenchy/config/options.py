"""Declaring options, and reading them from a command line or from a table of settings."""

import argparse
import math
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, NoReturn

from cpbenchy.support.errors import UsageError, did_you_mean

Values = dict[str, Any]  # by `dest`, and only of the options that were given


class ArgumentParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(message)


class KeepingTheLast(argparse._AppendAction):
    """The option's value is the last one given. `Config.given_by_layer` has the others too."""


class Group:
    """Options under one heading of `--help`."""

    def __init__(self, parser: "Parser", group: Any) -> None:
        self._parser, self._group = parser, group

    def addoption(self, *names: str, **settings: Any) -> None:
        """Takes the arguments of argparse's `add_argument`."""
        # Any one layer of settings may lack a required option, so the check waits until they are merged.
        required = settings.pop("required", False)
        action = self._group.add_argument(*names, **settings)
        self._parser.actions.append(action)
        if required:
            self._parser.required.append(action)


class Parser:
    """What `cpbenchy_addoption` gets."""

    def __init__(self, command: str, operands: str, description: str) -> None:
        usage = f"cpbenchy {command} {operands} [options]".replace("  ", " ")
        layout = partial(argparse.HelpFormatter, width=100, max_help_position=34)  # asking the terminal is slow
        self._parser = ArgumentParser(
            "cpbenchy", usage, description, formatter_class=layout, add_help=False, allow_abbrev=False
        )
        self._parser.add_argument("sources", nargs="*", help=argparse.SUPPRESS)
        self.command = command
        self.section = "solve"  # of a file of settings
        self.elsewhere: set[str] = set()  # the settings of other commands, which may share a file with these
        self._groups: dict[str, Group] = {}
        self.actions: list[argparse.Action] = []
        self.required: list[argparse.Action] = []

    def getgroup(self, name: str, description: str | None = None) -> Group:
        if name not in self._groups:
            self._groups[name] = Group(self, self._parser.add_argument_group(name, description))
        return self._groups[name]

    def addoption(self, *names: str, **settings: Any) -> None:
        self.getgroup("other options").addoption(*names, **settings)

    def add_help(self) -> None:
        """Comes last, so that the help lists the plugins' options too."""
        self._parser.add_argument("-h", "--help", action="help", help="show this help")

    def defaults(self) -> Values:
        return {
            action.dest: action.type(action.default)
            if isinstance(action.default, str) and callable(action.type)
            else action.default
            for action in reversed(self.actions)
            if action.default != argparse.SUPPRESS
        }

    def read_args(self, args: list[str], strict: bool) -> Values:
        """Unless `strict`, options that are not yet declared are skipped."""
        blank = argparse.Namespace(**dict.fromkeys(action.dest for action in self.actions))
        end = args.index("--") if "--" in args else len(args)
        values, rest = self._parser.parse_known_args(args[:end], blank)
        if strict and (unknown := [arg.partition("=")[0] for arg in rest if arg.startswith("-")]):
            names = [name for action in self.actions for name in action.option_strings]
            raise UsageError(f"unknown option {unknown[0]}{did_you_mean(unknown[0], names)}")
        values.sources = [*values.sources, *rest, *args[end + 1 :]]  # argparse takes one run of them
        return {dest: value for dest, value in vars(values).items() if value is not None}

    def read_table(self, table: Mapping[str, Any], strict: bool) -> Values:
        """Read settings such as `time-limit = 10` as if they were on the command line, and so with its checks."""
        actions = {action.dest.replace("_", "-"): action for action in self.actions}
        actions |= {name[2:].replace("_", "-"): a for a in self.actions for name in a.option_strings if name[1] == "-"}
        values: Values = {}
        for key, value in table.items():
            if action := actions.get(name := key.replace("_", "-")):
                values[action.dest] = self._read_setting(action, name, value)
            elif strict and name not in self.elsewhere:
                raise UsageError(f"unknown setting {key!r}{did_you_mean(key, actions)}")
        return values

    def _read_setting(self, action: argparse.Action, name: str, value: Any) -> Any:
        flag = f"--{name}" if f"--{name}" in action.option_strings else action.option_strings[-1]
        if action.nargs == 0:
            if not isinstance(value, int):
                raise UsageError(f"expected true or false for {name}, found {value!r}")
            if isinstance(action.const, bool) and name == action.dest.replace("_", "-"):
                return bool(value)
            if isinstance(action, argparse.BooleanOptionalAction):
                return bool(value) != name.startswith("no-")
            args = [flag] * value
        elif isinstance(value, list) and len(value) == 1 and action.nargs is None:
            args = [f"{flag}={value[0]}"]
        elif isinstance(value, list) and action.nargs not in (None, "?"):
            args = [flag, *map(str, value)]
        elif isinstance(value, list | dict) and not accumulates(action):
            raise UsageError(f"expected one value for {name}, found {value!r}")
        else:
            args = [f"{flag}={item}" for item in _items(value)]
        return self.read_args(args, strict=True).get(action.dest, action.default)


def amount(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"expected a positive number, found {text!r}")
    return float(text)


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a positive integer, found {text!r}")
    return int(text)


def accumulates(action: argparse.Action) -> bool:
    return isinstance(action, argparse._AppendAction)


def _items(value: Any, prefix: str = "") -> Iterable[Any]:
    """A list's items, or a table's entries as `key=value`. TOML reads the key `a.b` as a table in a table."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    return [
        item
        for key, inner in value.items()
        for item in (_items(inner, f"{prefix}{key}.") if isinstance(inner, dict) else [f"{prefix}{key}={inner!r}"])
    ]
