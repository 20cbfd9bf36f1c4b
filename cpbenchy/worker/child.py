"""Running a search in a forked child, which can be killed at any moment and whose crash loses no solution."""

import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from cpbenchy.errors import EngineError, InstanceError, UsageError
from cpbenchy.worker import processes
from cpbenchy.worker.supervisor import STOP_SIGNALS

Send = Callable[[Any], None]


class Child:
    """Calls `search(send)` in a child process. Iterating gives what it sends, until it ends or is killed."""

    def __init__(self, search: Callable[[Send], None]) -> None:
        reading, writing = os.pipe()
        sys.stdout.flush()
        self._killed = self._ended = False
        self._pid = processes.fork()
        if not self._pid:
            try:
                _serve(search, writing)
            finally:
                os._exit(1)
        os.close(writing)
        self._pipe = reading

    def kill(self) -> None:
        """May be called from any thread."""
        self._killed = True
        if not self._ended:
            with suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)

    def __iter__(self) -> Iterator[Any]:
        try:
            with open(self._pipe, "rb") as pipe:
                while (message := pickle.load(pipe)) is not None:
                    if isinstance(message, BaseException):
                        raise message
                    yield message
        except (EOFError, pickle.UnpicklingError):
            if not self._killed:
                self._ended = True
                code = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
                raise EngineError(f"the solver {processes.cause_of_death(code)}") from None
        finally:
            if not self._ended:
                self.kill()
                self._ended = True
                # A large process takes a while to go, and the answer should not wait for that.
                threading.Thread(target=os.waitpid, args=(self._pid, 0), daemon=True).start()


def _serve(search: Callable[[Send], None], descriptor: int) -> None:
    # A signal to the whole group is for the worker to answer, whatever handlers a solver installs.
    signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    with suppress(OSError, ValueError):
        os.dup2(2, sys.stdout.fileno())
    lock = threading.Lock()
    with open(descriptor, "wb") as pipe:

        def send(message: Any) -> None:
            with lock:
                pipe.write(pickle.dumps(message))
                pipe.flush()

        try:
            search(send)
            send(None)
        except (InstanceError, UsageError, MemoryError) as error:
            send(error)
        except BaseException as error:
            traceback.print_exc()
            send(EngineError(f"the solver failed: {type(error).__name__}: {error}"))
