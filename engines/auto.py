"""The one policy that knows engines by name: which of them run on an instance."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from cpbenchy.engines import packages
from cpbenchy.engines.catalogue import MAIN, Catalogue
from cpbenchy.runs.spec import Instance, RunSpec
from cpbenchy.search.engine import Engine
from cpbenchy.search.shape import BOOLEAN, CLAUSAL, GENERAL, LINEAR, Shape
from cpbenchy.support.errors import Unsupported, UsageError

if TYPE_CHECKING:
    from cpbenchy.search.task import Task

FIRST_SOLUTIONS = "pysat"  # it runs beside the engines that report only at their end
PROOFS = "pysat"  # the one that writes them
_HEURISTICS = {"shop": "tabu", "project": "genetic", "project with time lags": "unscheduling"}


def choose(shape: Shape | None) -> list[Engine]:
    """In the order in which they start. Each place goes to its first usable candidate."""
    places: list[Any]
    if not shape:
        return [Catalogue().engine(f"cpmpy:{MAIN}")]
    if shape.structure:
        places = [["ortools"], [_HEURISTICS[shape.structure]] if shape.structure in _HEURISTICS else []]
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
    return _first_usable(places, shape)


def search_part(task: Task) -> None:
    """For `task.solve`, and to complete an assignment. It runs in the caller's process, within `task.time_limit`."""
    shape = task.formulation.shape
    (engine,) = _first_usable([["ortools", "exact"]], shape) if shape else choose(None)
    task.params = engine.settings(shape, RunSpec(Instance(""), seed=task.seed), task.cores)
    engine.search(task)


def _first_usable(places: list[list[str]], shape: Shape) -> list[Engine]:
    engine = Catalogue().engine
    candidates: Any = (map(engine, place) for place in places)
    usable = ((one for one in place if _is_usable(one, shape)) for place in candidates)
    if engines := [first for place in usable if (first := next(place, None))]:
        return engines
    if not engine(MAIN).refusal(shape, None):
        raise UsageError(f"no engine can take this instance, since {packages.obstacle(MAIN)}")
    reason = packages.obstacle("exact") or "it takes only linear constraints"
    raise Unsupported(f"sums of {shape.bits} bits, which need the solver Exact, but {reason}")


def _is_usable(engine: Any, shape: Shape) -> bool:
    return not (engine.refusal(shape, None) or packages.obstacle(engine.package))
