"""The built-in plugin `terminal`: a line for each result, and on a terminal the runs under way."""

from __future__ import annotations

import sys
import time
from collections import Counter, defaultdict
from contextlib import suppress
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from cpbenchy.experiment.executors.contention import is_disturbed
from cpbenchy.plugins.markers import hookimpl
from cpbenchy.support.errors import counted
from cpbenchy.support.tables import printable

if TYPE_CHECKING:
    from cpbenchy.result import RunResult
    from cpbenchy.runs.events import Event
    from cpbenchy.session import Run, Session

_MOST_RUNS_SHOWN = 8


class Terminal:
    live: Any = None
    disturbed = 0  # the runs that other programs have slowed down

    @hookimpl
    def cpbenchy_sessionstart(self, session: Session) -> None:
        self.session, self.started = session, time.monotonic()
        self.left = Counter(run.spec.solver for run in session.runs)
        self.spent: dict[str, tuple[float, int]] = defaultdict(lambda: (0.0, 0))  # seconds and runs, by solver
        self.under_way: dict[Run, str] = {}
        stored = f", and {len(session.already_done)} stored before" if session.already_done else ""
        self.say(f"{counted(len(session.runs), 'run')} with the executor {session.executor.name}{stored}")
        for note in session.config.notes:
            self.say(note)
        if sys.stdout.isatty() and session.runs and not session.executor.is_inline:
            from rich.live import Live

            self.live = Live(get_renderable=self._progress, refresh_per_second=2, transient=True)
            self.live.start()

    @hookimpl
    def cpbenchy_run_start(self, run: Run) -> None:
        self.under_way[run] = ""

    @hookimpl
    def cpbenchy_run_event(self, run: Run, event: Event) -> None:
        objective = event.data.get("objective")
        self.under_way[run] = event.kind if objective is None else f"o {objective}"

    @hookimpl(trylast=True)
    def cpbenchy_run_finished(self, run: Run, result: RunResult) -> None:
        del self.under_way[run]
        seconds, count = self.spent[result.solver]
        self.spent[result.solver] = seconds + result.walltime_s, count + 1
        self.left[result.solver] -= 1
        total = str(len(self.session.runs))
        objective = "" if result.objective is None else f" {result.objective}"
        self.say(
            f"[{len(self.session.results) + 1:{len(total)}}/{total}] {self._name(run)}: "
            f"{result.status}{objective} in {result.walltime_s:.2f} s{f' ({result.error})' if result.error else ''}"
            + ("" if self.live or not self.left.total() else f"; {self._time_left()}")
        )
        if is_disturbed(result.waited_s, result.walltime_s):
            self.disturbed += 1
            if self.disturbed == 1:
                self.say(f"Warning: the machine is busy. That run has waited {result.waited_s:.1f} s for a core")

    @hookimpl(tryfirst=True)
    def cpbenchy_sessionfinish(self, session: Session) -> None:
        if self.live:
            self.live.stop()
        if self.disturbed:
            self.say(
                f"Warning: other programs have slowed down {counted(self.disturbed, 'run')}, whose measurements are "
                "not reliable. Use --rerun when the machine is quiet"
            )
        counts = Counter(result.status for result in session.results)
        summary = ", ".join(f"{count} {status}" for status, count in counts.most_common()) or "no new result"
        ending = "interrupted; the same command goes on" if session.interrupted else "done"
        self.say(f"{summary} in {session.config.getoption('out')}: {ending}")

    def say(self, line: str) -> None:
        with suppress(OSError):  # the experiment goes on without its reader
            print(printable(line), flush=True)

    def _name(self, run: Run) -> str:
        return f"{run.spec.solver} on {self.session.name_of(run.spec.instance)}"

    def _time_left(self) -> str:
        """Each solver goes on as it has, and the machine gets through their seconds as quickly as it has."""
        spent = dict(self.spent)
        if not (seconds := sum(seconds for seconds, _ in spent.values())):
            return "estimating the time left"
        usual = seconds, sum(count for _, count in spent.values())
        to_do = sum(left * spent.get(name, usual)[0] / spent.get(name, usual)[1] for name, left in self.left.items())
        return f"about {timedelta(seconds=round(to_do * (time.monotonic() - self.started) / seconds))} left"

    def _progress(self) -> Any:
        """Called from the display's own thread."""
        from rich.console import Group
        from rich.progress_bar import ProgressBar
        from rich.table import Table
        from rich.text import Text

        done, total, bar = len(self.session.results), len(self.session.runs), Table.grid(padding=(0, 1))
        elapsed = timedelta(seconds=round(time.monotonic() - self.started))
        bar.add_row(ProgressBar(total, done, width=30), Text(f"{done}/{total} in {elapsed}, {self._time_left()}"))
        states = [item for item in self.under_way.copy().items() if item[0] in self.session.under_way]
        runs = sorted(states, key=lambda item: not item[1])[:_MOST_RUNS_SHOWN]
        lines = [printable(f"  {self._name(run)}  {state}") for run, state in runs]
        return Group(bar, *(Text(line, "dim", no_wrap=True) for line in lines))
