"""Slurm job arrays. Each task does a batch of runs, and needs no parent to be alive."""

from __future__ import annotations

import json
import math
import os
import pickle
import re
import shlex
import shutil
import signal
import sys
import time
import uuid
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cpbenchy.experiment.executors.base import Ended, Executor, SessionState
from cpbenchy.experiment.executors.slurm_site import Site, call, minutes_of, tasks_alive
from cpbenchy.experiment.executors.slurm_task import done_marker
from cpbenchy.support.errors import ExperimentError, UsageError, writing_to

if TYPE_CHECKING:
    from cpbenchy.experiment.run import Run

_BATCH_S = 600  # schedulers cope badly with many short tasks
_OVERHEAD_S = 2
_CHECKING_S, _CHECKING_MIB = 60, 1024
_STARTING_MINUTES = 5
_TOO_MANY = re.compile(r"MaxSubmit|GrpSubmit|temporarily")  # sbatch's words for a limit on the jobs in the queue
_LONGEST_POLL_S = 30
_FILE_DELAY_POLLS = 3  # a shared file system shows new files late


class SlurmExecutor(Executor):
    name = "slurm"

    def open(self, session: SessionState) -> None:
        if not shutil.which("sbatch"):
            raise UsageError("--executor slurm needs Slurm's programs, and sbatch is not on the PATH")
        if not all(run.spec.limits.longest_walltime_s for run in session.runs):
            raise UsageError("--executor slurm needs a time limit")
        self._session = session
        self._folder = session.store.folder / "slurm"
        self._unsent: list[Run] = []
        self._held: list[list[Run]] = []  # the batches for which the queue has no room yet
        self._last_array: str | None = None
        self._ended: Ended = []
        self._batches: dict[str, list[Run]] = {}  # by task, the runs that have not ended
        self._absences: dict[str, int] = {}
        self._opened, self._next_poll = time.monotonic(), 0.0
        self._earlier = self._tasks_of_earlier_sessions()
        self._own = {key.replace("_", "-"): value for key, value in session.config.getoption("slurm")}
        partition = self._own.get("partition", os.environ.get("SBATCH_PARTITION"))
        self._site = Site.ask(partition and str(partition))
        if (jobs := session.config.getoption("jobs")) and not self._site.largest_array:
            self._site = self._site._replace(most_tasks=min(self._site.most_tasks, jobs))

    def has_room(self) -> bool:
        return True

    def prepare(self, run: Run) -> None:
        if run.run_id not in self._earlier:
            self._forget_earlier_attempts(run)

    def start(self, run: Run) -> None:
        if task := self._earlier.get(run.run_id):
            self._batches.setdefault(task, []).append(run)
        elif run.outcome() and done_marker(run).exists():  # it has ended while no session was there
            self._ended.append((run, None))
        else:
            self._unsent.append(run)

    def under_way(self) -> list[Run]:
        return [runs[0] for runs in self._batches.values()]

    def wait(self) -> Ended:
        if self._unsent:
            self._make_batches()
        # Waiting for half the room gives few and large arrays.
        if self._held and len(self._batches) < self._site.most_tasks / (2 if self._site.largest_array else 1):
            self._submit()
        else:
            time.sleep(0.2 if len(self._batches) < 50 else 2)
        if time.monotonic() >= self._next_poll and (alive := tasks_alive()) is not None:
            self._next_poll = time.monotonic() + min(1 + (time.monotonic() - self._opened) / 20, _LONGEST_POLL_S)
            self._absences = {task: self._absences.get(task, 0) + 1 for task in self._batches if task not in alive}
        ended, self._ended = self._ended, []
        for task, runs in list(self._batches.items()):
            is_gone = self._absences.get(task, 0) >= _FILE_DELAY_POLLS
            while runs and (is_gone or done_marker(runs[0]).exists()):
                failure = ExperimentError(f"Slurm's task {task} ended early; its log is in {self._folder}")
                ended.append((runs[0], None if done_marker(runs[0]).exists() else failure))
                del runs[0]
            if not runs:
                del self._batches[task]
        if not self._batches and (failures := [failure for _, failure in ended if failure]):
            # The user may have cancelled all tasks, and then wants no more.
            ended += [(run, failures[0]) for batch in self._held for run in batch]
            self._held.clear()
        return ended

    def stop(self) -> None:
        """Only Ctrl-C cancels the tasks. Any other signal may just be the end of the user's shell."""
        if self._batches and self._session.signal == signal.SIGINT:
            call("scancel", *self._batches)
            self._batches.clear()

    def close(self) -> None:
        if hasattr(self, "_earlier"):
            self.stop()

    def _tasks_of_earlier_sessions(self) -> dict[str, str]:
        """By run, the tasks that Slurm still has."""
        records = sorted(self._folder.glob("array-*.json"), key=os.path.getmtime)
        if (alive := tasks_alive()) is None:
            raise UsageError("Slurm does not answer: squeue has failed")
        batches = {task: ids for path in records for task, ids in json.loads(path.read_bytes()).items()}
        return {run_id: task for task, ids in batches.items() if task in alive for run_id in ids}

    def _make_batches(self) -> None:
        runs, self._unsent, option = self._unsent, [], self._session.config.getoption
        longest_s = max(_longest_s(run) for run in runs)
        size = max(min(int(_BATCH_S / longest_s), math.ceil(len(runs) / (option("jobs") or 1))), 1)
        own, each_minutes = self._own, (longest_s + _CHECKING_S) / 60
        most_minutes = minutes_of(str(own["time"])) if "time" in own else self._site.longest_minutes
        if longest_s / 60 > most_minutes:  # Slurm would kill each task, or never start it
            raise UsageError(
                f"a run can take {longest_s:.0f} s, but a task may last only {most_minutes * 60:.0f} s; "
                "choose another limit, or use --slurm partition=NAME or --slurm time=MINUTES"
            )
        size = max(int(min(size, (most_minutes - _STARTING_MINUTES) / each_minutes)), 1)
        settings = {
            "job-name": "cpbenchy",
            "time": math.ceil(min(size * each_minutes + _STARTING_MINUTES, most_minutes)),
            "ntasks": 1,
            "cpus-per-task": max(run.spec.cores for run in runs),
            "requeue": True,
            "export": "ALL",
            "output": _log_pattern(self._folder, bool(self._site.largest_array)),
            "open-mode": "append",
        }
        memory_mib = max(run.spec.limits.memory_mib or 0 for run in runs)
        if memory_mib and "mem-per-cpu" not in own:  # sbatch refuses the two together
            settings["mem"] = f"{math.ceil(memory_mib) + _CHECKING_MIB}M"
        self._settings = settings | own
        self._held += [runs[start : start + size] for start in range(0, len(runs), size)]

    def _submit(self) -> None:
        """As many tasks as the site takes now."""
        jobs = self._session.config.getoption("jobs")
        while self._held and (room := self._site.most_tasks - len(self._batches)) > 0:
            part, settings = self._held[: min(room, self._site.largest_array or 1)], dict(self._settings)
            if self._site.largest_array:
                settings = {"array": f"0-{len(part) - 1}%{jobs or len(part)}"} | settings
                if jobs and any(task.startswith(f"{self._last_array}_") for task in self._batches):
                    settings["dependency"] = f"afterany:{self._last_array}"  # Slurm caps each array by itself
            if self._submit_array(settings, part):
                del self._held[: len(part)]
            else:  # such a limit may be in the accounting database, which users cannot always read
                self._site = self._site._replace(most_tasks=len(self._batches) + len(part) // 2)

    def _submit_array(self, settings: dict[str, Any], batches: list[list[Run]]) -> bool:
        """Returns False if fewer tasks may succeed.

        Settings go on the command line, since the user's SBATCH_ variables would override those in a script.
        """
        stem = self._folder / uuid.uuid4().hex
        with writing_to(self._folder):
            self._folder.mkdir(exist_ok=True)
            for number, batch in enumerate(batches):
                Path(f"{stem}-{number}.pickle").write_bytes(pickle.dumps(list(map(_for_the_node, batch))))
                for run in batch:
                    done_marker(run).unlink(missing_ok=True)
        task = shlex.join([sys.executable, "-P", "-m", "cpbenchy.experiment.executors.slurm_task", str(stem)])
        given = {key: value for key, value in settings.items() if value is not False}
        flags = [f"--{key}" if value is True else f"--{key}={value}" for key, value in given.items()]
        done = call("sbatch", "--parsable", *flags, f"--wrap=cd {shlex.quote(os.getcwd())} && exec {task}")
        if done.returncode or not done.stdout.strip():
            for path in self._folder.glob(f"{stem.name}-*.pickle"):
                path.unlink()
            if _TOO_MANY.search(done.stderr) and len(self._batches) + len(batches) > 1:
                return False
            raise ExperimentError(f"Slurm refuses the tasks: {done.stderr.strip()}")
        array = self._last_array = done.stdout.split()[-1].partition(";")[0]
        tasks = {f"{array}_{number}" if "array" in settings else array: batch for number, batch in enumerate(batches)}
        self._batches |= tasks
        with writing_to(path := self._folder / f"array-{array}.json"):
            draft = path.with_suffix(".tmp")
            draft.write_text(json.dumps({task: [run.run_id for run in batch] for task, batch in tasks.items()}))
            draft.replace(path)
        return True


def _longest_s(run: Run) -> float:
    return (run.spec.limits.longest_walltime_s or 0) + run.grace_s + _OVERHEAD_S


def _for_the_node(run: Run) -> Run:
    """Slurm passes on the environment by itself, and its secrets belong in no file."""
    own = {name: value for name, value in run.env.items() if os.environ.get(name) != value}
    return replace(run, env=own, extra={})  # plugins may keep objects there that the node cannot import


def _log_pattern(folder: Path, is_array: bool) -> str:
    """To Slurm a `%` starts a placeholder, unless there is a backslash anywhere. Then the tasks share one log."""
    if "\\" in str(folder):
        return str(folder / "tasks.log").replace("\\", "\\\\")
    return str(folder).replace("%", "%%") + ("/%A_%a.log" if is_array else "/%j.log")
