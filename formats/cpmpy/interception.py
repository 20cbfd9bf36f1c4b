"""Seeing a script create a model, or hand one to a solver."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from cpmpy import Model, SolverLookup
from cpmpy.solvers.solver_interface import SolverInterface

import cpbenchy

# `Model.solve` and `Model.solveAll` go through the first. It also comes before the check that a solver is installed.
SOLVING = ((SolverLookup, "get"), (SolverInterface, "__init__"), (cpbenchy, "solve"), (cpbenchy, "run"))
CREATING = ((Model, "__init__"),)


@contextmanager
def watching(entrances: Sequence[tuple[object, str]], see: Callable[[object], None]) -> Iterator[None]:
    """`see` gets each argument of this thread's calls of these functions. It can raise to prevent the call."""
    threads = {threading.get_ident()}

    def watched(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **keywords: Any) -> Any:
            for argument in (*args, *keywords.values()) if threading.get_ident() in threads else ():
                see(argument)
            return function(*args, **keywords)

        return call

    functions = [getattr(owner, name) for owner, name in entrances]
    originals = [vars(owner).get(name, one) for (owner, name), one in zip(entrances, functions, strict=True)]
    try:
        for (owner, name), function in zip(entrances, functions, strict=True):
            setattr(owner, name, watched(function))
        yield
    finally:
        threads.clear()  # the script may keep a function that it has imported
        for (owner, name), original in zip(entrances, originals, strict=True):
            setattr(owner, name, original)
