"""Global constraints allow exactly what their definitions allow, also where MiniZinc's own decompositions do not."""

import random
import re
import shutil
from itertools import count, islice

import pytest

from cpbenchy.checking.verdict import judge, read_answer
from cpbenchy.runs.spec import Instance
from minizinc_globals import MEANINGS, drawn, spelt
from project import EXAMPLES, slow

pytestmark = pytest.mark.skipif(not shutil.which("minizinc"), reason="needs the program minizinc")

# What the library corrects, or keeps whole.
IN_LIBRARY = (
    r"global_card|preced|arg_sort|inverse\(O|set\(O|6000|sliding|sum_set|symmetric|mdd|except"
    r"|count|among|at_least|at_most\(|exactly|nvalue|lex_|bin_packing|(cumulative|disjunctive\w*)\([O[]"
)
NOT_REIFIABLE = r"preced|arg_sort|\((O|S\|K)|cost_mdd|imum_arg|^s ="


def cases(signature, number):
    """MiniZinc refuses most globals on an empty array, and one case without solutions would hide the others."""
    found = (drawn(signature, seed) for seed in count())
    return islice((one for one in found if "[]" not in one[0] and any(one[2].values())), number)


def trials(signatures, number, is_reified):
    """Each assignment gets a copy of its case, and a reward if the search can give the copy these values."""
    for signature in signatures:
        for declarations, constraint, truths in cases(signature, number):
            draw = random.Random(signature)
            draws = ([one for one in truths if truths[one] == truth] for truth in (True, False))
            for values in (one for some in draws for one in draw.sample(some, min(len(some), 2))):
                wish = " /\\ ".join(f"v{place} = {spelt(value)}" for place, value in enumerate(values, 1))
                if is_reified:  # the reward is for the wrong truth
                    text = f"var bool: v0; constraint v0 <-> ({constraint}); {declarations}"
                    yield text, f"{wish} /\\ v0 != {spelt(bool(truths[values]))}", False
                else:
                    yield f"constraint {constraint}; {declarations}", wish, truths[values]


@pytest.mark.parametrize("is_reified", [False, True])
@pytest.mark.parametrize("is_in_library", [True, slow(False)])
def test_globals_on_odd_arguments(project, is_in_library, is_reified):
    signatures = [one for one in MEANINGS if bool(re.search(IN_LIBRARY, one)) == is_in_library]
    signatures = [one for one in signatures if not (is_reified and re.search(NOT_REIFIABLE, one))]
    texts, wishes, expected = zip(*trials(signatures, 2 * min(EXAMPLES, 4), is_reified), strict=True)
    own = [
        re.sub(r"\b[av]\d+\b", rf"\g<0>_{n}", f"{a}\0{b}").split("\0")
        for n, (a, b) in enumerate(zip(texts, wishes, strict=True))
    ]
    model = f"""include "globals.mzn"; {"".join(text for text, _ in own)}
    array [1..{len(own)}] of var bool: met;
    constraint met = [{", ".join(wish for _, wish in own)}]; solve maximize sum(met);"""
    output = project.solve(path := project.write("a.mzn", model), "-s", "ortools").out
    assert output.endswith("==========\n"), output[-1000:]
    met = re.findall(r"met = \[(.*)\];", output)[-1].split(", ")
    assert [(a, b) for a, b, c, d in zip(texts, wishes, met, expected, strict=True) if (c == "true") != d] == []
    verdict = judge(Instance(str(path), "minizinc"), read_answer("minizinc", output))
    assert verdict.is_verified, verdict.faults or verdict.obstacle
