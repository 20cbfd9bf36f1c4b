"""What the names in `-s` stand for: built-in, installed and plugins' engines, programs, and CPMpy's solvers."""

from __future__ import annotations

import copy
import re
from collections.abc import Iterable, Mapping
from functools import cached_property

from cpbenchy.registry import ENGINES, PROGRAM_ENGINE
from cpbenchy.search.engine import Engine
from cpbenchy.search.policy import policy
from cpbenchy.search.requirement import Requirement
from cpbenchy.support.errors import UsageError, did_you_mean
from cpbenchy.support.importing import imported, installed


def parts_of(solver: str) -> list[str]:
    """Of `auto+pysat:glucose4`."""
    return [part.strip() for part in solver.lower().split("+")]


def has_choice(solver: str) -> bool:
    return any(part in policy().choices for part in parts_of(solver))


class Catalogue:
    def __init__(self, plugins: Iterable[object] = (), programs: Mapping[str, str] = {}) -> None:
        """`programs` has commands by name."""
        self.of_plugins: dict[str, Engine] = {}
        for engine in (plugin for plugin in plugins if isinstance(plugin, Engine)):
            name, where = engine.name.lower(), f"the engine {type(engine).__name__}"
            if not re.fullmatch(r"\w[\w-]*", name):
                raise UsageError(f"expected letters, digits, - and _ in the name of {where}, found {engine.name!r}")
            if name in (*ENGINES, *policy().choices, policy().library, *self.of_plugins):
                raise UsageError(f"{where} is named {name}, as another engine is; give it another `name`")
            self.of_plugins[name] = engine
        for name in programs.keys() & {*ENGINES, *policy().choices, policy().library, *self.of_plugins}:
            raise UsageError(f"the program {name} is named as an engine is; give it another name, such as my-{name}")
        self.programs = programs

    @cached_property
    def installed(self) -> dict[str, str]:
        return {name.lower(): reference for name, reference in installed("cpbenchy.engines").items()}

    def names(self) -> list[str]:
        return list(dict.fromkeys([*ENGINES, *self.of_plugins, *self.programs, *self.installed]))

    def knows(self, part: str) -> bool:
        """If not, it may be one of CPMpy's solvers."""
        name = part.partition(":")[0]
        return name in (*policy().choices, *ENGINES, *self.of_plugins, *self.programs) or name in self.installed

    def engine(self, part: str) -> Engine:
        name, _, variant = part.partition(":")
        if not self.knows(part):
            return policy().library_engine(part.removeprefix(f"{policy().library}:"))
        if name in self.of_plugins:
            engine = copy.copy(self.of_plugins[name])
        elif name in self.programs:
            engine = imported(PROGRAM_ENGINE)(name, self.programs[name])
        else:
            kind = imported(reference := ENGINES.get(name) or self.installed[name])
            if not (isinstance(kind, type) and issubclass(kind, Engine)):
                raise UsageError(f"expected a subclass of cpbenchy.Engine in {reference}, found {kind!r}")
            engine = kind()
        engine.name, engine.variant = name, variant
        return engine

    def named_in(self, solver: str) -> list[Engine]:
        """Without those that a choice such as `auto` may add."""
        return [self.engine(part) for part in parts_of(solver) if part not in policy().choices]

    def main_of(self, solver: str) -> Engine:
        """The engine that gets the parameters without a prefix."""
        return self.engine(policy().main if (first := parts_of(solver)[0]) in policy().choices else first)

    def prefixes(self, solver: str) -> set[str]:
        """Those with which a parameter is for one engine."""
        return {*self.names(), *(engine.parameter_prefix for engine in self.named_in(solver))}

    def check(self, solver: str) -> None:
        """Raises `UsageError` if the solver cannot run here."""
        for part in parts_of(solver):
            if not self.knows(part):
                others = policy().library_solvers()
                if (name := self.engine(part).parameter_prefix) not in others:
                    names = list(dict.fromkeys([*policy().choices, *self.names(), *others]))
                    advice = f"The solvers are: {', '.join(names)}. Load an engine of your own with -p."
                    raise UsageError(f"unknown solver {name!r}{did_you_mean(name, names)}\n{advice}")
        for engine in self.named_in(solver):
            engine.check_installed()


def requirements() -> dict[Requirement, list[str]]:
    """What the built-in engines need, each with the names of those that need it."""
    needed: dict[Requirement, list[str]] = {}
    for name, reference in ENGINES.items():
        needed.setdefault(imported(reference).requirement, []).append(name)
    return needed
