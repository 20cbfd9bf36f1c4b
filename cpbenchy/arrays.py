"""Small numpy idioms that readers and flattening share."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

Ints = NDArray[np.int64]
Mask = NDArray[np.bool_]


def starts_of(counts: Ints) -> Ints:
    """Where each piece starts, if pieces of these lengths are laid end to end."""
    return counts.cumsum() - counts


def spans(starts: Ints, counts: Ints) -> Ints:
    """The ranges `start .. start + count - 1`, end to end."""
    return (starts - starts_of(counts)).repeat(counts) + np.arange(counts.sum())


def _sorted_runs(keys: Ints) -> tuple[Ints, Mask]:
    """A stable order of the keys (numbers or rows), and where in that order a new key begins."""
    rows = keys[:, None] if keys.ndim == 1 else keys
    is_new = np.zeros(len(rows), bool)
    is_new[:1] = True
    if (rows == rows[:1]).all():
        return np.arange(len(rows)), is_new
    order = np.lexsort(rows.T[::-1])
    ordered = rows[order]
    is_new[1:] = (ordered[1:] != ordered[:-1]).any(axis=1)
    return order, is_new


def distinct(keys: Ints) -> tuple[Ints, Ints]:
    """The first position of each distinct key, in sorted order, and each key's rank among them.

    `np.unique` does the same, but is several times slower on rows and imports `numpy.ma`.
    """
    order, is_new = _sorted_runs(keys)
    ranks = np.empty(len(keys), np.int64)
    ranks[order] = is_new.cumsum() - 1
    return order[is_new], ranks


def groups(keys: Ints) -> Iterator[Ints]:
    """For each distinct key (a number or a row), its positions."""
    order, is_new = _sorted_runs(keys)
    cuts = [*is_new.nonzero()[0].tolist(), len(order)]
    return (order[cuts[i] : cuts[i + 1]] for i in range(len(cuts) - 1))
