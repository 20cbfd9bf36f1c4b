"""The outputs of the SAT Competition, the MaxSAT Evaluation and the Pseudo-Boolean Competition."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from cpbenchy.observers.competition import CompetitionOutput

if TYPE_CHECKING:
    from collections.abc import Mapping

    from cpbenchy.worker.context import WorkerContext

_WORDS_PER_LINE = 300  # of 11 characters at most for SAT, which allows 4096 in a line


class SATOutput(CompetitionOutput):
    name = "sat"
    formats = ("cnf",)
    exit_codes: ClassVar[Mapping[str, int]] = {"s SATISFIABLE": 10, "s UNSATISFIABLE": 20}
    knows_unsupported = False

    def solution(self, ctx: WorkerContext) -> list[str]:
        assert ctx.best
        return _lines([*(str(number if value else -number) for number, value in enumerate(ctx.best.values(), 1)), "0"])


class MaxSATOutput(CompetitionOutput):
    name = "maxsat"
    formats = ("wcnf",)
    exit_codes: ClassVar[Mapping[str, int]] = {**SATOutput.exit_codes, "s OPTIMUM FOUND": 30}
    knows_unsupported = False

    def solution(self, ctx: WorkerContext) -> list[str]:
        assert ctx.best
        return [bytes(ctx.best.values()).translate(bytes.maketrans(b"\0\1", b"01")).decode()]


class PBOutput(CompetitionOutput):
    name = "pb"
    formats = ("opb", "wbo")

    def solution(self, ctx: WorkerContext) -> list[str]:
        assert ctx.best
        pairs = zip(ctx.best.names(), ctx.best.values(), strict=True)
        return _lines([name if value else "-" + name for name, value in pairs]) or [""]


def _lines(words: list[str]) -> list[str]:
    return [" ".join(words[start : start + _WORDS_PER_LINE]) for start in range(0, len(words), _WORDS_PER_LINE)]
