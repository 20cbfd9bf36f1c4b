import itertools
import operator
import re
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boolean_problems import BROKEN, costs_of, in_small_blocks, solutions_of
from cpbenchy import FormatError, Unsupported
from cpbenchy.formats.opb.translation import load_opb
from cpbenchy.testing import as_saved, damaged, instances

ANY_CASE = instances("opb", "general") | instances("wbo", "general")
RESPELLINGS = [
    (" ;", ";"),
    (">= ", ">="),
    (">=", "≥"),
    ("<=", "≤"),
    ("!=", "≠"),
    (" x", "*x"),
    ("+", "+ "),
    (";\n", "; "),
]

RELATIONS = {
    **dict.fromkeys((">=", "≥"), operator.ge),
    **dict.fromkeys(("<=", "≤"), operator.le),
    **dict.fromkeys(("!=", "≠"), operator.ne),
    **dict.fromkeys(("==", "="), operator.eq),
    ">": operator.gt,
    "<": operator.lt,
}
FACTOR = r'(~?)\s*("[^"\n]*"|[^\W\d](?>[\w.]|\[[\w,.]*\])*+)'
TERM = rf"\s*([-+]?\s*[0-9]++)((?:\s*\*?\s*{FACTOR})+)"


def load(folder, text):
    (path := folder / "instance").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_opb(str(path))


@settings(max_examples=16 * settings().max_examples)
@given(case=ANY_CASE, respellings=st.lists(st.sampled_from(RESPELLINGS), max_size=2), data=st.data())
def test_a_file_means_the_same_however_it_is_spelt_saved_and_cut_into_blocks(tmp_path, case, respellings, data):
    header, _, text = case.text.partition("\n")
    for old, new in respellings:
        text = text.replace(old, new)
    with in_small_blocks(data.draw(st.integers(1, 90))):
        problem = load(tmp_path, data.draw(as_saved(replace(case, text=f"{header}\n{text}"))))
    assert (solutions_of(problem), problem.maximize) == (case.solutions, case.sense == "max")


def naive_cost(text, values):
    """What an assignment costs, read statement by statement. Fails on a file that is not OPB or WBO."""

    def integer(word):
        return int(re.fullmatch(r"[-+]?[0-9]+", re.sub(r"(?<=[-+])\s+", "", word.strip()))[0])

    def total(terms):
        assert not re.sub(TERM, "", terms).strip()
        return sum(
            integer(term[1]) * all(values[name] != bool(negated) for negated, name in re.findall(FACTOR, term[2]))
            for term in re.finditer(TERM, terms)
        )

    *statements, rest = re.sub(r"(?m)(^|(?<=;))[ \t]*\*.*", "", text).split(";")
    assert not rest.strip()
    cost, penalty, top, holds = None, 0, None, True
    for statement in statements:
        if heading := re.fullmatch(r"(?is)\s*(min|max|soft)\s*:(.*)", statement):
            if heading[1].lower() == "soft":
                top = integer(heading[2]) if heading[2].strip() else float("inf")
            else:
                cost = total(heading[2])
            continue
        weight, terms, relation, bound = re.fullmatch(
            rf"(?s)\s*(?:\[(.*?)\])?(.*?)({'|'.join(RELATIONS)})([-+\s0-9]*)", statement
        ).groups()
        if not RELATIONS[relation](total(terms), integer(bound)):
            holds, penalty = holds and weight is not None, penalty + integer(weight or "0")
    return BROKEN if not holds or (top is not None and penalty >= top) else cost if top is None else penalty


def naive_costs(text, names):
    assignments = itertools.product((0, 1), repeat=len(names))
    return [naive_cost(text, dict(zip(names, values, strict=True))) for values in assignments]


@settings(max_examples=40 * settings().max_examples)
@given(case=ANY_CASE, data=st.data())
def test_a_damaged_file_is_read_or_refused(tmp_path, case, data):
    text = data.draw(damaged(case.text))
    try:
        problem = load(tmp_path, text)
    except (FormatError, Unsupported) as error:
        assert error.path
    else:
        names = problem.own_names
        assert len(names) > 6 or costs_of(problem) == naive_costs(text.decode(errors="replace"), names)


def test_variables_may_have_any_name(tmp_path):
    problem = load(tmp_path, 'MIN: 1 x2 2 x02 4 "a b" 8 ~größe[1,2] ;\n1 x2 1 x02 ≥ 1;')
    assert problem.own_names == ["x2", "x02", '"a b"', "größe[1,2]"]
    assert costs_of(problem) == [*[BROKEN] * 4, 10, 2, 14, 6, 9, 1, 13, 5, 11, 3, 15, 7]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("* #variable= 3 #constraint= 0\n1 x2 1 x7 >= 0;", "x1 x2 x3 x7"),
        ("* #variable= 3 #constraint= 1\n1 x0 >= 0;", "x1 x2 x0"),
        ("* #variable= 2 #constraint= 1\n1 b 1 a >= 0;", "b a"),
        ("* made by a tool\n* #variable= 2 #constraint= 1\n1 x1 >= 0;", "x1 x2"),
        ("1 x999999999 >= 0;", "x999999999"),
    ],
)
def test_declared_and_used_variables_get_a_value(tmp_path, text, names):
    assert load(tmp_path, text).own_names == names.split()


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("", 1, "found the end of the file"),
        ("* a\n1 x1 >= 1;\n\n1 x1 >= 1.5 ;", 4, "found '1 x1 >= 1.5 ;'"),
        ("1e5 x1 >= 1;", 1, "found '1e5 x1 >= 1 ;'"),
        ("1 x1 >= 1;\nx1 >= 1;", 2, "expected terms"),
        ("+1 x1 \N{MINUS SIGN}1 x2 >= 1;", 1, "expected terms"),
        ("+1 x1\N{NO-BREAK SPACE}+1 x2 >= 1;", 1, r"found '+1 x1\xa0+1 x2 >= 1 ;'"),
        (b"+1 x1\xc2\x80 >= 1;", 1, "expected terms"),
        ("1 x1 2 >= 1;", 1, "expected terms"),
        ("1 x1 >= 1\n1 x2 >= 1;", 1, "expected terms"),
        ("1 x1 >= 1;\n\n1 x2 >= 1", 3, "expected ';' after '1 x2 >= 1'"),
        ("min: 1 x1;\nmax: 1 x1;", 2, "expected one objective"),
        (
            "* #variable= 1 #constraint= 2\nmin: 1 x1;\n1 x1 >= 0;\n",
            3,
            "expected 2 constraints as the header declares, found 1",
        ),
        ("[2] 1 x1 >= 1;", 1, "expected 'soft: TOP ;'"),
        ("soft: 3;\n[-2] 1 x1 >= 1;", 2, "expected terms"),
    ],
)
@pytest.mark.parametrize("block", [3, 1000])
def test_an_error_names_the_line_and_the_cause(tmp_path, text, line, message, block):
    with in_small_blocks(block), pytest.raises(FormatError) as caught:
        load(tmp_path, text)
    assert (caught.value.line, message in caught.value.message) == (line, True), caught.value


@pytest.mark.parametrize(
    "text", ["* #variable= 999999999999 #constraint= 0\n", "9" * 20_001 + " x1 >= 1;"], ids=range(2)
)
def test_input_past_the_limits_is_refused(tmp_path, text):
    with pytest.raises(Unsupported, match="more than"):
        load(tmp_path, text)
