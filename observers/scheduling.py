"""Schedules as text and as a picture."""

from __future__ import annotations

import io
import os
from typing import TYPE_CHECKING, Any

from cpbenchy.observer import Observer
from cpbenchy.observers.competition import PlainOutput
from cpbenchy.support.errors import UsageError

if TYPE_CHECKING:
    from cpbenchy.worker.context import WorkerContext

_FORMATS = ("jsplib", "fjsp", "rcpsp")
_MOST_LABELS = 120


class ScheduleOutput(PlainOutput):
    name = "schedule"
    formats = _FORMATS


class GanttChart(Observer):
    """Draws the best schedule, to `path` or to `logs/<run_id>.gantt.png`. The path's extension gives the file type."""

    formats = _FORMATS

    def __init__(self, path: str | None = None) -> None:
        self.path = path

    def on_load(self, ctx: WorkerContext) -> None:
        try:
            from matplotlib.figure import Figure  # now, since it would not fit in the grace period
        except ImportError:
            raise UsageError("GanttChart needs matplotlib: pip install matplotlib") from None
        self.figure = Figure(layout="tight")

    def on_finish(self, ctx: WorkerContext) -> None:
        if ctx.best and ctx.problem and ctx.problem.structure:
            verdict = "optimal" if ctx.status == "optimal" else "not proven optimal"
            axes = self.figure.add_subplot()
            axes.set_title(f"{ctx.spec.instance.name}: makespan {ctx.objective}, {verdict}", parse_math=False)
            _draw(axes, ctx.problem.structure, ctx.best.values())
            path, picture = str(self.path or ctx.artifact("gantt.png")), io.BytesIO()
            self.figure.savefig(picture, format=os.path.splitext(path)[1][1:] or "png", dpi=120)
            with open(path, "wb") as file:
                file.write(picture.getvalue())
            ctx.record("gantt_file", path)


def _draw(axes: Any, project: Any, values: list[int]) -> None:
    """A shop has a row for each machine and a colour for each job. A project has a row for each activity."""
    import numpy as np
    from matplotlib import colormaps
    from matplotlib.collections import PolyCollection
    from matplotlib.ticker import MaxNLocator

    from cpbenchy.scheduling.model import schedule_of

    starts, modes = schedule_of(project, values)
    ends, is_shop = starts + project.durations[modes], project.machines is not None
    rows = project.machines[modes] if is_shop else np.arange(len(starts))
    kinds = np.arange(len(project.job_sizes)).repeat(project.job_sizes) if is_shop else modes - project.first_modes
    corners = np.array([[starts, rows - 0.4], [ends, rows - 0.4], [ends, rows + 0.4], [starts, rows + 0.4]])
    is_small, colours = len(starts) <= _MOST_LABELS, colormaps["tab20"]((2 * kinds + 1 + kinds // 10) % 20)
    bars = PolyCollection(corners.transpose(2, 0, 1), facecolors=colours, edgecolors="0.25", linewidths=0.4 * is_small)
    axes.add_collection(bars)
    for start, end, row, job in zip(starts, ends, rows, kinds, strict=True) if is_shop and is_small else ():
        if end - start > ends.max() / 70:
            axes.text((start + end) / 2, row, job, ha="center", va="center", size=8)
    axes.figure.set_size_inches(11, min(2 + 0.3 * np.ptp(rows), 9))
    axes.set(xlim=(0, max(ends.max(), 1)), ylim=(rows.max() + 0.6, rows.min() - 0.6), xlabel="time")
    axes.set_ylabel("machine (bars are jobs)" if is_shop else "activity")
    axes.yaxis.set_major_locator(MaxNLocator(20, integer=True))
