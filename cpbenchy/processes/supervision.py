"""The supervisor's own loop: it watches the limits, writes the outputs, and sees to it that the run ends in time."""

from __future__ import annotations

import marshal
import math
import os
import select
import signal
import stat
import time
from contextlib import suppress

from cpbenchy.processes import system, usage
from cpbenchy.processes.framing import Inbox
from cpbenchy.processes.transcript import Transcript

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGXCPU)
# A stop is one byte in a pipe. Python writes the numbers of signals there too, and these are no such numbers.
REASONS = {b"w": "walltime", b"c": "cputime", b"m": "memory"}
# Shares of the grace period. Whoever sent the signal will kill all at its end, so the supervisor is done before.
_WAIT_AT_LEAST, _ANSWER_BY, _END_BY = 0.15, 0.8, 0.9
_BYTES_PER_SECOND = 50e6  # that a reader is trusted to take, so a long answer has to begin sooner
_LONGEST_BACKLOG = 1 << 20  # in bytes; beyond it the worker waits for the reader
_MEMORY_SHARE = 0.95  # leaves room for growth between two samples, and for the answer


class Pipes:
    """Between the supervisor and the worker. Each is the pair of its reading and its writing end."""

    def __init__(self) -> None:
        self.notes, self.replies, self.stops = os.pipe(), os.pipe(), os.pipe()
        os.set_blocking(self.stops[1], False)


def hear_signals(pipe: int, signals: tuple[int, ...]) -> None:
    """Have signals written to the pipe. That needs neither the main thread nor the GIL."""
    signal.set_wakeup_fd(pipe, warn_on_full_buffer=False)
    for number in signals:
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, signals)


class Supervision:
    def __init__(self, worker: int, started: float, family: system.Family, pipes: Pipes) -> None:
        self.worker, self.started, self.family, self.pipes = worker, started, family, pipes
        self.walltime_s = self.cputime_s = math.inf
        self.memory = usage.MemorySampler(math.inf)
        self.grace_s, self.stopped_at, self.next_sample = 1.0, math.inf, 0.0
        self.inbox = Inbox()
        self.outputs: dict[str | None, Transcript] = {None: Transcript(None)}  # by path
        self.outputs[None].last_words = b"s UNKNOWN\n"
        self.is_piped = stat.S_ISFIFO(os.fstat(1).st_mode)
        self.exit_code: int | None = None  # once the worker has answered
        self.has_exited = False  # of its own accord
        self.folders: list[str] = []  # temporary ones
        self.signals, signals_in = os.pipe()
        os.set_blocking(signals_in, False)
        hear_signals(signals_in, (*STOP_SIGNALS, signal.SIGCHLD))

    def run(self) -> int:
        """Returns the exit code."""
        code = self._wait_for_worker()
        self._stop()
        while self._read_notes():
            pass
        for output in self.outputs.values():
            if output.has_solution or not self.has_exited:
                output.stand_in()
            output.write(waits=True)
        if code is None or not self.has_exited:
            _warn(self._cause_of_end(code))  # only now, since standard error may lead to the same pipe
            code = int(code is not None) if self.exit_code is None else self.exit_code
        for path, output in self.outputs.items():
            if output.error and not isinstance(output.error, BrokenPipeError):
                _warn(f"error: cannot write the answer to {path or 'standard output'}: {output.error.strerror}")
                return 1
            if output.is_stand_in:
                code = output.exit_code if output.exit_code is not None else 0 if self.has_exited else code
        return code

    def remove_folders(self) -> None:
        for folder in filter(os.path.exists, self.folders):
            import shutil

            shutil.rmtree(folder, ignore_errors=True)

    def _wait_for_worker(self) -> int | None:
        """Returns its exit code, or None if it had to be killed."""
        while (code := system.reap(self.worker)) is None:
            now = time.monotonic()
            if self.stopped_at == math.inf:
                self._listen(self._check_limits(now) - now)
                continue
            while self._read_notes() and time.monotonic() < now + 0.05:  # the answer may be waiting there
                pass
            for output in self.outputs.values():
                if now >= self._answer_time(output):
                    output.stand_in()
            if now >= (kill_time := self._kill_time()):
                os.kill(self.worker, signal.SIGKILL)
                return None
            due = [self._answer_time(output) for output in self.outputs.values() if not output.is_answered]
            self._listen(min(moment for moment in [kill_time, *due] if moment > now) - time.monotonic())
        return code

    def _answer_time(self, output: Transcript) -> float:
        latest = self.grace_s * _ANSWER_BY - len(output.last_words) / _BYTES_PER_SECOND
        return self.stopped_at + max(latest, self.grace_s * _WAIT_AT_LEAST)

    def _kill_time(self) -> float:
        if any(output.is_amid_the_answer for output in self.outputs.values()):
            return math.inf  # an answer is never cut short
        return self.stopped_at + self.grace_s * (_ANSWER_BY if self.exit_code is None else _END_BY)

    def _cause_of_end(self, code: int | None) -> str:
        if code is not None:
            return f"the worker {system.cause_of_death(code)}"
        if self.exit_code is not None:
            return "a plugin was still at work at the end of the grace period; --grace gives it more time"
        return "the worker did not answer the stop in time, so its plugins have not finished"

    def _listen(self, timeout_s: float) -> None:
        is_stopped, poll = self.stopped_at < math.inf, select.poll()
        poll.register(self.signals, select.POLLIN)
        if is_stopped or all(output.backlog_bytes < _LONGEST_BACKLOG for output in self.outputs.values()):
            poll.register(self.pipes.notes[0], select.POLLIN)
        if self.is_piped and not is_stopped:
            poll.register(1, 0)  # reports only that the reader has left
        for output in self.outputs.values():
            if output.backlog_bytes:
                poll.register(output.descriptor, select.POLLOUT)
        for descriptor, events in poll.poll(1000 * min(max(timeout_s, 0), 3600)):
            if descriptor == self.pipes.notes[0]:
                self._read_notes()
            elif events & select.POLLERR or (
                descriptor == self.signals and set(os.read(self.signals, 1024)) - {signal.SIGCHLD}
            ):
                self._stop()
        for output in self.outputs.values():
            output.write()
            if output.error:
                self._stop()

    def _check_limits(self, now: float) -> float:
        """Stop the run if it has reached a limit. Return when to check again."""
        deadline = self.started + self.walltime_s
        if now >= deadline:
            self._stop(b"w")
        elif min(self.cputime_s, self.memory.limit_mib) == math.inf:
            return deadline
        elif now >= self.next_sample:
            cputime = time.process_time()
            family = self.family.members()
            if usage.cputime_s(family) >= self.cputime_s:
                self._stop(b"c")
            elif self.memory.is_over_limit(family):
                self._stop(b"m")
            # Sampling costs the run CPU time, so it is kept to a fiftieth.
            self.next_sample = now + min(max(0.04, 50 * (time.process_time() - cputime)), 0.25)
        return min(deadline, self.next_sample) if self.stopped_at == math.inf else now

    def _stop(self, reason: bytes = bytes([signal.SIGTERM])) -> None:
        if self.stopped_at == math.inf:
            self.stopped_at = time.monotonic()
            os.write(self.pipes.stops[1], reason)

    # The worker's notes

    def _read_notes(self) -> bool:
        """Returns whether there was anything to read."""
        if not select.select([self.pipes.notes[0]], [], [], 0)[0]:
            return False
        for message in self.inbox.add(os.read(self.pipes.notes[0], 1 << 16)):
            for kind, *content in marshal.loads(message):
                getattr(self, f"_on_{kind}")(*content)
        return True

    def _on_limits(self, walltime_s: float, cputime_s: float, memory_mib: float, grace_s: float) -> None:
        self.walltime_s, self.cputime_s, self.grace_s = walltime_s, cputime_s, grace_s
        self.memory.limit_mib = memory_mib * _MEMORY_SHARE

    def _on_folder(self, folder: str) -> None:
        self.folders.append(folder)

    def _on_no_stdout(self) -> None:
        del self.outputs[None]

    def _on_printed(self, text: bytes) -> None:
        has_status = any(line[:2] == b"s " and line[2:3].isupper() for line in text.splitlines())
        self.outputs[None].add(text, has_status, is_printed=True)

    def _on_write(self, path: str | None, text: bytes, has_status: bool) -> None:
        self._output(path).add(text, has_status, is_printed=False)

    def _on_new_solution(self, path: str | None) -> None:
        self._output(path).forget_earlier_solutions()

    def _on_last_words(self, path: str | None, text: bytes, exit_code: int | None) -> None:
        if not (output := self._output(path)).is_answered:
            output.last_words, output.exit_code = text, exit_code

    def _on_answered(self, path: str | None, exit_code: int) -> None:
        output, self.exit_code = self._output(path), exit_code
        output.accept_answer()
        output.write()
        os.write(self.pipes.replies[1], b"n" if output.is_stand_in else b"y")

    def _on_exit(self) -> None:
        self.has_exited = True

    def _output(self, path: str | None) -> Transcript:
        if path not in self.outputs:
            self.outputs[path] = Transcript(path)
        return self.outputs[path]


def _warn(message: str) -> None:
    with suppress(OSError):
        os.write(2, f"cpbenchy: {message}\n".encode())
