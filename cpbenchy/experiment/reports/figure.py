"""The cactus plot as a figure for a paper."""

from collections.abc import Sequence
from itertools import cycle
from pathlib import Path

from cpbenchy.result import RunResult
from cpbenchy.scoring.entries import entry_of
from cpbenchy.scoring.ranking import Ranking
from cpbenchy.support.errors import UsageError
from cpbenchy.support.tables import printable

SUFFIXES = (".pdf", ".svg", ".png")


def write_cactus(results: Sequence[RunResult], ranking: Ranking, path: Path) -> None:
    try:
        from matplotlib import rc_context
        from matplotlib.figure import Figure
        from matplotlib.ticker import MaxNLocator
    except ImportError:
        raise UsageError("a figure needs matplotlib: pip install matplotlib") from None
    names = list(map(ranking.labels.solver, results))
    times: dict[str, list[float]] = {name: [] for name in names}
    for name, result in zip(names, results, strict=True):
        if result.solved and result.key not in ranking.faults:
            times[name].append(max(entry_of(result, result.sense).time_s, 0.001))
    # Names are no formulas, and publishers refuse the default kind of font.
    with rc_context({"text.parse_math": False, "pdf.fonttype": 42, "svg.fonttype": "none"}):
        axes = Figure((5, 3.4), layout="constrained").add_subplot(xscale="log", xlabel="seconds", ylabel="solved")
        curves = [
            axes.step(sorted(own), range(1, len(own) + 1), where="post", marker=marker, markersize=4, markevery=0.05)[0]
            for own, marker in zip(times.values(), cycle("os^Dvx+"))
        ]
        axes.legend(curves, map(printable, times))
        axes.set_ylim(bottom=0)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(lambda x, _: f"{x:g}" if f"{x:e}"[0] in "25" else "")
        axes.yaxis.set_major_locator(MaxNLocator(integer=True))
        axes.figure.savefig(path, dpi=300)
