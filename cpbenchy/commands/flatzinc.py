"""`fzn-cpbenchy`: `cpbenchy solve` behind MiniZinc's standard flags, which clash with its own."""

import argparse

from cpbenchy.commands import solve
from cpbenchy.observers import MiniZincOutput
from cpbenchy.options import count
from cpbenchy.processes.supervisor import Supervisor

# Presolve may drop solutions that are no better than others, but then the search finds another one first.
_FIXED_SEARCH = ("search_branching=FIXED_SEARCH", "keep_all_feasible_solutions_in_presolve=true")


def main(args: list[str], supervisor: Supervisor) -> int:
    supervisor.set_last_words(MiniZincOutput.last_words)
    parser = argparse.ArgumentParser("fzn-cpbenchy", description="Solve a FlatZinc file, as a MiniZinc solver.")
    parser.add_argument("path", metavar="FILE")
    parser.add_argument("-a", action="store_true", help="all solutions; with an objective, each better one")
    parser.add_argument("-i", action="store_true", help="each better solution")
    parser.add_argument("-n", type=int, default=0, metavar="N", help="stop after N solutions")
    parser.add_argument("-f", action="store_true", help="free search: ignore the search annotations")
    parser.add_argument("-p", type=count, default=1, metavar="N", help="cores")
    parser.add_argument("-r", type=int, metavar="N", help="random seed")
    parser.add_argument("-s", action="store_true", help="print statistics")
    parser.add_argument("-t", type=float, metavar="MILLISECONDS", help="wall time limit")
    parser.add_argument("-v", action="store_true", help="log the search on standard error")
    parser.add_argument("--rules", metavar="NAME", help="more settings, as for `cpbenchy solve`")
    flags = parser.parse_args(args)

    params = [*(() if flags.f else _FIXED_SEARCH), *["log_search_progress=true"] * flags.v]
    options = ["--format=flatzinc", f"--cores={flags.p}", *(f"--param=ortools.{param}" for param in params)]
    options += [f"--seed={flags.r}"] * (flags.r is not None) + [f"--time-limit={(flags.t or 0) / 1000}"] * bool(flags.t)
    options += [f"--rules={flags.rules}"] * bool(flags.rules)
    if flags.a or flags.n > 1 or not flags.f:
        options.append("--solver=ortools")  # the one engine that enumerates, and that follows annotations
    return solve.main(
        [*options, "--", flags.path],
        supervisor,
        all_solutions=flags.a or flags.n > 1,
        last_solution_only=not (flags.a or flags.i or flags.n),
        solution_limit=flags.n,
        statistics=flags.s,
    )
