"""The rival: CPMpy's own readers. OR-Tools is set as in its entry that won XCSP3 2025; CNF gets PySAT, and WCNF RC2.

    cpmpy_entry.py FILE [--format NAME]

Prints `c solving` once the solver has the whole instance, and answers SIGTERM with its best solution.
"""

import bz2
import gzip
import importlib
import lzma
import os
import re
import signal
import sys
import threading
from pathlib import Path
from typing import Any

OPENERS = {".lzma": lzma.open, ".xz": lzma.open, ".gz": gzip.open, ".bz2": bz2.open}
READERS = {".xml": "xcsp3", ".cnf": "dimacs", ".wcnf": "wcnf", ".opb": "opb"}
lines = ["s UNKNOWN"]  # the answer so far
exit_codes: dict[str, int] = {}
printing = threading.Lock()


def solution_lines(reader: str, variables: list[Any], declared: int) -> list[str]:
    values = {variable.name: int(variable.value() or 0) for variable in variables}
    if reader == "xcsp3":
        names, numbers = " ".join(values).replace(",", "]["), " ".join(map(str, values.values()))
        return [f"v <instantiation> <list> {names} </list> <values> {numbers} </values> </instantiation>"]
    if reader == "dimacs":  # its variables are BV0, BV1 and so on
        return [*(f"v {'-' * (not value)}{int(name[2:]) + 1}" for name, value in values.items()), "v 0"]
    if reader == "wcnf":
        count = max([declared, *(int(name[1:]) for name in values)])
        return ["v " + "".join(str(values.get(f"x{number + 1}", 0)) for number in range(count))]
    if reader == "opb":
        return ["v " + " ".join("-" * (not value) + name for name, value in values.items())]
    return [f"v {name} = {value}" for name, value in values.items() if name.startswith("start")]


def answer() -> None:
    with printing:
        print(*lines, sep="\n", flush=True)
        os._exit(exit_codes.get(lines[0], 0))


def main() -> None:
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
    threading.Thread(target=lambda: (signal.sigwait([signal.SIGTERM]), answer()), daemon=True).start()
    path = Path(sys.argv[1])
    suffix = (path.with_suffix("") if path.suffix in OPENERS else path).suffix
    reader = sys.argv[3] if sys.argv[2:] else READERS[suffix]
    name = {"dimacs": "pysat", "wcnf": "rc2"}.get(reader, "ortools")

    import cpmpy
    from cpmpy.transformations.get_variables import get_variables_model

    with OPENERS.get(path.suffix, open)(path, "rt") as file:
        header = re.search(r"^p +wcnf +(\d+)", file.read(100_000), re.MULTILINE)
        file.seek(0)
        model = getattr(importlib.import_module(f"cpmpy.tools.io.{reader}"), f"load_{reader}")(file)
    solver = cpmpy.SolverLookup.get(name, model)
    print("c solving", flush=True)
    variables = get_variables_model(model)
    if reader != "dimacs":
        variables = [one for one in variables if not re.fullmatch(r"[IB]V\d+", one.name)]
    if reader in ("dimacs", "wcnf"):
        exit_codes.update({"s SATISFIABLE": 10, "s UNSATISFIABLE": 20, "s OPTIMUM FOUND": 30})

    def keep(status: str = "SATISFIABLE") -> None:
        found = [f"s {status}", *solution_lines(reader, variables, int(header[1]) if header else 0)]
        with printing:
            lines[:] = found
            if model.has_objective():
                print("o", model.objective_value(), flush=True)

    settings = {"num_workers": 1, "interleave_search": True, "use_rins_lns": False}
    settings |= {"display": keep} if model.has_objective() else {"num_violation_ls": 1}
    if solver.solve(**settings if name == "ortools" else {}):
        keep(
            "OPTIMUM FOUND" if model.has_objective() and solver.status().exitstatus.name == "OPTIMAL" else "SATISFIABLE"
        )
    elif solver.status().exitstatus.name == "UNSATISFIABLE":
        lines[:] = ["s UNSATISFIABLE"]
    answer()


if __name__ == "__main__":
    main()
