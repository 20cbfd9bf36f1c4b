"""PySAT's SAT solvers."""

from collections import deque
from typing import Any

import pysolvers
from pysat.solvers import Solver

from cpbenchy.engines.clausal import clause_blocks, costs_of, values_of
from cpbenchy.engines.sat.oracles import full_name, is_satisfiable
from cpbenchy.search.task import Task
from cpbenchy.support.errors import EngineError, UsageError

_DEFAULT = "cadical195"
_WITH_PROOFS = ("cadical195", "cadical300")


def search(task: Task, variant: str) -> bool:
    """With an objective, this gives other engines a first solution. Alone, it is the SAT solver inside RC2."""
    problem, params = task.problem, task.params
    if problem.objective is not None and task.is_alone:
        from cpbenchy.engines.sat import rc2

        return rc2.search(task, variant)
    name = full_name(variant or _DEFAULT)
    owner = Solver(name)  # deletes the solver when it goes
    solver = owner.solver
    _configure(solver, name, params)
    proof = _Proof(solver, name, task.proof, bool(params.get("binary"))) if task.proof else None
    for clauses in clause_blocks(problem):
        deque(map(solver.add_clause, clauses), maxlen=0)
    if wishes := costs_of(problem).wishes:
        solver.set_phases(wishes)
    task.ready()
    if is_satisfiable(solver):
        task.submit(values_of(problem, solver.get_model()))
        return problem.objective is None
    if proof:
        proof.finish()
    return True


def _configure(solver: Any, name: str, params: dict[str, Any]) -> None:
    if name in ("cadical153", *_WITH_PROOFS):
        if wrong := [key for key, value in params.items() if not isinstance(value, int)]:
            raise UsageError(f"expected an integer for CaDiCaL's option {wrong[0]}, found {params[wrong[0]]!r}")
        solver.configure({key: int(value) for key, value in params.items()})
    elif params.keys() - {"seed"}:
        raise UsageError(f"{name} takes no parameters; of PySAT's solvers, only CaDiCaL does")


class _Proof:
    """CaDiCaL writes DRAT straight to the file. PySAT's own `with_proof` would bring it all into memory."""

    def __init__(self, solver: Any, name: str, path: str, is_binary: bool) -> None:
        if name not in _WITH_PROOFS:
            raise UsageError(f"{name} cannot write a proof here; use -s pysat:{' or pysat:'.join(_WITH_PROOFS)}")
        try:
            self.file = open(path, "w+b", buffering=0)  # noqa: SIM115
        except OSError as error:
            raise UsageError(f"{path}: cannot write the proof: {error.strerror}") from None
        solver.configure({"binary": int(is_binary)})
        self.empty_clause = b"a\0" if is_binary else b"0\n"
        self.stream = getattr(pysolvers, f"{name}_tracepr")(solver.cadical, self.file)

    def finish(self) -> None:
        pysolvers.flushpr(self.stream)
        try:
            # CaDiCaL leaves out the empty clause if the formula has it, and ignores a full disk. This does neither.
            self.file.write(self.empty_clause)
            self.file.close()
        except OSError as error:
            raise EngineError(f"{self.file.name}: cannot write the proof: {error.strerror}") from None
