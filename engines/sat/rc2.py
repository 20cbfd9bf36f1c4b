"""PySAT's core-guided MaxSAT solver RC2, made to report its solutions and bounds on the way."""

import inspect
from itertools import chain
from typing import Any

from pysat.examples.rc2 import RC2, RC2Stratified
from pysat.formula import WCNF

from cpbenchy.engines.clausal import clause_blocks, costs_of, values_of
from cpbenchy.engines.encoded import Encoded
from cpbenchy.engines.sat.oracles import full_name, is_satisfiable
from cpbenchy.search.shape import CLAUSAL
from cpbenchy.search.task import Task
from cpbenchy.support.errors import UsageError, did_you_mean

_SETTINGS = {"adapt": True, "exhaust": True, "minz": True}  # those of RC2's entries in the MaxSAT Evaluation


def search(task: Task, variant: str) -> bool:
    instance = Encoded(task, "wcnf", CLAUSAL)
    problem, params = instance.problem, instance.params
    costs = costs_of(problem)
    kind = RC2Stratified if len(set(costs.weights)) > 1 else RC2

    class Reporting(kind):  # type: ignore[misc, valid-type]
        def compute_(self) -> Any:
            """Called once for each stratum of weights."""
            if found := super().compute_():
                self.report()
            return found

        def report(self) -> None:
            """With `process`, the oracle lacks the variables that were eliminated."""
            model = self.oracle.get_model() or []
            instance.submit(values_of(problem, self.processor.restore(model) if self.processor else model))

        def process_core(self) -> None:
            super().process_core()
            task.report_bound(costs.objective(self.cost))

    oracle = full_name(variant or "glucose3")
    if oracle.startswith("kissat"):
        raise UsageError(f"{oracle} has no assumptions, and so cannot optimise")
    known = inspect.signature(RC2Stratified).parameters
    if unknown := params.keys() - {"seed", *known}:
        raise UsageError(f"RC2 has no parameter {min(unknown)!r}{did_you_mean(min(unknown), known)}")
    formula = WCNF()
    formula.nv, formula.hard = problem.variable_count - 1, chain.from_iterable(clause_blocks(problem.constraints))
    formula.soft, formula.wght = [[wish] for wish in costs.wishes], costs.weights
    own = {key: value for key, value in params.items() if key in inspect.signature(kind).parameters}
    solver = Reporting(formula, **{"solver": oracle} | _SETTINGS | own)
    task.ready()
    if task.start is None:
        solver.oracle.set_phases(costs.wishes)
        if not is_satisfiable(solver.oracle):
            return True
        solver.report()
    model = solver.compute()
    if model is not None:
        instance.submit(values_of(problem, model))
    return model is not None
