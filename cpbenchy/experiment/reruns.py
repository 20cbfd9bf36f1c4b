"""The runs of a `--rerun`, kept in a file until all are done, so that an interrupted one can be taken up."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from cpbenchy.result import RunResult
from cpbenchy.support.errors import UsageError, writing_to


class Rerun:
    def __init__(self, folder: Path) -> None:
        self.file = folder / "rerun.json"
        try:
            self.old: dict[str, str | None] = json.loads(self.file.read_bytes())  # by run, the result to replace
        except (FileNotFoundError, NotADirectoryError):
            self.old = {}
        except (OSError, ValueError) as error:
            raise UsageError(f"{self.file}: expected the runs of an unfinished --rerun: {error}") from None

    def pending(self, results: Mapping[str, RunResult]) -> set[str]:
        return {run_id for run_id, old in self.old.items() if _mark(results.get(run_id)) == old}

    def add(self, run_ids: Iterable[str], results: Mapping[str, RunResult]) -> set[str]:
        """Returns those that are new to it. If some are still pending, those that it has done are left as they are."""
        added = set(run_ids)
        if added & self.pending(results):
            added -= self.old.keys()
        self.old |= {run_id: _mark(results.get(run_id)) for run_id in added}
        with writing_to(self.file):
            (draft := self.file.with_suffix(".tmp")).write_text(json.dumps(self.old))
            draft.replace(self.file)
        return added

    def end_if_done(self, results: Mapping[str, RunResult]) -> None:
        if not self.pending(results):
            self.file.unlink(missing_ok=True)


def _mark(result: RunResult | None) -> str | None:
    """It tells one attempt from another, and stays when a result is checked again."""
    return f"{result.started} {result.walltime_s}" if result else None
