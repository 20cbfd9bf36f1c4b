"""Small numpy idioms that readers and flattening share."""

import math
from collections.abc import Iterator
from itertools import pairwise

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


def side_by_side(*blocks: Ints) -> Ints:
    """Join along the last axis, broadcasting the others."""
    shape = np.broadcast_shapes(*(block.shape[:-1] for block in blocks))
    joined = np.empty((*shape, sum(block.shape[-1] for block in blocks)), np.result_type(*blocks))
    end = 0
    for block in blocks:
        start, end = end, end + block.shape[-1]
        joined[..., start:end] = block
    return joined


def as_rows(array: Ints) -> Ints:
    """A matrix with the array's last axis. `reshape(-1, n)` fails where n is 0."""
    return array.reshape(math.prod(array.shape[:-1]), array.shape[-1])


def rows_at(array: Ints, rows: Ints) -> Ints:
    """`array[rows]` for distinct rows. If one row stands for all, as after broadcasting, it is not copied."""
    return array[: len(rows)] if array.size and not array.strides[0] else array[rows]


def _packed(keys: Ints) -> list[Ints]:
    """The keys as few columns of natural numbers in the same order, since sorting pays for each column."""
    rows = keys[:, None] if keys.ndim == 1 else keys
    words, room = [np.zeros(len(rows), np.int64)], 1 << 63
    if len(rows) > 1:
        for column in rows.T:
            column = column.astype(np.int64, copy=False)
            low = int(column.min())
            if (width := int(column.max()) - low + 1) > room:
                words.append(column - low)
                room = (1 << 63) // width
            elif width > 1:
                words[-1] = words[-1] * width + (column - low)
                room //= width
    return words


def _sorted_runs(words: list[Ints]) -> tuple[Ints, Mask]:
    """A stable order of packed keys, and where in that order a new key begins."""
    order = np.lexsort(words[::-1])
    is_new = np.zeros(len(order), bool)
    is_new[:1] = True
    for word in words:
        ordered = word[order]
        is_new[1:] |= ordered[1:] != ordered[:-1]
    return order, is_new


def distinct(keys: Ints) -> tuple[Ints, Ints]:
    """A position of each distinct key (a number or a row), in sorted order, and each key's rank among them.

    `np.unique` does the same, but is several times slower on rows and imports `numpy.ma`.
    """
    words = _packed(keys)
    if len(words) == 1 and (top := words[0].max(initial=0)) < 4 * len(keys):
        positions = np.full(top + 1, -1)
        positions[words[0]] = np.arange(len(keys))
        used = positions >= 0
        return positions[used], (used.cumsum() - 1)[words[0]]
    order, is_new = _sorted_runs(words)
    ranks = np.empty(len(keys), np.int64)
    ranks[order] = is_new.cumsum() - 1
    return order[is_new], ranks


def unique(values: Ints) -> Ints:
    return values[distinct(values)[0]]


def groups(keys: Ints) -> Iterator[Ints]:
    """For each distinct key (a number or a row), its positions."""
    if (keys == keys[:1]).all():
        return iter([np.arange(len(keys))] if len(keys) else [])
    order, is_new = _sorted_runs(_packed(keys))
    return (order[start:end] for start, end in pairwise([*is_new.nonzero()[0].tolist(), len(order)]))


def ragged_rows(starts: Ints, lengths: Ints, *keys: Ints | Mask) -> Iterator[tuple[Ints, Ints]]:
    """Rows that lie in a flat array, grouped by length and by the keys: which rows, and a matrix of their places."""
    for rows in groups(np.stack([lengths, *keys], axis=1)):
        yield rows, starts[rows, None] + np.arange(lengths[rows[0]])
