from cpbenchy.observers import CompetitionOutput
from cpbenchy.worker.context import WorkerContext


class PackingOutput(CompetitionOutput):
    """One `v` line, with the bin of each item."""

    name = "packing"
    formats = ("bpp",)

    def solution(self, ctx: WorkerContext) -> list[str]:
        return [" ".join(map(str, ctx.solution.values()))]
