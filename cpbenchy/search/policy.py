"""What the core needs to know of the names in `-s` that stand for no single engine."""

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from cpbenchy.registry import ENGINE_POLICY
from cpbenchy.search.engine import Engine
from cpbenchy.support.importing import imported


class Policy(NamedTuple):
    choices: Sequence[str]  # the names that choose engines for the instance, such as `auto`
    main: str  # the engine of a choice that gets the parameters without a prefix
    first_solutions: str  # the engine that runs beside those that report only at their end
    of_general_models: Sequence[str]  # the engines that a choice may run on a model in a general language
    possible_engines: Callable[[str], Sequence[str]]  # the names of all that one part of `-s` can stand for
    # A name that is in no table is taken for that of a solver in a library.
    library: str  # the prefix that forces this, as in `-s PREFIX:NAME`
    library_solvers: Callable[[], Sequence[str]]
    library_engine: Callable[[str], Engine]


@cache
def policy() -> Policy:
    return imported(ENGINE_POLICY)
