import gzip
import itertools
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from boolean_problems import costs_of, in_small_blocks, solutions_of
from cpbenchy import FormatError, Unsupported, formats
from cpbenchy.formats.dimacs.translation import load_cnf, load_wcnf
from cpbenchy.testing import as_saved, damaged, instances

LOAD = {"cnf": load_cnf, "wcnf": load_wcnf}


def load(folder, format, text):
    (path := folder / "instance").write_bytes(text if isinstance(text, bytes) else text.encode())
    return LOAD[format](str(path))


@pytest.mark.parametrize("format", LOAD)
@settings(max_examples=8 * settings().max_examples)
@given(data=st.data())
def test_a_file_means_the_same_however_it_is_saved_and_cut_into_blocks(tmp_path, format, data):
    case = data.draw(instances(format, "general"))
    with in_small_blocks(data.draw(st.integers(1, 60))):
        problem = load(tmp_path, format, data.draw(as_saved(case)))
    assert solutions_of(problem) == case.solutions


def naive_solutions(data, is_maxsat):
    """The solutions with their costs, read word by word. Fails on a file that is not DIMACS."""
    words = re.sub(rb"(?im)^[ \t]*c.*|[ \t]c([ \t].*)?$", b"", data).lower().split()
    if b"%" in words:
        end = words.index(b"%")
        assert words[end + 1 :] in ([], [b"0"])
        del words[end:]
    kind, variables, declared, top = b"wcnf", 0, 0, []
    if words[:1] == [b"p"]:
        header = re.search(rb"(?im)^\s*p(.*)", data)[1].lower().split(b" c ")[0].split()
        kind, (variables, declared, *top) = header[0], map(int, itertools.takewhile(bytes.isdigit, header[1:]))
        del words[: 4 + len(top)]
    assert kind == b"cnf" or (kind == b"wcnf" and is_maxsat)
    assert all(re.fullmatch(rb"h|[-+]?[0-9]+", word) for word in words)
    clauses, rest = [], iter(words)
    for first in rest:
        weight, word = (first, next(rest)) if kind == b"wcnf" else (b"1" if is_maxsat else b"h", first)
        clauses.append((None if weight == b"h" or (top and int(weight) >= top[0]) else int(weight), []))
        while int(word):
            clauses[-1][1].append(int(word))
            variables, word = max(variables, abs(int(word))), next(rest)
    assert len(clauses) >= declared
    solutions = {}
    for values in itertools.product((0, 1), repeat=variables):
        broken = [weight for weight, clause in clauses if not any(values[abs(v) - 1] == (v > 0) for v in clause)]
        if None not in broken:
            solutions[values] = sum(broken) if is_maxsat else None
    return solutions


@pytest.mark.parametrize("format", LOAD)
@settings(max_examples=20 * settings().max_examples)
@given(data=st.data())
def test_a_damaged_file_is_read_or_refused(tmp_path, format, data, monkeypatch):
    monkeypatch.setattr("cpbenchy.problem.problem.MAX_VARIABLES", 10**5)  # a weight may turn into a variable
    text = data.draw(damaged(data.draw(instances(format, "general")).text))
    try:
        problem = load(tmp_path, format, text)
    except (FormatError, Unsupported) as error:
        assert error.path and error.line
    else:
        assert len(problem.own_names) > 6 or solutions_of(problem) == naive_solutions(text, format == "wcnf")


@pytest.mark.parametrize(
    ("format", "text", "line", "message"),
    [
        ("cnf", "p cnf 1 1\n1 0\n".encode("utf-16"), 1, "expected text in UTF-8, found UTF-16"),
        ("cnf", "", 1, "found the end of the file"),
        ("cnf", "c only\n1 2 0\n", 2, "expected the header 'p cnf VARIABLES CLAUSES', found '1 2 0'"),
        ("cnf", "p wcnf 1 1\n1 1 0\n", 1, "expected the header"),
        ("cnf", "p cnf 2 2\n1 2 0\n1-2 0\n", 3, "expected an integer, found '1-2'"),
        ("cnf", "p cnf 2 1\n\n1 - 2 0\n", 3, "found '-'"),
        ("cnf", "p cnf 2 1\n1 2.0 0\n", 2, "found '2.0'"),
        ("cnf", "p cnf 2 1\nh 1 0\n", 2, "expected a literal or 0, found 'h'"),
        ("cnf", "p cnf 2 1\n1 0\np cnf 2 1\n", 3, "found 'p'"),
        ("cnf", "p cnf 2 2\n1 0\n-1\n2\n", 3, "expected 0 at the end of the clause"),
        ("cnf", "p cnf 2 3\n1 0\n2 0\n\n", 3, "expected 3 clauses as the header declares, found 2"),
        ("wcnf", "p wcnf 2 2 9\n9 1 0\n", 2, "expected 2 clauses"),
        ("wcnf", "h 1 0\n-3 1 0\n", 2, "expected h or a weight of 0 or more, found '-3'"),
        ("wcnf", "h 1 2\nh 1 0\n", 2, "expected a literal or 0, found 'h'"),
        ("wcnf", "h 1 0\n% note\nh -1 0\n", 2, "found '%'"),
        ("wcnf", "h 1 0\n%\nh -1 0\n", 2, "expected nothing but 0 after the line %"),
        ("wcnf", "h 1 0\n1.5 1 0\n", 2, "found '1.5'"),
    ],
)
@pytest.mark.parametrize("block", [3, 1000])
def test_an_error_names_the_line_and_the_cause(tmp_path, format, text, line, message, block):
    with in_small_blocks(block), pytest.raises(FormatError) as caught:
        load(tmp_path, format, text)
    assert (caught.value.line, message in caught.value.message) == (line, True), caught.value


@pytest.mark.parametrize("text", ["p cnf 999999999999 0\n", "p cnf 1 1\n" + "9" * 30 + " 0\n"])
def test_too_many_variables_are_refused(tmp_path, text):
    with pytest.raises(Unsupported, match="more than 200,000,000 variables"):
        load(tmp_path, "cnf", text)


def test_a_sloppy_header_and_a_trailer_are_no_errors(tmp_path):
    problem = load(tmp_path, "cnf", "p cnf 1 1\n1 2 0 -3\n0\n%\n0\n")
    assert (problem.own_names, problem.constraint_count()) == (["x1", "x2", "x3"], 2)


@pytest.mark.parametrize(("header", "cost"), [("p cnf 1 2\n1 0\n1 0\n", 2), ("p wcnf 1 2\n9 1 0\n3 1 0\n", 12)])
def test_without_a_top_weight_all_clauses_are_soft(tmp_path, header, cost):
    assert costs_of(load(tmp_path, "wcnf", header)) == [cost, 0]


@pytest.mark.parametrize(
    ("name", "text", "format"),
    [
        ("a.opb", "c x\np cnf 1 0\n", "cnf"),
        ("a.cnf", "c " + "long " * 9999 + "\np wcnf 1 0 2\n", "wcnf"),
        ("a", "c{\nc}\n3 1 0\nh 1 2 0\n", "wcnf"),
        ("A.WCNF.GZ", "3 1 0\n", "wcnf"),
        ("a.opb", "* x\nsoft: ;\n", "wbo"),
        ("a.txt", "* x\n+1 x1 >= 1 ;\n", "opb"),
        ("a", "min: -1 a ;\n", "opb"),
        ("a", "hello\n", None),
        ("a.mzn", "% Precedence relations: job 1 first\n", "minizinc"),
    ],
    ids=range(9),
)
def test_the_format_is_known_by_content(tmp_path, name, text, format):
    (tmp_path / name).write_bytes(gzip.compress(text.encode()))
    assert formats.detect(str(tmp_path / name)) == format
