"""Seeing a script hand something to a solver, before that solver starts."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from cpmpy import SolverLookup
from cpmpy.solvers.solver_interface import SolverInterface

import cpbenchy

# `Model.solve` and `Model.solveAll` go through the first. It also comes before the check that a solver is installed.
_ENTRANCES = ((SolverLookup, "get"), (SolverInterface, "__init__"), (cpbenchy, "solve"), (cpbenchy, "run"))


@contextmanager
def watching_solvers(see: Callable[[object], None]) -> Iterator[None]:
    """`see` gets each argument of this thread's calls. It can raise to prevent the call."""
    threads = {threading.get_ident()}

    def watched(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **keywords: Any) -> Any:
            for argument in (*args, *keywords.values()) if threading.get_ident() in threads else ():
                see(argument)
            return function(*args, **keywords)

        return call

    functions = [getattr(owner, name) for owner, name in _ENTRANCES]
    originals = [vars(owner).get(name, one) for (owner, name), one in zip(_ENTRANCES, functions, strict=True)]
    try:
        for (owner, name), function in zip(_ENTRANCES, functions, strict=True):
            setattr(owner, name, watched(function))
        yield
    finally:
        threads.clear()  # the script may keep a function that it has imported
        for (owner, name), original in zip(_ENTRANCES, originals, strict=True):
            setattr(owner, name, original)
