import itertools
import tempfile
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from cpbenchy.engines.cpsat import search as cpsat
from cpbenchy.formats.opb.translation import load_opb
from cpbenchy.search.shape import Shape
from cpbenchy.support.errors import UsageError
from cpbenchy.testing import instances
from project import golomb, solution_of, solve_here, task_for

BOTH_WAYS = pytest.mark.parametrize("solver", ["ortools", "cpmpy:ortools"])
large = st.builds(
    lambda bits, sign, extra: sign * 2**bits + extra,
    st.sampled_from([0, 31, 33, 53, 56]),
    st.sampled_from([1, -1]),
    st.integers(-3, 3),
)


@BOTH_WAYS
@settings(max_examples=5 * settings().max_examples)
@given(rows=st.lists(st.lists(large, min_size=6, max_size=6), min_size=2, max_size=4))
def test_optima_are_exact_with_numbers_that_a_double_cannot_hold(solver, rows):
    def total(row, values):
        return sum(weight * value for weight, value in zip(row, values, strict=False))

    def terms(row):
        return f"<list> x[] </list> <coeffs> {' '.join(map(str, row[:5]))} </coeffs>"

    costs, *limits = rows
    sums = "".join(f"<sum> {terms(row)} <condition> (le,{row[5]}) </condition> </sum>" for row in limits)
    text = f"""<instance format="XCSP3" type="COP"> <variables> <array id="x" size="[5]"> 0 1 </array> </variables>
        <constraints> {sums} </constraints> <objectives> <minimize type="sum"> {terms(costs)} </minimize> </objectives>
    </instance>"""
    feasible = [x for x in itertools.product((0, 1), repeat=5) if all(total(row, x) <= row[5] for row in limits)]
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "instance.xml")).write_text(text)
        ctx = solve_here(path, solver)
    expected = ("optimal", min(total(costs, x) for x in feasible)) if feasible else ("unsat", None)
    assert (ctx.status, ctx.objective) == expected, ctx.error


@BOTH_WAYS
def test_a_gap_limit_proves_no_optimum(project, solver):
    outcome = project.solve("hard.xml", "-s", solver, "-P", "relative_gap_limit=0.999")
    assert outcome.status == "SATISFIABLE"


@BOTH_WAYS
def test_the_largest_seed_of_a_competition_works_and_repeats(project, solver):
    args = ("hard.xml", "-s", solver, "--seed", 2**32 - 1, "-P", "stop_after_first_solution=true")
    assert solution_of(project.solve(*args)) == solution_of(project.solve(*args))


@BOTH_WAYS
def test_parameters_take_enums_and_lists(project, solver):
    params = ["search_branching=fixed_search", "ortools.subsolvers=['no_lp','core']", "log_search_progress=TRUE"]
    outcome = project.solve("small.xml", "-s", solver, *(word for param in params for word in ("-P", param)))
    assert outcome.status == "OPTIMUM FOUND"
    assert "FIXED_SEARCH" in outcome.err
    assert 'subsolvers: "core"' in outcome.err


@pytest.mark.parametrize(
    ("solver", "param", "message"),
    [
        ("ortools", "symetry_level=1", "did you mean symmetry_level?"),
        ("cpmpy:ortools", "symetry_level=1", "did you mean symmetry_level?"),
        ("ortools", "symmetry_level=high", "symmetry_level cannot be 'high'"),
        ("ortools", "num_workers=-1", "num_workers"),
    ],
)
def test_a_bad_parameter_is_named(project, solver, param, message):
    outcome = project.solve("small.xml", "-s", solver, "-P", param)
    assert outcome.code == 2
    assert message in outcome.err


@pytest.mark.parametrize(
    ("key", "value"),
    [("fix_variables_to_their_hinted_value", True), ("instantiate_all_variables", False), ("use_exact_lp_reason", 0)],
)
def test_a_parameter_that_makes_proofs_false_is_refused(key, value):
    cpsat.sat_parameters({key: not value})
    with pytest.raises(UsageError, match=f"{key} must stay {not value}"):
        cpsat.sat_parameters({key: value})


@BOTH_WAYS
def test_the_presolve_drops_no_optimum(project, solver):
    """With its default parameters, CP-SAT 9.15 proves -287. But 1 2 2 2 is a solution, and costs -311."""
    text = """<instance format="XCSP3" type="COP">
      <variables> <var id="w"> -2 1 2 </var> <array id="x" size="[3]"> -2..2 </array> </variables>
      <constraints> <group>
        <intension>
          or(or(and(lt(%1,%2),ne(%0,-2),ge(%1,%0)),iff(ne(%3,%1),ge(%1,%2))),eq(add(%0,%1),add(%2,%3,7)))
        </intension>
        <args> w x[2] x[2] -1 </args> <args> w x[1] x[1] w </args>
      </group> </constraints>
      <objectives> <minimize type="sum"> <list> w x[] </list> <coeffs> -1 -5 -25 -125 </coeffs> </minimize>
      </objectives>
    </instance>"""
    outcome = project.solve(project.write("a.xml", text), "-s", solver)
    assert (outcome.status, outcome.objectives[-1]) == ("OPTIMUM FOUND", -311)


@given(case=instances("opb", "optimisation"))
def test_no_bound_passes_the_optimum(case):
    with tempfile.TemporaryDirectory() as folder:
        problem, messages = load_opb(case.save(folder).path), []
    assume(case.status == "optimal" and Shape(problem).bits < 50)
    cpsat.search(task_for(problem, messages.append, {"num_workers": 1}))
    assert all(bound <= case.optimum for kind, bound in messages if kind == "bound")


def test_its_bound_is_kept_with_the_offset_and_the_sense(project):
    """The shortest ruler of 14 marks has the length 127, and that none is below 13 is plain."""
    text = golomb().replace("<minimize> x[13] </minimize>", "<maximize> sub(1000,x[13]) </maximize>")
    (result,) = project.run(project.write("a.xml", text), "-s", "ortools", "-P", "max_deterministic_time=0.3")
    assert 1000 - 127 <= result.bound <= 1000 - 13
