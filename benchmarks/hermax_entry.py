"""One of hermax's MaxSAT engines as an anytime entry, through its own interface.

hermax_entry.py ENGINE FILE SECONDS
"""

import signal
import sys
import time

from hermax import incremental
from hermax.non_incremental import incomplete
from pysat.formula import WCNF


def main() -> None:
    name, path, deadline = sys.argv[1], sys.argv[2], time.monotonic() + float(sys.argv[3]) - 0.5
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    formula = WCNF(from_file=path)
    solver = (getattr(incomplete, name, None) or getattr(incremental, name))(formula)
    if name == "UWrMaxSAT":  # it takes no time limit
        solver.set_terminate(lambda: time.monotonic() > deadline)
    if not solver.solve(time_limit=None if name == "UWrMaxSAT" else deadline - time.monotonic()):
        return print("s UNKNOWN")
    true = set(solver.get_model())
    print(
        "o", sum(weight for clause, weight in zip(formula.soft, formula.wght, strict=True) if true.isdisjoint(clause))
    )
    print("s SATISFIABLE\nv", "".join(str(int(variable in true)) for variable in range(1, formula.nv + 1)))
    sys.exit(10)


if __name__ == "__main__":
    main()
