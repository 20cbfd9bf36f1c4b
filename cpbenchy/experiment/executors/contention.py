"""How long a run has had to wait for a core that other programs were using. Only Linux tells."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from cpbenchy.experiment.executors.cpus import allowed_cpus

_HARMLESS_S, _HARMLESS_SHARE = 0.3, 0.1


class Contention:
    """Two signs are needed. Threads can be too short-lived to be seen, and a quota holds a run back on idle cores."""

    def __init__(self, cpus: list[int] | None, cores: int) -> None:
        self.cpus, self.cores = cpus or allowed_cpus(), cores
        self._busy_before_s = _busy_s(self.cpus)
        self._queued_s: dict[Path, float] = {}  # by thread, its time in the scheduler's queue

    def look_at(self, processes: list[Any]) -> None:
        for process in processes:
            with suppress(OSError, IndexError):  # it has ended
                for thread in Path(f"/proc/{process.pid}/task").iterdir():
                    self._queued_s[thread] = int((thread / "schedstat").read_bytes().split()[1]) / 1e9

    def waited_s(self, walltime_s: float, cputime_s: float) -> float:
        """A run that sleeps on a free core has not waited, nor one that keeps its cores busy by itself."""
        others_s = _busy_s(self.cpus) - self._busy_before_s - cputime_s
        spare_s = max(len(self.cpus) - self.cores, 0) * walltime_s
        displaced_s = min((others_s - spare_s) / self.cores, walltime_s - cputime_s / self.cores)
        queued_s = min(sum(self._queued_s.values()), walltime_s - cputime_s)
        return round(max(displaced_s, queued_s, 0), 2)


def is_disturbed(waited_s: float | None, walltime_s: float) -> bool:
    return (waited_s or 0) > max(_HARMLESS_S, _HARMLESS_SHARE * walltime_s)


def _busy_s(cpus: list[int]) -> float:
    """With the time that the host of a virtual machine has taken from them."""
    with suppress(OSError):
        names = {f"cpu{cpu}" for cpu in cpus}
        rows = [row for row in map(str.split, Path("/proc/stat").read_text().splitlines()) if row and row[0] in names]
        return sum(int(ticks) for row in rows for ticks in row[1:4] + row[6:9]) / os.sysconf("SC_CLK_TCK")
    return 0
