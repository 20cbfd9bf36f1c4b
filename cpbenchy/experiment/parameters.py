"""Giving each parameter of an experiment to the solvers that have it."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Any

from cpbenchy.errors import EngineError, UsageError
from cpbenchy.importing import imported
from cpbenchy.processes.child import Child, Send
from cpbenchy.solvers.engines import CHOICES, ENGINES, main_of, named_in

if TYPE_CHECKING:
    from cpbenchy.config import Config

_OF_ALL_SOLVERS = ("time_limit", "display")  # arguments of `solve`, which never reach an engine


def params_by_solver(config: Config, solvers: list[str]) -> dict[str, dict[str, Any]]:
    """The solvers are those of workers. Nothing is left out without a note."""
    params: dict[str, dict[str, Any]] = {solver: {} for solver in solvers}
    given = dict(config.getoption("params"))
    for key, value in config.given_on_the_command_line("params"):
        if value != given.get(key, value):
            config.note(
                f"-P {key} is given more than once, and only {key}={given[key]} is run. "
                f"To compare, repeat the command with -P {key}={value}; both results are kept"
            )
    has_plugins = config.getoption("loader") or set(config.pluginmanager.origins.values()) != {"built in"}
    for key, value in given.items():
        has_it = {solver: _has(solver, key, value) for solver in solvers}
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


def _has(solver: str, key: str, value: Any) -> bool | None:
    """None if that cannot be told."""
    name = solver.removeprefix("cpmpy:")
    if (prefix := key.partition(".")[0]) in ENGINES:
        return solver in CHOICES or prefix in named_in(name) or (prefix == "pysat" and _may_add_pysat(name))
    if key in _OF_ALL_SOLVERS:
        return True
    if (main := named_in(main_of(name))[0]) not in ENGINES:
        return None
    if ENGINES[main].takes_only_seed:
        return key == "seed"
    if ENGINES[main].package == "hermax":
        return False
    has_it = _ask_in_a_child(lambda: _engine_has(main, key, value))
    return has_it or (None if name != solver else has_it)  # CPMpy's `solve` has some of its own


def _may_add_pysat(solver: str) -> bool:
    return any(name in ENGINES and ENGINES[name].is_silent for name in named_in(solver))


def _engine_has(engine: str, key: str, value: Any) -> bool | None:
    if engine == "ortools":
        return key in imported("ortools.sat.sat_parameters_pb2:SatParameters").DESCRIPTOR.fields_by_name
    if engine == "rc2":
        return key in ("seed", *inspect.signature(imported("pysat.examples.rc2:RC2Stratified")).parameters)
    if engine == "exact":
        try:
            imported("exact:Exact")([(key, str(value))])
        except (ValueError, RuntimeError) as error:
            return "Unknown option" not in str(error)
        return True
    return key in ("seed", "binary") or None  # CaDiCaL does not list its options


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
