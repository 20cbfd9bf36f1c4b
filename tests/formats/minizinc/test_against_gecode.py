"""Every builtin and global, on generated arguments: all solutions are exactly those that Gecode finds."""

import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from cpbenchy.checking.verdict import judge, read_answer
from cpbenchy.formats.minizinc import install_command as install
from cpbenchy.formats.minizinc import pairing, predicates, sets
from cpbenchy.formats.minizinc.compiler import load_minizinc
from cpbenchy.formats.minizinc.dzn import parse_dzn
from cpbenchy.runs.spec import Instance
from minizinc_globals import MEANINGS

pytestmark = pytest.mark.skipif(not shutil.which("minizinc"), reason="needs the program minizinc")
SEEDS = range(max(settings().max_examples // 12, 1))

# I, B and S become a variable or a constant of that type. N is not negative, P is an index, and K is a constant.
RELATIONS = [
    *(f"int_{relation}(I,I)" for relation in ("eq", "ne", "le", "lt")),
    *(f"int_lin_{relation}([K,K,K],[I,I,I],K)" for relation in ("eq", "ne", "le")),
    *(f"bool_{relation}(B,B)" for relation in ("eq", "le", "lt")),
    *(f"set_{relation}(S,S)" for relation in ("eq", "ne", "le", "lt", "subset", "superset")),
    "bool_clause([B,B],[B])",
    "set_in(I,{-1,1,2})",
    "set_in(I,S)",
]
BUILTINS = [
    *RELATIONS,
    *(relation.replace("(", "_reif(")[:-1] + ",B)" for relation in RELATIONS),
    *(f"int_{function}(I,I,I)" for function in ("plus", "times", "div", "mod", "max", "min")),
    *(f"bool_{function}(B,B,B)" for function in ("and", "or", "xor")),
    *(f"set_{function}(S,S,S)" for function in ("union", "intersect", "diff", "symdiff")),
    *(f"array_int_{function}(I,[I,I,I])" for function in ("maximum", "minimum")),
    *(f"array_bool_{function}([B,B,B],B)" for function in ("and", "or")),
    "int_abs(I,I)",
    "int_pow(I,N,I)",
    "int_pow_fixed(I,2,I)",
    "bool2int(B,I)",
    "bool_not(B,B)",
    "bool_xor(B,B)",
    "set_card(S,I)",
    "array_bool_xor([B,B,B,B])",
    "bool_lin_eq([K,K,K],[B,B,B],I)",
    "bool_lin_le([K,K,K],[B,B,B],K)",
    "array_int_element(P,[K,K,K],I)",
    "array_var_int_element(P,[I,I,I],I)",
    "array_bool_element(P,[true,false,true],B)",
    "array_var_bool_element(P,[B,B,B],B)",
    "array_set_element(P,[{1},{},1..2],S)",
    "array_var_set_element(P,[S,S],S)",
]
GLOBALS = [
    "all_different([I,I,I,I])",
    "alldifferent_except_0([I,I,I,I])",
    "cumulative([I,I,I],[N,2,N],[1,N,2],N)",
    "cumulative([I,I,I,I],[2,2,1,3],[1,2,2,1],3)",
    "disjunctive([I,I,I],[N,I,1])",
    "disjunctive_strict([I,I,I],[N,N,2])",
    "diffn([I,I,1],[I,0,I],[N,1,2],[1,2,N])",
    "diffn([I,I,I],[I,0,I],[1,1,2],[1,2,1])",
    "diffn([I,I,1],[I,0,1],[I,1,2],[1,I,1])",
    "diffn_nonstrict([I,I,1],[I,0,I],[N,1,2],[1,2,N])",
    "table([I,I,I],[|K,K,K|K,K,K|K,K,K|0,1,1|1,0,0|1,1,1|])",
    "table([B,B,B],[|true,false,true|false,false,true|])",
    "regular([P,P,P,P],3,3,[|2,1,0|3,3,1|0,2,3|],2,{1,2})",
    "circuit([P,P,P,P])",
    "circuit(array1d(-1..1,[I,I,I]))",
    "subcircuit([P,P,P,P])",
    "subcircuit(array1d(0..2,[N,N,N]))",
    "inverse([P,P,P],[P,P,P])",
    "inverse(array1d(0..1,[P,P]),[N,N])",
]


def generated(constraint, seed, annotation=""):
    draw, declarations = random.Random(f"{constraint}{seed}"), []

    def argument(match):
        kind, own = match[0], [name for kind, name, _ in declarations if kind == match[0]]
        values = {
            "I": [-2, -1, 0, 1, 2],
            "N": [0, 1, 2],
            "P": [1, 2, 3, 4],
            "S": [-1, 1, 2, 4],
            "K": [-2, -1, 0, 1, 2],
        }.get(kind)
        some = "{" + ",".join(map(str, sorted(draw.sample(values, 3)))) + "}" if values else ""
        if kind == "K" or (declarations and draw.random() < 0.12):
            return some if kind == "S" else str(draw.choice(values or ["true", "false"]))
        if own and draw.random() < 0.1:
            return draw.choice(own)
        domain = (
            "bool"
            if kind == "B"
            else f"set of {some}"
            if kind == "S"
            else draw.choice([some, f"{values[0]}..{values[-1]}"])
        )
        declarations.append((kind, f"v{len(declarations)}", domain))
        return declarations[-1][1]

    constraint = re.sub(r"\b[IBSNPK]\b", argument, constraint)
    variables = "".join(f"var {domain}: {name}{annotation};\n" for _, name, domain in declarations)
    return f"{variables}constraint {constraint};\nsolve satisfy;\n"


def all_solutions(project, *command):
    done = subprocess.run(command, cwd=project.folder, env=project.env, capture_output=True, text=True, timeout=100)
    *solutions, verdict = re.sub(r"(?m)^%.*\n", "", done.stdout).split("----------\n")
    assert verdict == ("==========\n" if solutions else "=====UNSATISFIABLE=====\n"), done
    plain = [
        {k: sorted(v) if isinstance(v, range | set) else v for k, v in parse_dzn(one).items()} for one in solutions
    ]
    return sorted(str(sorted(one.items())) for one in plain)


# Gecode has no variable exponent, and orders sets in a way of its own. So MiniZinc's evaluator spells those out.
SPELT_OUT = """
array [int] of set of int: sets = [{[-1, 1, 2, 4][i + 1] | i in 0..3 where k div pow(2, i) mod 2 = 1} | k in 0..15];
predicate own_set_lt(var set of int: a, var set of int: b) = exists(x, y in sets where x < y)(a = x /\\ b = y);
predicate own_set_le(var set of int: a, var set of int: b) = a = b \\/ own_set_lt(a, b);
predicate own_set_lt_is(var set of int: a, var set of int: b, var bool: r) = r <-> own_set_lt(a, b);
predicate own_set_le_is(var set of int: a, var set of int: b, var bool: r) = r <-> own_set_le(a, b);
predicate own_int_pow(var int: a, var int: b, var int: c) = c = [1, a, a * a][b + 1];
"""


def by_gecode(project, text):
    text = re.sub(r"\b(?=set_l[et]|int_pow\()", "own_", re.sub("(set_l.)_reif", r"\1_is", text)) + SPELT_OUT
    return all_solutions(
        project, "minizinc", "--solver", "gecode", "-G", "std", "-a", project.write("gecode.mzn", text)
    )


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("constraint", BUILTINS)
def test_a_builtin_in_flatzinc(project, constraint, seed):
    path = project.write("a.fzn", generated(constraint, seed, " :: output_var"))
    ours = all_solutions(project, Path(sys.executable).with_name("fzn-cpbenchy"), "-a", path)
    assert ours == by_gecode(project, generated(constraint, seed)), path.read_text()


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(
    "constraint", [*GLOBALS, *(f"B <-> {one}" for one in GLOBALS if not re.search("circuit|regular|true", one))]
)
def test_a_global_through_minizinc(project, constraint, seed):
    project.env["MZN_SOLVER_PATH"] = str(project.folder)
    assert project.command("minizinc", "install", "--folder", ".").code == 0
    text = 'include "globals.mzn";\n' + generated(constraint, seed)
    ours = all_solutions(project, "minizinc", "--solver", "cpbenchy", "-a", project.write("a.mzn", text))
    assert ours == by_gecode(project, text), text


@pytest.mark.parametrize(
    ("rest", "cost", "verdict"),
    [
        ("solve maximize x * 3000000000;", 9_000_000_000, "right"),
        ("solve maximize x * 3000000000;", 5, "wrong"),
        ("constraint let {var 0..9000000000: y; var 1..2: z} in y > x * z; solve maximize x;", 3, "right"),
        ('constraint trace_stdout("n = 1\\n"); solve maximize x;', 3, "right"),
    ],
)
def test_the_check_blames_no_solution_for_gecodes_limits_or_a_trace(project, rest, cost, verdict):
    instance = Instance(str(project.write("a.mzn", f"var 1..3: x; {rest}")), "minizinc")
    found = judge(instance, read_answer("minizinc", f"x = 3;\n_objective = {cost};\n----------\n"))
    assert ("unchecked" if found.obstacle else "wrong" if found.faults else "right") == verdict, found


def test_what_a_model_includes(project):
    for name in "abc":
        project.write(f"{name}.mzn", "\ufeff")
    text = '% include "a.mzn";\n/*\ninclude "b.mzn"; */ string: s = "%"; include "c.mzn";'
    model = str(project.write("m.mzn", text))
    assert pairing.included_files(model) == [str(project.folder / "c.mzn")]
    project.write("c.mzn", "\ufeffvar 1..7: x;")
    assert load_minizinc(model).own_names == ["x"]


def test_compressed_models_and_data_go_together(project):
    model, data = (str(project.write(name, "")) for name in ("m.mzn.gz", "1.dzn.XZ"))
    assert (
        pairing.pair([model, data], [])[data] == pairing.pair([model], [])[model] == [Instance(model, "minizinc", data)]
    )


def test_minizinc_reads_an_installation_in_any_folder(project, monkeypatch):
    own = project.write('it\'s "é" $(x)\n/cpbenchy.msc', Path(install.CONFIGURATION).read_text())
    own.with_name("library").mkdir()
    monkeypatch.setattr(install, "CONFIGURATION", str(own))
    install.main(["install", "--folder", str(project.folder)])
    command = ["minizinc", "--solver", "./cpbenchy.msc", "--compile", project.write("a.mzn", "var bool: x;")]
    subprocess.run(command, cwd=project.folder, check=True)


def test_those_are_all_that_the_reader_knows():
    tested = {one.partition("(")[0] for one in [*BUILTINS, *GLOBALS]}
    tested |= {one.partition("(")[0] + "_opt" for one in MEANINGS if "(O" in one}  # in test_decompositions.py
    known = {
        re.sub(r"^(fzn|cpbenchy)_(.*?)(_int|_bool)?$", r"\2", name)
        for name in [*predicates.CONSTRAINTS, *sets.PREDICATES]
    }
    assert known <= tested
