"""Bounds that follow from the constraints, and arithmetic whose operands are larger than its result."""

from itertools import pairwise, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cpbenchy import Unsupported
from cpbenchy.engines.cpsat import search as cpsat
from cpbenchy.flatten.tightening import OPEN, Network
from cpbenchy.formats.minizinc.reader import parse_flatzinc
from cpbenchy.formats.minizinc.translation import translate
from cpbenchy.formats.xcsp3 import translation as xcsp3
from cpbenchy.formats.xcsp3.translation.bounds import Tightened
from project import solve_here, task_for
from xcsp3_strategies import FORMS, read_text, solutions


def quotient(a, b):
    return None if b == 0 else abs(a) // abs(b) * (1 if a * b > 0 else -1)


def remainder(a, b):
    return None if b == 0 else a - b * quotient(a, b)


def power(a, b):
    return a**b if b >= 0 else quotient(1, a**-b)


# As MiniZinc defines them. None stands for no value.
FUNCTIONS = {"times": lambda a, b: a * b, "div": quotient, "mod": remainder, "pow": power}
RELATIONS = [
    (FUNCTIONS["times"], Network.product),
    (power, Network.power),
    (quotient, lambda network, a, b, c: network.division(a, b, c, network.add())),
    (remainder, lambda network, a, b, c: network.division(a, b, network.add(), c)),
    (lambda a, b: 2 * a - 3 * b, lambda network, a, b, c: network.linear((2, -3, -1), (a, b, c), 0, 0)),
    (lambda a, b: abs(a), lambda network, a, b, c: network.absolute(a, c)),
    (max, lambda network, a, b, c: network.extremum((a, b), c, is_maximum=True)),
    (min, lambda network, a, b, c: network.extremum((a, b), c, is_maximum=False)),
]


@settings(max_examples=60 * settings().max_examples)
@given(st.data())
def test_tightening_keeps_a_known_solution(data):
    values, network = data.draw(st.lists(st.integers(-9, 9), min_size=2, max_size=3)), Network()
    steps = []
    for function, post in data.draw(st.lists(st.sampled_from(RELATIONS), min_size=1, max_size=4)):
        a, b = (data.draw(st.integers(0, len(values) - 1)) for _ in "ab")
        if abs(values[b]) < 200 and (value := function(values[a], values[b])) is not None and abs(value) < 2**120:
            steps.append((post, a, b, len(values)))
            values.append(value)
    slacks = st.sampled_from([0, 1, 2, 7, 10**12, None])
    for value in values:
        below, above = data.draw(slacks), data.draw(slacks)
        network.add(-OPEN if below is None else value - below, OPEN if above is None else value + above)
    for post, *nodes in steps:
        post(network, *nodes)
    network.tighten()
    assert network.is_feasible
    assert all(low <= value <= high for value, (low, high) in zip(values, network.bounds, strict=False))


@pytest.mark.parametrize("bounds", [(0, 10**18), (0, OPEN), (-OPEN, OPEN)])
def test_tightening_does_not_creep_around_a_cycle(bounds):
    network = Network()
    x, y = network.add(*bounds), network.add(*bounds)
    network.linear((1, -1), (x, y), -OPEN, -1)
    network.linear((1, -1), (y, x), -OPEN, -1)
    network.tighten()
    assert network.bounds[x][0] < 1000


def test_a_long_sum_is_not_gone_through_at_each_step_of_a_chain():
    network = Network()
    nodes = [network.add(0, 10**9), *(network.add() for _ in range(20_000))]
    for first, second in reversed(list(pairwise(nodes))):
        network.linear((1, -1), (second, first), 1, 1)
    network.linear([-1] + [1] * len(nodes), [total := network.add(), *nodes], 0, 0)
    network.tighten()
    assert network.bounds[total][0] == sum(range(len(nodes)))


def all_solutions(problem):
    messages, params = [], {"enumerate_all_solutions": True, "num_workers": 1}
    assert cpsat.search(task_for(problem, messages.append, params))
    return sorted(tuple(problem.own_values(values)) for kind, values in messages if kind == "solution")


small = st.sets(st.integers(-4, 4), min_size=1, max_size=4)
large = st.sets(st.sampled_from([-(10**15), -(2**31), -3, -1, 0, 1, 2, 5, 10**6, 10**15]), min_size=1, max_size=4)


@pytest.mark.parametrize("name", FUNCTIONS)
@settings(max_examples=3 * settings().max_examples)
@given(data=st.data())
def test_a_function_in_flatzinc_against_brute_force(name, data):
    firsts = data.draw(small | large)
    seconds = data.draw(small | (st.sets(st.integers(-70, 2000), min_size=1, max_size=3) if name == "pow" else large))
    limit = data.draw(st.sampled_from([2, 100, 10**7, 10**16]))
    text = f"var {firsts}: a :: output_var; var {seconds}: b :: output_var; var {-limit}..{limit}: c :: output_var;"
    problem = translate(parse_flatzinc(text + f"constraint int_{name}(a, b, c); solve satisfy;"))
    triples = [(a, b, FUNCTIONS[name](a, b)) for a, b in product(firsts, seconds)]
    assert all_solutions(problem) == sorted(one for one in triples if one[2] is not None and abs(one[2]) <= limit)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        # 1001 is 7 * 11 * 13.
        (
            """var 2..9000000: a :: output_var; var 2..9000000: b; var 2..9000000: c; var int: ab;
            constraint int_times(a, b, ab); constraint int_times(ab, c, 1001); solve maximize a;""",
            "a = 13;\n----------\n==========\n",
        ),
        # 3^6 is 729.
        (
            """var 0..90: n :: output_var; var int: p; constraint int_pow(3, n, p); constraint int_le(700, p);
            solve minimize n;""",
            "n = 6;\n----------\n==========\n",
        ),
        # Beyond 3^31 the powers are cut off, so the best that is found is no optimum.
        (
            "var 0..90: n :: output_var; var int: p; constraint int_pow(3, n, p); solve maximize n;",
            "n = 31;\n----------\n",
        ),
        (
            """var 0..2000000000: x :: output_var; constraint int_le(x, 7);
            constraint int_lin_le([-1000000000000], [x], -5); solve minimize x;""",
            "x = 1;\n----------\n==========\n",
        ),
    ],
    ids=["product", "power", "power cut off", "sum"],
)
def test_flatzinc_with_wide_variables(project, text, expected):
    outcome = project.command("flatzinc", "-f", "-t", 10_000, project.write("a.fzn", text))
    assert "".join(line for line in outcome.out.splitlines(True) if not line.startswith("%")) == expected


def test_cpsat_finds_a_small_root_at_once():
    """x^3 - 2x^2 - 5x + 6 is (x + 2)(x - 1)(x - 3). From the least value of `x`, the way there takes seconds."""
    text = """var int: x :: output_var; var int: xx; var int: xxx; var int: twice; var int: xx2;
    constraint int_lin_eq([-5, -1, 1], [x, xx2, xxx], -6); constraint int_times(x, x, xx);
    constraint int_times(xx, x, xxx); constraint int_lin_eq([2, -1], [x, twice], 0);
    constraint int_times(twice, x, xx2); solve satisfy;"""
    problem, messages = translate(parse_flatzinc(text)), []
    cpsat.search(task_for(problem, messages.append, {"num_workers": 1, "max_time_in_seconds": 1}))
    assert problem.own_values(dict(messages)["solution"]) in ([-2], [1], [3])


@settings(max_examples=10 * settings().max_examples)
@given(st.sampled_from(list(FORMS)).flatmap(FORMS.get))
def test_a_tightened_xcsp3_instance_keeps_its_solutions(text):
    tightened = Tightened(instance := read_text(text))
    for values in solutions(instance):
        assert tightened.is_feasible
        domains = [tightened.instance.domains[index] for index in tightened.instance.domain_indices]
        assert all(one[0][0] <= value <= one[-1][1] for value, one in zip(values, domains, strict=True))


def xcsp3_text(domain, constraints, objective="x[0]"):
    return f"""<instance format="XCSP3" type="COP"><variables><array id="x" size="[4]"> {domain} </array></variables>
    <constraints>{constraints}</constraints><objectives><maximize>{objective}</maximize></objectives></instance>"""


@pytest.mark.parametrize(
    ("domain", "constraints", "best"),
    [
        ("2..1000000", "<intension> eq(mul(x[0],x[1],x[2],x[3]),210) </intension>", 7),
        ("0..10000000000", "<intension> and(eq(mul(x[0],x[1]),x[2]),le(x[2],50),gt(x[1],x[0])) </intension>", 6),
        (
            "1..10000000000",
            "<sum><list>x[0] x[1]</list><coeffs>x[2] x[3]</coeffs><condition>(le,9)</condition></sum>",
            8,
        ),
        (
            "0..999999999999999999",
            "<sum><list>x[]</list><coeffs>3 5 7 9</coeffs><condition>(eq,20)</condition></sum>",
            5,
        ),
        ("2..5000", "<intension> eq(pow(x[1],x[0]),4096) </intension>", 12),
        ("2..1000000", "<intension> eq(mul(x[0],x[1],x[2],x[3]),15) </intension>", None),
        # Each item fills a bin, and `x[1]` is in the last.
        (
            "0..2000000",
            """<binPacking><list>x[]</list><sizes>2 2 2 2</sizes><condition>(le,3)</condition></binPacking>
            <intension> eq(x[1],2000000) </intension>""",
            1_999_999,
        ),
        ("0..900000", "<precedence> x[3] x[2] x[1] x[0] </precedence>", 3),
    ],
    ids=["product", "zero factor", "sum of products", "sum", "power", "infeasible", "binPacking", "precedence"],
)
def test_xcsp3_with_wide_variables(tmp_path, domain, constraints, best):
    (path := tmp_path / "a.xml").write_text(xcsp3_text(domain, constraints))
    ctx = solve_here(path, "ortools")
    assert (ctx.status, ctx.objective) == ("unsat" if best is None else "optimal", best), ctx.error
    assert ctx.problem.variable_count < 1000


def test_a_product_that_nothing_confines_is_refused():
    with pytest.raises(Unsupported, match="61 bits"):
        xcsp3.translate(read_text(xcsp3_text("2..1000000", "", "mul(x[0],x[1],x[2],x[3])")))
