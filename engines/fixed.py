"""Fixed search, and listing all solutions: the two requests that only some engines can serve."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cpbenchy.worker.context import WorkerContext

ONLY_FOR_FIXED_SEARCH = ("dfs",)
PARAMETERS: dict[str, dict[str, object]] = {"ortools": {"search_branching": "FIXED_SEARCH", "num_workers": 1}}


def is_fixed_search(ctx: WorkerContext) -> bool:
    """`fzn-cpbenchy` sets the option, since there MiniZinc's flags decide."""
    is_asked = ctx.options.get("fixed_search", ctx.spec.solver.lower() == "fixed")
    return bool(is_asked and ctx.problem and ctx.problem.search)


def solver_for(ctx: WorkerContext) -> str:
    """The solver that the user has named, unless the run asks for something that it cannot do."""
    name, problem = ctx.spec.solver.lower(), ctx.problem
    if problem and not ctx.model_is_taken and name != "dfs":
        lists_all = ctx.options.get("all_solutions") and problem.objective is None
        if is_fixed_search(ctx):
            from cpbenchy.engines.cpsat.strategies import Strategies
            from cpbenchy.problem.search import is_static

            if all(map(is_static, problem.search)):
                return "ortools"
            # `dfs` starts, since it propagates as a plain solver would. CP-SAT learns, which pays on hard instances.
            return "dfs+ortools" if not lists_all and Strategies(problem).are_exact else "dfs"
        if lists_all:
            return "ortools"
    elif ctx.model_is_taken and is_fixed_search(ctx):
        print("cpbenchy: warning: a plugin uses the CPMpy model, so search annotations are ignored", file=sys.stderr)
    return "auto" if name == "fixed" else name
