"""Circuits."""

import numpy as np

from cpbenchy.encoding import gates
from cpbenchy.encoding.at_most_one import at_most_one
from cpbenchy.encoding.integers import Integers
from cpbenchy.flatten.connection import ranked
from cpbenchy.problem import FALSE, TRUE
from cpbenchy.support.arrays import Ints, distinct


def arcs(integers: Integers, literals: Ints, tails: Ints, heads: Ints) -> None:
    """Each node has one arc in and one out. A binary counter rises along each arc, except into one root node.

    The counter cannot come round within a cycle, so the only cycle is the one through the root.
    """
    formula, (firsts, ranks) = integers.formula, distinct(np.append(tails, heads))
    size, tails, heads = len(firsts), ranks[: len(tails)], ranks[len(tails) :]
    width, is_step = size.bit_length(), tails != heads
    formula.expect(literals.size * width)
    for row in literals:
        for ends in tails, heads:
            formula.add_supports(np.full(size, TRUE), ends, row)
            at_most_one(formula, np.bincount(ends), row[ends.argsort(kind="stable")])
        is_root = _roots(integers, size, row, tails, is_step)
        counters = formula.fresh_where(np.broadcast_to((is_root != TRUE)[:, None], (size, width)), FALSE)
        formula.add(~is_root[:, None], ~counters)
        following = gates.plus(formula, counters, np.full((size, 1), TRUE))[:, :width]
        counts = gates.both(formula, row[is_step], ~is_root[heads[is_step]])
        gates.require_same(formula, counts, following[tails[is_step]], counters[heads[is_step]])


def _roots(integers: Integers, size: int, literals: Ints, tails: Ints, is_step: Ints) -> Ints:
    """A node that cannot stay outside the cycle, or else the first that is on it."""
    loops = np.bincount(tails[~is_step], minlength=size)
    if not loops.all():
        return np.where(np.arange(size) == loops.argmin(), TRUE, FALSE)
    is_visited = integers.formula.fresh(size)
    integers.formula.add(~literals, np.where(is_step, is_visited[tails], ~is_visited[tails]))
    return ranked(integers.problem, is_visited, "first")
