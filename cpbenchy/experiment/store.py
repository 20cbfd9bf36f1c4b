"""The results of an output folder: one line of JSON each, in a file that only grows."""

import fcntl
import gc
import json
import mmap
import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from cpbenchy.experiment.reruns import Rerun
from cpbenchy.result import FIELDS, SCHEMA, Results, RunResult
from cpbenchy.runs.events import json_line
from cpbenchy.support.errors import UsageError, writing_to

_LINE_START = b'{"schema": '
_PATIENCE_S = 2.0  # for the processes of a killed session to go


class Store:
    def __init__(self, folder: str | os.PathLike[str]) -> None:
        path = Path(folder).absolute()
        self.folder, self.file = (
            (path.parent, path) if path.suffix.lower() == ".jsonl" else (path, path / "results.jsonl")
        )
        self._descriptor = -1

    def load(self) -> Results:
        """A later result of a run supersedes the earlier ones."""
        was_collecting = gc.isenabled()
        gc.disable()  # which would go through all results so far again and again, and find no garbage
        try:
            return self._load()
        finally:
            if was_collecting:
                gc.enable()

    def _load(self) -> Results:
        sys.set_int_max_str_digits(0)
        try:
            lines = self.file.read_text("utf-8-sig", "replace").split("\n")
        except OSError as error:
            raise UsageError(f"{self.file}: {error.strerror}; `cpbenchy run -o FOLDER` writes it") from None
        by_id: dict[str, RunResult] = {}
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    result = self._result(json.loads(line), number)
                    by_id[result.run_id] = result
            except (ValueError, TypeError, KeyError, RecursionError) as error:
                if number < len(lines):  # the last may be torn, or be written just now
                    print(f"cpbenchy: {self.file}:{number}: skipped, since it is no result: {error}", file=sys.stderr)
        for run_id in Rerun(self.folder).pending(by_id) & by_id.keys():
            by_id[run_id].awaits_rerun = True
        return Results(by_id.values())

    def _result(self, record: dict[str, Any], line: int) -> RunResult:
        if record["schema"] > SCHEMA:
            raise UsageError(f"{self.file}:{line}: the schema {record['schema']} needs a later cpbenchy")
        # With these very strings as keys, Python matches them to the arguments several times faster.
        result = RunResult(**{name: record.pop(name) for name in FIELDS if name in record})
        if record:  # fields that were added by hand, or by another program
            result.extra = record | result.extra
        return result

    def unfinished_ids(self) -> set[str]:
        """Of the runs that have begun and not been stored. If one has an earlier result, that has lost its logs."""
        return {path.stem for path in self.folder.glob("unstored/*")}

    def unstored(self) -> list[tuple[Path, RunResult]]:
        """The results of runs that have ended, each with its file."""
        return [(path, result) for path in self.folder.glob("unstored/*.json") if (result := read_outcome(path))]

    @contextmanager
    def writing(self) -> Iterator[None]:
        """One process at a time. Its forks share the lock, so it lasts until their runs are gone."""
        with writing_to(self.file):
            for name in "logs", "unstored":
                (self.folder / name).mkdir(parents=True, exist_ok=True)
            self._descriptor = os.open(self.file, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o666)
        try:
            with writing_to(self.file):
                self._lock()
                self._end_the_last_line()
            yield
            for name in "unstored", "scratch":
                with suppress(OSError):  # it is not empty
                    (self.folder / name).rmdir()
        finally:
            os.close(self._descriptor)

    def append(self, *results: RunResult) -> None:
        records = ({name: getattr(one, name) for name in FIELDS} | {"extra": _storable(one.extra)} for one in results)
        line = b"".join(map(json_line, records))
        with writing_to(self.file):
            while line:
                line = line[os.write(self._descriptor, line) :]
            os.fsync(self._descriptor)

    def _lock(self) -> None:
        deadline = time.monotonic() + _PATIENCE_S
        while time.monotonic() < deadline:
            with suppress(BlockingIOError):
                return fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            time.sleep(0.05)
        raise UsageError(f"{self.folder}: another cpbenchy is writing there; wait for it, or choose another folder")

    def _end_the_last_line(self) -> None:
        """A torn line is cut off. Its result is still among the unstored ones."""
        if not (size := os.fstat(self._descriptor).st_size):
            return
        with mmap.mmap(self._descriptor, size, access=mmap.ACCESS_READ) as content:
            last = content[content.rfind(b"\n") + 1 :].rpartition(b"\r")[2]
        if last and last.startswith(_LINE_START[: len(last)]) and not _is_json(last):
            os.ftruncate(self._descriptor, size - len(last))
        elif last:
            os.write(self._descriptor, b"\n")


def read_outcome(path: Path) -> RunResult | None:
    try:
        return RunResult(**json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError):
        return None


def _is_json(text: bytes) -> bool:
    with suppress(ValueError):
        return bool(json.loads(text))
    return False


def _storable(extra: dict[str, Any]) -> dict[str, Any]:
    """What a plugin has added must not cost the result."""
    storable = {}
    for key, value in extra.items():
        try:
            storable[str(key)] = json.loads(json_line(value))
        except (TypeError, ValueError):
            storable[str(key)] = repr(value)
    return storable
