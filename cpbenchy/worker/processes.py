"""The operating system's side of a run: its processes, what they use, and its standard output."""

from __future__ import annotations

import io
import os
import signal
import sys
import warnings
from contextlib import suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SET_PDEATHSIG, _SET_CHILD_SUBREAPER = 1, 36


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))


def fork() -> int:
    """Like `os.fork`, but the child dies with its parent."""
    parent = os.getpid()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # the only other thread waits on a pipe, holding no lock
        child = os.fork()
    if not child:
        _prctl(_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() != parent:
            os._exit(1)
    return child


def adopt_orphans() -> None:
    """Become the parent of any descendant that loses its own, so that none escapes the limits or the end."""
    _prctl(_SET_CHILD_SUBREAPER, 1)


def reap(wanted: int) -> int | None:
    """Collect the children that have ended, up to the wanted one. Return its exit code if it is among them."""
    while (ended := os.waitpid(-1, os.WNOHANG))[0]:
        if ended[0] == wanted:
            return os.waitstatus_to_exitcode(ended[1])
    return None


def cause_of_death(exit_code: int) -> str:
    return f"was killed by signal {-exit_code} ({signal.strsignal(-exit_code)})" if exit_code < 0 else f"exited with {exit_code}"


def kill_descendants() -> None:
    with suppress(ChildProcessError):
        while True:
            reap(0)
            for process in family(os.getpid())[1:]:
                with suppress(OSError):
                    os.kill(process.pid, signal.SIGKILL)
            os.wait()


def family(root: int) -> list[Any]:
    """The process, and then all its descendants."""
    import psutil

    process = psutil.Process(root)
    return [process, *process.children(recursive=True)]


def cputime_s(family: list[Any]) -> float:
    """Includes the children that have ended."""
    return _total(family, lambda process: sum(process.cpu_times()[:4]))


def exceed_memory(family: list[Any], limit_mib: float) -> bool:
    if _total(family, lambda process: process.memory_info().rss) < limit_mib * 2**20:
        return False
    # That sum counts the pages that a fork shares twice. This one does not, but is slow to take.
    return _total(family, lambda p: getattr(info := p.memory_full_info(), "pss", info.uss)) >= limit_mib * 2**20


def _total(family: list[Any], measure: Any) -> float:
    import psutil

    total = 0.0
    for process in family:
        with suppress(psutil.Error):  # it has ended meanwhile
            total += measure(process)
    return total


class _ForgivingPipe(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:  # the supervisor sees it too, and stops the run
            return len(data)


def reserve_stdout() -> None:
    """Keep standard output for `sys.stdout`. What native code and child processes print goes to standard error."""
    stream = io.TextIOWrapper(io.BufferedWriter(_ForgivingPipe(os.dup(1), "w")), "utf-8", "replace", line_buffering=True)
    sys.stdout = sys.__stdout__ = stream  # type: ignore[misc]
    os.dup2(2, 1)
