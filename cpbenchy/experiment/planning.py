"""From sources and options to runs."""

from __future__ import annotations

from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from cpbenchy.config import run_options
from cpbenchy.config.programs import programs_in
from cpbenchy.experiment.parameters import params_by_solver
from cpbenchy.runs.command_lines import encoded_as, parse_solver
from cpbenchy.runs.spec import Instance, RunSpec
from cpbenchy.support.errors import UsageError, counted

if TYPE_CHECKING:
    from cpbenchy.config import Config


def collect_runs(config: Config) -> list[RunSpec]:
    """An instance's runs follow each other, so that an interrupted experiment can already be compared."""
    option, limits = config.getoption, run_options.limits(config)
    solvers = list(dict.fromkeys(map(parse_solver, option("solver") or ["auto"])))
    if len(dict(solvers)) < len(solvers):
        raise UsageError("expected a name of its own for each solver, found one twice")
    solvers = [(name, command or programs_in(name, config).get(name)) for name, command in solvers]
    # A program that takes the instance encoded is the engine of a worker, which encodes for it.
    rivals = {name: command for name, command in solvers if command and not encoded_as(command)}
    programs = {name: programs_in(name, config) for name, _ in solvers if name not in rivals}
    params = params_by_solver(config, programs)
    cores, seeds = option("cores"), option("seed") or [None]
    return [
        RunSpec(
            instance, name, dict(params.get(name, {})), seed, cores, limits, rivals.get(name), programs.get(name, {})
        )
        for instance in _instances(config)
        for seed in seeds
        for name, _ in solvers
    ]


def _instances(config: Config) -> list[Instance]:
    if not config.sources:
        raise UsageError("expected files, folders or globs of instances, found none")
    instances: list[Instance] = []
    for source in config.sources:
        if (found := config.hook.cpbenchy_collect(source=source, config=config)) is None:
            raise UsageError(f"{source}: no such file or folder")
        instances += found
    chosen = [one for one in dict.fromkeys(instances) if is_wanted([one.path, one.data], config.getoption("keywords"))]
    if not chosen:
        raise UsageError(
            f"-k matches none of {counted(len(instances), 'instance')}" if instances else "the sources hold no instance"
        )
    return chosen[: config.getoption("limit")]


def is_wanted(files: list[str | None], patterns: list[str]) -> bool:
    paths = [str(path) for path in files if path]
    return not patterns or any(
        pattern in path or fnmatchcase(path, pattern) or fnmatchcase(path, f"*/{pattern}")
        for pattern in patterns
        for path in paths
    )
