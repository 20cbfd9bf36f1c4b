"""Calling Slurm's programs, and the limits that a site has set."""

from __future__ import annotations

import math
import os
import re
import subprocess
from contextlib import suppress
from typing import NamedTuple

_DEFAULTS = {"MaxArraySize": 1001, "MaxJobCount": 10_000, "max_array_tasks": 1 << 30}  # Slurm's own


class Site(NamedTuple):
    largest_array: int  # 0 if the site allows no arrays
    most_tasks: int  # to have in the queue at once
    longest_minutes: float  # of a task

    @staticmethod
    def ask(partition: str | None) -> Site:
        settings = output_of("scontrol", "show", "config") or ""
        size, jobs, tasks = (
            int(match[1]) if (match := re.search(rf"\b{name} *= *(\d+)", settings)) else default
            for name, default in _DEFAULTS.items()
        )
        rows = map(str.split, (output_of("sinfo", "--noheader", "--all", "--format=%P %l") or "").splitlines())
        names = partition.split(",") if partition else []
        limits = [row[-1] for row in rows if row and (row[0].rstrip("*") in names if names else row[0][-1] == "*")]
        # All users share MaxJobCount, and the jobs that have just ended count too.
        return Site(min(size, tasks), max(jobs // 2, 1), max(map(minutes_of, limits), default=math.inf))


def minutes_of(time: str) -> float:
    """From Slurm's `M`, `M:S`, `H:M:S`, `D-H`, `D-H:M` or `D-H:M:S`. Any other text, and 0, mean no limit."""
    if not (match := re.fullmatch(r"(?:(\d+)-)?(\d+(?::\d+){0,2})", time)):
        return math.inf
    numbers = list(map(int, match[2].split(":")))
    units = (60, 1, 1 / 60) if match[1] or len(numbers) == 3 else (1, 1 / 60)
    return int(match[1] or 0) * 24 * 60 + sum(n * unit for n, unit in zip(numbers, units, strict=False)) or math.inf


def call(*command: str, timeout_s: float | None = None) -> subprocess.CompletedProcess[str]:
    """Without the user's variables that would hide some tasks or partitions from the command."""
    env = {name: value for name, value in os.environ.items() if not name.startswith(("SQUEUE_", "SCANCEL_", "SINFO_"))}
    return subprocess.run(command, env=env, capture_output=True, text=True, errors="replace", timeout=timeout_s)


def output_of(*command: str) -> str | None:
    """None if Slurm does not answer."""
    with suppress(OSError, subprocess.SubprocessError):
        done = call(*command, timeout_s=60)
        return None if done.returncode else done.stdout
    return None


def tasks_alive() -> set[str] | None:
    """None if Slurm does not answer. `sacct` needs a database that not all clusters have."""
    # Without --all, it leaves out hidden partitions.
    listed = output_of("squeue", "--noheader", "--array", "--all", "--me", "--format=%i")
    return None if listed is None else set(listed.split())
