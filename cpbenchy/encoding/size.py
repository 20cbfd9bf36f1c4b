"""How large an encoding will be, and the refusal of one that is too large."""

import re

import numpy as np

from cpbenchy.encoding.integers import Integers, bit_lengths, parts_of
from cpbenchy.problem import Linear, Problem
from cpbenchy.problem import constraints as kinds
from cpbenchy.problem.fields import count_of, scope_of, some_of
from cpbenchy.support.errors import Unsupported

MOST_LITERALS = 100_000_000
_NAMES = {"LinearRows": "linear", "Reified": "linear", "Arcs": "circuit", "Boxes": "no-overlap"}


def refusal(problem: Problem, constraint: kinds.Constraint | None, limit: float) -> Unsupported:
    cause = _described(problem, constraint) if constraint else "the variables and the objective"
    return Unsupported(f"an encoding of more than {int(limit):,} literals, because of {cause}")


def least_literals(integers: Integers, constraint: kinds.Constraint) -> float:
    """A low estimate for the kinds that can grow far beyond their own size. It needs no encoding or decomposing."""

    def values(terms: Linear, most: int) -> float:
        return integers.sizes(terms.variables).clip(max=most).sum(dtype=float)

    count = count_of(constraint)
    match constraint:
        case kinds.AllDifferent(terms):
            variables = parts_of(terms)[0]
            in_pairs = 2 * terms.shape[1] * bit_lengths(integers.spreads(variables))
            return 4 * np.where(integers.is_small(variables), integers.sizes(variables), in_pairs).sum(dtype=float)
        case kinds.Table(tuples=tuples) | kinds.ShortTable(tuples=tuples):
            return count * tuples.size
        case kinds.Automaton(transitions=steps) | kinds.NondeterministicAutomaton(transitions=steps):
            return 3 * count * len(steps)
        case kinds.Element(items=items):
            return 3 * items.offset.size
        case kinds.VariableElement(position=position, items=items):
            return 6 * values(position, items.shape[1]) * values(items[0], 16) / items.shape[1]
        case kinds.Counts(terms=terms, values=sets):
            return 4 * terms.shape[1] * sets.offset.size
        case kinds.DistinctCount(terms=terms):
            return 3 * values(terms, terms.shape[1])
        case kinds.Inverse(first, second):
            return 8 * values(first, second.shape[1])
        case kinds.Circuit(successors):
            return 6 * values(successors, successors.shape[1]) * successors.shape[1].bit_length()
        case kinds.NoOverlap(dimensions, present) | kinds.Boxes(dimensions, present):
            return sum(2 * present.shape[1] * values(one.starts, 64) for one in dimensions)
        case kinds.Cumulative(tasks=tasks) | kinds.VariableCumulative(tasks=tasks):
            return 10 * values(tasks.starts, 10 * tasks.starts.shape[1])
    return 0


def _described(problem: Problem, constraint: kinds.Constraint) -> str:
    kind, count = type(constraint).__name__, count_of(constraint)
    kind = _NAMES.get(kind) or re.sub("(?<=.)(?=[A-Z])", "-", kind).lower()
    places = np.isin(problem.own_variables(), scope_of(some_of(constraint, np.array([0])))).nonzero()[0]
    names = ", ".join(problem.own_names[place] for place in places[:3]) + ", ..." * (len(places) > 3)
    return f"the {kind} constraint" + f" on {names}" * bool(names) + f" and {count - 1:,} more like it" * (count > 1)
