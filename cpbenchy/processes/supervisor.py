"""A small process above the worker. It watches the limits, passes on signals, and sees to it that a run ends in time.

It runs no plugin and no solver, so nothing can block it. The worker answers a stop by itself; only if it cannot,
because a native call holds the GIL or it has crashed, does the supervisor print a status line in its place.
"""

from __future__ import annotations

import marshal
import math
import os
import select
import signal
import stat
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from cpbenchy.processes import system

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

    from cpbenchy.spec import Limits

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGXCPU)
# A stop is one byte in a pipe. Python writes the numbers of signals there too, and these are no such numbers.
_REASONS = {b"w": "walltime", b"c": "cputime", b"m": "memory"}
# Shares of the grace period. Whoever sent the signal will kill all at its end, so the supervisor is done before.
_ANSWER_BY, _END_BY = 0.8, 0.9
_MEMORY_SHARE = 0.95  # leaves room for growth between two looks, and for the answer


class Supervisor:
    """The pipes between the two processes, with the methods that the worker calls."""

    def __init__(self, started: float) -> None:
        self.started, self.family = started, system.Family()
        self._notes, self._stops, self._token = os.pipe(), os.pipe(), os.pipe()
        self.has_claimed = False
        os.write(self._token[1], b"t")
        os.close(self._token[1])
        os.set_blocking(self._stops[1], False)

    def watch(self, limits: Limits, grace_s: float) -> None:
        self._note(grace_s=grace_s, **{name: limit or math.inf for name, limit in limits._asdict().items()})

    def cputime_s(self) -> float:
        return system.cputime_s(self.family.members())

    def set_last_words(self, text: str) -> None:
        """What to print if the worker fails to answer."""
        self._note(last_words=text)

    def claim_answer(self) -> bool:
        """Take the right to print the status line. Only one of the two processes gets it, so there is one such line."""
        self.has_claimed = self.has_claimed or bool(os.read(self._token[0], 1))
        return self.has_claimed

    def answered(self, exit_code: int) -> None:
        """The answer is out. What the worker still does may be cut short."""
        self._note(exit_code=exit_code)

    def wait_for_stop(self) -> str:
        """Block until the run must stop, and return why."""
        while (byte := os.read(self._stops[0], 1)) not in _REASONS:
            if byte[0] in STOP_SIGNALS:
                return "signal"
        return _REASONS[byte]

    def exit(self, code: int) -> NoReturn:
        """End the worker at once: freeing a large model object by object would take seconds."""
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError, ValueError):
                stream.flush()
        self.claim_answer()
        os._exit(code)

    def _note(self, **settings: Any) -> None:
        os.write(self._notes[1], marshal.dumps(settings))


class NoSupervisor:
    """For a run inside its caller's process, which nothing stops."""

    has_claimed = False

    def __init__(self) -> None:
        self.started, self._cputime_before = time.monotonic(), sum(os.times()[:4])

    def cputime_s(self) -> float:
        return sum(os.times()[:4]) - self._cputime_before

    def set_last_words(self, text: str) -> None:
        pass

    def claim_answer(self) -> bool:
        return True

    def answered(self, exit_code: int) -> None:
        pass


def supervise(work: Callable[[Supervisor], int], started: float) -> int:
    """Call `work` in a worker process, and return its exit code."""
    supervisor = Supervisor(started)
    signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    if worker := system.fork():
        try:
            return _Watch(supervisor, worker).run()
        finally:
            signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)  # Python drops its handlers as it shuts down
            supervisor.family.kill_descendants()
    _hear_signals(supervisor._stops[1], STOP_SIGNALS)
    os.register_at_fork(after_in_child=_forget_signals)
    system.reserve_stdout(supervisor.claim_answer)
    try:
        code = work(supervisor)
    except SystemExit as request:  # after `--help`
        code = request.code if isinstance(request.code, int) else 1
    except BaseException:
        sys.excepthook(*sys.exc_info())
        os._exit(1)
    supervisor.exit(code)


def _hear_signals(pipe: int, signals: tuple[int, ...]) -> None:
    """Have signals written to the pipe. That needs neither the main thread nor the GIL."""
    signal.set_wakeup_fd(pipe, warn_on_full_buffer=False)
    for number in signals:
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, signals)


def _forget_signals() -> None:
    """A signal to a plugin's own child, as `multiprocessing` sends them, is no stop of the run."""
    signal.set_wakeup_fd(-1)
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_DFL)


class _Watch:
    """The supervisor's own loop. The worker's notes set its attributes."""

    walltime_s = cputime_s = memory_mib = math.inf
    grace_s = 1.0
    last_words = "s UNKNOWN\n"
    exit_code: int | None = None

    def __init__(self, supervisor: Supervisor, worker: int) -> None:
        self.supervisor, self.worker = supervisor, worker
        self.stopped_at, self.next_look = math.inf, 0.0
        self.notes = open(supervisor._notes[0], "rb", buffering=0)  # noqa: SIM115
        self.signals, signals_in = os.pipe()
        os.set_blocking(signals_in, False)
        _hear_signals(signals_in, (*STOP_SIGNALS, signal.SIGCHLD))
        self.poll = select.poll()
        self.poll.register(self.notes, select.POLLIN)
        self.poll.register(self.signals, select.POLLIN)
        if stat.S_ISFIFO(os.fstat(1).st_mode):
            self.poll.register(1, 0)  # reports only that the reader has left

    def run(self) -> int:
        while (code := system.reap(self.worker)) is None:
            now = time.monotonic()
            if now >= self._kill_time():
                if self.exit_code is not None:
                    os.kill(self.worker, signal.SIGKILL)
                    _warn("a plugin was still at work at the end of the grace period; --grace gives it more time")
                    return self.exit_code
                if self.supervisor.claim_answer():
                    os.kill(self.worker, signal.SIGKILL)
                    return self._speak("the worker did not answer the stop in time", 0)
            self._listen(self._check_limits(now) - now if self.stopped_at == math.inf else self._kill_time() - now)
        while self._listen(0):
            pass
        cause = f"the worker {system.cause_of_death(code)}"
        if self.supervisor.claim_answer():
            return self._speak(cause, 1)
        if code < 0:
            _warn(cause)
            return 1 if self.exit_code is None else self.exit_code
        return code

    def _kill_time(self) -> float:
        return self.stopped_at + self.grace_s * (_ANSWER_BY if self.exit_code is None else _END_BY)

    def _listen(self, timeout_s: float) -> bool:
        # The timeout is negative while a late worker writes its answer, which is never cut short.
        events = self.poll.poll(1000 * min(timeout_s if timeout_s >= 0 else 0.01, 3600))
        for descriptor, _ in events:
            if descriptor == self.notes.fileno():
                vars(self).update(marshal.load(self.notes))
            elif descriptor == 1:
                self.poll.unregister(1)
                self._stop(bytes([signal.SIGTERM]))
            elif set(os.read(self.signals, 1024)) - {signal.SIGCHLD}:
                self._stop(bytes([signal.SIGTERM]))
        return bool(events)

    def _check_limits(self, now: float) -> float:
        """Stop the run if it has reached a limit. Return when to check again."""
        deadline = self.supervisor.started + self.walltime_s
        if now >= deadline:
            self._stop(b"w")
        elif min(self.cputime_s, self.memory_mib) == math.inf:
            return deadline
        elif now >= self.next_look:
            cputime = time.process_time()
            family = self.supervisor.family.members()
            if system.cputime_s(family) >= self.cputime_s:
                self._stop(b"c")
            elif system.exceed_memory(family, self.memory_mib * _MEMORY_SHARE):
                self._stop(b"m")
            # Looking costs the run CPU time, so it is kept to a fiftieth.
            self.next_look = now + min(max(0.04, 50 * (time.process_time() - cputime)), 0.25)
        return min(deadline, self.next_look) if self.stopped_at == math.inf else now

    def _stop(self, reason: bytes) -> None:
        if self.stopped_at == math.inf:
            self.stopped_at = time.monotonic()
            os.write(self.supervisor._stops[1], reason)

    def _speak(self, cause: str, exit_code: int) -> int:
        with suppress(OSError):
            os.write(1, self.last_words.encode())
        _warn(cause)
        return exit_code


def _warn(message: str) -> None:
    with suppress(OSError):
        os.write(2, f"cpbenchy: {message}\n".encode())
