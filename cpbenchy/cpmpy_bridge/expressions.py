"""Looking through CPMpy's expressions."""

from collections.abc import Iterable
from typing import Any

from cpmpy.expressions.utils import get_bounds, is_any_list

BITS_OF_A_DIVISION = 53  # CPMpy bounds and evaluates it in doubles


def calls_in(roots: list[Any], *functions: str) -> list[Any]:
    """The expressions that apply one of these functions, at any depth."""
    parts, calls = list(roots), []
    while parts:
        part = parts.pop()
        if hasattr(part, "_args") and part.name in functions:
            calls.append(part)
        if is_any_list(part):
            parts.extend(part if getattr(part, "dtype", object) == object else ())  # noqa: E721
        else:
            parts.extend(getattr(part, "_args", ()))
    return calls


def bits_of(expressions: Iterable[Any]) -> int:
    bounds = (bound for one in expressions if one is not None for bound in get_bounds(one))
    return int(max(map(abs, bounds), default=0)).bit_length()


def bits_of_divisions(roots: list[Any]) -> int:
    return bits_of(side for one in calls_in(roots, "div", "mod") for side in one.args)
