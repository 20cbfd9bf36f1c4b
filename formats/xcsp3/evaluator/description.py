"""Naming variables and their values in messages."""

from collections.abc import Iterator, Sequence

import numpy as np

from cpbenchy.formats.xcsp3.instance import EXPRESSION, VARIABLE, Batch, Condition, Instance, Ranges, Terms

_MOST_SHOWN = 12


def describe_variable(instance: Instance, variable: int, value: int) -> str:
    """Such as `x[1][2]=7`."""
    name, cells, symbolic = next(one for one in instance.declarations if (one.variables == variable).any())
    indices = "".join(f"[{index}]" for index in np.argwhere(cells == variable)[0])
    return f"{name}{indices}={instance.symbols[value] if symbolic and 0 <= value < len(instance.symbols) else value}"


def describe_scope(instance: Instance, batch: Batch, row: int, values: Sequence[int]) -> str:
    """The first variables of one constraint."""
    shown: dict[int, str] = {}
    for variable in _scope(instance, batch, row):
        if variable not in shown:
            if len(shown) == _MOST_SHOWN:
                return " ".join([*shown.values(), "..."])
            shown[variable] = describe_variable(instance, variable, values[variable])
    return " ".join(shown.values()) or "its constants"


def term_arrays(batch: Batch) -> Iterator[Terms]:
    """Each has a row for each constraint of the batch."""
    for _, _, value in batch.parts:
        operand = value.operand if isinstance(value, Condition) else value
        yield from (
            terms for terms in (operand if isinstance(operand, Ranges) else [operand]) if isinstance(terms, np.ndarray)
        )


def _scope(instance: Instance, batch: Batch, row: int) -> Iterator[int]:
    for terms in term_arrays(batch):
        pending = terms[row].ravel().tolist()[::-1]
        while pending:
            payload, kind = divmod(pending.pop(), 4)
            if kind == VARIABLE:
                yield payload
            elif kind == EXPRESSION:
                pending += instance.expressions[payload >> 32].leaves[payload & 0xFFFFFFFF].tolist()[::-1]
