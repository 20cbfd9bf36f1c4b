"""The report: its data go into the page as JSON, from which `page.js` draws everything."""

import json
import math
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from plotly.offline import get_plotlyjs

from cpbenchy.checking.checker import COLOUR
from cpbenchy.result import RunResult
from cpbenchy.runs.events import read_events
from cpbenchy.scoring.entrants import task_of
from cpbenchy.scoring.entries import entry_of
from cpbenchy.scoring.ranking import Ranking

_HERE = Path(__file__).parent
_LOG_BYTES_IN_ALL, _MOST_LOG_BYTES, _LEAST_LOG_BYTES = 12 << 20, 20_000, 200
_MOST_POINTS = 60


def page_of(results: Sequence[RunResult], ranking: Ranking, folder: Path) -> str:
    """`folder` has the logs of the results that name none of their own."""
    log_bytes = min(max(_LOG_BYTES_IN_ALL // (2 * len(results) + 1), _LEAST_LOG_BYTES), _MOST_LOG_BYTES)
    tasks = {task: number for number, task in enumerate(dict.fromkeys(map(task_of, results)))}
    runs = [
        _run(result, ranking.labels.instance(result), _logs_of(result, folder), log_bytes)
        | {"solver": ranking.labels.solver(result), "task": tasks[task_of(result)]}
        | ({"status": "wrong", "solved": False, "note": fault} if (fault := ranking.faults.get(result.key)) else {})
        for result in results
    ]
    rows = [row._asdict() | {"score": row.score if math.isfinite(row.score) else None} for row in ranking.rows]
    data = {"title": ranking.title, "ranking": rows, "notes": ranking.notes, "runs": runs}
    parts = {
        "DATA": json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),  # no text can end the element
        "PLOTLY": get_plotlyjs(),
        "STYLE": (_HERE / "page.css").read_text(encoding="utf-8"),
        "SCRIPT": (_HERE / "page.js").read_text(encoding="utf-8"),
    }
    return re.sub(r"@(\w+)@", lambda match: parts[match[1]], (_HERE / "page.html").read_text(encoding="utf-8"))


def _logs_of(result: RunResult, folder: Path) -> str:
    """The common start of the paths of the run's files."""
    own = Path(result.folder or folder)  # or the file of results in it
    return os.path.join(own.parent if own.is_file() else own, "logs", os.path.basename(result.run_id))


def _run(result: RunResult, instance: str, logs: str, log_bytes: int) -> dict[str, Any]:
    entry = entry_of(result, result.sense)
    found = [
        (event.t, event.data.get("objective"))
        for event in read_events(f"{logs}.events.jsonl")
        if event.kind == "solution"
    ]
    points = [(round(t, 3), float(value)) for t, value in found if value is not None and abs(value) < 1e300]
    return {
        "id": result.run_id,
        "instance": instance + ("" if result.seed is None else f" (seed {result.seed})"),
        "status": result.status,
        "solved": result.solved,
        "objective": None if result.objective is None else str(result.objective),  # JavaScript would round it
        "time": round(entry.time_s, 3),
        "limit": entry.limit_s,
        "wall": round(result.walltime_s, 3),
        "cpu": round(result.cputime_s, 3),
        "memory": result.memory_mib and round(result.memory_mib),
        "note": result.error,
        "points": points[: -1 : len(points) // _MOST_POINTS + 1] + points[-1:],
        "output": _ends(f"{logs}.out", log_bytes),
        "log": _ends(f"{logs}.log", log_bytes),
    }


def _ends(path: str, size: int) -> str:
    """The start and the end of a long file."""
    with suppress(OSError), open(path, "rb") as file:
        if (skipped := os.fstat(file.fileno()).st_size - size) <= 0:
            return COLOUR.sub("", file.read().decode(errors="replace"))
        start = file.read(size // 2)
        file.seek(skipped, os.SEEK_CUR)
        both = start + f"\n[... {skipped} bytes ...]\n".encode() + file.read(size)
        return COLOUR.sub("", both.decode(errors="replace"))
    return ""
