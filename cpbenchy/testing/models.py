"""Small models over an array `x`, which a format of constraint programming writes down in its own way."""

import operator
from collections.abc import Callable, Sequence
from itertools import combinations
from random import Random
from typing import NamedTuple

from hypothesis import strategies as st

from cpbenchy.testing.case import Case, Traits, Values, by_brute_force

RELATIONS = ("le", "eq", "ne", "ge")


class Sum(NamedTuple):
    scope: Sequence[int]
    coefficients: Sequence[int]
    relation: str = "le"
    bound: int = 0

    def value(self, x: Values) -> int:
        return sum(weight * x[i] for i, weight in zip(self.scope, self.coefficients, strict=True))

    def holds(self, x: Values) -> bool:
        return getattr(operator, self.relation)(self.value(x), self.bound)


class AllDifferent(NamedTuple):
    scope: Sequence[int]

    def holds(self, x: Values) -> bool:
        return len({x[i] for i in self.scope}) == len(self.scope)


class Table(NamedTuple):
    scope: Sequence[int]
    rows: Sequence[Values]

    def holds(self, x: Values) -> bool:
        return tuple(x[i] for i in self.scope) in self.rows


class Quotient(NamedTuple):
    """`x[dividend] div divisor = x[result]`, rounded towards zero."""

    dividend: int
    divisor: int
    result: int

    def holds(self, x: Values) -> bool:
        return int(x[self.dividend] / self.divisor) == x[self.result]


Constraint = Sum | AllDifferent | Table | Quotient


class Model(NamedTuple):
    size: int
    domain: Sequence[int]
    constraints: Sequence[Constraint]
    objective: Sum | None = None
    sense: str = "min"

    def solved(self, format: str, text: str) -> Case:
        def holds(x: Values) -> bool:
            return all(constraint.holds(x) for constraint in self.constraints)

        cost = self.objective.value if self.objective else None
        return by_brute_force(format, text, [self.domain] * self.size, holds, cost, self.sense)

    def unsolved(self, format: str, text: str) -> Case:
        return Case(format, text, sense=self.sense if self.objective else None)


@st.composite
def small_models(draw: st.DrawFn, traits: Traits) -> Model:
    size, domain = draw(st.integers(2, 4)), sorted(draw(st.sets(st.integers(-3, 4), min_size=2, max_size=4)))
    scopes = st.lists(st.integers(0, size - 1), min_size=2, max_size=size, unique=True)
    values, weights = st.sampled_from(domain), st.sampled_from([1, 2, 3, -1, -2])

    def some_sum() -> Sum:
        scope = draw(scopes)
        terms = Sum(scope, [draw(weights) for _ in scope], draw(st.sampled_from(RELATIONS)))
        return terms._replace(bound=terms.value(draw(st.tuples(*[values] * size))))

    def some_table() -> Table:
        scope = draw(scopes)
        return Table(scope, sorted(draw(st.sets(st.tuples(*[values] * len(scope)), min_size=1, max_size=6))))

    def some_quotient() -> Quotient:
        dividend, result, *_ = draw(scopes)
        return Quotient(dividend, draw(st.integers(2, 3)), result)

    kinds: list[Callable[[], Constraint]] = [some_sum, lambda: AllDifferent(draw(scopes)), some_table, some_quotient]
    constraints = [draw(st.sampled_from(kinds))() for _ in range(draw(st.integers(1, 3)))]
    if "decision" in traits or ("optimisation" not in traits and draw(st.integers(0, 2)) == 0):
        return Model(size, domain, constraints)
    return Model(size, domain, constraints, some_sum(), draw(st.sampled_from(["min", "max"])))


def edge_models(traits: Traits) -> list[Model]:
    """A variable in no constraint, division of a negative number, and no solution; with an objective of each sense."""
    models = [
        Model(3, [-2, 0, 5], [AllDifferent([0, 1])], Sum([0, 1], [1, -3])),  # the best is not the lowest or the highest
        Model(2, [-7, -4, -3], [Quotient(0, 2, 1)], Sum([0, 1], [1, 1]), "max"),
        Model(3, [0, 1], [AllDifferent([0, 1, 2])], Sum([0, 1], [1, 1])),
    ]
    decisions = [model._replace(objective=None) for model in models]
    models.append(models[0]._replace(sense="max"))
    return decisions * ("optimisation" not in traits) + models * ("decision" not in traits)


def hard_model(traits: Traits, size: int, random: Random) -> Model:
    """Colouring a dense graph with few colours, or else filling many knapsacks at once."""
    items = range(size + 2)
    if "decision" in traits:
        edges = [pair for pair in combinations(items, 2) if random.random() < 0.5 or pair == (0, 1)]
        return Model(len(items), range(size // 8 + 2), [Sum(pair, (1, -1), "ne") for pair in edges])
    weights = [[random.randint(1, 999) for _ in items] for _ in range(size // 3 + 1)]
    profits = [sum(column) // len(column) + random.randint(0, 99) for column in zip(*weights, strict=True)]
    return Model(
        len(items), (0, 1), [Sum(items, row, "le", sum(row) // 2) for row in weights], Sum(items, profits), "max"
    )
