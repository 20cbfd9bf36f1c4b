"""Forms that pycsp3 writes beyond those of the competition, against their meaning in plain Python."""

from itertools import product

import pytest

from cpbenchy.formats.xcsp3.evaluator import Evaluator, Violation
from cpbenchy.support.errors import InstanceError, Unsupported
from project import solve_here
from xcsp3_strategies import document, read_text, tag

DOMAIN = range(-1, 4)


def group(template, *rows):
    return tag("group", template, *(tag("args", row) for row in rows))


def text_of(constraint, objective=None, domain="-1..3"):
    return document([tag("array", domain, id="x", size="[4]")], [constraint], objective)


SUM = "<sum> <list> %0 %1 </list> <condition> (in,%2) </condition> </sum>"
FORMS = {
    "sets of two sizes": (
        group(SUM, "x[0..1] {2,5}", "x[2] x[3] { -1, 1, 4 }"),
        lambda a, b, c, d: a + b in (2, 5) and c + d in (-1, 1, 4),
    ),
    "a set and a range": (
        group(SUM, "x[0..1] 1..3", "x[2..3] set(0,4)"),
        lambda a, b, c, d: 1 <= a + b <= 3 and c + d in (0, 4),
    ),
    "a set before the rest": (
        group(
            "<maximum> <list> %... </list> <condition> (notin,%0) </condition> </maximum>", "{2,3} x[0..2]", "{} x[]"
        ),
        lambda a, b, c, d: max(a, b, c) not in (2, 3),
    ),
    "sets in an expression": (
        group(tag("intension", "or(in(%0,%1),notin(%2,%3))"), "x[0] set(0,1) x[1] {3}", "x[2] {-1} x[3] {1,2,3}"),
        lambda a, b, c, d: (a in (0, 1) or b != 3) and (c == -1 or d < 1),
    ),
    "a set inside an argument": (
        group(SUM, "in(x[0], set(0,2)) x[1] {0,2}"),
        lambda a, b, c, d: (a in (0, 2)) + b in (0, 2),
    ),
    "an integer premise": (
        group(tag("intension", "imp(%0,eq(%1,1))"), "x[0..1]", "x[2..3]"),
        lambda a, b, c, d: (a == 0 or b == 1) and (c == 0 or d == 1),
    ),
    "a premise in a table": (
        tag("intension", "not(imp(mul(abs(x[0]),x[1]),lt(mul(x[0],x[2]),1)))"),
        lambda a, b, c, d: a * b != 0 and a * c >= 1,
    ),
    "equal lists": (
        tag("allEqual", tag("list", "x[0] x[1]"), tag("list", "x[2] x[3]"), tag("list", "x[0] 2")),
        lambda a, b, c, d: a == c and b == d == 2,
    ),
    "a circuit from 1": (
        tag("circuit", "x[0..2]", startIndex="1"),
        lambda a, b, c, d: (a, b, c) in [(2, 3, 1), (3, 1, 2), (2, 1, 3), (3, 2, 1), (1, 3, 2)],
    ),
    "a circuit from 1 with a size": (
        tag("circuit", tag("list", "x[0..2]"), tag("size", "3"), startIndex="1"),
        lambda a, b, c, d: (a, b, c) in [(2, 3, 1), (3, 1, 2)],
    ),
}


@pytest.mark.parametrize("name", FORMS)
def test_the_evaluator_and_the_solver_agree_with_the_meaning(name, tmp_path):
    constraint, holds = FORMS[name]
    objective = tag("maximize", tag("list", "x[]"), tag("coeffs", "-3 5 7 -2"), type="sum")
    (path := tmp_path / "a.xml").write_text(text := text_of(constraint, objective))
    evaluator, costs = Evaluator(read_text(text)), []
    for values in product(DOMAIN, repeat=4):
        if holds(*values):
            costs.append(evaluator.evaluate((0, *values)))
        else:
            with pytest.raises(Violation):
                evaluator.evaluate((0, *values))
    ctx = solve_here(path, "ortools")
    assert (ctx.status, ctx.objective) == ("optimal", max(costs)), ctx.error


@pytest.mark.parametrize(
    ("constraint", "message"),
    [
        (group(SUM, "x[0] {1,2} 3"), "a set outside in"),
        (group(SUM.replace("(in", "(le"), "x[0..1] {1,2}"), "a set outside in"),
        (group(tag("allDifferent", "%..."), "x[] {1,2}"), "a set among the arguments"),
        (group(SUM, "x[0..1] {1,2} {3}"), "expected 3 arguments for the template, found 4"),
        (group(SUM, "x[0..1] {1,2"), "found '{1,2'"),
    ],
)
def test_a_set_in_another_place_is_refused(constraint, message):
    with pytest.raises(InstanceError, match=message):
        read_text(text_of(constraint))


@pytest.mark.parametrize(
    ("constraint", "domain"),
    [
        (tag("allEqual", "x[]"), "0..+infinity"),
        (tag("allEqual", "x[]"), "-infinity..0"),
        (tag("sum", tag("list", "x[]"), tag("condition", "(in,1..+infinity)")), "0 1"),
    ],
)
def test_infinity_is_refused_as_such(constraint, domain):
    with pytest.raises(Unsupported, match="infinity'; domains and ranges need finite bounds"):
        read_text(text_of(constraint, domain=domain))
