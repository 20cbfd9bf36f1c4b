"""Domains, tables and transitions, arranged so that one question costs far less than reading them."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from itertools import compress

from cpbenchy.formats.xcsp3.instance import Table
from cpbenchy.problem.domain import Domain
from cpbenchy.support.arrays import groups


def in_domain(value: int, domain: Domain) -> bool:
    after = bisect_right(domain, value, key=lambda interval: interval[0])
    return after > 0 and value <= domain[after - 1][1]


class Tuples:
    """A table as one set for each pattern of stars, of the cells that are no stars."""

    def __init__(self, table: Table | Domain) -> None:
        self.sets: list[tuple[list[bool], set[tuple[int, ...]]]] = []
        self.unary: Domain = ()
        if not isinstance(table, Table):
            self.unary = table
        elif table.stars is None:
            self.sets.append(([True] * table.rows.shape[1], set(zip(*table.rows.T.tolist(), strict=True))))
        else:
            for members in groups(table.stars.astype("int64")):
                fixed = ~table.stars[members[0]]
                self.sets.append((fixed.tolist(), set(map(tuple, table.rows[members][:, fixed].tolist()))))

    def __contains__(self, values: list[int]) -> bool:
        if self.unary:
            return in_domain(values[0], self.unary)
        return any(tuple(compress(values, fixed)) in rows for fixed, rows in self.sets)


class Automaton:
    """Transitions, which may be nondeterministic."""

    def __init__(self, transitions: list[tuple[str, int, str]]) -> None:
        self.root = transitions[0][0] if transitions else ""
        self.targets: dict[tuple[str, int], list[str]] = defaultdict(list)
        for source, value, target in transitions:
            self.targets[source, value].append(target)

    def reached(self, start: str, word: Iterable[int]) -> set[str]:
        states = {start}
        for value in word:
            states = {target for state in states for target in self.targets.get((state, value), ())}
        return states
