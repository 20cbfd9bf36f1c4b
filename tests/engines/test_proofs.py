import os

import dratify
import pytest

from project import pigeons


def as_text(binary):
    """Binary DRAT: `a` or `d`, each literal in base 128, then a zero."""
    words, number, shift, is_start = [], 0, 0, True
    for byte in binary:
        if is_start:
            words.append({"a": "", "d": "d"}[chr(byte)])
            is_start = False
            continue
        number, shift = number | (byte & 127) << shift, shift + 7
        if byte < 128:
            words.append(f"{'-' * (number & 1)}{number >> 1}" if number else "0\n")
            number, shift, is_start = 0, 0, not number
    return " ".join(words)


@pytest.mark.parametrize("options", ["", "-s pysat:cadical300", "-P pysat.binary=1"])
@pytest.mark.parametrize("text", [pigeons(6), "p cnf 1 1\n0\n", "p cnf 3 3\n3 3 0\n1 -1 0\n-3 0\n"], ids=range(3))
def test_an_independent_checker_accepts_the_proof(project, options, text):
    outcome = project.solve(project.write("a.cnf", text), "--proof", "proof.out", *options.split())
    assert (outcome.status, outcome.code) == ("UNSATISFIABLE", 20)
    proof = (as_text if "binary" in options else bytes.decode)((project.folder / "proof.out").read_bytes())
    assert dratify.check_proof(dratify.parse_dimacs(text), proof).ok


def test_that_checker_refuses_an_empty_proof():
    assert not dratify.check_proof(dratify.parse_dimacs(pigeons(6)), "0\n").ok


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("a.cnf --proof p -s pysat:kissat404", "cannot write a proof"),
        ("a.cnf --proof p -s ortools", "--proof needs a CNF"),
        ("a.cnf --proof p --format wcnf", "--proof needs a CNF"),
        ("clauses.xml --proof p", "--proof needs a CNF"),
        ("a.cnf --proof ./a.cnf", "would overwrite the instance"),
        ("a.cnf --proof no/folder", "cannot write the proof"),
    ],
)
def test_a_proof_that_cannot_be_had_is_an_error(project, args, message):
    project.write("a.cnf", pigeons(3))
    project.write("clauses.xml", "<instance> <variables> <var id='x'> 0 1 </var> </variables> </instance>")
    outcome = project.solve(*args.split())
    assert (outcome.code, message in outcome.err) == (2, True), outcome


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_nothing_is_claimed_if_the_proof_is_lost(project):
    outcome = project.solve(project.write("a.cnf", pigeons(3)), "--proof", "/dev/full")
    assert (outcome.status, outcome.code) == ("UNKNOWN", 1)
