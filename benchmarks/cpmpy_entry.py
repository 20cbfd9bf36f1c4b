"""The rival: CPMpy's own reader and OR-Tools, set as in its entry that won XCSP3 2025.

Prints `c solving` once the solver has the whole instance.
"""

import bz2
import gzip
import lzma
import sys
from pathlib import Path

OPENERS = {".lzma": lzma.open, ".xz": lzma.open, ".gz": gzip.open, ".bz2": bz2.open}


def main() -> None:
    path = Path(sys.argv[1])

    import cpmpy
    from cpmpy.tools.io.xcsp3 import load_xcsp3

    with OPENERS.get(path.suffix, open)(path, "rt") as file:
        model = load_xcsp3(file)
    solver = cpmpy.SolverLookup.get("ortools", model)
    print("c solving", flush=True)
    extra = {} if model.has_objective() else {"num_violation_ls": 1}
    solver.solve(num_workers=1, interleave_search=True, use_rins_lns=False, **extra)


if __name__ == "__main__":
    main()
