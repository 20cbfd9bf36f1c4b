"""Starting the worker under a supervisor, and what the worker can ask of it.

The supervisor runs no plugin and no solver, so nothing can block it. It watches the limits, passes on signals, and
writes the outputs. The worker answers a stop by itself. If it cannot, because a native call holds the GIL or it has
crashed, the supervisor prints the answer that the worker has prepared.
"""

from __future__ import annotations

import _thread
import marshal
import math
import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from cpbenchy.processes import system, usage
from cpbenchy.processes.framing import framed
from cpbenchy.processes.supervision import REASONS, STOP_SIGNALS, Pipes, Supervision, hear_signals

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

    from cpbenchy.runs.spec import Limits

__all__ = ["STOP_SIGNALS", "NoSupervisor", "Supervisor", "forget_signals", "supervise"]


class Supervisor:
    """The supervisor as the worker sees it. A `path` is that of an output's file, or None for standard output."""

    def __init__(self, started: float, family: system.Family, pipes: Pipes) -> None:
        self.started, self.family, self._pipes = started, family, pipes
        self._notes, self._lock = open(pipes.notes[1], "wb"), _thread.RLock()  # noqa: SIM115
        self._held: dict[int, list[Any]] = {}  # the notes of an announcement under way, by thread
        self._stdout = system.reserve_stdout(lambda text: self._note("printed", text))

    def watch(self, limits: Limits, grace_s: float) -> None:
        self._note("limits", *(limit or math.inf for limit in limits), grace_s)

    def cputime_s(self) -> float:
        return usage.cputime_s(self.family.members())

    def remove_at_the_end(self, folder: str) -> None:
        """In case the worker is killed before it can do that."""
        self._note("folder", folder)

    def release_stdout(self) -> None:
        """No answer is due there, as in an experiment."""
        self._stdout.forward = None
        self._note("no_stdout")

    def write(self, path: str | None, text: str, has_status: bool) -> None:
        """Append whole lines to an output."""
        sys.stdout.flush()
        self._note("write", path, text.encode(errors="replace"), has_status)

    def begin_announcing(self, path: str | None) -> None:
        """What this thread writes or prints from now on is held back, to arrive in one piece with the last words."""
        sys.stdout.flush()
        self._held[_thread.get_ident()] = [("new_solution", path)]

    def set_last_words(self, text: str, exit_code: int | None = None, path: str | None = None) -> None:
        """The output's answer if no other comes. It has an exit code if it gives a solution."""
        note = ("last_words", path, text.encode(errors="replace"), exit_code)
        if not (held := self._held.get(_thread.get_ident())):
            return self._send([note])
        # They go right after the `o` line. An `s` line that follows is then a draft, which a better answer replaces.
        writes = (place for place, (kind, *_) in enumerate(held) if kind == "write")
        held.insert(next(writes, len(held)) + 1, note)

    def end_announcing(self) -> None:
        sys.stdout.flush()
        if notes := self._held.pop(_thread.get_ident(), None):
            self._send(notes)

    def answered(self, path: str | None, exit_code: int) -> bool:
        """The output's answer is whole. Returns False if it came too late, so that the last words were printed."""
        self.end_announcing()
        with self._lock:
            self._note("answered", path, exit_code)
            return os.read(self._pipes.replies[0], 1) == b"y"

    def wait_for_stop(self) -> str:
        """Block until the run must stop, and return why."""
        while (byte := os.read(self._pipes.stops[0], 1)) not in REASONS:
            if byte[0] in STOP_SIGNALS:
                return "signal"
        return REASONS[byte]

    def exit(self, code: int) -> NoReturn:
        """End the worker at once: freeing a large model object by object would take seconds."""
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError):
                stream.flush()
        self._note("exit")
        os._exit(code)

    def _note(self, *note: Any) -> None:
        if held := self._held.get(_thread.get_ident()):
            held.append(note)
        else:
            self._send([note])

    def _send(self, notes: list[Any]) -> None:
        with self._lock:
            self._notes.writelines(framed(marshal.dumps(notes)))
            self._notes.flush()


class NoSupervisor:
    """For a run inside its caller's process, which nothing stops."""

    def __init__(self) -> None:
        self.started, self._cputime_before = time.monotonic(), sum(os.times()[:4])

    def cputime_s(self) -> float:
        return sum(os.times()[:4]) - self._cputime_before

    def remove_at_the_end(self, folder: str) -> None:
        pass

    def write(self, path: str | None, text: str, has_status: bool) -> None:
        if path is None:
            print(text, end="", flush=True)
        else:
            with open(path, "a", encoding="utf-8") as file:
                file.write(text)

    def begin_announcing(self, path: str | None) -> None:
        pass

    def set_last_words(self, text: str, exit_code: int | None = None, path: str | None = None) -> None:
        pass

    def end_announcing(self) -> None:
        pass

    def answered(self, path: str | None, exit_code: int) -> bool:
        return True


def supervise(work: Callable[[Supervisor], int], started: float) -> int:
    """Call `work` in a worker process, and return its exit code."""
    system.fill_closed_streams()
    family, pipes = system.Family(), Pipes()
    signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    if worker := system.fork():
        supervision = Supervision(worker, started, family, pipes)
        try:
            return supervision.run()
        finally:
            signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)  # Python drops its handlers as it shuts down
            family.kill_descendants()
            supervision.remove_folders()
    hear_signals(pipes.stops[1], STOP_SIGNALS)
    os.register_at_fork(after_in_child=forget_signals)
    supervisor = Supervisor(started, family, pipes)
    try:
        code = work(supervisor)
    except SystemExit as request:  # after `--help`
        code = request.code if isinstance(request.code, int) else 1
    except BaseException:
        sys.excepthook(*sys.exc_info())
        os._exit(1)
    supervisor.exit(code)


def forget_signals() -> None:
    """A signal to a plugin's own child, as `multiprocessing` sends them, is no stop of the run."""
    signal.set_wakeup_fd(-1)
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)
