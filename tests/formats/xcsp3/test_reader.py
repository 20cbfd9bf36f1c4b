import bz2
import gzip
import lzma
import re
import time
from contextlib import suppress
from dataclasses import fields, is_dataclass
from functools import partial
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cpbenchy.formats.xcsp3.evaluator import Violation, evaluate
from cpbenchy.formats.xcsp3.reader import read_xcsp3
from cpbenchy.support import files
from cpbenchy.support.errors import FormatError, InstanceError, Unsupported
from xcsp3_strategies import FORMS, document, example, read_text, solutions, tag

VARIABLES = ['<array id="x" size="[3]"> 0..2 </array>', '<var id="y"> 0 1 </var>']
DIAGONAL_MISSING = (
    '<array id="m" size="[3][3]"><domain for="m[0][1..2] m[1][0] m[1][2] m[2][0..1]"> 0 1 </domain></array>'
)


def constrained(*constraints, objective=None):
    """The first constraint is on line 7."""
    return document(VARIABLES, constraints, objective)


def declaring(*variables):
    """The first variable is on line 3."""
    return document(variables, [])


def intension(expression):
    return tag("intension", expression)


def table(scope, tuples):
    return tag("extension", tag("list", scope), tag("supports", tuples))


def group(template, *rows):
    return "\n".join([f"<group>{template}", *(tag("args", row) for row in rows), "</group>"])


def count(values):
    return tag("count", tag("list", "x[]"), tag("values", values), tag("condition", "(eq,3)"))


def total(condition):
    return tag("sum", tag("list", "x[]"), tag("condition", condition))


def cell_of(matrix):
    return tag("element", tag("matrix", matrix), tag("index", "y x[0]"), tag("value", "x[1]"))


def plain(value):
    """An instance as nested lists that can be compared, without its path and lines."""
    if is_dataclass(value):
        return [plain(getattr(value, field.name)) for field in fields(value) if field.name not in ("path", "lines")]
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value.tolist() if isinstance(value, np.ndarray) else value


@pytest.fixture
def read_bytes(tmp_path):
    def read(data, name="instance.xml"):
        (tmp_path / name).write_bytes(data)
        return read_xcsp3(str(tmp_path / name))

    return read


BROKEN = [
    ("", 1, "expected well-formed XML"),
    ("p cnf 1 1\n1 0\n", 1, "expected well-formed XML"),
    (constrained("<intension> eq(y,1)"), 8, "expected well-formed XML"),
    (constrained()[:-30], 6, "expected well-formed XML"),
    ("<html/>", 1, "expected <instance>, found <html>"),
    (declaring(), 1, "expected variables in the instance, found none"),
    (constrained().replace('CSP"', 'COP"'), 1, "expected an objective in an instance of type COP, found none"),
    (declaring('<var id="y"> 3..1 </var>'), 3, "expected a range from low to high, found '3..1'"),
    (declaring('<var id="y"> </var>'), 3, "expected the values of a domain, found none"),
    (declaring('<var id="y"> one </var>'), 3, "expected an integer, found 'one'"),
    (declaring('<var id="y"> \u0663 </var>'), 3, "expected an integer, found '\u0663'"),
    (declaring("<var> 1 </var>"), 3, "expected an id of letters, digits and _, found ''"),
    (declaring('<array id="x" size="3"> 1 </array>'), 3, "expected a size such as [3][4], found '3'"),
    (declaring(*VARIABLES, VARIABLES[1]), 5, "expected a new id, found 'y' again"),
    (declaring('<var id="z" as="y"/>'), 3, "expected a declared variable in as=, found 'y'"),
    (declaring(*VARIABLES, '<var id="z" as="y"> 5 </var>'), 5, "expected as= or a domain, found both"),
    (constrained(intension("eq(y,1)"), intension("eq(z,1)")), 8, "expected a declared variable, found 'z'"),
    (constrained(intension("eq(x[3],1)")), 7, "expected an index of 'x' in 0..2, found 3"),
    (constrained(intension("eq(x,1)")), 7, "expected 1 indices after 'x', found 0"),
    (constrained(tag("allDifferent", "x[\u0661] y")), 7, "expected a variable, an integer or an expression, found"),
    (constrained(intension("eq(y,1")), 7, "expected ')' to close eq(, found the end"),
    (constrained(intension("eq(y,,1)")), 7, "expected a well-formed expression, found a stray ','"),
    (constrained(intension("lt(y)")), 7, "expected at least 2 operands for lt, found 1"),
    (constrained(intension("eq(%0,1)")), 7, "expected parameters only in a group's or slide's template, found %0"),
    (constrained(intension("eq(y,1)"), intension("eq(y,*)")), 8, "expected a variable or value as operand, found *"),
    (constrained(group(intension("eq(%0,%1)"), "y 1", "y 0..1")), 9, "as operand, found a range"),
    (constrained(group(intension("eq(%0,z)"), "y")), 7, "expected a declared variable, found 'z'"),
    (constrained(group(intension("eq(%0,%1)"), "y 1", "y *")), 9, "as operand, found *"),
    (constrained(tag("allEqual", "y 1"), tag("allEqual", "y *")), 8, "expected variables or values in <list>"),
    (constrained(tag("instantiation", tag("list", "*"), tag("values", "1"))), 7, "values in <list> of <inst"),
    (constrained(count("0..1"), count("1..0")), 8, "expected a range from low to high, found one from high to low"),
    (constrained(total("(eq,1)"), total("(eq,1..2)")), 8, "expected one value or variable after (eq,"),
    (constrained(total("= 3")), 7, "expected a condition such as (le,5), found '= 3'"),
    (constrained(table("x[]", "(0,1,2)(0,1)")), 7, "expected a tuple of 3 integers, found '(0,1)'"),
    (constrained(table("x[]", "(0,1,a)")), 7, "expected a tuple of 3 integers, found '(0,1,a)'"),
    (constrained(cell_of("(1,2)(3)")), 7, "expected tuples of one length, found '(1,2)(3)'"),
    (constrained(cell_of("(1,,2)(3,4)")), 7, "expected tuples such as (a,b)(c,d), found '(1,,2)(3,4)'"),
    (constrained(cell_of("(1 2)(3,4)")), 7, "expected tuples such as (a,b)(c,d), found '(1 2)(3,4)'"),
    (constrained(cell_of("(1x3,2)(3,4)")), 7, "expected tuples of one length, found '(1x3,2)(3,4)'"),
    (constrained(cell_of("x[]")), 7, "expected a matrix of two dimensions, found 'x[]'"),
    (constrained(tag("sum", tag("list", "x[]"))), 7, "expected the children list (coeffs)? condition in <sum>, found"),
    (constrained(total("(eq,1)").replace("<c", "<coeffs>1 2</coeffs><c")), 7, "expected 3 items in <coeffs>"),
    (constrained(tag("circuit", tag("list", "x[]", startIndex="a"))), 7, "expected an integer for startIndex, found"),
    (constrained(group(intension("eq(%0,%1)"), "y 1", "y")), 9, "expected 2 arguments for the template, found 1"),
    (constrained(group(intension("eq(%0,%1)"), "y 1", "z 1", "y 1")), 9, "expected a declared variable, found 'z'"),
    (constrained(intension("eq(y,1)") + " oops"), 7, "expected an element, found the text 'oops'"),
    (document([DIAGONAL_MISSING], [intension("eq(m[1][1],0)")]), 6, "found m[1][1], which has no domain"),
]


@pytest.mark.parametrize(("text", "line", "message"), BROKEN, ids=[f"{message:.50}" for *_, message in BROKEN])
def test_broken_file(read_bytes, tmp_path, text, line, message):
    with pytest.raises(FormatError, match=re.escape(message)) as caught:
        read_bytes(text.encode())
    assert re.fullmatch(rf"{re.escape(str(tmp_path))}.instance\.xml:{line}: expected .*, found .*", str(caught.value))


def supporting(tuples):
    return tag("extension", tag("list", "x[0] y"), tag("supports", tuples))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        *(
            (constrained(supporting(tuples)), "expected a tuple of 2 integers")
            for tuples in ("(1,1)-(2,0)", "(1,-)1", "1(1,-)", "(1 1,-)", "(1,1)-")
        ),
        (
            document(['<var id="p" type="symbolic"> a b </var>'], [supporting("(1b,a)").replace("x[0] y", "p p")]),
            "expected a tuple of 2 integers",
        ),
        (constrained(tag("sum", tag("list", "x[]"), tag("condition", "(in, )"))), "expected a condition"),
        (constrained(tag("group", intension("eq(%0,1)"), tag("args", "x[0]", reifiedBy="y"))), "attribute reifiedBy"),
        (constrained(tag("slide", tag("list", "x[]"), tag("list", "y"), intension("ne(%0,%1)"))), "3 windows"),
        (constrained(tag("group", tag("allEqual", "%...1"), tag("args", "x[]"))), "on its own, found '%...1'"),
        (declaring(tag("array", '<domain for="others"> 0 </domain>' * 2, id="x", size="[2]")), "found another"),
        (declaring(tag("array", '<domain for="x[]" as="y"> 0 </domain>', id="x", size="[2]")), "attribute as"),
    ],
    ids=range(12),
)
def test_nothing_is_dropped_or_guessed(text, message):
    with pytest.raises(InstanceError, match=message):
        read_text(text)


def test_line_beyond_16_bits():
    with pytest.raises(FormatError) as caught:
        read_text(constrained("\n" * 70_000 + tag("allEqual", tag("list", "y z"))))
    assert caught.value.line == 70_007


def test_missing_file(tmp_path):
    with pytest.raises(FormatError, match=r"absent\.xml: cannot be read: No such file"):
        read_xcsp3(str(tmp_path / "absent.xml"))


UNSUPPORTED = {
    "the framework WCSP": constrained().replace('"CSP"', '"WCSP"'),
    "the format XCSP2": constrained().replace("XCSP3", "XCSP2"),
    "the section <quantification>": constrained().replace("</instance>", "<quantification/></instance>"),
    "real variables": declaring('<var id="r" type="real"> [0,1] </var>'),
    "'+infinity'": declaring('<var id="y"> 0..+infinity </var>'),
    "the constraint <tree>": constrained(tag("tree", "x[]")),
    "<machines> in <cumulative>": constrained(tag("cumulative", tag("machines", "x[]"))),
    "the attribute reifiedBy of <allEqual>": constrained(tag("allEqual", "x[]", reifiedBy="y")),
    "the operator sqrt": constrained(intension("eq(sqrt(y),1)")),
    "the value 1.5": constrained(intension("eq(y,1.5)")),
    "a smart or compressed tuple, '({0,1},1,2)'": constrained(table("x[]", "({0,1},1,2)")),
    # Its six variables must not pass for two rows of three.
    "a matrix with undefined cells": document([DIAGONAL_MISSING], [tag("allDifferent", tag("matrix", "m[][]"))]),
    "an objective of type lex": constrained(objective=tag("minimize", "x[]", type="lex")),
    "more than one objective": constrained(objective=tag("minimize", "y") * 2),
}
LIMITS = {
    "more than 50,000,000 variables": declaring('<array id="x" size="[100000][100000]"> 0 1 </array>'),
    "more than 18 digits: domain": declaring(f'<var id="y"> 0..{10**18} </var>'),
    "more than 18 digits: term": constrained(intension(f"eq(y,{'9' * 5000})")),
    "more than 18 digits: table": constrained(table("x[]", f"(0,1,-{2**64})")),
    "more than 18 digits: matrix": document([DIAGONAL_MISSING], [cell_of(f"m[][0..{'9' * 5000}]")]),
    "more than 200,000,000 items: repeat": constrained(count(f"1x{10**17}")),
    "more than 200,000,000 items: range": constrained(count(f"0..{10**17}")),
    "more than 200,000,000 items: group": constrained(group(tag("allEqual", "%0 1x1000000"), *["y"] * 300)),
    "more than 200,000,000 items: slide": constrained(
        tag("slide", tag("list", "x[]", collect=10**8), tag("allEqual", "%..."), circular="true")
    ),
    "an expression nested more than 1000 deep": constrained(intension("neg(" * 100_000 + "y" + ")" * 100_000)),
    "blocks nested more than 100 deep": constrained("<block>" * 1000 + "</block>" * 1000),
}


@pytest.mark.parametrize("name", [*UNSUPPORTED, *LIMITS])
def test_what_is_unsupported_is_named_at_once(name):
    start = time.process_time()
    with pytest.raises(Unsupported, match=re.escape(name.partition(": ")[0])) as caught:
        read_text((UNSUPPORTED | LIMITS)[name])
    assert time.process_time() - start < 2
    assert caught.value.path and caught.value.line


def test_limit_on_the_decompressed_size(read_bytes, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 1 << 20)
    with pytest.raises(Unsupported, match="a file of more than"):
        read_bytes(gzip.compress(constrained(" " * (2 << 20)).encode()))


@pytest.mark.parametrize("template", [tag("allEqual", "%..."), intension(f"eq(%0,%{10**17})")])
def test_slide_with_a_window_longer_than_its_list_is_empty(template):
    collect = 999_999_999 if "..." in template else None
    assert not read_text(constrained(tag("slide", tag("list", "x[]", collect=collect), template))).constraints


SAME_MEANING = [
    ([count("0..1"), count("0..2"), count("1")], [count("0 1"), count("0 1 2"), count("1")]),
    ([group(count("%0..%1"), "0 1", "1 2")], [count("0 1"), count("1 2")]),
    ([group(count("%0..%1"), "0 1", "0 2")], [count("0 1"), count("0 1 2")]),
    ([tag("slide", tag("list", "0..1 y"), intension("ne(%0,%1)"))], [intension("ne(1,y)")]),
    ([cell_of("(1x2,2)(0,2x2)")], [cell_of("(1,1,2)(0,2,2)")]),
    ([intension("eq ( add( x[0] ,\n+01 ) , y )")], [intension("eq(add(x[0],1),y)")]),
    ([table("x[0] y", " ( 0 , * )\n( +2,1)")], [table("x[0] y", "(0,0)(0,1)(2,1)")]),
    ([total("( IN , set(1, 2) )")], [total("(in,1..2)")]),
]


@pytest.mark.parametrize(("one", "other"), SAME_MEANING)
def test_notations_with_the_same_meaning(one, other):
    expected = solutions(read_text(constrained(*other)))
    assert expected
    assert solutions(read_text(constrained(*one))) == expected


def test_variable_declared_as_a_symbolic_one_is_symbolic():
    instance = read_text(declaring('<var id="p" type="symbolic"> a b </var>', '<var id="q" as="p"/>'))
    assert [declaration.symbolic for declaration in instance.declarations] == [True, True]


SAMPLE = constrained(
    tag("block", intension("ne(x[0],y)"), group(intension("le(%0,%1)"), "x[0] x[1]", "x[1] 2"), note="caf\u00e9"),
    table("x[1] x[2]", "(0,1)(1,*)"),
    total("(ge,2)"),
    objective=tag("minimize", "x[] y", type="sum"),
)


def declared(encoding):
    return f'<?xml version="1.0" encoding="{encoding}"?>\n{SAMPLE}'


SPELLINGS = {
    "CRLF": SAMPLE.replace("\n", "\r\n").encode(),
    "CR": SAMPLE.replace("\n", "\r").encode(),
    "one line": SAMPLE.replace("\n", "").encode(),
    "blank lines and tabs": ("\n\n" + SAMPLE.replace("\n", "\n\n\t").replace(" x[", "\r\n\tx[")).encode(),
    "BOM": SAMPLE.encode("utf-8-sig"),
    "UTF-16": declared("UTF-16").encode("utf-16"),
    "UTF-16 without a declaration": SAMPLE.encode("utf-16"),
    "UTF-16 big-endian": ("\ufeff" + SAMPLE).encode("utf-16-be"),
    "Latin-1": declared("ISO-8859-1").encode("latin-1"),
    "comments": SAMPLE.replace("\n", "<!-- <a> -->\n").replace(" x[", "<!--a--> <!--b-->x[").encode(),
    "CDATA": re.sub(r"(?<= )([xy][][0-9]*)(?= )", r"<![CDATA[\1]]>", SAMPLE).encode(),
    "character references": SAMPLE.replace(" x[", "&#32;&#120;[").encode(),
    "processing instruction": ('<?xml-stylesheet href="a.xsl"?>' + SAMPLE).encode(),
    "annotations": SAMPLE.replace("</inst", "<annotations><decision> y </decision></annotations></inst").encode(),
}
COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "lzma": partial(lzma.compress, format=lzma.FORMAT_ALONE),
}


@pytest.mark.parametrize("chunk_size", [1, 7, 1 << 18])
@pytest.mark.parametrize("name", SPELLINGS)
def test_spelling_changes_nothing_wherever_chunks_end(read_bytes, monkeypatch, name, chunk_size):
    expected = plain(read_text(SAMPLE))
    monkeypatch.setattr(files, "chunks", partial(files.chunks, size=chunk_size))
    assert plain(read_bytes(SPELLINGS[name])) == expected


@pytest.mark.parametrize("suffix", COMPRESSORS)
def test_compressed_file(read_bytes, suffix):
    data = COMPRESSORS[suffix](SAMPLE.encode())
    assert plain(read_bytes(data, f"instance.xml.{suffix}")) == plain(read_text(SAMPLE))
    with pytest.raises(FormatError, match=rf"cut\.{suffix}: cannot be read"):
        read_bytes(data[:-20], f"cut.{suffix}")


@pytest.mark.parametrize(
    "doctype",
    ['[<!ENTITY e SYSTEM "{text}">]', '[<!ENTITY % p SYSTEM "{dtd}"> %p;]', 'SYSTEM "{dtd}"'],
    ids=["entity", "parameter entity", "DTD"],
)
def test_no_other_file_is_read(tmp_path, doctype):
    # Both are malformed, so a parser that opened either would fail with a FormatError.
    (tmp_path / "text").write_text("<unclosed")
    (tmp_path / "dtd").write_text("<!unclosed")
    doctype = doctype.format(text=(tmp_path / "text").as_uri(), dtd=(tmp_path / "dtd").as_uri())
    with pytest.raises(Unsupported, match="a DOCTYPE"):
        read_text(f"<!DOCTYPE instance {doctype}>" + declaring('<var id="y"> &e; </var>'))


def test_nested_entities_are_not_expanded():
    entities = '<!ENTITY e0 "1 ">' + "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(7))
    with pytest.raises(InstanceError, match=r"DOCTYPE|well-formed"):
        read_text(f"<!DOCTYPE instance [{entities}]>" + declaring('<var id="y"> &e7; </var>'))


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(st.one_of(*FORMS.values()))
def test_generated_instances_are_read(text):
    assert len(read_text(text).domain_indices)


TOKEN = re.compile(r"</?\w+|%\.\.\.|\.\.|\w+|\s+|.")
ELEMENT = re.compile(r"<(\w+)[^<>]*>[^<>]*</\1>")
NOISE = [
    *"()[]{},*%-+x0 ",
    "..",
    "%...",
    "%0",
    "%7",
    "[]",
    " 0..2 ",
    " * ",
    "(0,1)",
    "set()",
    " 1x0 ",
    " 2x2 ",
    "9" * 19,
]


def damaged(text, other, random):
    """One change that mostly keeps the XML well-formed, so that it reaches the reader."""
    if random.random() < 0.3 and (elements := list(ELEMENT.finditer(text))):
        old, new = random.choice(elements), random.choice(list(ELEMENT.finditer(other)))
        emptied, refilled = (
            re.sub(r">[^<>]*<", f">{inside}<", old[0]) for inside in ("", new[0].split(">")[1].partition("<")[0])
        )
        replacement = random.choice(["", old[0] * 2, new[0], old[0] + new[0], emptied, refilled])
        return text[: old.start()] + replacement + text[old.end() :]
    tokens = TOKEN.findall(text)
    inside, places = False, []
    for i, token in enumerate(tokens):
        inside = token.startswith("<") or (inside and token != ">")
        if (not inside and token != ">" and "\n" not in token) or random.random() < 0.03:
            places.append(i)
    i = random.choice(places or [0])
    noise = random.choice([random.choice(NOISE), tokens[random.choice(places or [0])]])
    tokens[i] = random.choice(["", noise, noise + tokens[i]])
    return "".join(tokens)


def fuzz_case(seed):
    random = Random(seed)
    text, other = (example(random.choice(list(FORMS)), seed) for _ in range(2))
    for _ in range(random.randint(1, 2)):
        text = damaged(text, other, random)
    return text


def read_and_evaluate(text):
    """Whatever the reader lets through must also have a meaning."""
    try:
        instance = read_text(text)
    except InstanceError as error:
        assert error.path and error.line and "\n" not in str(error)
        return False
    with suppress(Violation, Unsupported):
        evaluate(instance, [0, *(instance.domains[i][0][0] for i in instance.domain_indices)])
    return True


def test_mutated_instances_are_read_or_refused():
    accepted, count = 0, 170 * settings().max_examples
    for seed in range(count):
        try:
            accepted += read_and_evaluate(text := fuzz_case(seed))
        except Exception as error:
            error.add_note(text)
            raise
    assert 0.1 < accepted / count < 0.9
