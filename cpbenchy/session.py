"""An experiment: its runs, and the parent's hooks around them."""

from __future__ import annotations

import os
import signal
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from cpbenchy.experiment.executors.inputs import Postponed
from cpbenchy.experiment.history import History
from cpbenchy.experiment.launching import Launcher
from cpbenchy.experiment.planning import collect_runs
from cpbenchy.experiment.run import Run
from cpbenchy.experiment.store import Store
from cpbenchy.plugins.guard import guard_parent_hooks
from cpbenchy.plugins.manager import blaming_plugins
from cpbenchy.result import Results, RunResult
from cpbenchy.runs.events import Tail
from cpbenchy.runs.spec import Instance, RunSpec
from cpbenchy.support.errors import ExperimentError, UsageError, counted
from cpbenchy.support.names import distinct_names

if TYPE_CHECKING:
    from cpbenchy.config import Config
    from cpbenchy.experiment.builds.build import Build
    from cpbenchy.experiment.executors.base import Executor

__all__ = ["Run", "Session"]

_MOST_NAMED = 10  # copies or failures


class Session:
    executor: Executor

    def __init__(self, config: Config) -> None:
        self.config, self.hook = config, config.hook
        self.store = Store(config.getoption("out"))
        self.collected: list[RunSpec] = []
        self.selected: list[RunSpec] = []
        self.already_done: list[RunSpec] = []
        self.earlier: dict[str, RunResult] = {}  # what the store held at the start, but for results to replace
        self.runs: list[Run] = []
        self.results = Results()  # of `runs`, as far as they have finished
        self.interrupted = False
        self.signal: int | None = None  # that interrupted it
        self._launcher = Launcher(config, self.store.folder)
        self.under_way: dict[Run, Tail] = {}
        self._instances: list[Instance] = []
        self._failures: dict[str, str] = {}  # each with the first run that it has hit
        self._is_halted = False  # by a failure that any further run would meet too
        self._changed: set[Build] = set()

    def execute(self) -> None:
        self._select()
        with self.store.writing():
            self._history = History(self.store, self._launcher.builds, self.config.note)
            self.earlier, afresh = self._history.resume(self.selected, self.config.getoption("rerun"))
            self.already_done = [spec for spec in self.selected if spec.run_id in self.earlier]
            to_do = (spec for spec in self.selected if spec.run_id not in self.earlier)
            self.runs = [Run(spec, self.store.folder, starts_afresh=spec.run_id in afresh) for spec in to_do]
            self._make_executor()
            self._launcher.compile_engines(self.runs, self._announce_compiling)
            with self._hearing_signals(), closing(self.executor):
                self.executor.open(self)
                with blaming_plugins():
                    self.hook.cpbenchy_sessionstart(session=self)
                guard_parent_hooks(self.config.pluginmanager)
                try:
                    self._do_runs()
                finally:
                    self.interrupted = len(self.results) < len(self.runs)
                    self.hook.cpbenchy_sessionfinish(session=self)
            self._history.close()
        if self._failures and not self.signal:
            left = len(self.runs) - len(self.results)
            reasons = "\n".join(f"{run}: {failure}" for failure, run in islice(self._failures.items(), _MOST_NAMED))
            raise ExperimentError(
                f"{reasons}\nThere is no result yet for {counted(left, 'run')}; the same command goes on"
            )

    def name_of(self, instance: Instance) -> str:
        """With as much of its path as tells it from the other instances."""
        return self._names.get(instance, instance.name)

    @cached_property
    def _names(self) -> dict[Instance, str]:
        return distinct_names({one: (one.name, *_full_paths(one)) for one in dict.fromkeys(self._instances)})

    def _select(self) -> None:
        with blaming_plugins():
            self.collected = collect_runs(self.config)
            specs = list(self.collected)
            self.hook.cpbenchy_modify_runs(config=self.config, runs=specs)
            self._launcher.identify(specs)
        self._instances = [spec.instance for spec in specs]
        by_id: dict[str, RunSpec] = {}
        copies: dict[Instance, Instance] = {}  # and their originals
        for spec in specs:
            first = by_id.setdefault(spec.run_id, spec)
            if first is not spec and _full_paths(first.instance) != _full_paths(spec.instance):
                copies[spec.instance] = first.instance
        for copy, original in islice(copies.items(), _MOST_NAMED):
            self.config.note(f"{self.name_of(copy)} has the content of {self.name_of(original)}, and is left out")
        if len(copies) > _MOST_NAMED:
            self.config.note(f"{len(copies)} such copies are left out in all")
        self.selected = list(by_id.values())

    def _announce_compiling(self) -> None:
        if terminal := self.config.pluginmanager.get_plugin("terminal"):
            terminal.say("Preparing cpbenchy's own engines, which takes up to a minute after an installation")

    def _make_executor(self) -> None:
        with blaming_plugins():
            self.executor = self.hook.cpbenchy_make_executor(config=self.config)
        if not hasattr(self.executor, "execute"):
            raise UsageError(f"expected an Executor from cpbenchy_make_executor, found {self.executor!r}")

    def _do_runs(self) -> None:
        waiting = deque(self.runs)
        while self.under_way or (waiting and not self._is_halted):
            while waiting and self.executor.has_room() and not (self.signal or self._is_halted):
                run = waiting.popleft()
                if self._changed.isdisjoint(self._launcher.builds_of(run.spec)):
                    self._start(run)
            if self.signal:
                self.executor.stop()
                # A run that has ended but is not yet checked keeps its outcome for the next session.
                for run in [run for run in self.under_way if not run.is_checked and run.outcome()]:
                    self._finish(run, None)
                return
            ended = self.executor.wait()
            for run in self.executor.under_way():
                self._pass_on_events(run)
            for run, failure in ended:
                self._finish(run, failure)

    def _start(self, run: Run) -> None:
        self._launcher.prepare(run)
        self.executor.prepare(run)
        self.under_way[run] = Tail(run.events_file)
        self.hook.cpbenchy_run_start(run=run)
        self.executor.start(run)

    def _pass_on_events(self, run: Run) -> None:
        for event in self.under_way[run].events():
            if event.kind == "result":
                run.report = event.data
            self.hook.cpbenchy_run_event(run=run, event=event)

    def _finish(self, run: Run, failure: Exception | None) -> None:
        self._pass_on_events(run)
        del self.under_way[run]
        if not (result := run.outcome()):
            return self._note_failure(run, failure)
        result.error = result.error or (str(failure) if failure else None)
        result.extra |= run.extra
        self._history.settle_build(run.builds[0], result)
        self.hook.cpbenchy_run_finished(run=run, result=result)
        self._history.add(result)
        run.outcome_file.unlink()
        run.outcome_draft.unlink(missing_ok=True)
        run.env = {}  # 100,000 copies of the environment would add up
        self.results.append(result)

    def _note_failure(self, run: Run, failure: Exception | None) -> None:
        name = f"{run.spec.solver} on {self.name_of(run.spec.instance)}"
        self._failures.setdefault(str(failure or "it was stopped"), name)
        self._is_halted |= not isinstance(failure, Postponed)
        self._changed.update(build for build in run.builds if build.obstacle or build.has_changed())

    @contextmanager
    def _hearing_signals(self) -> Iterator[None]:
        """The first signal waits for a good moment, so that it never comes between a result and the store."""

        def hear(number: int, _: object) -> None:
            is_urgent, self.signal = self.signal or self.executor.is_inline, number
            if is_urgent:
                raise KeyboardInterrupt

        numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
        before = {number: signal.signal(number, hear) for number in numbers}
        try:
            yield
        except KeyboardInterrupt:
            self.signal = self.signal or signal.SIGINT
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)


def _full_paths(instance: Instance) -> tuple[str, str | None]:
    return os.path.abspath(instance.path), instance.data and os.path.abspath(instance.data)
