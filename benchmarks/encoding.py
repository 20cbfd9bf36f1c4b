"""From an XCSP3 file to clauses in PySAT's CaDiCaL: cpbenchy's encoder against CPMpy's reader and transformations.

Each side runs in a fork that has all its modules, and its CPU time counts. One that passes a limit counts as the time
limit, which understates CPMpy's time. Neither side encodes a bound on the objective. At the end comes the growth of
cpbenchy's time on generated instances.
"""

import math
import multiprocessing
import os
import resource
import signal
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from statistics import geometric_mean
from typing import Any, NamedTuple

import cpmpy
from cpmpy.tools.io.xcsp3 import load_xcsp3
from pysat.solvers import Solver

import cpbenchy
from cpbenchy.encoding import encoded
from cpbenchy.engines.sat.oracles import add_clauses
from cpmpy_entry import OPENERS
from measuring import instances, parser

SOLVER = "cadical195"


class Cost(NamedTuple):
    seconds: float  # from the file until the solver has all clauses
    clauses: int | None = None
    failure: str = ""
    loading_s: float = 0.0  # of our seconds, those in which PySAT takes the finished clauses
    has_objective: bool = False


def ours(path: Path) -> Cost:
    began = time.process_time()
    original = cpbenchy.read(path)
    problem, encoded_at = encoded(original, "cnf").problem, time.process_time()
    solver = Solver(SOLVER)
    add_clauses(solver.solver, problem.constraints)
    now = time.process_time()
    return Cost(now - began, problem.constraint_count(), "", now - encoded_at, original.objective is not None)


def theirs(path: Path) -> Cost:
    began = time.process_time()
    with OPENERS.get(path.suffix, open)(path, "rt") as file:
        model = load_xcsp3(file)
    solver, count = cpmpy.SolverLookup.get(f"pysat:{SOLVER}"), 0
    add_clause = (inner := solver.pysat_solver.solver).add_clause

    def counting(*arguments: Any) -> Any:
        """The solver's own count leaves out the clauses that it has simplified away."""
        nonlocal count
        count += 1
        return add_clause(*arguments)

    inner.add_clause = counting
    solver.add(model.constraints)
    return Cost(time.process_time() - began, count)


def measured(way: Callable[[Path], Cost], path: Path, seconds: float, mebibytes: int) -> Cost:
    def work(pipe: Connection) -> None:
        resource.setrlimit(resource.RLIMIT_AS, (mebibytes << 20, mebibytes << 20))
        signal.setitimer(signal.ITIMER_PROF, seconds)
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        try:
            pipe.send(way(path))
        except (MemoryError, cpbenchy.Unsupported) as error:
            pipe.send(Cost(seconds, failure="memory" if isinstance(error, MemoryError) else "refused"))
        except (Exception, SystemExit) as error:
            pipe.send(Cost(math.nan, failure=type(error).__name__))

    receiver, sender = multiprocessing.Pipe(duplex=False)
    (child := multiprocessing.get_context("fork").Process(target=work, args=(sender,))).start()
    child.join()
    if receiver.poll():
        return receiver.recv()
    return Cost(seconds, failure="timeout") if child.exitcode == -signal.SIGPROF else Cost(math.nan, failure="crash")


def compare(paths: list[Path], seconds: float, mebibytes: int) -> None:
    print("| Instance | Seconds | CPMpy's | Clauses | CPMpy's |")
    pairs = []
    for path in paths:
        pairs.append(pair := [measured(way, path, seconds, mebibytes) for way in (ours, theirs)])
        cells = [f"{cost.seconds:.3f}" for cost in pair] + [cost.failure or f"{cost.clauses:,}" for cost in pair]
        print("", path.name, *cells, "", sep=" | ", flush=True)
    # An error says nothing about speed, and neither does a limit that both sides pass.
    timed = [(a, b) for a, b in pairs if math.isfinite(a.seconds + b.seconds) and not (a.failure and b.failure)]
    counted = [(a, b) for a, b in pairs if a.clauses and b.clauses]
    done = [sum(not cost.failure for cost in side) for side in zip(*pairs, strict=True)]
    print(f"\nOf {len(pairs)} instances, cpbenchy encodes {done[0]} and CPMpy {done[1]}.")
    print(f"CPMpy's time to ours, on {len(timed)}: {geometric_mean(b.seconds / a.seconds for a, b in timed):.1f}")
    print(f"Without our loading: {geometric_mean(b.seconds / (a.seconds - a.loading_s) for a, b in timed):.1f}")
    # We also encode the expressions in an objective, and CPMpy does not.
    for name, some in (
        ("instances", counted),
        ("decision problems", [one for one in counted if not one[0].has_objective]),
    ):
        if ratios := [a.clauses / b.clauses for a, b in some]:
            print(f"Our clauses to CPMpy's, on {len(some)} {name}: {geometric_mean(ratios):.2f}")


def windows(template: str, width: int) -> Callable[[int], str]:
    """The constraint on each so many neighbours in `x`."""
    return lambda size: (
        f"<group> {template} {''.join(f'<args> x[{i}..{i + width - 1}] </args>' for i in range(size - width))} </group>"
    )


_AUTOMATON = "".join(f"(q{state},{value},q{(state + value) % 5})" for state in range(5) for value in range(1, 9))
_TUPLES = "".join(f"({a},{b},{(a * b) % 10})" for a in range(10) for b in range(10))
_LENGTHS = "<lengths> 1 2 3 1 </lengths>"
GROWING: dict[str, Callable[[int], str]] = {
    "all-different": windows("<allDifferent> %... </allDifferent>", 8),
    "sums": windows("<sum> <list> %... </list> <coeffs> 1 2 3 5 </coeffs> <condition> (le,40) </condition> </sum>", 4),
    "one long sum": lambda size: f"<sum> <list> x[] </list> <condition> (eq,{4 * size}) </condition> </sum>",
    "products": windows("<intension> ne(mul(%0,%1),%2) </intension>", 3),
    "maxima": windows("<intension> eq(max(%0,%1,%2),%3) </intension>", 4),
    "tables": windows(f"<extension> <list> %... </list> <supports> {_TUPLES} </supports> </extension>", 3),
    "an automaton": lambda _: (
        f"<regular> <list> x[] </list> <transitions> {_AUTOMATON} </transitions>"
        "<start> q0 </start> <final> q1 </final> </regular>"
    ),
    "no-overlap": windows(f"<noOverlap> <origins> %... </origins> {_LENGTHS} </noOverlap>", 4),
    "cumulative": windows(
        f"<cumulative> <origins> %... </origins> {_LENGTHS} <heights> 2 1 1 3 </heights>"
        "<condition> (le,4) </condition> </cumulative>",
        4,
    ),
}


def growth(folder: Path, mebibytes: int, size: int = 300) -> None:
    print(f"\n| On {size:,} and {10 * size:,} variables | Seconds | Growth of the time | Of the clauses |")
    for name, constraints in GROWING.items():
        costs = []
        for count in size, 10 * size:
            (path := folder / "growing.xml").write_text(
                f'<instance format="XCSP3" type="CSP"> <variables> <array id="x" size="[{count}]"> 0..9 </array>'
                f"</variables> <constraints> {constraints(count)} </constraints> </instance>"
            )
            costs.append(measured(ours, path, 60, mebibytes))
        small, large = costs
        clauses = f"{large.clauses / small.clauses:.1f}" if large.clauses and small.clauses else large.failure
        times = f"{small.seconds:.2f}, {large.seconds:.2f} | {large.seconds / small.seconds:.1f}"
        print(f"| {name} | {times} | {clauses} |", flush=True)


def main() -> None:
    options = parser(__doc__)
    options.add_argument("-t", "--time-limit", type=float, default=3, metavar="SECONDS")
    options.add_argument("-m", "--memory-limit", type=int, default=8192, metavar="MIB")
    options.add_argument("--no-growth", action="store_true")
    args = options.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "first.xml")).write_text(
            '<instance format="XCSP3" type="CSP"><variables><array id="first" size="[3]"> 0..3 </array></variables>'
            "<constraints> <allDifferent> first[] </allDifferent> </constraints> </instance>"
        )
        warnings.simplefilter("ignore")  # CPMpy warns of each model after its first
        for way in ours, theirs:  # which imports their modules
            way(path)
        compare(instances(args), args.time_limit, args.memory_limit)
        if not args.no_growth:
            growth(Path(folder), args.memory_limit)


if __name__ == "__main__":
    main()
