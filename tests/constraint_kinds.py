"""Random constraints of every kind, each with its meaning in plain Python."""

import itertools
import operator
import typing

import numpy as np

from cpbenchy.problem import TRUE, Linear, Problem
from cpbenchy.problem import constraints as kinds

KINDS = [kind.__name__ for kind in typing.get_args(kinds.Constraint)]
ASSIGNMENTS = list(map(np.array, itertools.product([0], *[(0, 1)] * 3, *[range(-1, 3)] * 3)))
BOOLEANS, INTEGERS = np.arange(1, 4), np.arange(4, 7)


class Maker:
    """Each method returns random constraints of one kind, and whether they hold for a list of values."""

    def __init__(self, seed):
        self.draw = np.random.default_rng(seed)

    def literals(self, *shape):
        return self.draw.choice([*BOOLEANS, *~BOOLEANS, TRUE], shape)

    def affine(self, *shape):
        return Linear.of_variables(self.draw.choice([0, *INTEGERS], shape)) + self.draw.integers(-1, 3, shape)

    def intervals(self, *shape, least=0):
        starts, sizes = self.affine(*shape), Linear.of(self.draw.integers(least, 3, shape))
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

    def Reified(self):
        sums = self.affine(1, 2).sum()
        domain = ((-2, -2), (0, 1), (3, 4))
        return kinds.Reified(BOOLEANS[:1], sums, domain), lambda v: v[1] == (sums.value(v)[0] in (-2, 0, 1, 3, 4))

    def Conjunction(self):
        literals = self.literals(1, 2)
        return kinds.Conjunction(BOOLEANS[:1], literals), lambda v: v[1] == all(truths(literals[0], v))

    def RunningOr(self):
        literals = self.literals(1, 2)
        return kinds.RunningOr(BOOLEANS[None, :2], literals), lambda v: all(
            v[end] == any(truths(literals[0, :end], v)) for end in (1, 2)
        )

    def Sum(self):
        sums = self.affine(1, 2).sum()
        return kinds.Sum(INTEGERS[:1], sums), lambda v: v[4] == sums.value(v)[0]

    def Choice(self):
        condition, if_true, if_false = self.literals(1), self.affine(1), self.affine(1)
        return kinds.Choice(
            INTEGERS[:1], condition, if_true, if_false
        ), lambda v: v[4] == (if_true if truths(condition, v)[0] else if_false).value(v)[0]

    def VariableElement(self):
        position, items = self.affine(1), self.affine(1, 3)
        return kinds.VariableElement(
            INTEGERS[:1], position, items
        ), lambda v: v[4] == dict(enumerate(items.value(v)[0])).get(position.value(v)[0])

    def DistinctCount(self):
        terms, ignored = self.affine(1, 3), self.affine(1, self.draw.integers(3))
        return kinds.DistinctCount(
            INTEGERS[:1], terms, ignored
        ), lambda v: v[4] == len({*terms.value(v)[0]} - {*ignored.value(v)[0]})

    def Counts(self):
        terms, weights = self.affine(2, 4), self.draw.integers(-1, 3, (2, 4))
        sets = self.affine(2, self.draw.integers(1, 3), self.draw.integers(1, 3))
        relations = [("le",), ("eq",), ("ne",), ("gt",), ("ge", "le")][self.draw.integers(5)]
        limits = tuple(self.affine(*sets.shape[:2]) + 2 * (relation == "le") for relation in relations)

        def total(row, members, v):
            return sum(
                weight for term, weight in zip(terms.value(v)[row], weights[row], strict=True) if term in members
            )

        return kinds.Counts(terms, weights, sets, relations, limits), lambda v: all(
            getattr(operator, relation)(total(row, members, v), limit.value(v)[row, place])
            for relation, limit in zip(relations, limits, strict=True)
            for row in range(2)
            for place, members in enumerate(sets.value(v)[row])
        )

    def Lex(self):
        first, second, is_strict = self.affine(2, 2), self.affine(2, 2), bool(self.draw.integers(2))
        return kinds.Lex(first, second, is_strict), lambda v: all(
            map(operator.lt if is_strict else operator.le, first.value(v).tolist(), second.value(v).tolist())
        )

    def ShortTable(self):
        terms, count, allowed = self.affine(2, 2), self.draw.choice([2, 6]), bool(self.draw.integers(2))
        tuples, stars = self.draw.integers(-1, 3, (count, 2)), self.draw.random((count, 2)) < 0.3
        patterns = [
            [None if star else value for value, star in zip(*one, strict=True)]
            for one in zip(tuples, stars, strict=True)
        ]
        return kinds.ShortTable(terms, tuples, stars, allowed), lambda v: all(
            any(a in (None, x) and b in (None, y) for a, b in patterns) == allowed for x, y in terms.value(v)
        )

    def NondeterministicAutomaton(self):
        steps = self.draw.integers(0, [2, 3, 2], (6, 3))
        return kinds.NondeterministicAutomaton(INTEGERS[None, :2], steps, np.array([1])), lambda v: any(
            [0, v[4], middle] in steps.tolist() and [middle, v[5], 1] in steps.tolist() for middle in (0, 1)
        )

    def Inverse(self):
        first = Linear.of_variables(self.draw.choice([1, 4, 5], (1, self.draw.integers(1, 3)), replace=False))
        second = Linear.of_variables(self.draw.choice([2, 3, 6], (1, self.draw.integers(2, 4)), replace=False))
        return kinds.Inverse(first, second), lambda v: all(
            dict(enumerate(second.value(v)[0])).get(j) == i for i, j in enumerate(first.value(v)[0])
        )

    def Circuit(self):
        successors = Linear.of_variables(self.draw.permutation([2, *INTEGERS])[None]) + self.draw.integers(0, 2, 4)
        cycles = [cycle for size in range(5) for cycle in itertools.permutations(range(4), size)]
        allowed = [[dict(zip(one, one[1:] + one[:1], strict=True)).get(n, n) for n in range(4)] for one in cycles]
        return kinds.Circuit(successors), lambda v: successors.value(v)[0].tolist() in allowed

    def Arcs(self):
        arcs, literals = np.array([[0, 1], [1, 0], [1, 2], [2, 0], [2, 2]]), self.literals(1, 5)
        return kinds.Arcs(literals, *arcs.T), lambda v: truths(literals[0], v) in ([1, 1, 0, 0, 1], [1, 0, 1, 1, 0])

    def NoOverlap(self):
        count = self.draw.integers(1, 3)
        present = self.literals(2, 3) if count == 1 else np.full((2, 3), TRUE)
        return self.boxes(kinds.NoOverlap, [self.intervals(2, 3, least=1) for _ in range(count)], present)

    def Boxes(self):
        pairs = [(self.affine(2, 4), self.affine(2, 4)) for _ in range(self.draw.integers(1, 4))]
        return self.boxes(kinds.Boxes, [kinds.Intervals(a, b, a + b) for a, b in pairs], self.literals(2, 4))

    def boxes(self, kind, dimensions, present):
        def holds(v):
            spans = [(one.starts.value(v), one.ends.value(v)) for one in dimensions]
            return all(
                any(ends[row, a] <= starts[row, b] or ends[row, b] <= starts[row, a] for starts, ends in spans)
                for row in range(2)
                for a, b in itertools.combinations(np.flatnonzero(truths(present[row], v)), 2)
            )

        return kind(tuple(dimensions), present), holds

    def Cumulative(self):
        return self.loads(kinds.Cumulative, Linear.of(self.draw.integers(0, 4, (1, 4))))

    def VariableCumulative(self):
        return self.loads(kinds.VariableCumulative, self.affine(1, 4) + 2)

    def loads(self, kind, demands):
        tasks, present = self.intervals(1, 4), self.literals(1, 4)
        capacity = self.affine(1) + 2

        def holds(v):
            loads = demands.value(v)[0] * truths(present[0], v)
            running = ((tasks.starts.value(v)[0] <= time) & (time < tasks.ends.value(v)[0]) for time in range(-2, 7))
            return all(loads[tasks].sum() <= capacity.value(v)[0] for tasks in running)

        return kind(tasks, demands, capacity, present), holds


def truths(literals, values):
    return [bool(values[one]) if one >= 0 else not values[~one] for one in literals]


def problem_with(kind, seed):
    """Three 0/1 variables and three in -1..2 under constraints of the kind, and the test of a solution."""
    problem, (constraint, holds) = Problem(), getattr(Maker(seed), kind)()
    problem.add_variables((3,))
    problem.add_variables((3,), -1, 2)
    problem.name("x", np.arange(1, 7))
    problem.add(constraint)
    return problem, holds
