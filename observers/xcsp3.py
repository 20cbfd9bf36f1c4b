"""The output of the XCSP3 competition."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cpbenchy.observers.competition import CompetitionOutput

if TYPE_CHECKING:
    from cpbenchy.worker.context import WorkerContext


class XCSP3Output(CompetitionOutput):
    name = "xcsp3"
    formats = ("xcsp3",)

    def solution(self, ctx: WorkerContext) -> list[str]:
        assert ctx.best
        names = " ".join(ctx.best.names()).replace(",", "][")  # a Loader's CPMpy arrays are named like x[0,1]
        values = " ".join(map(str, ctx.best.values()))
        return ["<instantiation>", f"<list> {names} </list>", f"<values> {values} </values>", "</instantiation>"]
