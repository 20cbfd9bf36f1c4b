"""A CPMpy model as a Problem, against CPMpy's evaluation of each assignment."""

import itertools
import random

import cpmpy as cp
import numpy as np
import pytest
from cpmpy.expressions.utils import argval
from hypothesis import given, settings
from hypothesis import strategies as st

import cpbenchy
from cpbenchy.cpmpy_bridge.translation import problem_of
from cpbenchy.problem import constraints as kinds
from project import EXAMPLES
from writing import optimum_of, solutions_on


class Draw(random.Random):
    def __init__(self, seed):
        super().__init__(seed)
        self.x = [cp.intvar(-self.randrange(3), 2, name=f"x{i}") for i in range(3)]
        self.b = cp.boolvar(name="b")

    def term(self):
        x, y = self.sample(self.x, 2)
        return self.choice([x, x, x, x, self.b, ~self.b, x + 1, -x, x - y, x > y])

    def terms(self, count=3):
        return [self.term(), *(self.term() if self.random() < 0.8 else self.randrange(3) for _ in range(count - 1))]

    def truth(self):
        return self.choice([self.b, ~self.b, self.term() < self.term(), self.term() != 1])

    def tuples(self):
        return [[self.randrange(-1, 3), self.randrange(3)] for _ in range(5)]


FUNCTIONS = {
    "sum": lambda d: cp.sum(d.terms(12)) - cp.sum(np.array([2, 0, -3]) * cp.cpm_array(d.x)),
    "abs": lambda d: abs(d.term() - 1),
    "mul": lambda d: d.term() * d.term(),
    "div": lambda d: (d.term() * 3 - 1) // d.choice(d.x),
    "mod": lambda d: (d.term() * 3 - 1) % d.choice(d.x),
    "pow": lambda d: d.choice(d.x) ** d.randrange(4),
    "element": lambda d: cp.Element(d.choice([d.terms(2), [2, -1]]), d.choice(d.x)),
    "matrix": lambda d: cp.cpm_array([[1, 2], [0, 3]])[d.x[0], d.x[1]],
    "min": lambda d: cp.min(d.terms()),
    "max": lambda d: cp.max([*d.terms(), cp.sum(d.terms(12))]),
    "nvalue": lambda d: cp.NValue(d.terms()),
    "count": lambda d: cp.Count(d.terms(), d.term()),
}
CONSTRAINTS = {
    "logic": lambda d: (d.truth() | ~(d.truth() & d.truth())).implies(d.truth() == d.truth()),
    "long": lambda d: cp.any([d.truth() & d.b for _ in range(9)]) & ~cp.all([d.truth() | d.b for _ in range(9)]),
    "constant": lambda d: cp.BoolVal(d.random() < 0.7),
    "xor": lambda d: cp.Xor([d.truth() for _ in range(3)]),
    "alldifferent": lambda d: cp.AllDifferent(d.terms()),
    "except": lambda d: cp.AllDifferentExcept0(d.terms()),
    "circuit": lambda d: cp.Circuit(d.sample([*d.x, d.x[0] + 1], 3)),
    "inverse": lambda d: cp.Inverse(d.x[:2], d.terms(2)),
    "table": lambda d: cp.Table(d.sample([*d.x, ~d.b], 2), d.tuples()),
    "negative_table": lambda d: cp.NegativeTable(d.sample(d.x, 2), d.tuples()),
    "indomain": lambda d: cp.InDomain(d.choice(d.x), [-1, 0, 2]),
    "cumulative": lambda d: cp.Cumulative(d.x[:2], d.terms(2), d.choice([None, d.terms(2)]), d.terms(2), d.term()),
    "no_overlap": lambda d: cp.NoOverlap(d.x, d.terms(), d.choice([None, None, d.terms()])),
    "lex": lambda d: cp.LexLess(d.terms(2), d.terms(2)),
    "cardinality": lambda d: cp.GlobalCardinalityCount(d.x, [0, 1], d.terms(2)),
} | {name: lambda d, function=function: function(d) >= d.term() for name, function in FUNCTIONS.items()}


def check(model, draw):
    variables, solutions, costs = [*draw.x, draw.b], set(), []
    model.own_variables = variables
    problem = problem_of(model)
    for values in itertools.product(*(range(variable.lb, variable.ub + 1) for variable in variables)):
        for variable, value in zip(variables, values, strict=True):
            variable._value = bool(value) if variable.is_bool() else value
        is_defined = model.objective_ is None or argval(model.objective_ < 1000)
        if is_defined and all(map(argval, model.constraints)):
            solutions.add(values)
            costs.append(argval(model.objective_))
    if model.objective_ is not None:
        assert optimum_of(problem) == (min if model.objective_is_min else max)(costs, default=None)
    problem.objective = None
    assert solutions_on(["x0", "x1", "x2", "b"], problem) == solutions


@pytest.mark.parametrize("name", CONSTRAINTS)
@settings(max_examples=EXAMPLES // 2 + 1)
@given(seed=st.integers(0, 10**6))
def test_a_constraint_keeps_its_solutions(name, seed):
    draw = Draw(seed)
    first, second = CONSTRAINTS[name](draw), CONSTRAINTS[name](draw)
    check(cp.Model(draw.choice([[first], [first, second], [first, second], [~first], [draw.b == first]])), draw)


@pytest.mark.parametrize("name", FUNCTIONS)
@settings(max_examples=EXAMPLES // 4 + 1)
@given(seed=st.integers(0, 10**6))
def test_an_objective_keeps_its_optimum(name, seed):
    draw = Draw(seed)
    model = cp.Model(draw.truth())
    model.objective(FUNCTIONS[name](draw) * 2 + draw.x[0] + 5, minimize=seed % 2 == 0)
    check(model, draw)


def test_constraints_of_one_shape_become_one_object():
    x = cp.intvar(0, 9, (50, 3), name="x")
    problem = problem_of(cp.Model([cp.AllDifferent(row) for row in x], x[1:, 0] + 2 <= x[:-1, 1]))
    assert [type(one) for one in problem.constraints] == [kinds.AllDifferent, kinds.LinearRows]
    assert problem.constraint_count() == 99 and problem.own_names[:2] == ["x[0,0]", "x[0,1]"]


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (lambda x: cp.Model(cp.DirectConstraint("AddAllDifferent", ([x, x],))), "only some solvers know"),
        (lambda x: cp.Model(x <= 1.5), "1.5, which is not an integer"),
        (lambda x: cp.Model(x <= 2**70), "more than 61 bits"),
        (lambda x: cp.Model(minimize=x * 2**60), "more than 61 bits"),
    ],
)
def test_what_a_problem_cannot_hold_is_refused(model, message):
    with pytest.raises(cpbenchy.Unsupported, match=message):
        problem_of(model(cp.intvar(0, 9, name="x")))
