"""MiniZinc's protocol: each solution in full and closed by a line of dashes, then a verdict."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from cpbenchy.observers.competition import CompetitionOutput
from cpbenchy.plugins.markers import hookimpl
from cpbenchy.support.errors import EngineError

if TYPE_CHECKING:
    from cpbenchy.worker.context import WorkerContext

_VERDICTS = {"unsat": "=====UNSATISFIABLE=====", "error": "=====ERROR====="}


class MiniZincOutput(CompetitionOutput):
    """`fzn-cpbenchy` sets the options `all_solutions`, `last_solution_only`, `solution_limit` and `statistics`."""

    name = "minizinc"
    formats = ("minizinc", "flatzinc")
    last_words = "=====UNKNOWN=====\n"

    def __init__(self) -> None:
        self.shown: set[tuple[Any, ...]] = set()

    @hookimpl
    def cpbenchy_worker_start(self) -> None:
        self.shown = set()  # one object may serve several runs

    def solution(self, ctx: WorkerContext) -> list[str]:
        assert ctx.best
        if ctx.problem and hasattr(ctx.problem.structure, "show"):
            return ctx.problem.structure.show(ctx.best.values(), ctx.best.objective)
        return [f"{name} = {value};" for name, value in (ctx.solution or {}).items()]

    def comments(self, text: str) -> list[str]:
        return [f"% {line}" for line in text.splitlines()]

    def on_solution(self, ctx: WorkerContext, objective: int | None) -> None:
        if not ctx.options.get("last_solution_only"):
            self._show(ctx)

    def answer_at_a_stop(self, ctx: WorkerContext) -> str:
        is_unshown = ctx.options.get("last_solution_only") and not self._ready(ctx).is_final
        return "\n".join([*self.solution(ctx), "----------\n"]) if is_unshown else ""

    def on_finish(self, ctx: WorkerContext) -> None:
        try:
            if ctx.best:
                with self._announcing(ctx):
                    self._show(ctx)
        except EngineError as error:
            ctx.exit_code = 1
            return self.write(ctx, *self.comments(ctx.error or str(error)), _VERDICTS["error"])
        if ctx.options.get("statistics"):
            times = {"initTime": ctx.times.get("parse_s", 0) + ctx.times.get("transform_s", 0)}
            known = times | {
                "solveTime": ctx.times.get("solve_s"),
                "objective": ctx.objective,
                "objectiveBound": ctx.bound,
            }
            lines = [f"%%%mzn-stat: {name}={value}" for name, value in known.items() if value is not None]
            self.write(ctx, *lines, f"%%%mzn-stat: nSolutions={len(self.shown)}", "%%%mzn-stat-end")
        is_complete = ctx.status == "optimal" or (ctx.wants_all_solutions and ctx.incumbent.is_proven)
        if not ctx.best:
            self.write(ctx, *self.comments(ctx.error or ""), _VERDICTS.get(ctx.status, self.last_words.strip()))
        elif is_complete and not self._is_full(ctx):
            self.write(ctx, "==========")
        else:
            self.write(ctx, *self.comments(ctx.error or ""))
        self._confirm(ctx)

    def _is_full(self, ctx: WorkerContext) -> bool:
        return 0 < ctx.options.get("solution_limit", 0) <= len(self.shown)

    def _show(self, ctx: WorkerContext) -> None:
        if not ctx.best or self._is_full(ctx):
            return
        # Solutions can differ in variables that are not shown.
        if (key := (ctx.objective, *(ctx.best.values() if ctx.objective is None else ()))) not in self.shown:
            self.write(ctx, *self.solution(ctx), "----------")
            self.shown.add(key)
        if self._is_full(ctx) and not ctx.terminated:
            ctx.stop("signal")
