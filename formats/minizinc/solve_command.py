"""`fzn-cpbenchy`: `cpbenchy solve` behind MiniZinc's standard flags, which clash with its own."""

import argparse

from cpbenchy.commands import solve
from cpbenchy.config.options import count
from cpbenchy.processes.supervisor import Supervisor
from cpbenchy.registry.formats import FORMATS
from cpbenchy.support.importing import imported


def main(args: list[str], supervisor: Supervisor) -> int:
    supervisor.set_last_words(imported(FORMATS["flatzinc"].output).last_words)
    parser = argparse.ArgumentParser("fzn-cpbenchy", description="Solve a FlatZinc file, as a MiniZinc solver.")
    parser.add_argument("path", metavar="FILE")
    parser.add_argument("-a", action="store_true", help="all solutions; with an objective, each better one")
    parser.add_argument("-i", action="store_true", help="each better solution")
    parser.add_argument("-n", type=int, default=0, metavar="N", help="stop after N solutions")
    parser.add_argument("-f", action="store_true", help="free search: ignore the search annotations")
    parser.add_argument("-p", type=count, default=1, metavar="N", help="cores; more than one implies -f")
    parser.add_argument("-r", type=int, metavar="N", help="random seed")
    parser.add_argument("-s", action="store_true", help="print statistics")
    parser.add_argument("-t", type=float, metavar="MILLISECONDS", help="wall time limit")
    parser.add_argument("-v", action="store_true", help="log the search on standard error")
    parser.add_argument("--memory-limit", metavar="MIB", help="memory of all processes")
    parser.add_argument("--rules", metavar="NAME", help="more settings, as for `cpbenchy solve`")
    flags = parser.parse_args(args)

    # Without `-p` MiniZinc means one core, whatever the rules say. All other settings of the rules stand.
    options = ["--format=flatzinc", f"--cores={flags.p}"]
    seconds = flags.t / 1000 if flags.t else None
    given = {"seed": flags.r, "time-limit": seconds, "memory-limit": flags.memory_limit, "rules": flags.rules}
    options += [f"--{name}={value}" for name, value in given.items() if value is not None]
    return solve.main(
        [*options, "--", flags.path],
        supervisor,
        fixed_search=not flags.f and flags.p == 1,
        all_solutions=flags.a or flags.n > 1,
        last_solution_only=not (flags.a or flags.i or flags.n),
        solution_limit=flags.n,
        statistics=flags.s,
        log_search=flags.v,
    )
