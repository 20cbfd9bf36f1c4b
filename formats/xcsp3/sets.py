"""Sets among the arguments of a group, as in `<args> x y {2,7} </args>`.

A set is one argument, but has many terms. So its members become further arguments, at the end of the row, and the
template is rewritten to name those.
"""

import re
from collections.abc import Iterator, Mapping

import numpy as np

from cpbenchy.formats.xcsp3.instance import Terms
from cpbenchy.support.arrays import Ints

# After a comma, a set is an operand of an expression, and no argument of its own.
_SET = re.compile(r"(?<![,\s])(?:^|\s)\s*+(?:\{|set\()([^(){}]*)[})]")


def split_at_sets(texts: list[str], lines: list[int]) -> Iterator[tuple[int, list[str], list[int]]]:
    """For the rows with equally many sets: the number of pieces in each, all their pieces, and their lines.

    The pieces of a row are other arguments and the members of a set, in turns.
    """
    if "{" not in (joined := "".join(texts)) and "set(" not in joined:
        yield 1, texts, lines
        return
    by_width: dict[int, tuple[list[str], list[int]]] = {}
    for text, line in zip(texts, lines, strict=True):
        pieces = _SET.split(text)
        pieces[1::2] = [members.replace(",", " ") for members in pieces[1::2]]
        all_pieces, own_lines = by_width.setdefault(len(pieces), ([], []))
        all_pieces += pieces
        own_lines.append(line)
    yield from ((width, *rows) for width, rows in by_width.items())


def sets_last(terms: Terms, counts: Ints) -> tuple[Terms, dict[int, range]]:
    """The arguments with a 0 in the place of each set, and for each such place the columns of the set's members."""
    if len(counts) == 1:
        return terms, {}
    pieces = np.split(terms, counts.cumsum()[:-1], axis=1)
    members, pieces[1::2] = pieces[1::2], [np.zeros((len(terms), 1), np.int64)] * (len(counts) // 2)
    edges = np.cumsum([piece.shape[1] for piece in pieces + members]).tolist()
    places, columns = edges[: len(pieces) - 1 : 2], edges[len(pieces) - 1 :]
    return np.hstack(pieces + members), dict(zip(places, map(range, columns, columns[1:]), strict=True))


def with_members(template: str, sets: Mapping[int, range], is_bare: bool) -> str:
    """With the parameters of its members in the place of each set's parameter. A condition lists them bare."""

    def members(parameter: re.Match[str]) -> str:
        if (columns := sets.get(int(parameter[1]))) is None:
            return parameter[0]
        names = [f"%{column}" for column in columns]
        return " ".join(names) if is_bare else f"set({','.join(names)})"

    return re.sub(r"%([0-9]{1,18})", members, template) if sets else template
