"""The instance's own variables as an engine's author sees them: by name, with plain values."""

import operator
from array import array
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import accumulate
from typing import Any, overload

import numpy as np

from cpbenchy.problem.domain import INFINITY, Domain
from cpbenchy.search.formulations import Formulation
from cpbenchy.support.arrays import Ints
from cpbenchy.support.errors import did_you_mean

_RUN = 256


class Values(Sequence[int]):
    """A domain with holes, in rising order. As with a `range`, its size costs no memory."""

    def __init__(self, domain: Domain) -> None:
        self._domain, self._starts = domain, [0, *accumulate(high - low + 1 for low, high in domain)]

    def __len__(self) -> int:
        return self._starts[-1]

    @overload
    def __getitem__(self, index: int) -> int: ...
    @overload
    def __getitem__(self, index: slice) -> list[int]: ...
    def __getitem__(self, index: int | slice) -> int | list[int]:
        if isinstance(place := range(len(self))[index], range):
            return [self[one] for one in place]
        interval = bisect_right(self._starts, place) - 1
        return self._domain[interval][0] + place - self._starts[interval]

    def __contains__(self, value: Any) -> bool:
        return any(value in range(low, high + 1) for low, high in self._domain)

    def __repr__(self) -> str:
        return "{" + ", ".join(str(low) if low == high else f"{low}..{high}" for low, high in self._domain) + "}"


class Variables:
    def __init__(self, formulation: Formulation) -> None:
        self._formulation = formulation

    @cached_property
    def domains(self) -> dict[str, Sequence[Any]]:
        domains: dict[str, Sequence[Any]] = {}
        for name, domain in zip(self._places, self._formulation.domains(), strict=True):
            numbers = range(domain[0][0], domain[0][1] + 1) if len(domain) == 1 else Values(domain)
            labels = self._labels.get(name)
            domains[name] = numbers if labels is None else [labels[number] for number in numbers]
        return domains

    def numbered(self, values: Mapping[str, Any]) -> tuple[Ints, Ints]:
        """The places of these variables among the instance's own, and their values as numbers."""
        try:
            places = self._places_of(list(values))
        except KeyError as error:
            name = error.args[0]
            raise ValueError(f"the instance has no variable {name!r}{did_you_mean(str(name), self._places)}") from None
        return places, self._numbers(lambda: values, list(values.values()))

    def numbered_in_order(self, values: Sequence[Any] | Ints) -> tuple[Ints, Ints]:
        return np.arange(len(values)), self._numbers(self._formulation.names, values)

    def _places_of(self, names: list[str]) -> Ints:
        """Most dicts keep the instance's order, and comparing a run of names is quicker than looking each one up."""
        places = np.empty(len(names), np.int64)
        for start in range(0, len(names), _RUN):
            first = self._places[(run := names[start : start + _RUN])[0]]
            is_in_order = run == self._names[first : first + len(run)]
            places[start : start + _RUN] = (
                np.arange(first, first + len(run)) if is_in_order else [*map(self._places.__getitem__, run)]
            )
        return places

    def _numbers(self, names: Callable[[], Iterable[str]], values: Sequence[Any] | Ints) -> Ints:
        if isinstance(values, np.ndarray) and values.dtype.kind in "bi" and values.ndim == 1:
            return values.astype(np.int64)
        with suppress(TypeError, OverflowError):  # it takes only integers, and is quicker than numpy at that
            return np.array(array("q", list(values)), np.int64)
        return np.array([self._number(*pair) for pair in zip(names(), values, strict=True)], np.int64)

    def _number(self, name: str, value: Any) -> int:
        """A value that no domain can hold becomes another such."""
        if (labels := self._labels.get(name)) is not None and isinstance(value, str):
            return labels.index(value) if value in labels else -1
        if not hasattr(value, "__index__") and not isinstance(value, np.bool_):
            raise TypeError(f"expected an integer as the value of {name}, found {value!r}")
        return max(-INFINITY, min(int(value) if isinstance(value, np.bool_) else operator.index(value), INFINITY))

    @cached_property
    def _places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self._names)}

    @cached_property
    def _names(self) -> list[str]:
        return self._formulation.names()

    @cached_property
    def _labels(self) -> dict[str, Sequence[str]]:
        pairs = zip(self._places, self._formulation.labels(), strict=True)
        return {name: labels for name, labels in pairs if labels is not None}
