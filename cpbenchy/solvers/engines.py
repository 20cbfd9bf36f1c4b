"""The engines that take a Problem directly, and the choice between them.

An engine is a function `search(problem, params, link)`, which returns whether no better solution is left. It runs in a
child process, loading included, so it may hold the GIL or crash.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from cpbenchy.errors import UsageError
from cpbenchy.solvers import packages

if TYPE_CHECKING:
    from collections.abc import Callable

    from cpbenchy.arrays import Ints
    from cpbenchy.processes.child import Send
    from cpbenchy.solvers.shape import Shape

# Each class of problems includes those before it. Only the last has tasks that share resources.
CLAUSAL, BOOLEAN, LINEAR, UNSCHEDULED, GENERAL = range(5)


class Engine(NamedTuple):
    search: str  # `module:function`
    package: str
    takes: int
    bits: int | None = None  # of the largest sum that it handles exactly
    is_checked: bool = False  # it checks its own solutions
    is_sprinter: bool = False  # what it finds at all it mostly finds soon, and it ends with the other engines
    restarts: bool = False  # it gains more from a heuristic's solution than it loses by starting again
    is_silent: bool = False  # it reports only at its end, so a SAT solver gives it a first solution
    seed: str | None = "seed"  # the name of that parameter
    imports_later: str | None = None  # a module that `prepare` has to compile too
    structure: str | None = None  # the one that it needs, as `Shape` names it
    takes_only_seed: bool = False  # as a parameter


def _own(module: str, takes: int, bits: int | None, **traits: Any) -> Engine:
    """One of those that numba compiles."""
    search = f"cpbenchy.solvers.{module}:search"
    return Engine(search, "numba", takes, bits, is_sprinter=True, takes_only_seed=True, **traits)


def _hermax(name: str) -> Engine:
    return Engine(f"cpbenchy.solvers.hermax:{name}", "hermax", CLAUSAL, bits=60, is_silent=True, seed=None)


ENGINES = {
    "ortools": Engine(
        "cpbenchy.solvers.cpsat:search", "ortools", GENERAL, bits=61, is_checked=True, restarts=True, seed="random_seed"
    ),
    "pysat": Engine("cpbenchy.solvers.sat:search", "pysat", CLAUSAL),
    "rc2": Engine("cpbenchy.solvers.rc2:search", "pysat", CLAUSAL, seed=None),
    "exact": Engine("cpbenchy.solvers.exact:search", "exact", LINEAR),
    "uwrmaxsat": _hermax("uwrmaxsat"),
    "evalmaxsat": _hermax("evalmaxsat"),
    "aperture": _hermax("aperture"),
    "domains": _own("domains.engine", UNSCHEDULED, 60),
    "dfs": _own("domains.dfs", GENERAL, 60),
    "walk": _own("walk.engine", BOOLEAN, 60),
    "choices": _own("choices.engine", CLAUSAL, None, imports_later="cpbenchy.solvers.choices.repairing"),
    "tabu": _own("schedules.relinking", GENERAL, 61, structure="shop"),
    "genetic": _own("schedules.genetic", GENERAL, 61, structure="project"),
    "unscheduling": _own("schedules.unscheduling", GENERAL, 61, structure="project with time lags"),
}

# These name no engine, but a choice of engines: the best for the instance, or those that follow its search annotations.
CHOICES = ("auto", "fixed")


class Link:
    """What an engine knows of the run, and how it reports to it."""

    def __init__(
        self,
        send: Send,
        variant: str,
        best: Ints | None,
        proof: str | None,
        is_alone: bool,
        news: Callable[[], Ints | None] = lambda: None,
    ) -> None:
        self._send = send
        self.news = news  # returns the best solution of all engines, if it has changed since the last call
        self.variant = variant  # as in `pysat:kissat404`
        self.best = best  # the best solution when the engine started
        self.proof = proof  # the file to write one to
        self.is_alone = is_alone  # no engine of another kind is there to finish the search

    def ready(self) -> None:
        """The engine has the whole instance."""
        self._send(("ready", None))

    def found(self, values: Ints) -> None:
        """A value for each variable."""
        self._send(("solution", values))

    def hopes(self) -> None:
        """A sprinter may be on its way to a final answer."""
        self._send(("hope", None))

    def bound(self, objective: int) -> None:
        """No solution is better than this."""
        self._send(("bound", objective))


def seed_of(engine: str, params: dict[str, Any]) -> int:
    """For the engines that have no other parameter."""
    seed = params.get("seed", 0)
    if set(params) - {"seed"} or not isinstance(seed, int) or seed < 0:
        raise UsageError(f"expected only a natural number `seed` as a parameter of {engine}, found {params}")
    return seed


def named_in(solver: str) -> list[str]:
    """The engines of `pysat:glucose4+walk`, without their variants."""
    return [part.partition(":")[0] for part in solver.split("+")]


def main_of(solver: str) -> str:
    """The engine that gets the parameters without a prefix."""
    return "ortools" if solver in CHOICES else solver.partition("+")[0]


def engine_of(name: str) -> Engine:
    return ENGINES[name.partition(":")[0]]


def is_installed(name: str) -> bool:
    """In a version that cpbenchy can use."""
    return packages.obstacle(engine_of(name).package) is None


def is_exact_for(name: str, shape: Shape) -> bool:
    bits = engine_of(name).bits
    return bits is None or shape.bits <= bits


def choose(shape: Shape) -> list[str]:
    """The engines for `-s auto`, in the order in which they start. Each place goes to its first usable candidate."""
    places: list[Any]
    if shape.structure:
        places = [["ortools"], [name for name, engine in ENGINES.items() if engine.structure == shape.structure]]
    elif shape.kind == CLAUSAL and not shape.has_objective:
        places = [["pysat"], ["choices"] if shape.is_mostly_pairs else ["walk"] * shape.looks_random]
    elif shape.kind == CLAUSAL:
        places = [["pysat"], ["uwrmaxsat", "rc2"], ["walk"], ["ortools", "exact"]]
    elif shape.kind == BOOLEAN:
        places = [["ortools"], ["exact"], ["domains" if shape.is_enumerable else "walk"]]
    elif shape.kind == GENERAL:
        places = [["ortools"]]
    else:
        places = [["ortools", "exact"] if shape.kind == LINEAR else ["ortools"], ["domains"]]
    usable = ([name for name in place if is_exact_for(name, shape) and is_installed(name)] for place in places)
    return [names[0] for names in usable if names]
