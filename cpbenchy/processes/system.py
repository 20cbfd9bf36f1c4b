"""The operating system's side of a run: its processes and its standard output."""

from __future__ import annotations

import io
import os
import signal
import sys
import time
import warnings
from contextlib import contextmanager, suppress

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

_SET_PDEATHSIG, _SET_CHILD_SUBREAPER = 1, 36


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))


def die_with_parent(number: int = signal.SIGKILL) -> None:
    _prctl(_SET_PDEATHSIG, number)


def fork() -> int:
    """Like `os.fork`, but the child dies with its parent."""
    parent = os.getpid()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DeprecationWarning)  # the only other thread waits on a pipe, holding no lock
        child = os.fork()
    if not child:
        die_with_parent()
        if os.getppid() != parent:
            os._exit(1)
    return child


def give_back_memory() -> None:
    """A child that reused the heap's free pages would get copies of them, while the parent keeps the originals."""
    import ctypes

    getattr(ctypes.CDLL(None), "malloc_trim", int)(0)  # only glibc has it


@contextmanager
def keeping_signal_handlers() -> Iterator[None]:
    """A native solver may install its own, as Exact does when it is created. Python cannot see or undo that."""
    import ctypes

    sigaction, numbers = ctypes.CDLL(None).sigaction, (signal.SIGINT, signal.SIGTERM, signal.SIGXCPU)
    saved = {number: ctypes.create_string_buffer(512) for number in numbers}  # more than any `struct sigaction`
    for number, action in saved.items():
        sigaction(number, None, action)
    try:
        yield
    finally:
        for number, action in saved.items():
            sigaction(number, action, None)


def shelter() -> None:
    """For a helper program, between its fork and its start: it dies with its parent, and of no signal to the group."""
    die_with_parent()
    signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGTERM, signal.SIGINT))


def reap(wanted: int) -> int | None:
    """Collect the children that have ended, up to the wanted one. Return its exit code if it is among them."""
    while (ended := os.waitpid(-1, os.WNOHANG))[0]:
        if ended[0] == wanted:
            return os.waitstatus_to_exitcode(ended[1])
    return None


def cause_of_death(exit_code: int) -> str:
    return (
        f"was killed by signal {-exit_code} ({signal.strsignal(-exit_code)})"
        if exit_code < 0
        else f"exited with {exit_code}"
    )


class Family:
    """This process, and all descendants that it gets from now on."""

    def __init__(self) -> None:
        # Orphans become children of this process, so that none escapes the limits or the end.
        _prctl(_SET_CHILD_SUBREAPER, 1)
        self._root = os.getpid()
        # A shell can leave children here, as with `> >(tee log)`, and those are the user's.
        self._strangers = process_of(self._root).children() if _has_children() else []

    def members(self) -> list[Any]:
        root = process_of(self._root)
        strangers = set(self._strangers)
        for stranger in self._strangers:
            if stranger.is_running():
                strangers.update(stranger.children(recursive=True))
        return [root, *(process for process in root.children(recursive=True) if process not in strangers)]

    def kill_descendants(self) -> None:
        patience = time.monotonic() + 0.02  # most are dying already, and that is quicker than importing psutil
        while _has_children():
            if time.monotonic() > patience:
                if not (descendants := self.members()[1:]):
                    return
                for process in descendants:
                    with suppress(ProcessLookupError):
                        os.kill(process.pid, signal.SIGKILL)
            time.sleep(0.001)


def _has_children() -> bool:
    try:
        reap(0)
    except ChildProcessError:
        return False
    return True


def process_of(pid: int) -> Any:
    import psutil

    return psutil.Process(pid)


def fill_closed_streams() -> None:
    """After `>&-` the next pipe would take the stream's number. Writing to standard output still fails."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        if descriptor == 1:
            os.dup2(read_only := os.open(os.devnull, os.O_RDONLY), 1)
            os.close(read_only)
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
    sys.stderr = sys.stderr or open(2, "w", encoding="utf-8")  # noqa: SIM115


class Stdout(io.FileIO):
    """Hands its text to `forward`, which keeps it in order with an output's. A fork of this process writes directly."""

    def __init__(self, forward: Callable[[bytes], None] | None) -> None:
        super().__init__(os.dup(1), "w")
        self.forward, self._owner = forward, os.getpid()

    def write(self, data: Any) -> int:
        if not self.forward or os.getpid() != self._owner:
            return super().write(data)
        self.forward(bytes(data))
        return len(data)


def reserve_stdout(forward: Callable[[bytes], None]) -> Stdout:
    """Keep standard output for `sys.stdout`. What native code and child processes print goes to standard error."""
    raw = Stdout(forward)
    stream = io.TextIOWrapper(io.BufferedWriter(raw), "utf-8", "replace", line_buffering=True)
    sys.stdout = sys.__stdout__ = stream  # type: ignore[misc]
    os.dup2(2, 1)
    return raw
