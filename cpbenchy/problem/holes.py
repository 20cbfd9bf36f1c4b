"""Which domains can have holes, from the start or during a search."""

import numpy as np

from cpbenchy.problem import constraints as kinds
from cpbenchy.problem.problem import Problem
from cpbenchy.support.arrays import Mask


def can_have_holes(problem: Problem) -> Mask:
    """For each variable of a Problem of the basic kinds. Arithmetic and tasks are taken to move only bounds."""
    holed, pairs = problem.sparse != 0, [np.zeros((0, 2), np.int64)]
    for constraint in problem.constraints:
        match constraint:
            case kinds.AllDifferent(terms):
                holed[terms.variables] = True
            case kinds.Table(variables) | kinds.Automaton(variables):
                holed[variables] = True
            case kinds.Element(result, position):
                holed[result] = holed[position.variables] = True
            case kinds.LinearRows(conditions, sums, domain):
                least, most = problem.bounds(sums)
                # A gap counts if the sum can lie on both sides of it.
                has_gap = (least <= domain[-2][1]) & (most >= domain[1][0]) if len(domain) > 1 else least > most
                holed[sums.variables[has_gap]] = True
                if sums.width == 2 and not conditions.size and len(domain) == 1 and domain[0][0] == domain[0][1]:
                    pairs.append(sums.variables)
    equal, is_wide = np.concatenate(pairs), problem.high - problem.low > 1
    holed &= is_wide
    while (is_new := holed[equal[:, ::-1]] & ~holed[equal] & is_wide[equal]).any():  # equations pass holes on
        holed[equal[is_new]] = True
    return holed
