"""Holding a run to its limits from outside, and timing the solutions that a rival prints."""

from __future__ import annotations

import math
import os
import resource
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import psutil

from cpbenchy.checking.checker import COLOUR
from cpbenchy.checking.verdict import checker_for
from cpbenchy.experiment.executors.contention import Contention
from cpbenchy.experiment.executors.measurement import Measurement
from cpbenchy.processes import system, usage
from cpbenchy.processes.guardian import terminate
from cpbenchy.runs.events import Event, Tail, append_event

if TYPE_CHECKING:
    from cpbenchy.experiment.run import Run

MAX_OUTPUT_BYTES = 2 << 30
_SHORTEST_PAUSE_S, _LONGEST_PAUSE_S = 0.005, 0.05
_COUNTING_PAUSE_S = 0.25  # between two looks at how long the run has waited for a core
_BYTES_AT_ONCE = 1 << 22


class Watch:
    def __init__(self, run: Run, samples_memory: bool) -> None:
        self.run, self.samples_memory, self.family = run, samples_memory, system.Family()
        _, self.cputime_s, self.memory_mib = (limit or math.inf for limit in run.spec.limits)
        self.walltime_s = run.spec.limits.longest_walltime_s or math.inf
        self.is_aborted = self.exits_on_abort = False
        self.waited_s: float | None = None  # for a core, in the last attempt
        self.cpu_count = len(run.cpus or ()) or os.cpu_count() or 1
        self.progress = checker_for(run.spec.instance.format).progress

    def abort(self) -> None:
        self.is_aborted = True
        if self.exits_on_abort:
            raise SystemExit

    def abort_at_once(self) -> None:
        """From now on there is nothing to tidy up."""
        self.exits_on_abort = True
        if self.is_aborted:
            raise SystemExit

    def during(self, execute: Callable[[Run], Measurement]) -> Measurement:
        """Each call is a new attempt at the run."""
        self.termination: str | None = None
        self.kill_time, self.is_over = math.inf, threading.Event()
        self.memory = usage.MemorySampler(self.memory_mib, records_peak=True)
        self.output, self.contention = Tail(self.run.output_file), Contention(self.run.cpus, self.run.spec.cores)
        self.earlier_cputime_s = _cputime_of_children_s()
        thread = threading.Thread(target=self._watch, daemon=True)
        own_peak = max(_peak_mib(resource.RUSAGE_SELF), _peak_mib(resource.RUSAGE_CHILDREN))
        self.started = time.monotonic()
        thread.start()
        try:
            told = execute(self.run)
            walltime_s = told.walltime_s or self._elapsed()
        finally:
            self.is_over.set()
            thread.join()
            self.family.kill_descendants()
        cputime_s = told.cputime_s or _cputime_of_children_s() - self.earlier_cputime_s
        self.waited_s = self.contention.waited_s(walltime_s, cputime_s)
        with suppress(OSError):
            while self.run.spec.command and self._announce_solutions(walltime_s):
                pass
        # A child starts out with its parent's peak, so only a higher peak can be the child's own.
        largest = _peak_mib(resource.RUSAGE_CHILDREN)
        peak_mib = max(self.memory.peak_mib, largest if largest > own_peak + 8 else 0)
        return Measurement(
            told.exitcode,
            walltime_s,
            cputime_s,
            told.memory_mib or peak_mib or None,
            self.termination or told.termination or ("memory" if peak_mib > self.memory_mib else None),
        )

    def _elapsed(self) -> float:
        return time.monotonic() - self.started

    def _watch(self) -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())  # one taken here would not wake its handler
        next_sample = _SHORTEST_PAUSE_S if self.samples_memory else self.cputime_s / self.cpu_count
        next_count = _COUNTING_PAUSE_S
        while not self.is_over.wait(min(max(self._elapsed() / 20, _SHORTEST_PAUSE_S), _LONGEST_PAUSE_S)):
            now = self._elapsed()
            if now >= self.walltime_s and self.family.members()[1:]:  # or it has ended, and its executor tidies up
                self._stop("walltime")
            if now >= next_sample:
                next_sample = now + self._sample(now)
            if now >= next_count:
                next_count = now + max(now / 20, _COUNTING_PAUSE_S)
                self.contention.look_at(self.family.members()[1:])
            if self.run.spec.command:
                with suppress(OSError):  # a full disk, which the keeper sees too
                    self._announce_solutions(now)
            if max(map(_size, (self.run.stdout_file, self.run.log_file))) > MAX_OUTPUT_BYTES:
                self._stop("output", at_once=True)
            if self.is_aborted or now >= self.kill_time:
                self._signal(signal.SIGKILL)

    def _sample(self, now: float) -> float:
        """Check the CPU time and the memory. Returns the time until the next sample, since each slows the runs."""
        began_s, (keeper, *members) = time.thread_time(), self.family.members()
        left_s = self.cputime_s - usage.cputime_s(members) - sum(keeper.cpu_times()[2:4]) + self.earlier_cputime_s
        if left_s <= 0:
            self._stop("cputime")
        if not self.samples_memory:
            return max(left_s / self.cpu_count, _LONGEST_PAUSE_S / 2)
        if self.memory.is_over_limit(members):
            self._stop("memory", at_once=True)
        return min(max(now / 4, 20 * (time.thread_time() - began_s)), 0.25 if now > 5 else _LONGEST_PAUSE_S)

    def _stop(self, reason: str, at_once: bool = False) -> None:
        # A worker stops by itself, so that it knows the reason.
        knows_the_limit = not self.run.spec.command and (reason != "walltime" or self.run.spec.limits.walltime_s)
        if not self.termination and self.run.terminates and not (at_once or knows_the_limit):
            self._signal(signal.SIGTERM)
        self.termination = self.termination or reason
        grace_s = self.run.grace_s if self.run.terminates and not at_once else 0
        self.kill_time = min(self.kill_time, self._elapsed() + grace_s)

    def _signal(self, number: int) -> None:
        if number == signal.SIGTERM:
            return terminate(self.family.members()[1:])
        for process in self.family.members()[1:]:
            with suppress(psutil.Error):
                process.send_signal(number)

    def _announce_solutions(self, now: float) -> bool:
        """Returns whether there was more to read."""
        before = self.output.size
        for line in self.output.lines(_BYTES_AT_ONCE) if self.termination != "output" else ():
            if len(line) > 2 and (match := self.progress.match(COLOUR.sub("", line[:30_000].decode("latin-1")))):
                append_event(self.run.events_file, Event(now, "solution", {"objective": int(match[1])}))
        return self.output.size > before


def _cputime_of_children_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _peak_mib(who: int) -> float:
    return resource.getrusage(who).ru_maxrss / (2**20 if os.uname().sysname == "Darwin" else 2**10)


def _size(path: Any) -> int:
    return os.path.getsize(path) if os.path.exists(path) else 0
