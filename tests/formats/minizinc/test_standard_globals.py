"""Globals in FlatZinc that was compiled for another solver, against their definitions."""

import re
from collections import Counter
from itertools import combinations, pairwise, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cpbenchy import Unsupported
from cpbenchy.engines.cpsat import search as cpsat
from cpbenchy.formats.minizinc.reader import parse_flatzinc
from cpbenchy.formats.minizinc.translation import translate
from project import task_for


def precedes(s, t, x):
    return t not in x or s in x[: x.index(t)]


def loads(bins, weights, count):
    return [sum(weight for bin, weight in zip(bins, weights, strict=True) if bin == b) for b in range(1, count + 1)]


def cycle_length(x, start):
    node, length = x[start - 1], 1
    while node != start and length <= len(x):
        node, length = x[node - 1], length + 1
    return length


# The arguments are Python too. `x` and `y` are arrays of any length, and `a` to `d` are variables in 1..3.
RELATIONS = {
    "all_different_int(x)": lambda x: len(set(x)) == len(x),
    "all_equal_int(x)": lambda x: len(set(x)) <= 1,
    "alldifferent_except(x, {2})": lambda x, s: all(i != j or i in s for i, j in combinations(x, 2)),
    "among(d, x, {1, 3})": lambda n, x, s: n == sum(one in s for one in x),
    "at_least_int(2, x, 1)": lambda n, x, v: x.count(v) >= n,
    "at_most_int(1, x, 1)": lambda n, x, v: x.count(v) <= n,
    "exactly_int(1, x, 2)": lambda n, x, v: x.count(v) == n,
    "count_eq(x, c, d)": lambda x, v, n: n == x.count(v),
    "count_neq(x, c, d)": lambda x, v, n: n != x.count(v),
    "count_leq(x, c, d)": lambda x, v, n: n <= x.count(v),
    "count_lt(x, c, d)": lambda x, v, n: n < x.count(v),
    "count_geq_par(x, 2, 1)": lambda x, v, n: n >= x.count(v),
    "count_gt(x, c, d)": lambda x, v, n: n > x.count(v),
    "increasing_int(x)": lambda x: x == sorted(x),
    "strictly_decreasing_int(x)": lambda x: all(i > j for i, j in pairwise(x)),
    "lex_less_int(x, y)": lambda x, y: x < y,
    "lex_lesseq_int(x, y)": lambda x, y: x <= y,
    "member_int(x, d)": lambda x, v: v in x,
    "nvalue(d, x)": lambda n, x: n == len(set(x)),
    "global_cardinality(x, [1, 2, 1], [c, 1, d])": lambda x, cover, ns: [x.count(v) for v in cover] == ns,
    "global_cardinality_closed(x, [1, 2], [c, d])": lambda x, cover, ns: (
        Counter(x) == dict(zip(cover, ns, strict=True))
    ),
    "global_cardinality_low_up(x, [3], [1], [2])": lambda x, *_: 1 <= x.count(3) <= 2,
    "global_cardinality_low_up_closed(x, [1, 3], [0, 1], [1, 2])": lambda x, *_: (
        2 not in x and x.count(1) <= 1 <= x.count(3) <= 2
    ),
    "sort([a, b, 2], [c, d, a])": lambda x, y: sorted(x) == y,
    "knapsack([1, 0], [0, 1], [a, b], c, d)": lambda _, __, x, weight, profit: x == [weight, profit],
    "bin_packing(4, [a, b, c], [1, 3, 2])": lambda most, bins, weights: max(loads(bins, weights, 3)) <= most,
}
CONSTRAINTS = {
    "table_int([a, b], [1, 3, 2, 2])": lambda x, _: x in ([1, 3], [2, 2]),
    "regular([a, b, c], 2, 3, [1, 2, 0, 2, 0, 0], 1, {2})": lambda x, *_: sorted(x) == [1, 1, 2],
    "circuit([a, b, c])": lambda x: cycle_length(x, 1) == 3,
    "subcircuit([a, b, c])": lambda x: sorted(x) == [1, 2, 3],
    "inverse([a, b, c], [d, 1, c])": lambda f, g: all(g[j - 1] == i for i, j in enumerate(f, 1)),
    "symmetric_all_different([a, b, c])": lambda x: all(x[j - 1] == i for i, j in enumerate(x, 1)),
    "bin_packing_load([c, d, 0], [a, b], [1, 2])": lambda ns, bins, weights: loads(bins, weights, 3) == ns,
    "bin_packing_capa([3, 1, 2], [a, b], [1, 2])": lambda ns, bins, weights: all(
        load <= n for load, n in zip(loads(bins, weights, 3), ns, strict=True)
    ),
    "maximum_arg_int([a, b, c], d)": lambda x, i: x.index(max(x)) + 1 == i,
    "minimum_arg_int([a, b, c], d)": lambda x, i: x.index(min(x)) + 1 == i,
    "maximum_int(d, [a, b])": lambda most, x: max(x) == most,
    "sliding_sum(3, 4, 2, x)": lambda low, high, _, x: all(low <= i + j <= high for i, j in pairwise(x)),
    "value_precede_int(3, 1, x)": precedes,
    "value_precede_chain_int([2, 1, 3], x)": lambda chain, x: all(precedes(s, t, x) for s, t in pairwise(chain)),
    "seq_precede_chain_int(x)": lambda x: precedes(1, 2, x) and precedes(2, 3, x),
}


def all_solutions(text):
    problem, messages = translate(parse_flatzinc(text + " solve satisfy;")), []
    params = {"enumerate_all_solutions": True, "num_workers": 1}
    assert cpsat.search(task_for(problem, messages.append, params))
    return sorted(tuple(problem.own_values(values)) for kind, values in messages if kind == "solution")


@pytest.mark.parametrize("call", [*RELATIONS, *CONSTRAINTS])
@settings(max_examples=max(settings().max_examples // 3, 4))
@given(data=st.data())
def test_a_global_has_the_solutions_of_its_definition(call, data):
    arrays = st.lists(st.sampled_from("abcd2"), max_size=4).map(lambda items: f"[{', '.join(items)}]")
    name, _, arguments = call[:-1].partition("(")
    arguments = re.sub(r"\b[xy]\b", lambda _: data.draw(arrays), arguments)
    prefix, is_reified = data.draw(st.sampled_from(["fzn_", ""])), call in RELATIONS and data.draw(st.booleans())
    text = "".join(f"var 1..3: {one} :: output_var;" for one in "abcd") + "var bool: r :: output_var;"
    text += f"constraint {prefix}{name}" + (f"_reif({arguments}, r);" if is_reified else f"({arguments});")

    def holds(values):
        return (RELATIONS | CONSTRAINTS)[call](*eval(f"[{arguments}]", dict(zip("abcd", values, strict=True))))

    rows = product(product((1, 2, 3), repeat=4), (0, 1))
    assert all_solutions(text) == [(*values, r) for values, r in rows if holds(values) == (r if is_reified else True)]


def test_globals_on_sets():
    sets = "var set of 1..2: s :: output_var; var set of 1..2: t :: output_var;"
    assert len(all_solutions(sets + "constraint fzn_all_disjoint([s, t, {2}]);")) == 3  # 1 is in s, in t or in neither
    assert len(all_solutions(sets + "constraint all_different_set([s, t]);")) == 4 * 3


def circuit(domain, shown):
    variables = "".join(f"var {domain}: {one} :: output_var;" for one in "abc")
    array = f"array [1..3] of var int: x {f':: output_array([{shown}])' if shown else ''} = [a, b, c];"
    return f"{variables}{array}\nconstraint fzn_circuit(x);"


@pytest.mark.parametrize(("domain", "shown", "first"), [("0..2", None, 0), ("0..9", "4..6", 4), ("1..3", "1..3", 1)])
def test_the_first_index_comes_from_the_domains_or_the_output(domain, shown, first):
    tours = [tuple(first + node for node in tour) for tour in ((1, 2, 0), (2, 0, 1))]
    assert [values[:3] for values in all_solutions(circuit(domain, shown))] == tours


@pytest.mark.parametrize(("domain", "shown"), [("0..3", None), ("int", None), ("0..2", "1..3")])
def test_a_first_index_in_doubt_is_refused(domain, shown):
    with pytest.raises(Unsupported, match="fzn_circuit on an array whose first index the file does not tell") as caught:
        all_solutions(circuit(domain, shown))
    assert caught.value.line == 2
