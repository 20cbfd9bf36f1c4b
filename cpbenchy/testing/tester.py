"""A folder with a user's files, in which the real command runs."""

from __future__ import annotations

import os
import re
import signal
import subprocess
import sys
import textwrap
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from cpbenchy.experiment.store import Store
from cpbenchy.result import Results
from cpbenchy.testing.case import Case

_PATIENCE_S = 120


class Outcome(NamedTuple):
    out: str
    err: str
    code: int

    def lines(self, letter: str) -> list[str]:
        """The text of the lines that start with this letter."""
        return re.findall(rf"^{letter} (.*)$", self.out, re.M)

    @property
    def status(self) -> str:
        """The text of the one `s` line. Fails if there is not exactly one, or if a line belongs to no protocol."""
        assert self.out.endswith("\n"), self
        assert all(re.match(r"[csov]( |$)", line) for line in self.out.splitlines()), self
        assert len(self.lines("s")) == 1, self
        return self.lines("s")[0]

    @property
    def objectives(self) -> list[int]:
        return [int(text) for text in self.lines("o")]


class BenchTester:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("CPBENCHY_")}
        self._started: list[subprocess.Popen[str]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._started:
            if process.poll() is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()

    def write(self, name: str, text: str) -> Path:
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    def start(self, *args: object, **settings: Any) -> subprocess.Popen[str]:
        """`cpbenchy ARGS` in the background. A `Case` among them is saved, and stands for its file."""
        words = [
            arg.save(self.folder, f"case{i}").path if isinstance(arg, Case) else str(arg) for i, arg in enumerate(args)
        ]
        settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "start_new_session": True} | settings
        command = [sys.executable, "-P", "-m", "cpbenchy", *words]
        self._started.append(subprocess.Popen(command, cwd=self.folder, env=self.env, text=True, **settings))
        return self._started[-1]

    def command(self, *args: object) -> Outcome:
        return outcome_of(self.start(*args))

    def solve(self, *args: object, stop_after: str | None = None) -> Outcome:
        """With `stop_after`, it gets SIGTERM after the first line that starts with this regular expression."""
        process = self.start("solve", *args)
        so_far = read_until(process, stop_after) if stop_after else ""
        if stop_after:
            process.terminate()
        return outcome_of(process, so_far)

    def run(self, *args: object) -> Results:
        """`cpbenchy run`, which must succeed. Returns all results in the folder `results`."""
        outcome = self.command("run", *args, "--out", "results")
        assert outcome.code == 0, outcome
        return Store(self.folder / "results").load()


def read_until(process: subprocess.Popen[str], start: str) -> str:
    """The output up to the first line with this start."""
    assert process.stdout and process.stderr
    data = b""
    while not re.search(rf"^{start}.*\n".encode(), data, re.M):
        # Past the file object, whose buffer `communicate` would not see.
        more = os.read(process.stdout.fileno(), 1 << 16)
        assert more, data.decode() + process.stderr.read()
        data += more
    return data.decode()


def outcome_of(process: subprocess.Popen[str], read_so_far: str = "") -> Outcome:
    try:
        out, err = process.communicate(timeout=_PATIENCE_S)
    finally:
        process.kill()
    return Outcome(read_so_far + (out or ""), err, process.returncode)
