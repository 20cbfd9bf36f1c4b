"""The instance's own variables in a CPMpy model. Importing this does not import CPMpy."""

import re
from collections.abc import Iterable
from itertools import repeat
from typing import Any

_UNNAMED = re.compile(r"[IB]V\d+")


def instance_variables(model: Any) -> list[Any]:
    """The variables that the instance declares, without those that flattening added, in natural order."""
    if hasattr(model, "own_variables"):
        return list(model.own_variables)
    from cpmpy.transformations.get_variables import get_variables_model

    return own_among(get_variables_model(model))


def own_among(variables: list[Any]) -> list[Any]:
    """Those with a name, with `x[2]` before `x[10]`. If none has one, they are all the instance's own."""
    named = [variable for variable in variables if not _UNNAMED.fullmatch(variable.name)]
    return sorted(named or variables, key=lambda variable: _natural(variable.name))


def solution_dict(variables: Iterable[Any]) -> dict[str, Any]:
    """Each variable's value by name: an integer, also for a Boolean, or the word of a symbolic variable."""
    flat = getattr(variables, "flat", variables)
    return {variable.name: plain_value(variable, variable.value()) for variable in flat}


def pin_values(variables: Iterable[Any]) -> None:
    """Keep the values for good, whatever a solver in another thread still writes to the variables."""
    for variable in variables:
        variable.value = repeat(variable._value).__next__


def plain_value(variable: Any, value: Any) -> int | str | None:
    if value is None:
        return None
    return variable.labels[value] if hasattr(variable, "labels") else int(value)


def _natural(name: str) -> list[Any]:
    pieces = re.split(r"([0-9]+)", name)
    return [int(piece) if position % 2 else piece for position, piece in enumerate(pieces)]
