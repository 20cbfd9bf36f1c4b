"""Write large random MaxSAT instances of six kinds: large_maxsat.py FOLDER [SEED]"""

import random
import sys
from collections.abc import Iterator
from pathlib import Path

Row = list[int | str]
draw = random.Random(int(sys.argv[2]) if sys.argv[2:] else 1)


def some(count: int, among: int) -> list[int]:
    return draw.sample(range(1, among + 1), count)


def signed(variables: list[int]) -> list[int]:
    return [draw.choice((variable, -variable)) for variable in variables]


def set_cover() -> Iterator[Row]:
    yield from (["h", *some(draw.randint(20, 60), 20_000)] for _ in range(5000))
    yield from ([draw.randint(1, 100), -column] for column in range(1, 20_001))


def independent_set() -> Iterator[Row]:
    yield from (["h", *(-node for node in some(2, 10_000))] for _ in range(100_000))
    yield from ([1, node] for node in range(1, 10_001))


def cut() -> Iterator[Row]:
    for _ in range(30_000):
        (one, other), weight = some(2, 6000), draw.randint(1, 10)
        yield from ([weight, one, other], [weight, -one, -other])


def soft_3sat() -> Iterator[Row]:
    yield from ([draw.randint(1, 1000), *signed(some(3, 10_000))] for _ in range(80_000))


def planted() -> Iterator[Row]:
    truth = set(signed(list(range(1, 30_001))))
    clauses = (signed(some(draw.randint(3, 5), 30_000)) for _ in range(120_000))
    yield from (["h", *clause] for clause in clauses if not truth.isdisjoint(clause))
    yield from ([draw.randint(1, 1000), literal] for literal in signed(some(10_000, 30_000)))


def sum_colouring(nodes: int = 1500, colours: int = 10) -> Iterator[Row]:
    takes = [range(node * colours + 1, (node + 1) * colours + 1) for node in range(nodes)]
    yield from (["h", *variables] for variables in takes)
    for _ in range(10 * nodes):
        yield from (["h", -one, -other] for one, other in zip(*draw.sample(takes, 2), strict=True))
    yield from ([price, -variable] for variables in takes for price, variable in enumerate(variables) if price)


if __name__ == "__main__":
    (folder := Path(sys.argv[1])).mkdir(exist_ok=True)
    for kind in set_cover, independent_set, cut, soft_3sat, planted, sum_colouring:
        (folder / f"{kind.__name__}.wcnf").write_text("".join(" ".join(map(str, row)) + " 0\n" for row in kind()))
