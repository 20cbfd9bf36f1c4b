"""`cpbenchy doctor`: what this machine can do, and how to mend the rest."""

import shutil
import sys
import textwrap
from collections.abc import Iterator
from importlib.util import find_spec

import psutil

from cpbenchy.config.options import ArgumentParser
from cpbenchy.experiment.executors.cpus import allowed_cpus
from cpbenchy.experiment.executors.plugin import best_local_executor
from cpbenchy.search.catalogue import requirements
from cpbenchy.support import installation

_PROGRAMS = {
    "sbatch": ("--executor slurm", "run cpbenchy on a login node of the cluster"),
    "minizinc": ("MiniZinc models", "apt install minizinc, or see minizinc.org"),
    "java": ("check --official", "apt install default-jre-headless"),
}
_CGROUPS_ADVICE = "With systemd, start the command under: systemd-run --user --scope --slice=benchexec -p Delegate=yes"


def main(args: list[str]) -> int:
    ArgumentParser("cpbenchy doctor", description="Say what this machine can do, and how to mend the rest.").parse_args(
        args
    )
    memory_gib = psutil.virtual_memory().total / 2**30
    print(f"cpbenchy {installation.VERSION}, Python {sys.version.split()[0]}", end=", ")
    print(f"{len(allowed_cpus())} CPUs, {memory_gib:.1f} GiB")
    for ability, remedy in _findings():
        print(f"{'no ' if remedy else 'yes'}  {ability}")
        if remedy:
            print(textwrap.indent(remedy, " " * 7))
    return 0


def _findings() -> Iterator[tuple[str, str | None]]:
    _, obstacle = best_local_executor()
    yield "reliable measurements, with runexec", obstacle and f"{obstacle}\n{_CGROUPS_ADVICE}"
    has_swap = psutil.swap_memory().total > 0
    yield "timings that swapping cannot disturb", "sudo swapoff -a" if has_swap else None
    for needed, engines in requirements().items():
        yield f"solving with {', '.join(engines)}", needed.obstacle()
    for program, (use, remedy) in _PROGRAMS.items():
        yield f"{use}, with {program}", None if shutil.which(program) else remedy
    yield "check --official, with pycsp3", None if find_spec("pycsp3") else "pip install pycsp3"
