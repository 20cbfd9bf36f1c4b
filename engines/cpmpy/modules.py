"""The Python module behind each of CPMpy's solvers."""

_MODULES = {  # where they differ from the solver's name
    "choco": "pychoco",
    "cpo": "docplex",
    "gcs": "gcspy",
    "gurobi": "gurobipy",
    "highs": "highspy",
    "pumpkin": "pumpkin_solver",
    "rc2": "pysat",
    "scip": "pyscipopt",
}


def module_of(solver: str) -> str:
    return _MODULES.get(solver, solver)
