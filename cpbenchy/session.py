"""An experiment: its runs, and the parent's hooks around them."""

from __future__ import annotations

import json
import signal
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cpbenchy.errors import ExperimentError, UsageError, counted
from cpbenchy.events import Tail
from cpbenchy.experiment.launching import Launcher
from cpbenchy.experiment.planning import collect_runs
from cpbenchy.experiment.store import Store
from cpbenchy.plugins.guard import guard_parent_hooks
from cpbenchy.plugins.manager import blaming_plugins
from cpbenchy.result import Results, RunResult
from cpbenchy.spec import RunSpec

if TYPE_CHECKING:
    from cpbenchy.config import Config
    from cpbenchy.executors.base import Executor

_MOST_COPIES_NAMED = 10


@dataclass(eq=False)
class Run:
    spec: RunSpec
    out: Path
    cmd: list[str] = field(default_factory=list)
    env: dict[str, str] = field(default_factory=dict)
    inputs: list[str] = field(default_factory=list)  # the files that it needs
    cpus: list[int] | None = None  # those that it is pinned to
    memory_nodes: list[int] | None = None
    report: dict[str, Any] | None = None  # the data of the `result` event
    extra: dict[str, Any] = field(default_factory=dict)
    grace_s: float = 1.0
    terminates: bool = True  # at a limit it is asked for its best solution, and not just killed
    is_checked: bool = False
    known: dict[str, Any] = field(default_factory=dict)  # the fields of the result that are fixed beforehand

    @property
    def run_id(self) -> str:
        return self.spec.run_id

    def artifact(self, name: str) -> Path:
        return self.out / "logs" / f"{self.run_id}.{name}"

    @property
    def log_file(self) -> Path:
        return self.artifact("log")

    @property
    def events_file(self) -> Path:
        return self.artifact("events.jsonl")

    @property
    def output_file(self) -> Path:
        """The answer, in the protocol of the instance's competition."""
        return self.artifact("out")

    @property
    def stdout_file(self) -> Path:
        """Where an executor sends standard output. Standard error goes to `log_file`."""
        return self.output_file if self.spec.command else self.log_file

    @property
    def scratch(self) -> Path:
        """Exists while the run does."""
        return self.out / "scratch" / self.run_id

    @property
    def outcome_file(self) -> Path:
        """Holds the result from the end of the run until it is stored, so that no parent has to be alive then."""
        return self.out / "unstored" / f"{self.run_id}.json"

    @property
    def outcome_draft(self) -> Path:
        return self.outcome_file.with_suffix(".tmp")

    def outcome(self) -> RunResult | None:
        try:
            return RunResult(**json.loads(self.outcome_file.read_bytes()))
        except (FileNotFoundError, ValueError):
            return None


class Session:
    executor: Executor

    def __init__(self, config: Config) -> None:
        self.config, self.hook = config, config.hook
        self.store = Store(config.getoption("out"))
        self.collected: list[RunSpec] = []
        self.selected: list[RunSpec] = []
        self.already_done: list[RunSpec] = []
        self.earlier: dict[str, RunResult] = {}  # what the store held at the start, unless this is a rerun
        self.runs: list[Run] = []
        self.results = Results()  # of `runs`, as far as they have finished
        self.interrupted = False
        self.signal: int | None = None  # that interrupted it
        self._launcher = Launcher(config)
        self._tails: dict[Run, Tail] = {}
        self._failures: list[str] = []

    def execute(self) -> None:
        self._select()
        with self.store.writing():
            if not self.config.getoption("rerun"):
                self.earlier = {result.run_id: result for result in self.store.load()}
            stored = self.earlier.keys() - self.store.unfinished_ids()
            self.already_done = [spec for spec in self.selected if spec.run_id in stored]
            self.runs = [Run(spec, self.store.folder) for spec in self.selected if spec.run_id not in stored]
            self._make_executor()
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
        if self._failures and not self.signal:
            left = len(self.runs) - len(self.results)
            raise ExperimentError(
                f"{self._failures[0]}\nThere is no result yet for {counted(left, 'run')}; the same command goes on"
            )

    def _select(self) -> None:
        with blaming_plugins():
            self.collected = collect_runs(self.config)
            specs = list(self.collected)
            self.hook.cpbenchy_modify_runs(config=self.config, runs=specs)
            by_id: dict[str, RunSpec] = {}
            copies: dict[str, str] = {}  # and their originals
            for spec in specs:
                self._launcher.identify(spec)
                if (first := by_id.setdefault(spec.run_id, spec).instance).name != spec.instance.name:
                    copies[spec.instance.name] = first.name
        for copy, original in islice(copies.items(), _MOST_COPIES_NAMED):
            self.config.note(f"{copy} has the content of {original}, and is left out")
        if len(copies) > _MOST_COPIES_NAMED:
            self.config.note(f"{len(copies)} such copies are left out in all")
        self.selected = list(by_id.values())

    def _make_executor(self) -> None:
        with blaming_plugins():
            self.executor = self.hook.cpbenchy_make_executor(config=self.config)
        if not hasattr(self.executor, "execute"):
            raise UsageError(f"expected an Executor from cpbenchy_make_executor, found {self.executor!r}")

    def _do_runs(self) -> None:
        waiting = deque(self.runs)
        while self._tails or (waiting and not self._failures):
            while waiting and self.executor.has_room() and not (self.signal or self._failures):
                self._start(waiting.popleft())
            if self.signal:
                self.executor.stop()
                # A run that has ended but is not yet checked keeps its outcome for the next session.
                for run in [run for run in self._tails if not run.is_checked and run.outcome()]:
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
        self._tails[run] = Tail(run.events_file)
        self.hook.cpbenchy_run_start(run=run)
        self.executor.start(run)

    def _pass_on_events(self, run: Run) -> None:
        for event in self._tails[run].events():
            if event.kind == "result":
                run.report = event.data
            self.hook.cpbenchy_run_event(run=run, event=event)

    def _finish(self, run: Run, failure: str | None) -> None:
        self._pass_on_events(run)
        del self._tails[run]
        if not (result := run.outcome()):
            return self._failures.append(
                f"{run.spec.solver} on {run.spec.instance.name}: {failure or 'it was stopped'}"
            )
        result.error = result.error or failure
        result.extra |= run.extra
        self.hook.cpbenchy_run_finished(run=run, result=result)
        self.store.append(result)
        run.outcome_file.unlink()
        run.outcome_draft.unlink(missing_ok=True)
        run.env = {}  # 100,000 copies of the environment would add up
        self.results.append(result)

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
