"""Working on constraints of any kind. The name of a field says whether it holds variables, literals or plain data."""

import math
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np

from cpbenchy.problem.constraints import Constraint, Counts, Function
from cpbenchy.problem.linear import Linear
from cpbenchy.support.arrays import Ints, rows_at

Kind = TypeVar("Kind", bound=Constraint)

FEW_ROWS = 100  # for so few constraints, the calls cost more than the check itself
VARIABLES = frozenset({"result", "variables"})
LITERALS = frozenset({"literals", "conditions", "present"})
# These are the same for all rows.
_SHARED = frozenset(
    {"domain", "relied_on", "operator", "relations", "is_strict", "allowed"}
    | {"tuples", "stars", "transitions", "finals", "tails", "heads"}
)


def fields_of(constraint: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    """Each array and each `Linear` that has a row for each constraint, with its name."""
    if isinstance(constraint, tuple):
        for field, part in _named_parts(constraint, name):
            yield from fields_of(part, field) if field not in _SHARED else ()
    else:
        yield name, constraint


def changed(constraint: Kind, change: Callable[[str, Any], Any]) -> Kind:
    """A copy in which `change` has replaced each of those fields."""

    def visit(name: str, part: Any) -> Any:
        if name in _SHARED:
            return part
        if not isinstance(part, tuple):
            return change(name, part)
        return getattr(part, "_make", tuple)(visit(*one) for one in _named_parts(part, name))

    return visit("", constraint)


def _named_parts(whole: tuple[Any, ...], name: str) -> Iterator[tuple[str, Any]]:
    return zip(getattr(whole, "_fields", [name] * len(whole)), whole, strict=True)


def count_of(constraint: Constraint) -> int:
    return len(next(fields_of(constraint))[1])


def some_of(constraint: Kind, rows: Ints) -> Kind:
    """The constraints at these distinct, rising positions."""

    def select(_: str, part: Any) -> Any:
        if isinstance(part, Linear):
            return Linear(*(rows_at(array, rows) for array in part.arrays))
        return rows_at(part, rows)

    return constraint if len(rows) == count_of(constraint) else changed(constraint, select)


def joined(constraints: list[Constraint], most_rows: float = math.inf) -> list[Constraint]:
    """The same constraints in fewer objects, since each costs some calls. Those with more rows are not copied."""
    alike: dict[Any, list[Constraint]] = {}
    for constraint in constraints:
        form = _form_of(constraint) if count_of(constraint) <= most_rows else len(alike)
        alike.setdefault(form, []).append(constraint)
    return [group[0] if len(group) == 1 else _concatenated(group) for group in alike.values()]


def _form_of(part: Any, name: str = "") -> Any:
    """Equal for constraints that one object can hold."""
    if isinstance(part, Linear):
        return _form_of(part.coefficients), _form_of(part.offset)
    if isinstance(part, np.ndarray):  # an array that stands for all rows would have to be copied for each
        return id(part) if name in _SHARED or (part[1:].size and not part.strides[0]) else (part.shape[1:], part.dtype)
    if name in _SHARED:
        return part
    return type(part), *(_form_of(one, field) for field, one in _named_parts(part, name))


def _concatenated(group: list[Constraint]) -> Constraint:
    columns = zip(*([part for _, part in fields_of(one)] for one in group), strict=True)

    def join(_: str, first: Any) -> Any:
        parts = next(columns)
        if isinstance(first, Linear):
            return Linear(*map(np.concatenate, zip(*(part.arrays for part in parts), strict=True)))
        return np.concatenate(parts)

    return changed(group[0], join)


def scope_of(constraint: Constraint) -> Ints:
    """A row of variables for each constraint. Variable 0 may be among them."""
    return _variables_in(constraint, without="")


def inputs_of(function: Function | Counts) -> Ints:
    """As `scope_of`, without the results."""
    return _variables_in(function, without="limits" if isinstance(function, Counts) else "result")


def results_of(constraint: Constraint) -> Ints | None:
    """For each constraint, a row of the variables that it determines. A cell that holds 0 has none."""
    if isinstance(constraint, Function):
        return constraint.result[:, None] if constraint.result.ndim == 1 else constraint.result
    if isinstance(constraint, Counts) and constraint.relations == ("eq",):
        return constraint.limits[0].plain_variables()
    return None


def _variables_in(constraint: Constraint, without: str) -> Ints:
    count = count_of(constraint)
    blocks = [np.zeros((count, 0), np.int64)]
    for name, part in fields_of(constraint):
        if name != without and (isinstance(part, Linear) or name in VARIABLES | LITERALS):
            numbers = part.variables if isinstance(part, Linear) else np.maximum(part, ~part)
            blocks.append(numbers.reshape(count, numbers.size // max(count, 1)))
    return np.concatenate(blocks, axis=1)
