"""The options that describe a run."""

import argparse
from typing import Any

from cpbenchy.config import Config
from cpbenchy.config.options import KeepingTheLast, Parser, amount, count
from cpbenchy.runs.spec import Instance, Limits, RunSpec

_OF_EXPERIMENTS = {"out", "jobs", "keywords", "limit", "executor", "rerun", "terminate", "python", "slurm"}


def add_to(parser: Parser, many: bool = False) -> None:
    """An experiment has `many` runs."""
    repeated: dict[str, Any] = {"action": "append", "default": []} if many else {}
    parser.section = "run" if many else "solve"
    parser.elsewhere |= {"proof"} if many else _OF_EXPERIMENTS
    add = parser.getgroup("instance").addoption
    add("--rules", metavar="NAME", help="a track's format, limits and plugins; see `cpbenchy rules`")
    add("--format", type=str.lower, help="the instance's format (default: from its content, then its extension)")
    add("--loader", metavar="FILE.py:CLASS", help="load the instance with this Loader")

    add = parser.getgroup("solver").addoption
    add(
        "-s",
        "--solver",
        help="auto (the default), fixed (follows search annotations), an engine or any CPMpy solver; A+B runs several "
        "in turns; cpmpy:NAME forces CPMpy; 'NAME=COMMAND {instance}' is a program, and {cnf}, {wcnf}, {opb}, {fzn} "
        "or {xcsp3} gives it the instance encoded" + " (repeatable)" * many,
        **repeated or {"action": KeepingTheLast, "default": "auto"},
    )
    add(
        "-P",
        "--param",
        dest="params",
        action="append",
        type=parameter,
        default=[],
        metavar="KEY=VALUE",
        help="a solver parameter (repeatable)",
    )
    add("--cores", type=count, default=1, metavar="N", help="cores to use (default: 1)")
    add("--seed", type=int, metavar="N", help="the solver's random seed" + " (repeatable)" * many, **repeated)

    add = parser.getgroup("limits").addoption
    add("-t", "--time-limit", type=amount, metavar="SECONDS", help="wall time")
    add("--cpu-time-limit", type=amount, metavar="SECONDS", help="CPU time of all processes")
    add("-m", "--memory-limit", type=amount, metavar="MIB", help="memory of all processes")
    add("--grace", type=amount, default=1.0, metavar="SECONDS", help="time from the stop to the kill (default: 1)")
    add("--scale", type=amount, default=1.0, metavar="FACTOR", help="multiply the time limits, for a rehearsal")
    if many:
        _add_those_of_experiments(parser)


def _add_those_of_experiments(parser: Parser) -> None:
    add = parser.getgroup("experiment").addoption
    add("-o", "--out", default="results", metavar="FOLDER", help="where results and logs go (default: results)")
    add("-j", "--jobs", type=count, metavar="N", help="runs at once (default: 1; on Slurm, as many as it takes)")
    add("-k", dest="keywords", action="append", default=[], metavar="TEXT", help="only paths with this text or glob")
    add("--limit", type=count, metavar="N", help="only the first N instances")
    add("--rerun", action="store_true", help="do the runs again that have a result")
    add(
        "--terminate",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="at a limit, ask for the best solution before the kill, as competitions do (default: yes)",
    )
    add("--executor", type=str.lower, default="auto", metavar="NAME", help="runexec, subprocess, inline or slurm")
    add("--python", metavar="PROGRAM", help="the Python of the workers, as that of another environment")
    add("--slurm", action="append", type=parameter, default=[], metavar="KEY=VALUE", help="an option for sbatch")


def limits(config: Config) -> Limits:
    option = config.getoption
    times = (limit and round(limit * option("scale"), 9) for limit in map(option, ("time_limit", "cpu_time_limit")))
    return Limits(next(times), next(times), option("memory_limit"))


def run_spec(config: Config, instance: Instance) -> RunSpec:
    option = config.getoption
    solver, programs = solver_and_programs(config)
    params = dict(option("params"))
    return RunSpec(instance, solver, params, option("seed"), option("cores"), limits(config), programs=programs)


def solver_and_programs(config: Config) -> tuple[str, dict[str, str]]:
    """Of a single run: its solver, and the commands of the programs among its engines."""
    solver, layers = config.getoption("solver"), config.given_by_layer("solver")
    texts = layers[-1] if layers and layers[-1][-1] == solver else [solver]  # a plugin may have changed it
    if not any("=" in text or "{" in text for layer in [texts, *layers] for text in layer):
        return solver, {}
    from cpbenchy.config.programs import chosen_solver, programs_in

    return (solver := chosen_solver(texts)), programs_in(solver, config)


def parameter(text: str) -> tuple[str, Any]:
    """The value is a Python literal, `true` or `false`, or else text."""
    import ast

    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals):
        raise argparse.ArgumentTypeError(f"expected KEY=VALUE, found {text!r}")
    try:
        return key, ast.literal_eval(value.capitalize() if value.lower() in ("true", "false") else value)
    except (ValueError, SyntaxError):
        return key, value
