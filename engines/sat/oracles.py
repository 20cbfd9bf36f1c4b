"""Naming and calling PySAT's SAT solvers, alone or inside RC2."""

from collections import deque
from collections.abc import Iterable
from typing import Any

from pysat.solvers import NoSuchSolverError, Solver, SolverNames

from cpbenchy.engines.clausal import clause_blocks
from cpbenchy.problem.constraints import Constraint
from cpbenchy.support.errors import EngineError, UsageError


def created(name: str, params: dict[str, Any]) -> Any:
    solver = Solver(name)
    if name in ("cadical153", "cadical195", "cadical300"):
        if wrong := [key for key, value in params.items() if not isinstance(value, int)]:
            raise UsageError(f"expected an integer for CaDiCaL's option {wrong[0]}, found {params[wrong[0]]!r}")
        solver.solver.configure({key: int(value) for key, value in params.items()})
    elif params.keys() - {"seed"}:
        raise UsageError(f"{name} takes no parameters; of PySAT's solvers, only CaDiCaL does")
    return solver


def add_clauses(solver: Any, constraints: Iterable[Constraint]) -> None:
    for clauses in clause_blocks(constraints):
        deque(map(solver.add_clause, clauses), maxlen=0)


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
