"""Naming and calling PySAT's SAT solvers, alone or inside RC2."""

from typing import Any

from pysat.solvers import NoSuchSolverError, Solver, SolverNames

from cpbenchy.support.errors import EngineError, UsageError


def is_satisfiable(solver: Any) -> bool:
    if (status := solver.solve()) is None:
        raise EngineError("the SAT solver gave up")
    return bool(status)


def full_name(name: str) -> str:
    names = {full: aliases for full, aliases in vars(SolverNames).items() if isinstance(aliases, tuple)}
    for full, aliases in names.items():
        if name in (full, *aliases):
            try:
                Solver(aliases[0])
            except (NoSuchSolverError, AssertionError, ImportError) as error:
                raise UsageError(f"PySAT cannot create {name}: {error}") from None
            return aliases[-1] if full not in aliases else full
    raise UsageError(f"pysat has no solver {name!r}; its solvers are: {', '.join(names)}")
