"""Variables, constraints and an objective."""

import copy
import math
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, compress, product
from typing import Any, NamedTuple

import numpy as np

from cpbenchy.problem.constraints import Constraint
from cpbenchy.problem.domain import INFINITY, Domain
from cpbenchy.problem.fields import count_of, results_of
from cpbenchy.problem.linear import Linear, check_magnitude
from cpbenchy.problem.search import Phase
from cpbenchy.support.arrays import Ints, spans, starts_of
from cpbenchy.support.errors import Unsupported
from cpbenchy.support.importing import imported

FALSE, TRUE = 0, ~0  # the literals of variable 0, which is always zero
MAX_VARIABLES = 200_000_000


def check_variable_count(count: int, line: int | None = None) -> None:
    if count > MAX_VARIABLES:
        raise Unsupported(f"more than {MAX_VARIABLES:,} variables", line=line)


class NamedArray(NamedTuple):
    """Variables of the instance itself. A cell that holds 0 has no variable."""

    name: str
    variables: Ints
    labels: Sequence[str] | None = None  # the words that the values stand for, if they are not numbers
    suffixes: Ints | Sequence[str] | None = None  # what follows the name in each cell, if not `[i][j]`

    def cell_names(self) -> list[str]:
        if self.suffixes is not None:
            suffixes = self.suffixes.tolist() if isinstance(self.suffixes, np.ndarray) else self.suffixes
            return [f"{self.name}{suffix}" for suffix in suffixes]
        indices = [[f"[{i}]" for i in range(size)] for size in self.variables.shape]
        return list(compress(map("".join, product([self.name], *indices)), self.variables.ravel().tolist()))

    def defined(self) -> Ints:
        return self.variables[self.variables != 0]


class Problem:
    """Variables are numbers from 1, and all methods take and return arrays of them."""

    def __init__(self) -> None:
        self.variable_count = 1
        self._columns = np.zeros((4, 1024), np.int64)
        self.sparse_domains: list[Domain] = [()]
        self.named: list[NamedArray] = []
        self.constraints: list[Constraint] = []
        self.implied: list[Constraint] = []  # these follow from the constraints, and serve only as definitions
        self.objective: Linear | None = None
        self.maximize = False
        self.start: Ints | None = None  # a solution to begin with, as a value for each variable
        self.search: list[Phase] = []  # the order in which the instance asks for decisions
        self.structure: Any = None  # what the format knows beyond the constraints, such as a `Project`
        self.has_free_auxiliaries = True  # see `Reified.relied_on`; then several assignments stand for one solution
        self.unprovable: set[str] = set()  # `unsat` or `optimal`, if the bounds are narrower than the instance's
        self.best_outside: int | None = None  # if so: no solution outside the bounds has a better objective
        self.value_literals: dict[int, int] = {}  # flattening's cache of the literals for `variable == value`

    def copy(self) -> "Problem":
        """One that can get more variables and constraints, and leave this one as it is."""
        other = copy.copy(self)
        for name in ("_columns", "sparse_domains", "constraints", "implied", "value_literals"):
            setattr(other, name, getattr(self, name).copy())
        return other

    @property
    def low(self) -> Ints:
        return self._columns[0, : self.variable_count]

    @property
    def high(self) -> Ints:
        return self._columns[1, : self.variable_count]

    @property
    def sparse(self) -> Ints:
        """For each variable, its index in `sparse_domains`, or 0 if its domain has no holes."""
        return self._columns[2, : self.variable_count]

    @property
    def is_defined(self) -> Ints:
        """For each variable, 1 if it is a function's result, or is going to be. An equation then defines another."""
        return self._columns[3, : self.variable_count]

    def add_variables(self, shape: tuple[int, ...], low: Ints | int = 0, high: Ints | int = 1) -> Ints:
        start, end = self.variable_count, self.variable_count + math.prod(shape)
        check_variable_count(end - 1)  # number 0 is no variable of the instance
        if end > self._columns.shape[1]:
            columns = np.zeros((4, 2 * end), np.int64)
            columns[:, :start] = self._columns[:, :start]
            self._columns = columns
        self._columns[0, start:end].reshape(shape)[...] = low
        self._columns[1, start:end].reshape(shape)[...] = high
        self.variable_count = end
        return np.arange(start, end).reshape(shape)

    def add_sparse_variables(self, domains: Sequence[Domain], which: Ints) -> Ints:
        """A variable for each entry of `which`, with the domain that it picks."""
        low, high = np.array([(domain[0][0], domain[-1][1]) for domain in domains]).T
        variables = self.add_variables(which.shape, low[which], high[which])
        has_holes = np.array([len(domain) > 1 for domain in domains])
        self.sparse[variables] = (has_holes * (len(self.sparse_domains) - 1 + has_holes.cumsum()))[which]
        self.sparse_domains += compress(domains, has_holes)
        return variables

    def name(
        self,
        name: str,
        variables: Ints,
        labels: Sequence[str] | None = None,
        suffixes: Ints | Sequence[str] | None = None,
    ) -> None:
        """Make these variables part of the solution, as `name`, as `name[i][j]`, or as `name` with each suffix."""
        self.named.append(NamedArray(name, np.asarray(variables), labels, suffixes))

    def add(self, constraint: Constraint) -> None:
        self.constraints.append(constraint)
        if (results := results_of(constraint)) is not None:
            self.is_defined[results] = 1

    def constraint_count(self) -> int:
        return sum(map(count_of, self.constraints))

    def domain(self, variable: int) -> Domain:
        return self.sparse_domains[self.sparse[variable]] or ((int(self.low[variable]), int(self.high[variable])),)

    def bounds(self, linear: Linear) -> tuple[Ints, Ints]:
        if not linear.width:
            return linear.offset, linear.offset
        low, high, coefficients = self.low[linear.variables], self.high[linear.variables], linear.coefficients
        reach = np.einsum("...k,...k->...", np.maximum(-low, high), np.abs(coefficients), dtype=float)
        check_magnitude(reach + np.abs(linear.offset))
        positive = coefficients > 0
        least = np.einsum("...k,...k->...", np.where(positive, low, high), coefficients)
        most = np.einsum("...k,...k->...", np.where(positive, high, low), coefficients)
        return least + linear.offset, most + linear.offset

    def intervals(self, variables: Ints) -> tuple[Ints, Ints, Ints]:
        """The intervals of these variables' domains: for each, its variable's position, its low and its high."""
        sparse = self.sparse[variables]
        plain, holed = (sparse == 0).nonzero()[0], sparse.nonzero()[0]
        used = np.bincount(sparse[holed], minlength=1) > 0
        domains = list(compress(self.sparse_domains, used))
        ends = np.fromiter(chain.from_iterable(chain.from_iterable(domains)), np.int64).reshape(-1, 2)
        sizes, which = np.array([len(domain) for domain in domains], np.int64), (used.cumsum() - 1)[sparse[holed]]
        ends = ends[spans(starts_of(sizes)[which], sizes[which])]
        return (
            np.concatenate([plain, holed.repeat(sizes[which])]),
            np.concatenate([self.low[variables[plain]], ends[:, 0]]),
            np.concatenate([self.high[variables[plain]], ends[:, 1]]),
        )

    def objective_value(self, values: Ints) -> int | None:
        """Exact at any size."""
        if self.objective is None:
            return None
        coefficients, factors = self.objective.coefficients, values[self.objective.variables]
        if coefficients.dtype == object or np.abs(coefficients) @ np.abs(factors.astype(float)) >= INFINITY:
            coefficients, factors = coefficients.astype(object), factors.astype(object)
        return int(coefficients @ factors) + int(self.objective.offset)

    def can_prove(self, has_solution: bool, objective: int | None) -> bool:
        """Whether a complete search with this result says as much about the instance."""
        if self.best_outside is not None and objective is not None:
            return objective >= self.best_outside if self.maximize else objective <= self.best_outside
        return ("optimal" if has_solution else "unsat") not in self.unprovable

    @cached_property
    def own_names(self) -> list[str]:
        """Of the named variables, in order of declaration. For a Problem that is complete."""
        return [name for array in self.named for name in array.cell_names()]

    def to_cpmpy(self) -> Any:
        """A new `cpmpy.Model` with the flattened constraints."""
        return imported("cpbenchy.cpmpy_bridge.model:ProblemModel")(self)

    def own_variables(self) -> Ints:
        return np.concatenate([np.zeros(0, np.int64), *(array.defined() for array in self.named)])

    def own_values(self, values: Ints) -> list[int | str]:
        own: list[int | str] = []
        for array in self.named:
            numbers = values[array.defined()].tolist()
            own += numbers if array.labels is None else [array.labels[number] for number in numbers]
        return own
