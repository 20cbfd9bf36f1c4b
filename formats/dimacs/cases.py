"""CNF and WCNF instances with known answers."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from random import Random

from hypothesis import strategies as st

from cpbenchy.testing.case import Case, Generator, Traits, Values, by_brute_force, line

Clause = Sequence[int]
MOST_VARIABLES = 5


def literals(size: int) -> st.SearchStrategy[int]:
    return st.builds(int.__mul__, st.sampled_from([1, -1]), st.integers(1, size))


def is_true(literal: int, values: Values) -> bool:
    return values[abs(literal) - 1] == (literal > 0)


def magnitudes(traits: Traits, least: int) -> st.SearchStrategy[st.SearchStrategy[int]]:
    """The numbers of one instance: small ones, and in some instances those near the limits of machine words."""
    scales = [(2,), (2,), (31,), (53,), *([(31, 56), (62, 63), (200,)] if "general" in traits else ())]
    near = (st.builds(lambda bits, by: 2**bits + by, st.sampled_from(scale), st.integers(-2, 2)) for scale in scales)
    return st.sampled_from([st.integers(least, 9) | large for large in near])


def _clauses(size: int, traits: Traits) -> st.SearchStrategy[list[int]]:
    if "general" in traits:
        return st.lists(literals(size), min_size=1, max_size=4) | st.lists(literals(size), max_size=6)
    return st.lists(literals(size), min_size=1, max_size=3, unique_by=abs)


def _holds(clause: Clause, values: Values) -> bool:
    return any(is_true(literal, values) for literal in clause)


def _cnf_text(size: int, clauses: Sequence[Clause]) -> str:
    return line("p cnf", size, len(clauses)) + "".join(line(*clause, 0) for clause in clauses)


def _cnf(size: int, clauses: Sequence[Clause], comment: str = "") -> Case:
    text = comment + _cnf_text(size, clauses)
    return by_brute_force("cnf", text, [(0, 1)] * size, lambda x: all(_holds(clause, x) for clause in clauses))


@st.composite
def _small_cnf(draw: st.DrawFn, traits: Traits) -> Case:
    size = draw(st.integers(1, MOST_VARIABLES))
    return _cnf(size, draw(st.lists(_clauses(size, traits), min_size="general" not in traits, max_size=14)))


def _cnf_edges(traits: Traits) -> Iterator[Case]:
    yield _cnf(4, [[2], [-2, 3]], comment="c variables 1 and 4 are in no clause\n")
    yield _cnf(2, [[1, 2], [-1, 2], [1, -2], [-1, -2]])
    nests = [[3 * pigeon + hole for hole in (1, 2, 3)] for pigeon in range(4)]  # its proof takes several steps
    yield _cnf(12, nests + [[-a[hole], -b[hole]] for a, b in combinations(nests, 2) for hole in range(3)])
    yield Case("cnf", _cnf_text(1500, [[-variable] for variable in range(1, 1501)]), "feasible")  # past one v line


def _hard_cnf(traits: Traits, size: int, random: Random) -> Case:
    """Random 3-SAT with too many clauses to have a solution, which resolution needs exponential time to see."""
    variables = range(1, 8 * size + 3)
    clauses = [[random.choice((v, -v)) for v in random.sample(variables, 3)] for _ in range(40 * size)]
    return Case("cnf", _cnf_text(len(variables), clauses))


def _wcnf(rows: Sequence[tuple[int | None, Clause]], has_header: bool = False) -> Case:
    """A hard clause has no weight."""
    size = max((abs(literal) for _, clause in rows for literal in clause), default=0)
    top = sum(weight or 0 for weight, _ in rows) + 1
    text = line("p wcnf", size, len(rows), top) if has_header else ""
    text += "".join(line((top if has_header else "h") if weight is None else weight, *row, 0) for weight, row in rows)
    return by_brute_force(
        "wcnf",
        text,
        [(0, 1)] * size,
        lambda x: all(_holds(clause, x) for weight, clause in rows if weight is None),
        lambda x: sum(weight for weight, clause in rows if weight and not _holds(clause, x)),
    )


@st.composite
def _small_wcnf(draw: st.DrawFn, traits: Traits) -> Case:
    is_general, clauses = "general" in traits, _clauses(draw(st.integers(1, MOST_VARIABLES)), traits)
    weights = st.just(1) if "unweighted" in traits else draw(magnitudes(traits, least=not is_general))
    rows = draw(st.lists(st.tuples(st.one_of(weights, weights, st.none()), clauses), min_size=1, max_size=14))
    repeats = rows[: draw(st.integers(0, 2))]
    return _wcnf(rows + repeats, has_header=is_general and draw(st.booleans()))


def _wcnf_edges(traits: Traits) -> Iterator[Case]:
    yield _wcnf([])
    yield _wcnf([(None, []), (1, [1])])
    yield _wcnf([(1, []), (1, [1])])
    yield _wcnf([(None, [1]), (None, [-1]), (1, [1])])
    yield _wcnf([(None, [1, 4]), (1, [-1]), (1, [-1]), (1, [-4])])
    yield _wcnf([(None, [1, 2])])
    yield _wcnf([(None, [1, 2, 3]), (1, [-1]), (1, [-3])])  # the best solution is neither the first nor the last
    if "unweighted" not in traits:
        yield _wcnf([(0, [1]), (3, [-1])])
        yield _wcnf([(2**58 + 2, [1]), (2**58 + 1, [-1])])  # a double holds neither cost


def cover_rows(size: int, random: Random) -> list[list[int]]:
    """The rows of a set covering problem on `4 * size` columns."""
    return [random.sample(range(1, 4 * size + 1), 3) for _ in range(40 * size)]


def _hard_wcnf(traits: Traits, size: int, random: Random) -> Case:
    most = 1 if "unweighted" in traits else 20
    soft = [line(random.randint(1, most), -variable, 0) for variable in range(1, 4 * size + 1)]
    return Case("wcnf", "".join([*(line("h", *row, 0) for row in cover_rows(size, random)), *soft]), sense="min")


GENERATORS = {
    "cnf": Generator(_small_cnf, _hard_cnf, _cnf_edges, "c"),
    "wcnf": Generator(_small_wcnf, _hard_wcnf, _wcnf_edges, "c"),
}
