"""Each decomposition against the meaning of its kind in plain Python."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from constraint_kinds import ASSIGNMENTS, KINDS, problem_with
from cpbenchy import Unsupported
from cpbenchy.engines.cpsat.search import search
from cpbenchy.flatten.lowering import lowered
from cpbenchy.formats.xcsp3.translation import translate
from cpbenchy.problem import constraints as kinds
from cpbenchy.problem.checking import is_solution
from project import task_for
from xcsp3_strategies import read_text

FEWEST = kinds.BASIC_KINDS - {kinds.Implications, kinds.Soft, kinds.Element, kinds.Automaton, kinds.NoOverlap}


@pytest.mark.parametrize("kind", [kind for kind in KINDS if getattr(kinds, kind) not in {*FEWEST, kinds.Soft}])
@given(seed=st.integers(0, 10**6))
def test_a_decomposition_has_the_same_solutions(kind, seed):
    problem, holds = problem_with(kind, seed)
    problem.has_free_auxiliaries = seed % 8 == 1  # with those, listing all solutions is slow
    flat, messages = lowered(problem, FEWEST), []
    assert {type(one) for one in flat.constraints} <= FEWEST
    assert (problem.variable_count, [type(one).__name__ for one in problem.constraints]) == (7, [kind])
    assert search(task_for(flat, messages.append, {}, wants_all_solutions=True))
    found = sorted(values[:7].tolist() for name, values in messages if name == "solution")
    assert found == [values.tolist() for values in ASSIGNMENTS if holds(values)]


def test_a_kind_that_is_taken_stays_whole():
    problem, _ = problem_with("Circuit", 0)
    problem.add(kinds.Implications(np.array([[1]]), np.array([[2]])))
    flat = lowered(problem, [kinds.Circuit, kinds.Clauses])
    assert [type(one) for one in flat.constraints] == [kinds.Circuit, kinds.Clauses]


def test_a_kind_without_a_decomposition_is_refused():
    with pytest.raises(Unsupported, match="the kind Maximum"):
        lowered(problem_with("Maximum", 0)[0], [kinds.Clauses])


PRODUCTS = "mul(x[0],x[1]) mul(x[1],x[2]) mul(x[0],x[2])"
HUGE = 10**18 - 1


@pytest.mark.parametrize(
    "constraint",
    [
        f"<nValues> <list> {PRODUCTS} </list> <condition> (eq,2) </condition> </nValues>",
        f"<count> <list> {PRODUCTS} </list> <values> {HUGE} </values> <condition> (eq,0) </condition> </count>",
        f"<binPacking> <list> {PRODUCTS} </list> <sizes> 1 2 3 </sizes> <condition> (le,3) </condition> </binPacking>",
        f"<extension> <list> {PRODUCTS} </list> <conflicts> ({HUGE},*,0)(*,1,1) </conflicts> </extension>",
        "<cumulative> <origins> x[] </origins> <lengths> 2 2 2 </lengths> "
        "<heights> abs(mul(x[0],x[1])) 1 1 </heights> <condition> (le,4) </condition> </cumulative>",
        "<circuit> neg(mul(x[0],x[1])) x[1] x[2] </circuit>",
        "<channel> neg(mul(x[0],x[1])) x[1] x[2] </channel>",
    ],
)
def test_bounds_are_tightened_if_a_decomposition_would_overflow(constraint):
    """Each product fits in 61 bits, but the difference of two does not."""
    small = "".join(f"<intension> le(abs(x[{i}]),5) </intension>" for i in range(3))
    text = f"""<instance format="XCSP3" type="CSP">
      <variables> <array id="x" size="[3]"> -1400000000..1400000000 </array> </variables>
      <constraints> {small} {constraint} </constraints> </instance>"""
    problem, messages = translate(read_text(text)), []
    assert search(task_for(problem, messages.append, {}))
    assert is_solution(problem, dict(messages)["solution"])
