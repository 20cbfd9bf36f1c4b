"""What a competition's folder says about an archive, and the pieces of shell script that they share."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

# `solve` is `cpbenchy solve` with the entry's settings. `exec` lets the organisers' signals reach it.
_PRELUDE = """#!/bin/sh
{comment}
top=$(CDPATH= cd -- "$(dirname -- "$0")/{up}" && pwd)
[ -x "$top/code/python" ] || {{ echo "$0: run build.sh first" >&2; exit 2; }}
"""
_START = 'exec "$top/code/python" -I -S -B "$top/code/start.py"'


class Layout(NamedTuple):
    files: Mapping[str, str]  # by path; those that start with `#!` are executable
    instructions: str  # what to hand in, and how
    calls: Mapping[str, str | None]  # as the organisers make them, with `{top}` for the folder; each with its rules
    engines: Sequence[str] | None = None  # that `auto` can use there; by default, those for any general model
    packages: Sequence[str] = ()  # that reading its format needs
    description: str = "DESCRIPTION.md"
    always: Sequence[str] = ()  # the engines that a call can ask for, whatever the entry's solver
    missing: str | None = None  # what the track demands beyond such an archive


def script(comment: str, arguments: str, before: str = "", up: str = ".", command: str = "solve") -> str:
    """A script that starts cpbenchy with these arguments. `up` leads from its folder to the top one."""
    return _PRELUDE.format(comment=f"# {comment}", up=up) + before + f"{_START} {command} {arguments}\n"


def placeholder_layout(instructions: str) -> Layout:
    """The XCSP3 and PB competitions fill in words of a command line that the entrant registers."""
    values = "cpu=${2:-${TIMELIMIT:-}} memory=${3:-${MEMLIMIT:-}} cores=${4:-${NBCORE:-}} seed=${5:-}\n"
    values += '[ "$cpu" != 0 ] || cpu=\n[ "$memory" != 0 ] || memory=\n'
    options = '${cpu:+"--cpu-time-limit=$cpu"} ${memory:+"-m$memory"} '
    options += '${cores:+"--cores=$cores"} ${seed:+"--seed=$seed"}'
    run = script("run.sh BENCHNAME [TIMELIMIT [MEMLIMIT [NBCORE [RANDOMSEED]]]]", f'{options} -- "$1"', values)
    line = "DIR/run.sh BENCHNAME TIMELIMIT MEMLIMIT NBCORE RANDOMSEED"
    return Layout(
        {"run.sh": run},
        f"{instructions}\nAsk for `./build.sh` to be run once, and register this command line:\n\n    {line}",
        {"{top}/run.sh {instance} {cpu_time_limit} {memory_limit} {cores} 4294967295": None},
    )
