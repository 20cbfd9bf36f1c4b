"""Finding and creating CPMpy's solvers."""

import sys
from contextlib import suppress
from typing import Any

import cpmpy
from cpmpy.exceptions import CPMpyException, NotSupportedError
from cpmpy.transformations.get_variables import get_variables

from cpbenchy.cpmpy_bridge.expressions import BITS_OF_A_DIVISION, bits_of, calls_in
from cpbenchy.engines.cpmpy.modules import module_of
from cpbenchy.processes.system import keeping_signal_handlers
from cpbenchy.search.catalogue import requirements
from cpbenchy.support.errors import Unsupported, UsageError

_PACKAGES = {
    "choco": "pychoco",
    "cplex": "docplex cplex",
    "cpo": "docplex",
    "gcs": "gcspy",
    "gurobi": "gurobipy",
    "highs": "highspy",
    "pumpkin": "pumpkin-solver",
    "pysat": "python-sat",
    "rc2": "python-sat[pb]",
    "scip": "pyscipopt",
    "z3": "z3-solver",
}
# The largest sums that a solver handles exactly. CPMpy's own arithmetic has 64 bits; MIP solvers have tolerances.
_BITS = {**dict.fromkeys(("ortools", "exact", "z3"), 61), **dict.fromkeys(("cplex", "gurobi", "highs", "scip"), 24)}
_USUAL_BITS = 31
# The place of the items or the demands, counted from the end where the tasks' ends may be left out.
_CONSTANT_ARGUMENTS = {"element": 0, "nd_element": 0, "cumulative": -2, "cumulative_optional": -3}
_DIVISIONS = ("div", "mod")
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")


def check_installed(name: str) -> None:
    solvers, (base, _, subsolver) = dict(cpmpy.SolverLookup.base_solvers()), name.partition(":")
    for needed in requirements():
        if needed.module == module_of(base) and (reason := needed.obstacle()):
            raise UsageError(f"the solver {base} cannot run, since {reason}")
    if not solvers[base].supported():
        raise UsageError(
            f"the solver {base} is not installed, or lacks a licence: pip install {_PACKAGES.get(base, base)}"
        )
    choices = list(solvers[base].solvernames()) if subsolver and hasattr(solvers[base], "solvernames") else []
    if subsolver and subsolver not in choices:
        raise UsageError(f"{base} has no solver {subsolver!r}; its solvers are: {', '.join(choices) or 'none'}")


def modules_of(name: str) -> set[str]:
    """The top-level modules that are imported once the solver has been used."""
    check_installed(name)
    cpmpy.SolverLookup.get(name, cpmpy.Model(cpmpy.boolvar())).solve()
    return {module.partition(".")[0] for module in sys.modules}


def create(name: str, model: Any, bits: int | None) -> Any:
    """`bits` is as in `Shape`, if it is known."""
    check_installed(name)
    _check_magnitudes(name, model, bits)
    try:
        with keeping_signal_handlers():
            solver = cpmpy.SolverLookup.get(name, cpmpy.Model())
        if name == "ortools":
            solver.supported_global_constraints -= _unsafe_for_cp_sat(model)
        solver.add(model.constraints)
        if model.has_objective():
            # A solver that knows no objective is asked for better solutions until there is none.
            with suppress(NotImplementedError, NotSupportedError):
                solver.objective(model.objective_, minimize=model.objective_is_min)
    except (CPMpyException, NotImplementedError, AssertionError, TypeError) as error:  # each refuses in its own way
        raise refusal(name, error) from error
    except ImportError as error:
        raise UsageError(f"{name} needs another package for this instance: {error}") from error
    return solver


def _check_magnitudes(name: str, model: Any, bits: int | None) -> None:
    """CP-SAT checks those of its constraints by itself, but CPMpy evaluates the objective."""
    parts = [model.objective_, *([] if name == "ortools" else model.constraints)]
    calls = calls_in(parts, *_COMPARISONS, *_DIVISIONS)
    if bits is None:
        bits = bits_of([model.objective_, *_arguments(calls, _COMPARISONS)])
    if bits > _BITS.get(name.partition(":")[0], _USUAL_BITS):
        raise Unsupported(f"sums of {bits} bits, which {name} cannot handle exactly")
    if (bits := bits_of(_arguments(calls, _DIVISIONS))) > BITS_OF_A_DIVISION:
        raise Unsupported(f"a division of numbers of {bits} bits, which CPMpy would round for {name}")


def _arguments(calls: list[Any], functions: tuple[str, ...]) -> list[Any]:
    return [argument for call in calls if call.name in functions for argument in call.args]


def _unsafe_for_cp_sat(model: Any) -> set[str]:
    """Version 9.15 reads freed memory to expand an element of variables, and loses solutions with variable demands."""
    unsafe = set()
    for call in calls_in([model.constraints, model.objective_], *_CONSTANT_ARGUMENTS):
        if get_variables(call.args[_CONSTANT_ARGUMENTS[call.name]]):
            unsafe.add(call.name.removeprefix("nd_"))
    return unsafe


def refusal(name: str, cause: object) -> Unsupported:
    return Unsupported(f"a model that {name} cannot take: {' '.join(str(cause).split())[:200]}")
