"""The one policy that knows engines by name: which of them `auto` and `fixed` run on an instance."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from cpbenchy.engines.built_in import BuiltIn, built_in_engine, cpmpy_engine
from cpbenchy.engines.cpmpy import CPMpy
from cpbenchy.runs.spec import Instance, Limits, RunSpec
from cpbenchy.search.policy import Policy
from cpbenchy.search.shape import BOOLEAN, CLAUSAL, GENERAL, LINEAR, Shape
from cpbenchy.support.errors import Unsupported, UsageError

if TYPE_CHECKING:
    from cpbenchy.problem import Problem
    from cpbenchy.search.engine import Engine
    from cpbenchy.search.task import Task

# These name no engine, but a choice of engines: the best for the instance, or those that follow its search annotations.
CHOICES = AUTO, FIXED = "auto", "fixed"
MAIN = "ortools"  # of a choice: it gets the parameters without a prefix
FIRST_SOLUTIONS = "pysat"  # it runs beside the engines that report only at their end
_FOR_WIDE_SUMS = "exact"
_DEPTH_FIRST = "dfs"
FOR_FIXED_SEARCH = (MAIN, _DEPTH_FIRST)


class _Place(NamedTuple):
    """A place in the portfolio. If it suits the instance, it goes to its first usable candidate."""

    candidates: list[str]
    suits: Callable[[Shape], bool] = lambda shape: True
    joins_after_s: float = 0.0


# It joins late, so that it costs no time on the instances that the others close soon.
_ENCODED = _Place(["pysat"], lambda shape: not shape.has_objective, joins_after_s=10.0)

# By the class of problems, in the order in which the engines start.
_PORTFOLIOS = {
    "sat": [
        _Place(["pysat"]),
        _Place(["choices"], lambda shape: shape.is_mostly_pairs),
        _Place(["walk"], lambda shape: shape.looks_random and not shape.is_mostly_pairs),
    ],
    "maxsat": [_Place(["pysat"]), _Place(["uwrmaxsat", "rc2"]), _Place(["walk"]), _Place(["ortools", "exact"])],
    "pseudo-boolean": [
        _Place(["ortools"]),
        _Place(["exact"]),
        _Place(["domains"], lambda shape: shape.is_enumerable),
        _Place(["walk"], lambda shape: not shape.is_enumerable),
    ],
    "linear": [_Place(["ortools", "exact"]), _Place(["domains"]), _ENCODED],
    "constraints": [_Place(["ortools", "exact"]), _Place(["domains"], lambda shape: shape.kind != GENERAL), _ENCODED],
    "scheduling": [
        _Place(["ortools"]),
        _Place(["tabu"], lambda shape: shape.structure == "shop"),
        _Place(["genetic"], lambda shape: shape.structure == "project"),
        _Place(["unscheduling"], lambda shape: shape.structure == "project with time lags"),
    ],
}
# A model in a general language can turn out to be of any of these classes.
OF_GENERAL_MODELS = tuple(name for name in _PORTFOLIOS if name != "scheduling")


def choose(shape: Shape | None) -> list[Engine]:
    """In the order in which they start. The shape is None for a CPMpy model."""
    if not shape:
        return [cpmpy_engine(MAIN)]
    return _first_usable([place for place in _PORTFOLIOS[_class_of(shape)] if place.suits(shape)], shape)


def candidates(*classes: str) -> list[str]:
    """The engines that `auto` may run on these classes of problems, or on any if none is named."""
    places = (place for name in classes or _PORTFOLIOS for place in _PORTFOLIOS[name])
    return list(dict.fromkeys(name for place in places for name in place.candidates))


def possible_engines(part: str) -> list[str]:
    """The names of all engines that one part of `-s` can stand for."""
    return {AUTO: candidates(), FIXED: [*candidates(), *FOR_FIXED_SEARCH]}.get(part, [part.partition(":")[0]])


def solver_for(solver: str, problem: Problem | None, is_fixed: bool, lists_all: bool) -> str:
    """The solver that the user has named, unless the run needs a fixed search or all solutions of the Problem."""
    from cpbenchy.problem.search import is_static

    if not problem or solver == _DEPTH_FIRST or not (is_fixed or lists_all):
        return AUTO if solver == FIXED else solver
    if not is_fixed or all(map(is_static, problem.search)):
        return MAIN
    if lists_all:
        return _DEPTH_FIRST
    from cpbenchy.engines.cpsat.strategies import Strategies

    # `dfs` starts, since it propagates as a plain solver would. CP-SAT learns, which pays on hard instances.
    return f"{_DEPTH_FIRST}+{MAIN}" if Strategies(problem).are_exact else _DEPTH_FIRST


def search_part(task: Task) -> None:
    """For `task.solve`, and to complete an assignment. It runs in the caller's process, within `task.time_limit`."""
    shape = task.formulation.shape
    (engine,) = _first_usable([_Place([MAIN, _FOR_WIDE_SUMS])], shape) if shape else choose(None)
    spec = RunSpec(Instance(""), seed=task.seed, limits=Limits(walltime_s=task.time_limit))
    task.params, task.kinds = engine.settings(shape, spec, task.cores), engine.kinds
    if shape and task.start is not None and isinstance(engine, BuiltIn):
        task.params |= engine.neighbourhood_settings(shape)
    engine.search(task)


def _class_of(shape: Shape) -> str:
    if shape.structure:
        return "scheduling"
    if shape.kind == CLAUSAL:
        return "maxsat" if shape.has_objective else "sat"
    return {BOOLEAN: "pseudo-boolean", LINEAR: "linear"}.get(shape.kind, "constraints")


def _first_usable(places: Iterable[_Place], shape: Shape) -> list[Engine]:
    engines: list[Engine] = []
    for place in places:
        if first := next((one for one in map(built_in_engine, place.candidates) if _is_usable(one, shape)), None):
            first.joins_after_s = place.joins_after_s
            engines.append(first)
    if engines:
        return engines
    if not (main := built_in_engine(MAIN)).refusal(shape, None):
        raise UsageError(f"no engine can take this instance, since {main.requirement.obstacle()}")
    reason = built_in_engine(_FOR_WIDE_SUMS).requirement.obstacle()
    raise Unsupported(f"sums of {shape.bits} bits, which need the solver Exact, but {reason}")


def _is_usable(engine: BuiltIn, shape: Shape) -> bool:
    return not (engine.refusal(shape, None) or engine.requirement.obstacle())


POLICY = Policy(
    choices=CHOICES,
    main=MAIN,
    first_solutions=FIRST_SOLUTIONS,
    of_general_models=candidates(*OF_GENERAL_MODELS),
    possible_engines=possible_engines,
    library=CPMpy.name,
    library_solvers=CPMpy.solver_names,
    library_engine=CPMpy,
)
