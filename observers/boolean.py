"""The outputs of the SAT Competition, the MaxSAT Evaluation and the Pseudo-Boolean Competition."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from cpbenchy.observers.competition import CompetitionOutput

if TYPE_CHECKING:
    from collections.abc import Mapping

    from cpbenchy.worker.context import WorkerContext


class SATOutput(CompetitionOutput):
    name = "sat"
    formats = ("cnf",)
    exit_codes: ClassVar[Mapping[str, int]] = {"s SATISFIABLE": 10, "s UNSATISFIABLE": 20}
    knows_unsupported = False

    def solution(self, ctx: WorkerContext) -> list[str]:
        assert ctx.best
        import numpy as np

        from cpbenchy.observers.literals import literal_lines

        truths = ctx.best.numbers()
        *lines, last = literal_lines([("", np.arange(1, len(truths) + 1))], truths) or [""]
        return [*lines, f"{last} 0".lstrip()]


class MaxSATOutput(CompetitionOutput):
    name = "maxsat"
    formats = ("wcnf",)
    exit_codes: ClassVar[Mapping[str, int]] = {**SATOutput.exit_codes, "s OPTIMUM FOUND": 30}
    knows_unsupported = False

    def solution(self, ctx: WorkerContext) -> list[str]:
        assert ctx.best
        return [(ctx.best.numbers() + ord("0")).astype("uint8").tobytes().decode()]


class PBOutput(CompetitionOutput):
    name = "pb"
    formats = ("opb", "wbo")

    def solution(self, ctx: WorkerContext) -> list[str]:
        assert ctx.best
        from cpbenchy.observers.literals import literal_lines

        return literal_lines(ctx.best.name_runs(), ctx.best.numbers()) or [""]
