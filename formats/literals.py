"""The `v` lines of solvers for formats that number their 0/1 variables."""

import re

import numpy as np

from cpbenchy.checking.checker import LEFT_OUT, Malformed, Violation
from cpbenchy.problem.problem import MAX_VARIABLES
from cpbenchy.support.arrays import Ints
from cpbenchy.support.errors import excerpt

_LITERALS = re.compile(r"\s*+(?>-?+[0-9]{1,18}+(?:\s++|\Z))*+(\S*)", re.A)  # and the first word that is none


def literals_in(text: str) -> Ints:
    if wrong := _LITERALS.match(text)[1]:  # type: ignore[index]  # it matches any text
        raise Malformed(f"expected a literal in the v lines, found {excerpt(wrong)}")
    return np.fromstring(f"{text} 0", np.int64, sep=" ")[:-1]


def values_of(literals: Ints) -> Ints:
    """With the value of variable i at index i."""
    if (largest := np.abs(literals).max(initial=0)) > MAX_VARIABLES:
        raise Malformed(f"expected a variable of the instance in the v lines, found {largest}")
    values = np.full(largest + 1, LEFT_OUT, np.int64)
    values[np.abs(literals)] = literals > 0
    if (both := literals[values[np.abs(literals)] != (literals > 0)]).size:
        raise Violation(f"variable {abs(both[0])} is both true and false")
    values[0] = 0
    return values
