"""The rival: CPMpy's own readers. OR-Tools is set as in its entry that won XCSP3 2025; CNF gets PySAT, and WCNF RC2.

Prints `c solving` once the solver has the whole instance. With `--format`, it reads a scheduling instance and prints
an `o` line for each schedule.
"""

import bz2
import gzip
import importlib
import lzma
import sys
from pathlib import Path

OPENERS = {".lzma": lzma.open, ".xz": lzma.open, ".gz": gzip.open, ".bz2": bz2.open}
READERS_AND_SOLVERS = {
    ".xml": ("xcsp3", "ortools"),
    ".cnf": ("dimacs", "pysat"),
    ".wcnf": ("wcnf", "rc2"),
    ".opb": ("opb", "ortools"),
}


def main() -> None:
    path = Path(sys.argv[1])
    suffix = (path.with_suffix("") if path.suffix in OPENERS else path).suffix
    reader, name = (sys.argv[3], "ortools") if sys.argv[2:] else READERS_AND_SOLVERS[suffix]

    import cpmpy

    with OPENERS.get(path.suffix, open)(path, "rt") as file:
        model = getattr(importlib.import_module(f"cpmpy.tools.io.{reader}"), f"load_{reader}")(file)
    solver = cpmpy.SolverLookup.get(name, model)
    print("c solving", flush=True)
    settings = {"num_workers": 1, "interleave_search": True, "use_rins_lns": False}
    settings |= {} if model.has_objective() else {"num_violation_ls": 1}
    settings |= {"display": lambda: print("o", model.objective_value(), flush=True)} if sys.argv[2:] else {}
    solver.solve(**settings if name == "ortools" else {})


if __name__ == "__main__":
    main()
