"""Search annotations: solutions come in the order that the specification gives."""

import re
import shutil
import subprocess
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cpbenchy.engines.cpsat import CPSAT
from cpbenchy.engines.cpsat import search as cpsat
from cpbenchy.engines.cpsat import strategies as cpsat_search
from cpbenchy.engines.domains import dfs
from cpbenchy.formats.minizinc.dzn import parse_dzn
from cpbenchy.formats.minizinc.reader import parse_flatzinc
from cpbenchy.formats.minizinc.translation import translate
from cpbenchy.formats.xcsp3 import translation as xcsp3
from project import task_for
from xcsp3_strategies import FORMS, read_text
from xcsp3_strategies import solutions as brute_force

needs_gecode = pytest.mark.skipif(not shutil.which("fzn-gecode"), reason="needs the program fzn-gecode")

# The specification, on sorted lists of values. The variable with the least key is chosen.
WHICH = {
    "input_order": lambda values, degree: 0,
    "first_fail": lambda values, degree: len(values),
    "anti_first_fail": lambda values, degree: -len(values),
    "smallest": lambda values, degree: values[0],
    "largest": lambda values, degree: -values[-1],
    "max_regret": lambda values, degree: values[0] - values[1],
    "occurrence": lambda values, degree: -degree,
    "most_constrained": lambda values, degree: (len(values), -degree),
}


def lower_half(values):
    return [value for value in values[:-1] if value <= int((values[0] + values[-1]) / 2)]


def first_interval(values):
    run = [value for place, value in enumerate(values) if value - place == values[0]]
    return lower_half(values) if run == values else run


def all_but(choice):
    return lambda values: [value for value in values if value not in choice(values)]


# What the first branch keeps.
VALUE = {
    "indomain_min": lambda values: values[:1],
    "indomain_max": lambda values: values[-1:],
    "indomain_median": lambda values: [values[(len(values) - 1) // 2]],
    "indomain_middle": lambda values: [min(values, key=lambda value: abs(2 * value - values[0] - values[-1]))],
    "indomain_split": lower_half,
    "indomain_reverse_split": all_but(lower_half),
    "indomain_interval": first_interval,
}
VALUE |= {f"outdomain_{end}": all_but(VALUE[f"indomain_{end}"]) for end in ("min", "max", "median")}


def by_the_specification(domains, edges, phases):
    """All solutions in order. A fixed variable takes its value from its neighbours, and nothing else is deduced."""
    arcs = [*edges, *(edge[::-1] for edge in edges)]
    while clash := next(((a, b) for a, b in arcs if len(domains[a]) == 1 and domains[a][0] in domains[b]), None):
        domains = domains | {clash[1]: [value for value in domains[clash[1]] if value != domains[clash[0]][0]]}
    if not all(domains.values()):
        return
    for variables, which, value in phases:
        if left := [x for x in variables if len(domains[x]) > 1]:
            degrees = {x: sum(a == x and len(domains[b]) > 1 for a, b in arcs) for x in left}
            x = min(left, key=lambda x: WHICH[which](domains[x], degrees[x]))
            for kept in VALUE[value](domains[x]), all_but(VALUE[value])(domains[x]):
                yield from by_the_specification(domains | {x: kept}, edges, phases)
            return
    yield [values[0] for values in domains.values()]


@st.composite
def colourings(draw, which=tuple(WHICH), value=tuple(VALUE), values=range(-4, 6), sizes=(2, 4), count=4):
    """Variables with holes, some of which must differ, and phases that cover them."""
    domain = st.lists(st.sampled_from(values), min_size=sizes[0], max_size=sizes[1], unique=True)
    domains = {f"x{i}": sorted(draw(domain)) for i in range(count)}
    edges = [pair for pair in combinations(domains, 2) if draw(st.booleans())]
    order, cut = draw(st.permutations(list(domains))), draw(st.sampled_from([0, 0, 2]))
    phases = [(part, draw(st.sampled_from(which)), draw(st.sampled_from(value))) for part in (order[:cut], order[cut:])]
    return domains, edges, phases


def flatzinc(domains, edges, phases):
    lines = [f"var {set(values)}: {x} :: output_var;" for x, values in domains.items()]
    lines += [f"constraint int_ne({a}, {b});" for a, b in edges]
    searches = [f"int_search([{','.join(xs)}], {which}, {value}, complete)" for xs, which, value in phases if xs]
    return "\n".join([*lines, f"solve :: seq_search([{', '.join(searches)}]) satisfy;"])


def solutions(text, engine=dfs, **params):
    problem, messages = translate(parse_flatzinc(text)), []
    assert engine.search(task_for(problem, messages.append, params))
    return [problem.own_values(values) for kind, values in messages if kind == "solution"]


def by_gecode(tmp_path, text):
    (path := tmp_path / "gecode.fzn").write_text(text)
    shown = subprocess.run(["fzn-gecode", "-a", path], capture_output=True, text=True, check=True).stdout
    return shown.split("----------")[:-1]


@settings(max_examples=10 * settings().max_examples)
@given(colourings())
def test_dfs_lists_the_solutions_in_the_order_of_the_specification(model):
    assert solutions(flatzinc(*model)) == list(by_the_specification(*model))


@needs_gecode
@settings(max_examples=2 * settings().max_examples)
@given(
    colourings(value=("indomain", *(f"indomain_{one}" for one in ("min", "max", "median", "split", "reverse_split"))))
)
def test_dfs_lists_the_solutions_in_the_order_of_gecode(tmp_path, model):
    expected = [list(map(int, re.findall(r"= (-?\d+)", one))) for one in by_gecode(tmp_path, flatzinc(*model))]
    assert solutions(flatzinc(*model)) == expected


@given(colourings(value=tuple(VALUE)[:7], values=[0, 1, 5, 70_000, 10**6, 10**9, 10**12]))
def test_the_holes_of_wide_domains_count(model):
    domains, _, phases = model
    assert solutions(flatzinc(domains, [], phases))[0] == next(by_the_specification(domains, [], phases))


@settings(max_examples=4 * settings().max_examples)
@given(colourings(tuple(WHICH)[:5], tuple(VALUE)[:6], values=range(11), sizes=(5, 8), count=5))
def test_cpsat_finds_the_first_solution_of_the_specification(model):
    """With more values than neighbours no search fails, so CP-SAT can deduce no more than a plain solver."""
    assert cpsat_search.Strategies(translate(parse_flatzinc(flatzinc(*model)))).are_exact
    assert solutions(flatzinc(*model), cpsat, **CPSAT.fixed_search_params)[0] == next(by_the_specification(*model))


@given(colourings(("dom_w_deg", "impact"), ("indomain_random", "outdomain_random", "indomain_split_random")))
def test_the_choices_that_depend_on_history_or_chance_lose_no_solution(model):
    everything = by_the_specification(*model[:2], [(model[0], "input_order", "indomain_min")])
    assert sorted(solutions(flatzinc(*model))) == list(everything)


@needs_gecode
@given(
    st.lists(st.sets(st.integers(1, 6), min_size=1, max_size=3), min_size=2, max_size=3),
    st.sampled_from(tuple(WHICH)[:5]),
    st.sampled_from(["indomain_min", "indomain_max", "outdomain_min", "outdomain_max"]),
)
def test_sets_come_in_the_order_of_gecode(tmp_path, domains, which, value):
    text = "".join(f"var set of {domain}: s{i} :: output_var;\n" for i, domain in enumerate(domains))
    text += (
        f"solve :: set_search([{', '.join(f's{i}' for i in range(len(domains)))}], {which}, {value}, complete) satisfy;"
    )
    shown = map(parse_dzn, by_gecode(tmp_path, text))
    cells = [(f"s{i}", member) for i, domain in enumerate(domains) for member in sorted(domain)]
    assert solutions(text) == [[int(member in one[name]) for name, member in cells] for one in shown]


def test_a_deep_search_gets_more_room():
    text = "var 1..3000: x :: output_var; var 1..2: y :: output_var;"
    found = solutions(text + "solve :: int_search([x, y], input_order, outdomain_min, complete) satisfy;")
    assert np.array_equal(found, [[x, y] for x in range(3000, 0, -1) for y in (2, 1)])


# `a` has fewer values than `b`, but wider bounds.
HOLES = """var {2, 3, 50}: a :: output_var; var 2..6: b :: output_var; constraint int_ne(a, b);
solve :: int_search([b, a], first_fail, indomain_min, complete) satisfy;"""


@pytest.mark.parametrize("command", [["flatzinc"], ["solve", "-s", "fixed"]], ids=["fzn-cpbenchy", "solve"])
def test_first_fail_counts_the_values(project, command):
    assert project.command(*command, project.write("a.fzn", HOLES)).out.endswith("a = 2;\nb = 3;\n----------\n")


@pytest.mark.parametrize(
    ("solver", "flags", "engines"),
    [
        ("auto", "-p 8", "ortools+domains"),
        ("domains", "-p 8", "+".join(["domains"] * 8)),
        ("domains", "-f", "domains"),
        ("domains", "", "dfs+ortools"),
        ("fixed", "-f", "ortools+domains"),
    ],
)
def test_only_a_fixed_search_replaces_the_solver_of_the_rules(project, solver, flags, engines):
    project.plugin("@hookimpl\ndef cpbenchy_worker_finish(ctx): print(ctx.engine, ctx.spec.cores, file=sys.stderr)")
    project.write("entry.toml", f'solver = "{solver}"\ncores = 8\nplugins = ["plugin.py"]')
    path = project.write("a.fzn", HOLES.replace("satisfy", "maximize b"))
    outcome = project.command("flatzinc", "--rules", "entry.toml", "-a", *flags.split(), path)
    assert outcome.err.split() == [engines, "8" if "-p" in flags else "1"]
    assert outcome.out.endswith("b = 6;\n----------\n==========\n")


def test_a_fixed_search_keeps_the_parameters_of_another_solver_from_cpsat(project):
    project.write("entry.toml", 'solver = "domains"\nparams = ["seed=3"]')
    outcome = project.command(
        "flatzinc", "--rules", "entry.toml", project.write("a.fzn", HOLES.replace("first_fail", "input_order"))
    )
    assert outcome.out.endswith("a = 3;\nb = 2;\n----------\n")


@settings(max_examples=2 * settings().max_examples)
@given(st.data())
def test_dfs_and_cpsat_agree_on_tasks(data):
    def pick(*choices):
        return "[" + ",".join(data.draw(st.sampled_from(choices)) for _ in range(3)) + "]"

    lengths, others = pick("1", "2", "3", "n"), pick("1", "2", "n", "a")
    constraint = data.draw(
        st.sampled_from(
            [
                f"fzn_cumulative([a,b,c], {lengths}, {others}, 3)",
                f"fzn_cumulative([a,b,c], {lengths}, {others}, b)",
                f"fzn_disjunctive([a,b,c], {lengths})",
                f"fzn_diffn([a,b,c], [c,n,0], {lengths}, {others})",
            ]
        )
    )
    text = "".join(f"var 0..{2 if x == 'n' else 4}: {x} :: output_var;" for x in "abcn")
    text += f"constraint {constraint}; solve satisfy;"
    assert sorted(solutions(text)) == sorted(solutions(text, cpsat, enumerate_all_solutions=True, num_workers=1))


@settings(max_examples=5 * settings().max_examples)
@given(st.sampled_from(list(FORMS)).flatmap(FORMS.get))
def test_dfs_lists_the_solutions_of_any_kind_of_constraint(text):
    problem, expected, messages = xcsp3.translate(instance := read_text(text)), brute_force(instance), []
    assert dfs.search(task_for(problem, messages.append, {}))
    found = [tuple(values[1 : len(instance.domain_indices) + 1]) for kind, values in messages if kind == "solution"]
    if problem.objective is None or not expected:
        assert sorted(found) == sorted(expected)
    else:
        assert expected[found[-1]] == (max if problem.maximize else min)(expected.values())


def test_cpsat_answers_while_dfs_is_compiled(project):
    project.env["NUMBA_CACHE_DIR"] = str(project.folder / "empty")
    outcome = project.command("flatzinc", "-t", 8000, project.write("a.fzn", HOLES))
    assert outcome.out.endswith("a = 2;\nb = 3;\n----------\n")
