"""Every encoding against brute force: the same solutions on the instance's own variables, and the same optimum."""

import itertools
import tempfile
from contextlib import contextmanager

import numpy as np
import pytest
from hypothesis import given, note, settings
from hypothesis import strategies as st
from pysat.solvers import Solver

import cpbenchy
from constraint_kinds import ASSIGNMENTS, KINDS, problem_with
from cpbenchy.encoding import encoded
from cpbenchy.encoding.encoding import has_form
from cpbenchy.engines.clausal import clause_blocks, signed, values_of
from cpbenchy.formats.xcsp3.translation import translate
from cpbenchy.problem import TRUE, Linear, Problem
from cpbenchy.problem import constraints as kinds
from cpbenchy.problem.checking import is_solution
from cpbenchy.problem.domain import INFINITY, of_values
from cpbenchy.testing import instances
from project import EXAMPLES
from xcsp3_strategies import FORMS, read_text, solutions

# The thresholds that make tiny instances take each of the encodings.
_ADDERS = {"bounded_sums._ALLOWANCES": ((0, np.inf),), "linear._MOST_PAIRS": 0, "arithmetic._MOST_PAIRS": 0}
CHOICES = {
    "usual": {},
    "binary": {"integers._MOST_VALUES": 2, "encoding._MOST_VALUES_OF_A_BOUND": 0},
    "mixed": {
        "distances._PAIRS_AT_ONCE": 5,
        "integers._MOST_VALUES": 3,
        "at_most_one._MOST_FOR_PAIRS": 2,
        "scheduling._TIMES_FOR_A_TASK": 0,
    },
    "channelled": _ADDERS
    | {"distances._MOST_PAIRS": 9, "bounded_sums._MOST_VALUES_IN_A_ROW": 2, "at_most_one._MOST_FOR_PAIRS": 2},
    "totalizers": {"bounded_sums._ALLOWANCES": ((10**9, np.inf),), "bounded_sums._CLAUSES_AT_ONCE": 20},
}
TARGETS = ("cnf", "wcnf", "opb")
choices, targets, seeds = st.sampled_from(list(CHOICES)), st.sampled_from(TARGETS), st.integers(0, 10**6)


@contextmanager
def choosing(choice):
    with pytest.MonkeyPatch.context() as patch:
        for name, value in CHOICES[choice].items():
            patch.setattr(f"cpbenchy.encoding.{name}", value)
        yield


def solver_for(problem):
    """Rows become clauses on the same variables."""
    return Solver(
        "minisat22", itertools.chain.from_iterable(clause_blocks(encoded(problem, "cnf").problem.constraints))
    )


def solutions_of(problem, target):
    """The cost of each solution of the encoding, by the values of the Problem's own variables."""
    encoding, found = encoded(problem, target), {}
    flat, solver, meanings = encoding.problem, solver_for(encoding.problem), encoding.meanings()
    assert has_form(flat, target)
    owners = np.arange(len(meanings.counts)).repeat(meanings.counts)
    while solver.solve():
        values = values_of(flat, solver.get_model())
        whole, truths = encoding.decoded(values), Linear.of_literals(meanings.literals).value(values)
        if len(found) % 16 == 0:  # these take most of the time
            assert is_solution(flat, values) and is_solution(problem, whole)
            assert solver.solve(signed(encoding.phases(whole)).tolist())
        own = meanings.offsets.copy()
        np.add.at(own, owners, meanings.weights * truths)
        assert own.tolist() == whole[problem.own_variables()].tolist()
        found[tuple(own.tolist())] = cost = problem.objective_value(whole)
        if target != "cnf" and (paid := flat.objective_value(values)) != cost:
            # A solver may pay for a soft constraint needlessly, but it never has to.
            assert paid > cost and any(isinstance(one, kinds.Soft) for one in problem.constraints)
            assert solver.solve(signed(encoding.phases(whole)).tolist())
            assert flat.objective_value(values_of(flat, solver.get_model())) == cost
        solver.add_clause(signed(meanings.literals ^ -truths).tolist())
    return found


def optimum_of(problem, target):
    encoding, best = encoded(problem, target), None
    if target == "opb":  # its rows would take the numbers of the variables that are still to come
        encoding = encoded(problem := encoding.problem, "cnf")
    solver = solver_for(encoding.problem)
    while solver.solve():
        cost = problem.objective_value(encoding.decoded(values_of(encoding.problem, solver.get_model())))
        assert best is None or (cost > best if problem.maximize else cost < best)
        for clauses in encoding.better_than(best := cost):
            solver.append_formula(signed(clauses.literals).tolist())
    return best


def compare(problem, target, expected):
    assert solutions_of(problem, target) == expected
    if problem.objective is not None:
        assert optimum_of(problem, target) == (max if problem.maximize else min)(expected.values(), default=None)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "Soft"])
@settings(max_examples=max(EXAMPLES // 6, 1))
@given(seed=seeds, turn=st.integers(0, 2))
def test_each_kind_keeps_its_solutions(kind, seed, turn):
    for number, choice in enumerate(list(CHOICES)[:EXAMPLES]):  # the quick run takes the first three
        problem, holds = problem_with(kind, seed + number)
        expected = {tuple(values[1:].tolist()): None for values in ASSIGNMENTS if holds(values)}
        with choosing(choice):
            compare(problem, TARGETS[(number + turn) % 3], expected)


@settings(max_examples=12 * EXAMPLES)
@given(text=st.sampled_from(list(FORMS)).flatmap(FORMS.get), choice=choices, target=targets)
def test_xcsp3_instances_keep_their_solutions_and_costs(text, choice, target):
    note(text)
    instance = read_text(text)
    with choosing(choice):
        compare(translate(instance), target, solutions(instance))


@settings(max_examples=4 * EXAMPLES)
@given(
    data=st.data(), format=st.sampled_from(["flatzinc", "cnf", "wcnf", "opb", "wbo"]), choice=choices, target=targets
)
def test_the_other_formats_keep_their_answers(data, format, choice, target):
    case = data.draw(instances(format, "general"))
    with tempfile.TemporaryDirectory() as folder:
        problem = cpbenchy.read(case.save(folder, "instance").path, format=format)
    with choosing(choice):
        found = solutions_of(problem, target)
        width = len(next(iter(case.solutions), ()))  # FlatZinc also names its objective
        assert {values[:width]: cost for values, cost in found.items()} == case.solutions
        if problem.objective is not None:
            assert optimum_of(problem, target) == case.optimum


@st.composite
def distances(draw):
    def comparison():
        first, second = (draw(st.sampled_from(["x", "y", "z", "add(x,1)", "mul(y,2)"])) for _ in range(2))
        relation, limit = draw(st.sampled_from(["eq", "ne", "lt", "ge"])), draw(st.sampled_from([*"01235", "z"]))
        return f"{relation}(dist({first},{second}),{limit})"

    forms = st.lists(st.sampled_from(["{}", "or({},{})", "iff({},{})", "imp({},{})"]), min_size=1, max_size=3)
    constraints = "".join(f"<intension>{form.format(comparison(), comparison())}</intension>" for form in draw(forms))
    domains = (" ".join(map(str, sorted(draw(st.sets(st.integers(-2, 4), min_size=1))))) for _ in range(3))
    variables = "".join(f'<var id="{name}"> {domain} </var>' for name, domain in zip("xyz", domains, strict=True))
    return f"""<instance format="XCSP3" type="COP"> <variables> {variables} </variables>
      <constraints> {constraints} </constraints> <objectives> <maximize> add(x,{comparison()}) </maximize> </objectives>
    </instance>"""


@settings(max_examples=6 * EXAMPLES)
@given(text=distances(), choice=choices, target=targets)
def test_distances_keep_their_solutions_and_costs(text, choice, target):
    instance = read_text(text)
    with choosing(choice):
        compare(translate(instance), target, solutions(instance))


@settings(max_examples=5 * EXAMPLES)
@given(seed=seeds, choice=choices, target=targets, scale=st.sampled_from([1, 1, 4, 4, 1000, 2**55, 10**30]))
def test_sums_of_any_size_keep_their_solutions_and_costs(seed, choice, target, scale):
    draw, problem = np.random.default_rng(seed), Problem()
    is_boolean = scale > 1000 or draw.random() < 0.4
    domains = [(0, 1)] * 7 if is_boolean else [(0, 1), *(sorted({*draw.integers(-6, 7, 4).tolist()}) for _ in range(3))]
    variables = problem.add_sparse_variables(list(map(of_values, domains)), np.arange(len(domains)))
    problem.name("x", variables)

    def some_sum():
        picked = draw.choice(variables, draw.integers(1, 8))
        weights = [int(draw.choice([-1, 1, 1])) * (scale * int(draw.integers(1000)) // 999 + 1) for _ in picked]
        return Linear(picked, np.array(weights, object if scale > 1000 else np.int64), np.array(0))

    everything = [np.array([0, *values]) for values in itertools.product(*domains)]
    for _ in range(draw.integers(1, 3)):
        total, gap = some_sum()[None], int(draw.integers(min(scale, 1000) + 1))
        total.offset = -total.value(everything[draw.integers(len(everything))])
        domain = [((-INFINITY, 0),), ((0, INFINITY),), ((0, 0),), ((-gap, 1),), ((-INFINITY, -1), (gap + 1, INFINITY))]
        conditions = draw.choice([1, ~1, TRUE], (1, draw.integers(3)))
        problem.add(kinds.LinearRows(conditions, total, domain[draw.integers(len(domain))]))
    problem.objective, problem.maximize = some_sum(), bool(draw.integers(2))
    expected = {
        tuple(one[1:].tolist()): problem.objective_value(one) for one in everything if is_solution(problem, one)
    }
    with choosing(choice):
        compare(problem, target, expected)
