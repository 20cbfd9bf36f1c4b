"""A run's status in the words of the competitions."""


def status_line(status: str, has_objective: bool) -> str:
    """The `s` line for a run's status."""
    if status == "optimal" and has_objective:
        return "s OPTIMUM FOUND"
    return {"optimal": "s SATISFIABLE", "feasible": "s SATISFIABLE", "unsat": "s UNSATISFIABLE"}.get(
        status, "s UNKNOWN"
    )
