import re
import shutil
import subprocess
from collections import Counter
from pathlib import Path
from random import Random

import numpy as np
import pytest

from cpbenchy.formats.xcsp3.evaluator import Evaluator, Violation, evaluate
from cpbenchy.support.errors import Unsupported
from project import ace_jar
from xcsp3_strategies import FORMS, assignments, document, example, read_text, solutions, tag


def instance_of(constraint, count, objective=None, domain="-9..9"):
    return read_text(document([tag("array", domain, id="x", size=f"[{count}]")], [constraint], objective))


def on_all(name, *children, **attributes):
    return tag(name, "<list> x[] </list>", *children, **attributes)


def condition(text):
    return tag("condition", text)


def tasks(lengths, heights, limit):
    return tag("cumulative", tag("origins", "x[]"), tag("lengths", lengths), tag("heights", heights), condition(limit))


def automaton(name, arcs, *ends):
    return on_all(name, tag("transitions", arcs), *ends)


TWO_LISTS = "<list> x[0..1] </list> <list> x[2..3] </list>"
SQUARE = "<matrix> (x[0],x[1])(x[2],x[3]) </matrix>"
LINE = "<origins> x[] </origins> <lengths> 3 0 </lengths>"
PLANE = "<origins> (x[0],x[1])(x[2],x[3]) </origins> <lengths> (2,2)(1,1) </lengths>"

# A constraint on x, then assignments that satisfy it, then assignments that violate it.
CASES = [
    (tag("intension", "add(x[0],x[1])"), "0 1", "0 0; 1 1"),  # 2 is not true
    (tag("intension", "or(eq(x[0],0),eq(div(4,x[0]),2))"), "2", "0; 1"),  # the first operand does not shield 4/0
    (tag("intension", "if(eq(x[0],0),1,mod(3,x[0]))"), "2", "0; 3"),
    (on_all("extension", tag("supports", "(1,*)(2,3)")), "1 9; 2 3", "2 4; 3 2"),
    (on_all("extension", tag("conflicts", "(1,*)(2,3)")), "2 4", "1 9; 2 3"),
    (on_all("extension", tag("conflicts", "(*,*)")), "", "0 0"),
    (on_all("extension", tag("supports", "-1 2..4")), "-1; 2; 4", "-2; 1; 5"),
    (on_all("extension", tag("supports")), "", "0; 0 0"),
    (on_all("extension", tag("conflicts")), "0; 0 0", ""),
    (automaton("regular", "(a,0,a)(a,0,b)(b,1,c)", tag("start", "a"), tag("final", "c")), "0 0 1", "0 0 0; 0 1 1"),
    (automaton("mdd", "(r,0,a)(b,0,t)(r,1,b)(a,1,t)"), "0 1; 1 0", "0 0; 1 1"),
    (tag("allDifferent", "x[0] abs(x[1]) 2"), "1 0", "1 -1; 2 0"),
    (on_all("allDifferent", tag("except", "0")), "0 0 1", "1 0 1"),
    (tag("allDifferent", TWO_LISTS, tag("except", "(0,0)")), "1 1 1 2; 0 0 0 0", "1 2 1 2"),
    (tag("allDifferent", SQUARE), "1 2 2 1", "1 1 2 3; 1 2 1 3"),
    (tag("allDifferent", "<matrix> (x[0],1,2)(x[1],2,1) </matrix>"), "0 3", "0 0; 1 3"),
    (on_all("allEqual", tag("except", "0")), "1 0 1", "1 0 2; 0 0 0"),  # the checker wants one value to remain
    (on_all("ordered", tag("lengths", "2 -1"), tag("operator", "le")), "0 2 1", "0 1 1; 0 2 0"),
    (tag("lex", TWO_LISTS, tag("operator", "lt")), "0 9 1 0; 1 1 1 2", "1 1 1 1; 1 0 0 9"),
    (tag("lex", SQUARE, tag("operator", "le")), "0 1 1 0", "1 0 1 1; 0 1 0 0"),  # by the columns; by the rows
    (on_all("precedence"), "-9 -8 -9", "-8 -9 -9; -9 -7 -8; -9 -8 9"),
    (on_all("precedence", tag("values", "2 1")), "5 2 1; 5 5 5", "1 2 1; 1 5 5"),
    (on_all("precedence", tag("values", "2 1", covered="true")), "2 5 1", "2 2 2"),
    (on_all("sum", tag("coeffs", "2 x[0]"), condition("(eq,9)")), "3 1", "1 3"),
    (on_all("sum", condition("(notin,1..3)")), "0 0; 2 2", "0 1; 1 2"),
    (on_all("sum", condition("(in,{1,4})")), "0 1; 2 2", "1 1"),
    (on_all("count", tag("values", "x[0] 1"), condition("(eq,2)")), "1 1 0; 5 1 0", "5 5 1"),  # no item counts twice
    (on_all("nValues", tag("except", "0"), condition("(eq,1)")), "0 4 4", "0 0 0; 0 1 2"),
    (on_all("cardinality", tag("values", "0 1"), tag("occurs", "1 0..1")), "0 1 5; 0 5 5", "0 1 1; 0 0 1"),
    (on_all("cardinality", tag("values", "0 1", closed="true"), tag("occurs", "1 0..2")), "0 1 1", "0 1 5"),
    (on_all("minimum", condition("(gt,1)")), "2 3", "1 3"),
    (tag("maximum", tag("list", "4 2 4", startIndex=1), tag("index", "x[0]")), "1; 3", "0; 2; 4"),
    (tag("maximum", tag("list", "4 2 4", startIndex=1), tag("index", "x[0]", rank="last")), "3", "1"),
    (on_all("minimumArg", condition("(eq,1)")), "0 0 5; 1 0 5", "0 1 5"),
    (on_all("maximumArg", condition("(eq,1)"), rank="first"), "0 5 5", "5 5 0"),
    (on_all("element", tag("value", "3")), "1 3", "1 2"),
    (tag("element", tag("list", "5 6"), tag("index", "x[0]"), tag("value", "x[1]")), "1 6", "0 6; -1 6; 2 6"),
    (tag("element", tag("list", "5 5"), tag("index", "x[0]", rank="first"), tag("value", "5")), "0", "1"),
    (
        tag("element", tag("matrix", "(1,2)(3,4)", startRowIndex=1), tag("index", "x[]"), condition("(ge,3)")),
        "2 0; 2 1",
        "1 1; 0 1; 2 -1; 2 2",
    ),
    (on_all("channel"), "1 0 2", "1 2 0; 0 1 -1"),
    (tag("channel", tag("list", "x[0]", startIndex=1), tag("list", "x[1..2]", startIndex=5)), "6 9 1", "6 1 0; 1 1 1"),
    (tag("channel", tag("list", "x[0..1]"), tag("value", "x[2]")), "0 1 1", "1 1 1; 0 0 2; 1 0 1"),
    (on_all("stretch", tag("values", "0 1"), tag("widths", "1..1 2..3")), "0 1 1", "0 0 1; 0 1 0; 1 1 2"),
    (tag("noOverlap", LINE), "0 1", ""),
    (tag("noOverlap", LINE, zeroIgnored="false"), "0 0; 0 3", "0 1"),
    (tag("noOverlap", PLANE), "0 0 1 2; 0 0 -1 1", "0 0 1 1"),
    (tasks("2 2 0", "2 1 9", "(le,2)"), "0 2 1", "0 1 5"),
    (tasks("2 2", "1 1", "(ne,2)"), "0 3", "0 1"),
    (tasks("2 2", "1 1", "(ge,1)"), "", "0 2"),  # the checker includes the greatest end, where nothing runs
    (
        "<cumulative> <origins> x[0] </origins> <lengths> 2 </lengths> <ends> x[1] </ends> <heights> 1 </heights>"
        "<condition> (le,1) </condition> </cumulative>",
        "1 3",
        "1 4",
    ),
    (on_all("binPacking", tag("sizes", "1 2 3"), condition("(eq,3)")), "0 0 7", "0 1 1"),  # empty bins are free
    (on_all("binPacking", tag("sizes", "1 2"), tag("limits", "1 2")), "0 1; 2 2", "1 1"),  # and so is bin 2
    (on_all("binPacking", tag("sizes", "1 2"), tag("loads", "3 0")), "0 0", "0 1"),
    (on_all("binPacking", tag("sizes", "1 2"), tag("conditions", "(ge,1)(le,1)")), "0 0; 1 0", "2 2; 0 1"),
    (
        on_all("knapsack", tag("weights", "1 2"), condition("(le,4)"), tag("profits", "1 3"), condition("(ge,5)")),
        "2 1; 0 2",
        "1 2; 4 0",
    ),
    (on_all("flow", tag("balance", "2 0 -2"), tag("arcs", "(1,2)(2,3)(1,3)")), "1 1 1; 0 0 2", "1 0 1; 0 0 -2"),
    (on_all("instantiation", tag("values", "4 *")), "4 9", "3 9"),
    (on_all("circuit"), "1 2 0; 2 1 0", "0 1 2; 1 0 3 2; 1 2 1; 1 2 3"),
    (tag("circuit", tag("list", "x[]", startIndex=1), tag("size", "2")), "2 1 3", "2 3 1; 1 0 2"),
    (tag("clause", "x[0] not(x[1])"), "1 1; 0 0", "0 1"),
]


@pytest.mark.parametrize(("constraint", "good", "bad"), CASES)
def test_constraint(constraint, good, bad):
    def check(text):
        values = [int(word) for word in text.split()]
        return evaluate(instance_of(constraint, len(values)), [0, *values])

    for text in filter(None, good.split(";")):
        assert check(text) is None
    for text in filter(None, bad.split(";")):
        with pytest.raises(Violation):
            check(text)


# With x = -7, 2, 2.
COSTS = {
    "div(x[0],x[1])": -3,
    "div(x[0],-2)": 3,
    "mod(x[0],x[1])": -1,
    "mod(7,neg(x[1]))": 1,
    "pow(x[0],x[1])": 49,
    "pow(x[1],-1)": 0,
    "pow(-1,x[0])": -1,
    "pow(x[1],70)": 2**70,
    "sub(sqr(x[1]),dist(x[0],abs(x[0])))": -10,
    "add(min(x[0],0,1),max(x[1],3,0),mul(x[0],x[1],x[2]))": -32,
    "ne(x[1],x[0],x[2])": 0,
    "not(eq(x[1],x[2],x[0]))": 1,
    "xor(1,1,lt(x[0],0))": 1,
    "iff(0,0,gt(x[0],0))": 1,
    "iff(0,0,le(x[0],0))": 0,
    "imp(ge(x[0],0),0)": 1,
    "if(and(1,in(x[1],set(0,x[2]))),5,6)": 5,
    "or(0,notin(x[0],set()))": 1,
}


@pytest.mark.parametrize(("expression", "cost"), COSTS.items())
def test_expression(expression, cost):
    assert evaluate(instance_of("", 3, tag("minimize", expression)), [0, -7, 2, 2]) == cost


@pytest.mark.parametrize(
    ("kind", "cost"), [("sum", 10), ("product", -72), ("minimum", -2), ("maximum", 6), ("nValues", 2)]
)
def test_objective_applies_its_coefficients_first(kind, cost):
    objective = on_all("maximize", tag("coeffs", "-2 3 2"), type=kind)  # gives -2, 6 and 6
    assert evaluate(instance_of("", 3, objective), [0, 1, 2, 3]) == cost


@pytest.mark.parametrize("expression", ["div(1,x[0])", "pow(x[0],-1)", "mul(0,mod(1,x[0]))"])
def test_objective_that_divides_by_zero_is_a_violation(expression):
    with pytest.raises(Violation, match=r"<minimize> is violated by x\[0\]=0: it divides by zero"):
        evaluate(instance_of("", 1, tag("minimize", expression)), [0, 0])


def test_violation_names_the_constraint_its_line_and_the_values():
    group = "<group><allDifferent> %... </allDifferent>\n<args> x[0..1] </args>\n<args> x[1] abs(x[2]) </args></group>"
    with pytest.raises(Violation) as caught:
        evaluate(instance_of(group, 3), [0, 1, 2, -2])
    assert str(caught.value).endswith(".xml:8: <allDifferent> is violated by x[1]=2 x[2]=-2: 2 occurs more than once")


def test_value_outside_its_domain():
    with pytest.raises(Violation, match=r"x\[1\]=2 is outside its domain"):
        evaluate(instance_of("", 2, domain="1 3"), [0, 3, 2])


def test_wrong_number_of_values():
    with pytest.raises(ValueError, match="expected an unused entry and 2 values, found 2 entries"):
        evaluate(instance_of("", 2), [1, 1])


def test_values_from_numpy_do_not_overflow():
    instance = instance_of("", 3, tag("minimize", "x[]", type="product"), domain=f"0..{10**9}")
    assert evaluate(instance, np.full(4, 10**9)) == 10**27


def test_deepest_nesting_that_the_reader_takes():
    objective = tag("minimize", "add(1," * 1000 + "x[0]" + ")" * 1000)
    assert evaluate(instance_of("", 1, objective), [0, 5]) == 1005


@pytest.mark.parametrize("constraint", [tasks(f"{10**15} 1", "1 1", "(le,2)"), on_all("precedence")])
def test_huge_domains_are_not_walked_through(constraint):
    assert evaluate(instance_of(constraint, 2, domain=f"0..{10**17}"), [0, 0, 1]) is None


@pytest.mark.parametrize(
    ("constraint", "named"),
    [
        (tag("intension", "and(x[0],1)"), "a logical operator on the value 9"),
        (tag("intension", "gt(pow(x[0],pow(9,9)),0)"), "more than 4096 bits"),
        (tag("intension", "sqr(" * 99 + "x[0]" + ")" * 99), "more than 4096 bits"),
        (on_all("stretch", tag("values", "9"), tag("widths", "1..2"), tag("patterns", "(9,9)")), "<patterns>"),
    ],
)
def test_what_has_no_agreed_or_affordable_value_is_refused(constraint, named):
    with pytest.raises(Unsupported, match=named):
        evaluate(instance_of(constraint, 1), [0, 9])


def test_brute_force():
    instance = instance_of(tag("intension", "lt(x[0],x[1])"), 2, tag("minimize", "x[]", type="sum"), domain="0..2")
    assert solutions(instance) == {(0, 1): 1, (0, 2): 2, (1, 2): 3}


# Where the official checker gives a verdict against the specification. An instance that matches may disagree.
CHECKER_FAULTS = [
    # It rewrites an intension first, and unsoundly: not(eq(a,b,c)) becomes ne(a,b,c), eq(a,not(b)) becomes ne(a,b)
    # where a is a sum, and mul(0,div(a,0)) becomes 0. The forms "value of" compare these operators unrewritten.
    r"<intension>.*\b(not|imp|if|div|mod)\(",
    r"(?s)<args>.*\b(not|imp|if|div|mod)\(",
    r"pow\(",  # 0 to a negative power is the largest long
    r"<list> %1 %0 </list>",  # it takes a table's arguments in the order of <args>
    r'<element>.*rank="first"',  # it overlooks the item just before the index
    r"<nValues>.*\(.*<except>",  # it ignores <except> beside expressions
    r"<precedence covered",  # it reads covered= only on <values>
    r"<clause>.*[ (][01][ )]",  # it drops constants
]
EXAMPLES_PER_FORM = 6


def instantiation(instance, values):
    names, words = [], []
    for name, cells, symbolic in instance.declarations:
        for index in np.ndindex(cells.shape):
            if variable := cells[index]:
                names.append(name + "".join(f"[{i}]" for i in index))
                words.append(instance.symbols[values[variable - 1]] if symbolic else values[variable - 1])
    return tag("instantiation", tag("list", names), tag("values", words))


def some_verdicts(instance, random):
    """A few solutions and a few other assignments, each with what the checker should print."""
    evaluator, good, bad = Evaluator(instance), [], []
    candidates = list(assignments(instance))
    for values in random.sample(candidates, min(len(candidates), 100)):
        try:
            cost = evaluator.evaluate((0, *values))
            good.append((values, "OK" if cost is None else f"OK {cost}"))
        except Violation:
            bad.append((values, "INVALID"))
    return good[:3] + bad[:3]


@pytest.mark.skipif(not (shutil.which("javac") and ace_jar()), reason="needs a JDK, and pycsp3 for the checker")
def test_agrees_with_the_official_checker(tmp_path):
    random, cases, questions = Random(0), [], []
    for name in FORMS:
        for seed in range(EXAMPLES_PER_FORM):
            text, path = example(name, seed), tmp_path / f"{name}-{seed}.xml".replace(" ", "-")
            path.write_text(text)
            instance = read_text(text)
            for values, verdict in some_verdicts(instance, random):
                cases.append((name, text, values, verdict))
                questions.append(f"{path}\t{instantiation(instance, values)}\n")
    driver = Path(__file__).with_name("CheckMany.java")
    command = ["java", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", ace_jar(), driver]
    answers = subprocess.run(command, input="".join(questions), capture_output=True, text=True, check=True).stdout

    agreed, disagreed = Counter(), []
    for (name, text, values, verdict), answer in zip(cases, answers.splitlines(), strict=True):
        if "ERROR" in answer:  # it stops at forms that it lacks, at an index out of range and at a division by zero
            continue
        if verdict == ("INVALID" if "INVALID" in answer else answer[answer.rfind("OK") :]):
            agreed[name] += 1
        elif not any(re.search(fault, text) for fault in CHECKER_FAULTS):
            disagreed.append(f"{text}{values}: the evaluator says {verdict}, the checker {answer}")
    assert not disagreed, "\n\n".join(disagreed[:5])
    assert len(agreed) > 0.95 * len(FORMS), f"never compared: {FORMS.keys() - agreed.keys()}"
