"""The proof by counting: some choices have their options in fewer cliques of conflicts than there are of them."""

import numpy as np

from cpbenchy.engines.choices.structure import Choices
from cpbenchy.support.arrays import Ints, Mask, spans, starts_of


def is_overcrowded(choices: Choices, option: int) -> bool:
    """The pigeons are the choices of a large clique around this option."""
    pigeons = choices.owners[_clique(choices, option, np.ones(len(choices.owners), bool))]
    is_left = np.isin(choices.owners, pigeons)
    for _ in range(len(pigeons) - 1):
        is_left[_clique(choices, int(is_left.argmax()), is_left)] = False
        if not is_left.any():
            return True
    return False


def _clique(choices: Choices, option: int, is_allowed: Mask) -> Ints:
    """Grown greedily, by the candidate that is in conflict with most others."""
    firsts, members = choices.first_conflicts, [option]
    candidates = choices.conflicts[firsts[option] : firsts[option + 1]]
    candidates = candidates[is_allowed[candidates]]
    while len(candidates):
        is_candidate = np.zeros(len(is_allowed), bool)
        is_candidate[candidates] = True
        counts = firsts[candidates + 1] - firsts[candidates]  # none is 0, since all are in conflict with the option
        hits = is_candidate[choices.conflicts[spans(firsts[candidates], counts)]]
        degrees = np.add.reduceat(hits, starts_of(counts), dtype=np.int64)
        if (is_with_all := degrees == len(candidates) - 1).any():
            members += candidates[is_with_all].tolist()
            candidates = candidates[~is_with_all]
        else:
            members.append(best := int(candidates[degrees.argmax()]))
            conflicts = choices.conflicts[firsts[best] : firsts[best + 1]]
            candidates = conflicts[is_candidate[conflicts]]
    return np.array(members)
