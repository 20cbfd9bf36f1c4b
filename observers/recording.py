"""Observers that keep something of a run."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cpbenchy.observer import Observer

if TYPE_CHECKING:
    from cpbenchy.worker.context import WorkerContext


class SaveSolution(Observer):
    """Writes the best solution as a JSON object of names and values, to `path` or `logs/<run_id>.solution.json`."""

    def __init__(self, path: str | None = None) -> None:
        self.path = path

    def on_finish(self, ctx: WorkerContext) -> None:
        import json

        if ctx.solution is not None:
            path, text = self.path or ctx.artifact("solution.json"), json.dumps(ctx.solution)
            with open(path, "w", encoding="utf-8") as file:
                file.write(text + "\n")
            ctx.record("solution_file", str(path))


class ModelSize(Observer):
    """Records how many variables and constraints the solver got, auxiliary ones included."""

    def solver_args(self, ctx: WorkerContext) -> None:
        if ctx.problem is None or ctx.model_is_taken:
            variables, constraints = len(ctx.reader.variables), len(ctx.reader.constraints)
        else:
            variables, constraints = ctx.problem.variable_count - 1, ctx.problem.constraint_count()
        ctx.record("variables", variables)
        ctx.record("constraints", constraints)
