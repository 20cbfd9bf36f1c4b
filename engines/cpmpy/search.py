"""Making any CPMpy solver an anytime solver whose proofs are exact."""

import inspect
import math
import time
from typing import Any

from cpmpy.exceptions import NotSupportedError

from cpbenchy.cpmpy_bridge.solutions import ModelSolution, SolutionReader
from cpbenchy.engines.cpmpy.creating import refusal
from cpbenchy.engines.cpsat.search import safe_parameters, sat_parameters
from cpbenchy.search.task import Task
from cpbenchy.support.errors import EngineError

# The others call a solution optimal within a tolerance, so they are made to refute a better one.
_PROVE_EXACTLY = ("choco", "exact", "gcs", "ortools", "pumpkin", "rc2", "z3")
_FIRST_SLICE_S = 0.5


class Search:
    def __init__(self, solver: Any, reader: SolutionReader, verify: bool, is_a_plugins: bool = False) -> None:
        """With `verify`, each solution is checked against the reader's model."""
        self.solver, self.reader, self.verify, self.is_a_plugins = solver, reader, verify, is_a_plugins
        self.name, self.native_solve = getattr(solver, "name", ""), solver.solve
        self.accepts = inspect.signature(solver.solve).parameters

    def prepared(self, args: dict[str, Any]) -> dict[str, Any]:
        """The arguments for `solve()`. CP-SAT gets its parameters now."""
        if self.name != "ortools":
            return args
        if fault := self.solver.ort_model.validate():
            raise refusal("ortools", fault)
        parameters = {key: value for key, value in args.items() if key not in self.accepts}
        self.solver.ort_solver.parameters = sat_parameters(safe_parameters(bits=None) | parameters)
        return {key: value for key, value in args.items() if key in self.accepts}

    def run(self, task: Task, args: dict[str, Any]) -> bool:
        """Submit each solution, and return whether none better is left."""
        solver = self.solver

        def report() -> ModelSolution | None:
            if solution := self.reader.read(self.verify):
                task.submit(task.formulation.from_model(solution), solution.objective)
            return solution

        task.ready()
        optimises = self.reader.objective is not None and solver.has_objective()
        if has_callback := optimises and "display" in self.accepts:
            args = args | {"display": report}
        # A solver without a callback shows its solutions only when it returns, so it gets ever longer slices of time.
        slice_s = _FIRST_SLICE_S if optimises and not has_callback else math.inf
        while True:
            started, seconds = time.monotonic(), max(min(slice_s, task.time_limit), 1e-3)
            try:
                found = self.native_solve(**({"time_limit": seconds} if seconds < math.inf else {}), **args)
            except NotSupportedError as error:
                raise refusal(self.name, error) from error
            status = solver.status().exitstatus.name
            if found:
                if not (solution := report()):
                    raise EngineError(f"{self.name} gave an assignment that is no solution of the model")
                if solution.objective is None or (self.is_proven() and self._agrees_on(solution.objective)):
                    return True
                if has_callback and (status != "OPTIMAL" or self.name == "ortools"):
                    return False  # it has reached a limit that the user set
                solver.add(self.reader.better_than(solution.objective))
            elif status == "UNSATISFIABLE":
                return True
            elif time.monotonic() - started < slice_s / 2:
                return False  # it has given up, for a reason other than time
            slice_s *= 2

    def is_proven(self) -> bool:
        solver = self.solver
        if not (solver.has_objective() and solver.status().exitstatus.name == "OPTIMAL"):
            return False
        if self.name == "ortools":  # it also says OPTIMAL at a gap limit
            return solver.ort_solver.best_objective_bound == solver.ort_solver.objective_value
        return self.name.startswith(_PROVE_EXACTLY)

    def _agrees_on(self, objective: int) -> bool:
        """A plugin's own solver may have another objective than the model."""
        return not self.is_a_plugins or self.solver.objective_value() == objective
