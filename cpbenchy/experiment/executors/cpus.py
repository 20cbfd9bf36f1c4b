"""Giving each job cores of its own."""

import os
import socket
from contextlib import ExitStack, suppress
from pathlib import Path

_CPUS = Path("/sys/devices/system/cpu")


def allowed_cpus() -> list[int]:
    return sorted(os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(os.cpu_count() or 1))


def pin(cpus: list[int] | None) -> None:
    if cpus and hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, cpus)


class Slots:
    def __init__(self, jobs: int, cores: int) -> None:
        self._claims, allowed = ExitStack(), allowed_cpus()
        self.shortage = None
        if jobs * cores > len(allowed):
            self.shortage = f"{jobs} jobs of {cores} cores share the {len(allowed)} cores of this machine"
        chosen = [] if self.shortage else self._choose(allowed, jobs * cores)
        self._free = [chosen[job * cores : (job + 1) * cores] for job in range(jobs)]
        self._taken: dict[object, list[int]] = {}

    def has_room(self) -> bool:
        return bool(self._free)

    def take(self, holder: object, cores: int) -> tuple[list[int] | None, list[int] | None]:
        """The CPUs, and the memory nodes that are nearest to them."""
        self._taken[holder] = self._free.pop()
        cpus = self._taken[holder][:cores]
        nodes = {int(node.name[4:]) for cpu in cpus for node in _CPUS.glob(f"cpu{cpu}/node[0-9]*")}
        return cpus or None, sorted(nodes) or None

    def give_back(self, holder: object) -> None:
        self._free.append(self._taken.pop(holder))

    def close(self) -> None:
        self._claims.close()

    def _choose(self, allowed: list[int], count: int) -> list[int]:
        """Hyperthreads of one core slow each other down, so they come last but for those of other experiments."""
        ranked, chosen = sorted(allowed, key=_is_second_thread), list[int]()
        for cpu in ranked:
            with suppress(OSError):
                if len(chosen) < count:
                    # Such an address needs no file, and is free again as soon as its holder has gone.
                    self._claims.enter_context(socket.socket(socket.AF_UNIX)).bind(f"\0cpbenchy-cpu-{cpu}")
                    chosen.append(cpu)
        return [*chosen, *(cpu for cpu in ranked if cpu not in chosen)][:count]


def _is_second_thread(cpu: int) -> bool:
    with suppress(OSError):
        siblings = (_CPUS / f"cpu{cpu}/topology/thread_siblings_list").read_text()
        return int(siblings.replace("-", ",").split(",")[0]) != cpu
    return False
