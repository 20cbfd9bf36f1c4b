"""Reading and solving one instance from Python, in the caller's own process."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from cpbenchy.api.arguments import Path, given, is_name, listed, options_and_objects
from cpbenchy.config import Config, run_options
from cpbenchy.config.options import Parser
from cpbenchy.hookspecs import plugin_manager
from cpbenchy.plugins.markers import hookimpl
from cpbenchy.problem import Problem
from cpbenchy.processes.supervisor import NoSupervisor
from cpbenchy.registry.detection import detect
from cpbenchy.registry.formats import runs_code
from cpbenchy.runs.spec import Instance
from cpbenchy.search.engine import Engine
from cpbenchy.support.errors import UsageError, located
from cpbenchy.support.importing import created
from cpbenchy.worker.context import WorkerContext
from cpbenchy.worker.loading import load_by_format, load_with
from cpbenchy.worker.steps import work

_NEED_A_SUPERVISOR = ("cpu_time_limit", "memory_limit")


class SolveResult(NamedTuple):
    status: str  # `optimal`, `feasible`, `unsat`, `timeout` or `unknown`
    objective: int | None
    bound: int | None  # no solution is better
    values: dict[str, Any] | None  # of the best solution, by name
    engine: str | None
    error: str | None  # of an engine or a plugin that has failed, if there is an answer all the same
    extra: dict[str, Any]  # what plugins have recorded


def read(path: Path, data: Path | Iterable[Path] | None = None, *, format: str | None = None) -> Problem:
    """Raises `FormatError` for a broken file, and `Unsupported` for one that cpbenchy cannot solve exactly."""
    instance = _instance(path, data, format)
    with located(instance.path):
        loaded = None if runs_code(instance.format) else load_by_format(instance)
    if not isinstance(loaded, Problem):
        raise UsageError(
            f"{path}: the format {instance.format} gives a CPMpy model, and no Problem; use cpbenchy.solve"
        )
    return loaded


def solve(
    instance: Any,
    data: Path | Iterable[Path] | None = None,
    *,
    solver: str | list[str] | Engine | type[Engine] = "auto",
    time_limit: float | None = None,
    params: Mapping[str, Any] | None = None,
    plugins: Iterable[Any] = (),
    loader: Any = None,
    **options: Any,
) -> SolveResult:
    """Solve a file, a `Problem` or a `cpmpy.Model`. An error is raised, unless there is an answer all the same.

    `plugins`, `solver` and `loader` take objects and classes as well as names. Other options go by name, as `seed=1`.
    A list as the `solver` is like a repeated `-s`, as in `["mine=./mysat {cnf}", "auto+mine"]`.
    """
    for name in filter(options.get, _NEED_A_SUPERVISOR):
        raise UsageError(f"cpbenchy.solve cannot keep {name}, since it runs in your process; use cpbenchy.run")
    plugins = listed(plugins)
    if not isinstance(solver, str | list):
        if not isinstance(engine := created(solver), Engine):
            raise UsageError(f"expected a name or a cpbenchy.Engine as the solver, found {solver!r}")
        plugins, solver = [*(plugin for plugin in plugins if plugin is not solver), engine], engine.name
    is_file, is_named = is_name(instance), is_name(loader)
    options |= {"solver": solver, "time_limit": time_limit, "loader": os.fspath(loader) if is_named else None}
    config = _config(plugins, given(options))
    format = config.getoption("format")
    spec = run_options.run_spec(config, _instance(instance, data, format) if is_file else Instance("", format))
    spec.params |= params or {}
    if not is_file or (loader and not is_named):
        config.pluginmanager.register(_Given(instance, loader if is_file else None), "the instance")
    options = config.json_options() | {"solver": spec.solver, "stdout": True}
    ctx = WorkerContext(spec, options, config.pluginmanager, NoSupervisor())
    ctx.reports_failures = False
    timer = threading.Timer(min(ctx.time_left(), threading.TIMEOUT_MAX), ctx.stop, ["walltime"])
    timer.start()
    try:
        work(ctx)
    finally:
        timer.cancel()
    if ctx.exception and not ctx.best:
        raise ctx.exception
    return SolveResult(ctx.status, ctx.objective, ctx.bound, ctx.solution, ctx.engine, ctx.error, ctx.extra)


def _config(plugins: list[Any], settings: dict[str, Any]) -> Config:
    """Nothing is printed, unless an output is among the plugins."""
    parser = Parser("solve", "", "")
    run_options.add_to(parser)
    words, objects = options_and_objects(["no:output", *plugins])
    config = Config(plugin_manager(), parser, words, settings)
    config.pluginmanager.is_sent_to_workers = False
    config.load_plugins(objects=objects)
    return config


def _instance(path: Path, data: Path | Iterable[Path] | None, format: str | None) -> Instance:
    paths = [os.fspath(one) for one in [path, *listed(data or ())]]
    for one in paths:
        os.stat(one)  # a missing file raises as it does anywhere in Python
    return Instance.of_files(paths, format.lower() if format else detect(paths[0]))


class _Given:
    def __init__(self, instance: Any, loader: Any) -> None:
        self.instance, self.loader = instance, created(loader)

    @hookimpl
    def cpbenchy_worker_load(self, ctx: WorkerContext) -> Any:
        if self.loader:
            return load_with(self.loader, type(self.loader).__name__, ctx.spec.instance)
        if not (isinstance(self.instance, Problem) or hasattr(self.instance, "has_objective")):
            raise UsageError(f"expected a path, a Problem or a cpmpy.Model, found {type(self.instance).__name__}")
        return self.instance
