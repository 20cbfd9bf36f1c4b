"""A search that starts other programs. They are paused and ended with it, and its temporary folder is removed.

    worker -> guardian -> search -> program -> ...

The guardian only waits. It outlives a worker or a search that is killed, and tidies up after them.
"""

import os
import shutil
import signal
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import psutil

from cpbenchy.processes import system
from cpbenchy.processes.child import Child, Send

# It asks the search for its last solution. A search without a handler has none to give, and just ends.
FINISH = signal.SIGUSR1


class GuardedChild(Child):
    def __init__(self, search: Callable[[Send], None], folder: str) -> None:
        """The folder exists while the search does."""
        self.folder = folder
        super().__init__(partial(_guard, search, folder))
        self._guardian = psutil.Process(self.pid)

    def processes(self) -> list[Any]:
        return [self._guardian, *_descendants(self._guardian)]

    def pause(self) -> None:
        _signal_all(self._guardian, signal.SIGSTOP)

    def resume(self) -> None:
        _signal_all(self._guardian, signal.SIGCONT)

    def finish(self) -> None:
        """Ask for its last solution. May be called from any thread."""
        self._killed = True  # so its end is no crash
        self.resume()
        self._signal(FINISH)

    def kill(self) -> None:
        self._killed = True
        self._signal(signal.SIGHUP)  # in case it has only just started
        _tidy_up(self._guardian, self.folder)


def name_for_a_folder() -> str:
    """The guardian creates it, so that there is no moment at which a kill would leave it behind."""
    return os.path.join(tempfile.gettempdir(), f"cpbenchy-{os.urandom(8).hex()}")


def terminate(processes: list[Any]) -> None:
    """Send SIGTERM, but spare a waiting script or a filter like `tee`: it would die, and the answer needs it."""
    chosen, pipes = [], set[str]()
    for process in sorted(processes, key=lambda one: one.pid):
        with suppress(psutil.Error):
            has_handler, is_filter = _handles_sigterm(process), not pipes.isdisjoint(_pipe_of(process, 0))
            if has_handler or is_filter:
                pipes.update(_pipe_of(process, 1))
            if has_handler or not (is_filter or process.children()):
                chosen.append(process)
    for process in chosen:
        with suppress(psutil.Error):
            process.terminate()


def _handles_sigterm(process: Any) -> bool:
    """Only Linux tells. Elsewhere every process is taken to."""
    with suppress(OSError), open(f"/proc/{process.pid}/status", "rb") as status:
        caught = next(int(line.split()[1], 16) for line in status if line.startswith(b"SigCgt"))
        return bool(caught >> (signal.SIGTERM - 1) & 1)
    return True


def _pipe_of(process: Any, descriptor: int) -> list[str]:
    """Its name, if that descriptor is a pipe."""
    with suppress(OSError):
        return [name] if (name := os.readlink(f"/proc/{process.pid}/fd/{descriptor}")).startswith("pipe:") else []
    return []


def _guard(search: Callable[[Send], None], folder: str, send: Send) -> None:
    """Returns only in the process of the search."""
    os.setpgid(0, 0)  # so that it survives a SIGKILL to the worker's group
    heard = {signal.SIGCHLD, signal.SIGHUP, FINISH}
    before = signal.pthread_sigmask(signal.SIG_BLOCK, heard)
    system.die_with_parent(signal.SIGHUP)
    family = system.Family()
    os.mkdir(folder, 0o700)
    if not (searcher := system.fork()):
        signal.set_wakeup_fd(-1)
        signal.signal(FINISH, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
        return search(send)
    code: int | None = 0
    try:
        while (code := system.reap(searcher)) is None and (number := signal.sigwait(heard)) != signal.SIGHUP:
            if number == FINISH:
                os.kill(searcher, FINISH)
        _tidy_up(psutil.Process(), folder)
        family.kill_descendants()
        if code and code < 0:  # the worker learns how the search has died
            with suppress(OSError):
                signal.signal(-code, signal.SIG_DFL)
            os.kill(os.getpid(), -code)
    finally:
        os._exit(abs(code or 0))


def _tidy_up(guardian: Any, folder: str) -> None:
    _signal_all(guardian, signal.SIGKILL)
    shutil.rmtree(folder, ignore_errors=True)


def _signal_all(ancestor: Any, number: int) -> None:
    """Signal its descendants, and repeat that for any that have started meanwhile."""
    done: set[Any] = set()
    while new := [one for one in _descendants(ancestor) if one not in done]:
        done.update(new)
        for process in new:
            with suppress(psutil.Error):
                process.send_signal(number)
        if number == signal.SIGCONT:
            break


def _descendants(process: Any) -> list[Any]:
    with suppress(psutil.Error):
        return list(process.children(recursive=True))
    return []
