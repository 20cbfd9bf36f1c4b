"""A search in a forked child, which can be paused or killed at any moment, and whose crash loses no solution."""

import gc
import os
import pickle
import select
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from cpbenchy.processes import system
from cpbenchy.processes.framing import Inbox, framed
from cpbenchy.processes.supervisor import STOP_SIGNALS, forget_signals
from cpbenchy.support.errors import EngineError, InstanceError, UsageError, describe

Send = Callable[[Any], None]


class Child:
    """Calls `search(send)` in a child process, and receives what it sends."""

    def __init__(self, search: Callable[[Send], None]) -> None:
        self._pipe, writing = os.pipe()
        self._inbox = Inbox()
        self.is_over = self._killed = self._reaped = False
        sys.stdout.flush()
        system.give_back_memory()
        # A signal to the whole group is for the worker to answer, whatever handlers a solver installs.
        unblocked = signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        self.pid = system.fork()
        if not self.pid:
            try:
                _serve(search, writing)
            finally:
                os._exit(1)
        signal.pthread_sigmask(signal.SIG_SETMASK, unblocked)
        os.close(writing)

    def fileno(self) -> int:
        return self._pipe

    @property
    def is_amid_a_message(self) -> bool:
        return self._inbox.is_amid_a_message

    def processes(self) -> list[Any]:
        """As psutil has them."""
        return [system.process_of(self.pid)]

    def pause(self) -> None:
        """It leaves the process group meanwhile.

        If the shell exits, the kernel sends SIGHUP to a job with a stopped member. And `fg` would wake it out of turn.
        """
        self._join_group(self.pid)
        self._signal(signal.SIGSTOP)

    def resume(self) -> None:
        self._signal(signal.SIGCONT)
        self._join_group(os.getpgrp())

    def kill(self) -> None:
        """May be called from any thread."""
        self._killed = True
        self._signal(signal.SIGKILL)

    def finish(self) -> None:
        """At a stop. This kind of child has sent all that it has found."""
        self.kill()

    def terminate(self) -> None:
        """For a child that takes SIGTERM, to tidy up."""
        self._signal(signal.SIGTERM)

    def receive(self) -> Iterator[Any]:
        """The messages that one read completes. An error in the child, or its crash, is raised here."""
        if not (data := os.read(self._pipe, 1 << 20)):
            self.is_over = True
            if not self._killed:
                self._reaped = True
                code = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
                raise EngineError(f"the solver {system.cause_of_death(code)}")
        for message in map(pickle.loads, self._inbox.add(data)):
            self.is_over = message is None or isinstance(message, BaseException)
            if isinstance(message, BaseException):
                raise message
            if message is not None:
                yield message

    def close(self) -> None:
        self.kill()
        os.close(self._pipe)
        if not self._reaped:
            self._reaped = True
            # A large process takes a while to go, and the answer should not wait for that.
            threading.Thread(target=os.waitpid, args=(self.pid, 0), daemon=True).start()

    def _join_group(self, group: int) -> None:
        with suppress(OSError):  # it has ended
            os.setpgid(self.pid, group)

    def _signal(self, number: int) -> None:
        if not self._reaped:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)


def with_news(children: Sequence[Child], timeout_s: float) -> list[Child]:
    """Wait until some of the children have something to receive."""
    return select.select(children, [], [], min(max(timeout_s, 0), 3600))[0] if children else []


def pass_signals_to_children() -> None:
    """A child blocks the signals that stop a run. A program that it starts would inherit that, and ignore SIGTERM."""
    signal.set_wakeup_fd(-1)
    os.register_at_fork(after_in_child=forget_signals)
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)


def _serve(search: Callable[[Send], None], descriptor: int) -> None:
    gc.freeze()  # a collection writes to every object, and so would copy all their pages
    with suppress(OSError, ValueError):
        os.dup2(2, sys.stdout.fileno())
    os.dup2(2, 1)
    lock = threading.Lock()
    with open(descriptor, "wb") as pipe:

        def send(message: Any) -> None:
            data = pickle.dumps(message)
            with lock:
                pipe.writelines(framed(data))
                pipe.flush()

        try:
            search(send)
            send(None)
        except (InstanceError, UsageError, EngineError, MemoryError) as error:
            send(error)
        except SystemExit:
            send(EngineError("it was stopped"))
        except BaseException as error:
            traceback.print_exc()
            send(EngineError(f"the solver failed: {describe(error)}"))
