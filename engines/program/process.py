"""One call of a program: its process, its output, and its stop."""

import errno
import os
import select
import signal
import subprocess
import time
from collections.abc import Iterator, Mapping
from types import TracebackType
from typing import Self

from cpbenchy.processes import system
from cpbenchy.processes.guardian import FINISH, terminate
from cpbenchy.processes.supervisor import STOP_SIGNALS, forget_signals
from cpbenchy.support.errors import EngineError

_QUIET_S = 0.05
_LINGERING_S = 0.3  # for a filter such as `tee` to pass on the rest, once the program has ended
# A second SIGTERM kills many solvers while they print their answer. So ours waits if they may have had one already.
_SECOND_SIGNAL_S = 0.3
_CAUSES = {  # of a failure to start a file that exists
    errno.ENOENT: "its interpreter is missing; see its first line",
    errno.ENOEXEC: "expected a binary for this machine, or a script with a first line such as #!/bin/sh",
}


class Process:
    def __init__(self, command: list[str], environment: Mapping[str, str], patience_s: float) -> None:
        """After `patience_s`, waiting for its output raises `TimeoutError`."""
        self._command, self._environment, self._family = command, environment, system.Family()
        self._is_asked_to_finish = self._is_running = False
        self._deadline = time.monotonic() + patience_s

    def __enter__(self) -> Self:
        signal.signal(FINISH, self._finish)
        signal.signal(signal.SIGALRM, self._terminate)
        try:
            self._process = subprocess.Popen(
                self._command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                env=self._environment,
                process_group=0,  # a script may end with `kill 0`
                preexec_fn=_prepare,
            )
        except OSError as error:
            is_there = os.path.exists(self._command[0])
            cause = _CAUSES.get(error.errno or 0, error.strerror) if is_there else error.strerror
            raise EngineError(f"cannot start {self._command[0]}: {cause}") from None
        self._is_running = True
        if self._is_asked_to_finish:
            self._terminate()
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._process.kill()
        self._process.__exit__(None, None, None)
        self._family.kill_descendants()
        signal.signal(FINISH, signal.SIG_DFL)

    @property
    def is_stopped(self) -> bool:
        return self._is_asked_to_finish or _all_were_signalled()

    def output(self) -> Iterator[bytes]:
        """As it comes. An empty piece means that the program has been quiet for a moment."""
        assert self._process.stdout
        pipe, running_at = self._process.stdout.fileno(), time.monotonic()
        while True:
            # At a stop, a script may end before the solver that it has started.
            if self._process.poll() is None or self.is_stopped:
                running_at = time.monotonic()
            is_last = time.monotonic() > running_at + _LINGERING_S
            is_quiet = not select.select([pipe], [], [], _QUIET_S)[0]
            yield (data := b"" if is_quiet else os.read(pipe, 1 << 20))
            if is_last or not (data or is_quiet):
                return
            if running_at > self._deadline and not self.is_stopped:
                raise TimeoutError

    def exit_code(self) -> int:
        return self._process.wait()

    def _finish(self, *_: object) -> None:
        is_new, self._is_asked_to_finish = not self._is_asked_to_finish, True
        if is_new and self._is_running and _all_were_signalled():
            signal.setitimer(signal.ITIMER_REAL, _SECOND_SIGNAL_S)
        elif is_new and self._is_running:
            self._terminate()

    def _terminate(self, *_: object) -> None:
        terminate(self._family.members()[1:])


def _all_were_signalled() -> bool:
    """Organisers may signal all processes at once. This one blocks those signals, so they are then pending."""
    return not signal.sigpending().isdisjoint(STOP_SIGNALS)


def _prepare() -> None:
    system.die_with_parent()
    forget_signals()
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
