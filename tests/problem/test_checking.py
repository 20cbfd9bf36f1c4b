"""`is_solution` on every kind of constraint, against the kind's definition in plain Python."""

import itertools
import typing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cpbenchy.problem import TRUE, Linear, Problem
from cpbenchy.problem import constraints as kinds
from cpbenchy.problem.checking import is_solution

BOOLEANS, INTEGERS = np.arange(1, 4), np.arange(4, 7)


class Maker:
    """Each method returns random constraints of one kind, and whether they hold for a list of values."""

    def __init__(self, seed):
        self.draw = np.random.default_rng(seed)

    def literals(self, *shape):
        return self.draw.choice([*BOOLEANS, *~BOOLEANS, TRUE], shape)

    def affine(self, *shape):
        return Linear.of_variables(self.draw.choice([0, *INTEGERS], shape)) + self.draw.integers(-1, 3, shape)

    def intervals(self, *shape):
        starts, sizes = self.affine(*shape), Linear.of(self.draw.integers(0, 3, shape))
        return kinds.Intervals(starts, sizes, starts + sizes)

    def Clauses(self):
        rows = self.literals(2, 2)
        return kinds.Clauses(rows), lambda v: all(any(truths(row, v)) for row in rows)

    def Implications(self):
        left, right = self.literals(2, 2, 2)
        return kinds.Implications(left, right), lambda v: all(
            all(truths(a, v)) <= all(truths(b, v)) for a, b in zip(left, right, strict=True)
        )

    def LinearRows(self):
        conditions, sums = self.literals(1, 1), self.affine(1, 3).sum()
        return kinds.LinearRows(
            conditions, sums, ((0, 1), (4, 5))
        ), lambda v: not all(truths(conditions[0], v)) or sums.value(v)[0] in (0, 1, 4, 5)

    def Soft(self):
        rows, holds = self.LinearRows()
        return kinds.Soft(BOOLEANS[:1], rows), lambda v: v[1] == (not holds(v))

    def Operation(self):
        name = self.draw.choice(["product", "quotient", "remainder"])
        left, right = self.affine(1) - 2, self.affine(1) + 3
        results = {"product": lambda a, b: a * b, "quotient": lambda a, b: int(a / b), "remainder": np.fmod}
        return kinds.Operation(
            name, INTEGERS[:1], left, right
        ), lambda v: v[4] == results[name](left.value(v)[0], right.value(v)[0])

    def Maximum(self):
        terms = self.affine(1, 3)
        return kinds.Maximum(INTEGERS[:1], terms), lambda v: v[4] == max(terms.value(v)[0])

    def Element(self):
        position, items = self.affine(1), self.draw.integers(-1, 3, 3)
        return kinds.Element(
            INTEGERS[:1], position, Linear.of(items[None])
        ), lambda v: v[4] == dict(enumerate(items)).get(position.value(v)[0])

    def AllDifferent(self):
        terms = self.affine(2, 3)
        return kinds.AllDifferent(terms), lambda v: all(len(set(row)) == 3 for row in terms.value(v))

    def Table(self):
        scopes, tuples = self.draw.choice(INTEGERS, (2, 2)), self.draw.integers(-1, 3, (9, 2))
        allowed = bool(self.draw.integers(2))
        return kinds.Table(scopes, tuples, allowed), lambda v: all(
            (v[scope].tolist() in tuples.tolist()) == allowed for scope in scopes
        )

    def Automaton(self):
        steps = {(state, value): self.draw.integers(2) for state in (0, 1) for value in (0, 1, 2)}
        transitions = np.array([[*key, target] for key, target in steps.items()])
        return kinds.Automaton(
            INTEGERS[None, :2], transitions, np.array([1])
        ), lambda v: steps.get((steps.get((0, v[4])), v[5])) == 1

    def Circuit(self):
        arcs, literals = np.array([[0, 1], [1, 0], [1, 2], [2, 0], [2, 2]]), self.literals(5)
        return kinds.Circuit(*arcs.T, literals), lambda v: truths(literals, v) in ([1, 1, 0, 0, 1], [1, 0, 1, 1, 0])

    def NoOverlap(self):
        dimensions, present = [self.intervals(2, 4) for _ in range(self.draw.integers(1, 4))], self.literals(2, 4)

        def holds(v):
            spans = [(one.starts.value(v), one.ends.value(v)) for one in dimensions]
            return all(
                any(ends[row, a] <= starts[row, b] or ends[row, b] <= starts[row, a] for starts, ends in spans)
                for row in range(2)
                for a, b in itertools.combinations(np.flatnonzero(truths(present[row], v)), 2)
            )

        return kinds.NoOverlap(tuple(dimensions), present), holds

    def Cumulative(self):
        tasks, demands, present = self.intervals(1, 4), self.draw.integers(0, 4, (1, 4)), self.literals(1, 4)
        capacity = self.affine(1) + 2

        def holds(v):
            loads = demands[0] * truths(present[0], v)
            running = ((tasks.starts.value(v)[0] <= time) & (time < tasks.ends.value(v)[0]) for time in range(-2, 7))
            return all(loads[tasks].sum() <= capacity.value(v)[0] for tasks in running)

        return kinds.Cumulative(tasks, Linear.of(demands), capacity, present), holds


def truths(literals, values):
    return [bool(values[one]) if one >= 0 else not values[~one] for one in literals]


@pytest.mark.parametrize("kind", [kind.__name__ for kind in typing.get_args(kinds.Constraint)])
@settings(max_examples=2 * settings().max_examples)
@given(seed=st.integers(0, 10**6))
def test_it_agrees_with_the_definition_on_every_assignment(kind, seed):
    problem, (constraint, holds) = Problem(), getattr(Maker(seed), kind)()
    problem.add_variables((3,))
    problem.add_variables((3,), -1, 2)
    problem.add(constraint)
    for values in map(np.array, itertools.product([0], *[(0, 1)] * 3, *[range(-1, 3)] * 3)):
        assert is_solution(problem, values) == holds(values), values


@pytest.mark.parametrize(("start", "first"), [([0, 2, 4, 0, 0, 0], [4]), ([0, 1, 1, 0, 0, 0], [])])
def test_a_loader_can_give_a_start_for_rectangles(project, start, first):
    """Three squares of 2 by 2 in a strip of height 4. The second start overlaps, and is passed over."""
    loader = f"""
        import numpy as np
        from cpbenchy.flatten.scheduling import no_overlap
        from cpbenchy.problem import Linear
        class Squares(cpbenchy.Loader):
            def load(self, instance):
                problem = cpbenchy.Problem()
                problem.name("at", at := problem.add_variables((2, 3), 0, np.array([[4], [2]])))
                corners = Linear.of_variables(at.T)
                no_overlap(problem, corners, Linear.of(np.full((3, 2), 2)), ignore_empty=False)
                problem.objective = corners[:, 0].sum() - 2
                problem.start = np.array([0, *{start}])
                return problem
    """
    project.plugin(loader, "own.py")
    outcome = project.solve(project.write("a.txt", ""), "--loader", "own.py:Squares")
    assert (outcome.status, outcome.objectives[: len(first)], outcome.objectives[-1]) == ("OPTIMUM FOUND", first, 0)
