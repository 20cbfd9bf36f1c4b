"""CP-SAT on tasks and boxes against brute force. Version 9.15 gets several such forms wrong if it is given them."""

import itertools

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from cpbenchy.cpmpy_bridge.model import ProblemModel
from cpbenchy.engines.cpmpy.creating import create
from cpbenchy.engines.cpsat import search as cpsat
from cpbenchy.flatten.scheduling import cumulative, no_overlap
from cpbenchy.problem import Linear, Problem
from project import task_for

HIGHS = 3, 2, 1, 1  # of the variables, which start at 0
X, Y, A, B = range(4)
BOTH_WAYS = pytest.mark.parametrize("solver", ["ortools", "cpmpy:ortools"])
weights = st.tuples(*[st.integers(-3, 3)] * len(HIGHS))


def term(offset, variable=X, factor=0):
    return offset, variable, factor


@st.composite
def terms(draw):
    """Never negative."""
    variable, factor = draw(st.integers(X, B)), draw(st.sampled_from([0, 0, 1, 1, -1, 2, -3]))
    return term(draw(st.integers(0, 2)) - min(factor * HIGHS[variable], 0), variable, factor)


def values_of(nested, values):
    offsets, variables, factors = np.moveaxis(np.array(nested), -1, 0)
    return offsets + factors * np.array(values)[variables]


def linear_of(nested):
    offsets, variables, factors = np.moveaxis(np.array(nested), -1, 0)
    return Linear.of_variables(np.asarray(variables + 1)) * factors + offsets


def check(solver, constrain, holds, weights):
    problem = Problem()
    problem.name("v", numbers := problem.add_variables((len(HIGHS),), 0, np.array(HIGHS)))
    constrain(problem)
    problem.objective, problem.maximize = (Linear.of_variables(numbers) * np.array(weights)).sum(), True
    assignments = itertools.product(*(range(high + 1) for high in HIGHS))
    best = max((np.dot(values, weights) for values in assignments if holds(values)), default=None)
    if solver == "ortools":
        messages = []
        assert cpsat.search(task_for(problem, messages.append, {"num_workers": 1}))
        found = dict(messages).get("solution")
        assert best == (None if found is None else problem.objective_value(found))
        assert found is None or holds(found[numbers])
    else:
        native = create("ortools", ProblemModel(problem), None)
        native.solve(num_workers=1, **cpsat.safe_parameters(None))
        assert best == native.objective_value()


def boxes_in(dimensions):
    """Each is its starts and its sizes."""
    return st.lists(st.tuples(*[st.tuples(*[terms()] * dimensions)] * 2), min_size=3, max_size=5)


def rows_of(items, count):
    return st.integers(*count).flatmap(lambda size: st.lists(st.tuples(*[items] * size), min_size=1, max_size=2))


@BOTH_WAYS
@settings(max_examples=5 * settings().max_examples)
@given(rows_of(st.tuples(terms(), terms(), terms()), (1, 4)), terms(), weights)  # a start, a size and a demand
@example([[(term(1), term(4), term(2)), (term(2), term(1), term(0, X, 1))]], term(2), (1, 1, 0, 0))
@example([[(term(1), term(1), term(1)), (term(1), term(2), term(1, X, 1))]], term(1, Y, 1), (1, 1, 0, 0))
@example(
    [[(term(0), term(2), term(1)), (term(3), term(1), term(0, X, 1)), (term(1, X, 1), term(3), term(0, Y, 1))]],
    term(1),
    (1, 1, 0, 0),
)
def test_tasks_with_variable_demands(solver, rows, capacity, weights):
    def holds(values):
        loads = (sum(d for s, z, d in row if s <= t < s + z) for row in values_of(rows, values) for t, _, _ in row)
        return max(loads) <= values_of(capacity, values)

    parts = [linear_of(rows)[..., part] for part in range(3)]
    check(solver, lambda problem: cumulative(problem, *parts, linear_of([capacity] * len(rows))), holds, weights)


@BOTH_WAYS
@settings(max_examples=5 * settings().max_examples)
@given(boxes_in(1) | boxes_in(2), st.booleans(), weights)
@example(
    [[[term(0)] * 2] * 2, *([[term(0, X, k), term(0, Y, 1)], [term(1), term(0, A, 1)]] for k in (0, 1))],
    False,
    (0, -1, -1, 0),
)
def test_boxes_that_may_be_empty(solver, boxes, are_solid, weights):
    boxes = np.array(boxes)
    boxes[:, 1, :, 0] += are_solid

    def holds(values):
        solid = [(starts, starts + sizes) for starts, sizes in values_of(boxes, values) if sizes.all()]
        return all((a[1] <= b[0]).any() or (b[1] <= a[0]).any() for a, b in itertools.combinations(solid, 2))

    starts, sizes = linear_of(boxes)[:, 0], linear_of(boxes)[:, 1]
    check(solver, lambda problem: no_overlap(problem, starts, sizes, ignore_empty=True), holds, weights)
