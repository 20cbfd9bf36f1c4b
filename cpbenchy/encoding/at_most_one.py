"""At most one of some literals is true."""

import numpy as np

from cpbenchy.encoding.formula import Formula
from cpbenchy.problem import TRUE
from cpbenchy.problem.domain import INFINITY
from cpbenchy.support.arrays import Ints, ragged_rows, starts_of

_MOST_FOR_PAIRS = 8


def at_most_one(formula: Formula, counts: Ints, literals: Ints, guards: Ints | None = None) -> None:
    """The literals lie end to end, in sets of these sizes. A set whose guard is false is free."""
    if formula.keeps_sums and guards is None:
        for rows, places in ragged_rows(starts_of(counts), counts):
            if places.shape[1] > 1:
                formula.add_sums(literals[places], np.ones_like(places), 0 * rows, ((-INFINITY, 1),))
        return
    guards = np.full(len(counts), TRUE) if guards is None else guards
    few = (counts <= _MOST_FOR_PAIRS).nonzero()[0]
    for rows, places in ragged_rows(starts_of(counts)[few], counts[few]):
        first, second = np.triu_indices(places.shape[1], 1)
        excuses = [~guards[few[rows], None]] if (guards != TRUE).any() else []
        formula.add(*excuses, ~literals[places[:, first]], ~literals[places[:, second]])
    if (is_long := counts > _MOST_FOR_PAIRS).any():
        _in_a_grid(formula, counts[is_long], literals[is_long.repeat(counts)], guards[is_long])


def _in_a_grid(formula: Formula, counts: Ints, literals: Ints, guards: Ints) -> None:
    """Chen's product encoding: each literal implies its row and its column, and at most one of each is true."""
    widths = np.ceil(np.sqrt(counts)).astype(np.int64)
    owners, places = formula.ranges(counts)
    for sizes, lines in zip((-(-counts // widths), widths), np.divmod(places, widths[owners]), strict=True):
        new = formula.fresh(int(sizes.sum()))
        formula.add(~literals, new[starts_of(sizes)[owners] + lines])
        at_most_one(formula, sizes, new, guards)
