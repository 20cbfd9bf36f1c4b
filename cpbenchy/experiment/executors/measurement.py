"""What an executor knows of a run that has ended."""

from typing import NamedTuple


class Measurement(NamedTuple):
    exitcode: int  # negative for a signal
    walltime_s: float | None = None
    cputime_s: float | None = None
    memory_mib: float | None = None
    termination: str | None = None  # the limit at which it was stopped
