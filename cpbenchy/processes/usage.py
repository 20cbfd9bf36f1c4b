"""The CPU time and the memory that processes use. psutil is imported late, since a small run may never need it."""

from __future__ import annotations

from contextlib import suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any


class MemorySampler:
    """Measures the memory of a group of processes, in which a page that forks share counts once."""

    def __init__(self, limit_mib: float, records_peak: bool = False) -> None:
        self.limit_mib, self._records_peak = limit_mib, records_peak
        self.peak_mib = 0.0  # without `records_peak`, samples below the limit may be missing from it

    def is_over_limit(self, processes: list[Any]) -> bool:
        """Take a sample. The exact one is slow, so it is skipped if a quick upper bound shows that it cannot matter."""
        if resident_mib(processes) <= min(self.limit_mib, self.peak_mib if self._records_peak else self.limit_mib):
            return False
        used_mib = _total(processes, _proportional_bytes) / 2**20
        self.peak_mib = max(self.peak_mib, used_mib)
        return used_mib > self.limit_mib


def resident_mib(processes: list[Any]) -> float:
    """A page that several of the processes share counts for each of them."""
    return _total(processes, lambda process: process.memory_info().rss) / 2**20


def cputime_s(processes: list[Any]) -> float:
    """Includes their children that have ended."""
    return _total(processes, lambda process: sum(process.cpu_times()[:4]))


def _proportional_bytes(process: Any) -> float:
    info = process.memory_full_info()
    return getattr(info, "pss", info.uss)  # only Linux has the first


def _total(processes: list[Any], measure: Callable[[Any], float]) -> float:
    import psutil

    total = 0.0
    for process in processes:
        with suppress(psutil.Error):  # it has ended meanwhile
            total += measure(process)
    return total
