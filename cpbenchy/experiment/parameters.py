"""Giving each parameter of an experiment to the solvers that have it."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any

from cpbenchy.processes.child import Child, Send
from cpbenchy.registry import ENGINES
from cpbenchy.search.catalogue import Catalogue, has_choice
from cpbenchy.search.policy import policy
from cpbenchy.support.errors import EngineError, UsageError

if TYPE_CHECKING:
    from cpbenchy.config import Config

_OF_ALL_SOLVERS = ("time_limit", "display")  # arguments of `solve`, which never reach an engine


def params_by_solver(config: Config, programs: dict[str, dict[str, str]]) -> dict[str, dict[str, Any]]:
    """`programs` has those of each solver that is no rival. Nothing is left out without a note."""
    params: dict[str, dict[str, Any]] = {solver: {} for solver in programs}
    given = dict(config.getoption("params"))
    for key, value in config.given_on_the_command_line("params"):
        if value != given.get(key, value):
            config.note(
                f"-P {key} is given more than once, and only {key}={given[key]} is run. "
                f"To compare, repeat the command with -P {key}={value}; both results are kept"
            )
    catalogues = {one: Catalogue(config.pluginmanager.get_plugins(), programs[one]) for one in programs}
    solvers = [one for one in programs if one.lower() not in programs[one]]
    has_plugins = config.getoption("loader") or set(config.pluginmanager.origins.values()) != {"built in"}
    for key, value in given.items():
        has_it = {solver: _has(catalogues[solver], solver, key, value) for solver in solvers}
        takers = [one for one in solvers if has_it[one]] or [one for one in solvers if has_it[one] is None]
        if not takers and (has_plugins or config.getoption("python")):  # whose parameters cannot be known here
            takers = solvers
        if solvers and not takers:
            raise UsageError(f"-P {key}: none of the solvers has this parameter ({', '.join(solvers)})")
        if not takers:
            config.note(f"-P {key} is left out, since parameters do not reach a rival. Put it in the rival's command")
        elif others := [one for one in solvers if one not in takers]:
            config.note(f"-P {key} is a parameter of {', '.join(takers)}, and is left out for {', '.join(others)}")
        for solver in takers:
            params[solver][key] = value
    return params


def _has(catalogue: Catalogue, solver: str, key: str, value: Any) -> bool | None:
    """None if that cannot be told."""
    named, main = catalogue.named_in(solver), catalogue.main_of(solver)
    if "." in key and (prefix := key.partition(".")[0].lower()) in catalogue.prefixes(solver):
        is_chosen = prefix in ENGINES and has_choice(solver)
        is_helper = prefix == policy().first_solutions and any(engine.is_silent for engine in named)
        return is_chosen or is_helper or any(engine.parameter_prefix == prefix for engine in named)
    if key in _OF_ALL_SOLVERS:
        return True
    engine = catalogue.engine(main.parameter_prefix)  # through CPMpy, `solve` has some more of its own
    has_it = _ask_in_a_child(lambda: engine.has_parameter(key, value))
    return has_it or (has_it if engine.name == main.name else None)


def _ask_in_a_child(question: Callable[[], bool | None]) -> bool | None:
    """Solvers print their complaints, and what the parent imports would be in each keeper's memory."""

    def ask(send: Send) -> None:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
        send([question()])

    with closing(Child(ask)) as child, suppress(EngineError, UsageError):  # it is not installed here
        while not child.is_over:
            for (answer,) in child.receive():
                return answer
    return None
