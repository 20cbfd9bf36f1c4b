"""The options that describe a run."""

import argparse
import math
from typing import Any

from cpbenchy.config import Config
from cpbenchy.options import Parser
from cpbenchy.spec import Instance, Limits, RunSpec


def add_to(parser: Parser) -> None:
    add = parser.getgroup("instance").addoption
    add("--format", type=str.lower, help="the instance's format (default: from its content, then its extension)")
    add("--loader", metavar="FILE.py:CLASS", help="load the instance with this Loader")

    add = parser.getgroup("solver").addoption
    add(
        "-s",
        "--solver",
        default="auto",
        help="auto (the default), ortools, or any CPMpy solver; cpmpy:NAME forces CPMpy",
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
    add("--seed", type=int, metavar="N", help="the solver's random seed")

    add = parser.getgroup("limits").addoption
    add("-t", "--time-limit", type=amount, metavar="SECONDS", help="wall time")
    add("--cpu-time-limit", type=amount, metavar="SECONDS", help="CPU time of all processes")
    add("-m", "--memory-limit", type=amount, metavar="MIB", help="memory of all processes")
    add("--grace", type=amount, default=1.0, metavar="SECONDS", help="time from the stop to the kill (default: 1)")


def limits(config: Config) -> Limits:
    return Limits(*map(config.getoption, ("time_limit", "cpu_time_limit", "memory_limit")))


def run_spec(config: Config, instance: Instance) -> RunSpec:
    option = config.getoption
    return RunSpec(instance, option("solver"), dict(option("params")), option("seed"), option("cores"), limits(config))


def amount(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"expected a positive number, found {text!r}")
    return float(text)


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a positive integer, found {text!r}")
    return int(text)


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
