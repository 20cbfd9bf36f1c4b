"""PySAT's SAT solvers."""

from typing import Any

import pysolvers

from cpbenchy.engines.clausal import costs_of, values_of
from cpbenchy.engines.encoded import Encoded
from cpbenchy.engines.sat.oracles import add_clauses, created, full_name, is_satisfiable
from cpbenchy.search.shape import CLAUSAL
from cpbenchy.search.task import Task
from cpbenchy.support.errors import EngineError, UsageError

_DEFAULT = "cadical195"
_FOR_ENCODINGS = "kissat404"  # it is stronger on them, but takes no options and can solve only once
_WITH_PROOFS = ("cadical195", "cadical300")


def search(task: Task, variant: str) -> bool:
    """On MaxSAT, this gives other engines a first solution. Alone there, it is the SAT solver inside RC2."""
    instance = Encoded(task, "cnf", CLAUSAL)
    problem, params = instance.problem, instance.params
    is_one_call = instance.encoding and not task.formulation.has_objective and params.keys() <= {"seed"}
    name = full_name(variant or (_FOR_ENCODINGS if is_one_call else _DEFAULT))
    if problem.objective is not None and task.is_alone:
        from cpbenchy.engines.sat import rc2

        return rc2.search(task, variant)
    if instance.encoding and task.formulation.has_objective:
        from cpbenchy.engines.sat.descent import Descent

        return Descent(task, instance, name).run()
    owner = created(name, params)  # deletes the solver when it goes
    solver = owner.solver
    proof = _Proof(solver, name, task.proof, bool(params.get("binary"))) if task.proof else None
    add_clauses(solver, problem.constraints)
    if wishes := costs_of(problem).wishes:
        solver.set_phases(wishes)
    task.ready()
    if is_satisfiable(solver):
        instance.submit(values_of(problem, solver.get_model()))
        return problem.objective is None
    if proof:
        proof.finish()
    return True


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
