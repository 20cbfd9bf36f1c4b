"""Names for the variables of a model, which are the same each time that it is loaded."""

import re
from collections.abc import Iterator, Mapping
from itertools import count
from typing import Any

import numpy as np
from cpmpy.expressions.variables import NegBoolView, _NumVarImpl

from cpbenchy.cpmpy_bridge.variables import own_among
from cpbenchy.support.errors import FormatError

_UNNAMED = re.compile(r"[IB]V(\d+)")


def named_variables(model: Any, holders: Mapping[str, Any]) -> list[Any]:
    """All of them, since a solution can be checked only with all. Those without a name get one here.

    It is that of the Python variable in `holders` that holds it, or else `_1`, `_2` and so on. CPMpy's own
    numbers will not do, since they depend on what else the process has created.
    """
    leaves = list(_leaves(model))
    views = [one for one in leaves if isinstance(one, NegBoolView)]
    # By identity, since CPMpy takes two variables of the same name for one.
    variables = {id(one): one for one in (~leaf if isinstance(leaf, NegBoolView) else leaf for leaf in leaves)}
    taken: set[str] = set()
    for variable in variables.values():
        if variable.name in taken:
            raise FormatError(f"two variables are named {variable.name}; give each a name of its own")
        taken.add(variable.name)
        variable.clear()
    unnamed = {key: one for key, one in variables.items() if _UNNAMED.fullmatch(one.name)}
    # Arrays go first, so that a loop's leftover variable does not name a cell.
    by_size = sorted(holders.items(), key=lambda pair: isinstance(pair[1], _NumVarImpl)) if unnamed else []
    for name, variable in (cell for holder in by_size for cell in _cells(*holder)):
        if name not in taken and not _UNNAMED.fullmatch(name) and unnamed.pop(id(variable), None) is not None:
            variable.name = name
            taken.add(name)
    free_names = (name for number in count(1) if (name := f"_{number}") not in taken)
    for variable in own_among(list(unnamed.values())):  # in the order of their creation
        variable.name = next(free_names)
    for view in views:  # solvers look it up by its name, which a later auxiliary variable's negation could get too
        view.name = repr(view)
    return own_among(list(variables.values()))


def _leaves(model: Any) -> Iterator[Any]:
    """Each occurrence of a variable or of its negation."""
    parts = [model.objective_, model.constraints]
    while parts:
        if isinstance(part := parts.pop(), _NumVarImpl):
            yield part
        elif isinstance(part, np.ndarray):
            parts.extend(part.flat if part.dtype == object else ())
        else:
            parts.extend(part if isinstance(part, list | tuple | np.flatiter) else getattr(part, "_args", ()))


def _cells(name: str, value: Any, depth: int = 4) -> Iterator[tuple[str, Any]]:
    """The variables in an array, or in nested lists and dicts, each with the Python expression that gives it."""
    if isinstance(value, _NumVarImpl) and not isinstance(value, NegBoolView):
        yield name, value
    elif isinstance(value, np.ndarray) and value.dtype == object:
        for index, cell in np.ndenumerate(value):
            yield from _cells(f"{name}[{','.join(map(str, index))}]", cell, 0)
    elif isinstance(value, list | tuple | dict) and depth and not name.startswith("__"):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            parts = key if isinstance(key, tuple) else (key,)
            if all(isinstance(part, int | str | np.integer) for part in parts):  # others may print as an address
                yield from _cells(f"{name}[{','.join(map(str, parts))}]", item, depth - 1)
