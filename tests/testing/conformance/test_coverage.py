"""`conform` passes nothing that it has not checked."""

import re
import shlex
import shutil
import sys

import pytest

from cpbenchy.checking import Violation
from cpbenchy.formats.dimacs.proofs import check_proof
from project import pigeons, slow, thorough

# Solves the generated XCSP3 instances by brute force. On an objective it has the fault that its first argument names.
SOLVER = r"""
    import itertools, operator, re, sys
    fault, text = sys.argv[1], open(sys.argv[2]).read()
    def numbers(part): return [int(word) for word in re.findall(r"-?\d+", part)]
    def child(tag, part): return numbers(re.search(f"<{tag}>(.*?)</", part)[1])
    def total(part, x): return sum(x[i] * c for i, c in zip(child("list", part), child("coeffs", part)))
    def holds(row, x):
        n = numbers(row)
        if "<sum>" in row: return getattr(operator, re.search(r"\((\w+),", row)[1])(total(row, x), n[-1])
        if "<allDifferent>" in row: return len({x[i] for i in n}) == len(n)
        if "<intension>" in row: return int(x[n[0]] / n[1]) == x[n[2]]
        return "<extension>" not in row or str(tuple(x[i] for i in child("list", row))).replace(" ", "") in row
    has_hole, goal = "<domain" in text, re.search("<m(in|ax)imize.*", text)
    size, domain = numbers(text.split("size=")[1])[0] - has_hole, numbers(re.search(r'">([-\d ]+)</', text)[1])
    if size > 9 or (goal and fault == "unsupported"): sys.exit(print("s UNKNOWN"))
    found = [x for x in itertools.product(domain, repeat=size) if all(holds(row, x) for row in text.splitlines())]
    if not found: sys.exit(print("s UNSATISFIABLE"))
    x = found[0]
    if goal:
        pick = min if goal[1] == "in" or fault == "always minimises" else max
        x = x if fault == "first is best" else pick(found, key=lambda x: total(goal[0], x))
        print("o", total(goal[0], x) + (fault == "wrong o"))
    print("s", "OPTIMUM FOUND" if goal else "SATISFIABLE")
    print("v <instantiation> <list> x[] </list> <values>", *x, "*" * has_hole, "</values> </instantiation>")
"""


def conform_xcsp3(project, fault, rules):
    project.write("solver.py", SOLVER)
    command = shlex.join([sys.executable, "-S", "solver.py", fault]) + " {instance}"
    return project.command("conform", command, "--rules", rules, "--examples", 1)


@pytest.mark.parametrize(
    ("fault", "rules", "message"),
    [
        ("first is best", "xcsp3-2025", "FAULT: it claims that"),
        ("unsupported", "xcsp3-2025", "NOT TESTED: it solved no instance with an objective"),
        slow("wrong o", "xcsp3-2025-fast", "FAULT: the last objective value printed is"),
        slow("always minimises", "xcsp3-2025-cop", "FAULT: it claims that"),
    ],
)
def test_a_binary_that_fails_only_on_objectives_does_not_pass(project, fault, rules, message):
    outcome = conform_xcsp3(project, fault, rules)
    assert (outcome.code, message in outcome.out, "No fault" in outcome.out) == (1, True, False), outcome
    again = project.command(*shlex.split(outcome.out.splitlines()[-1])[1:])
    assert (again.code, message.partition(":")[0] in again.out) == (1, True), again


def test_it_says_what_it_sent_and_that_a_quick_binary_was_never_stopped(project):
    outcome = conform_xcsp3(project, "none", "xcsp3-2025-mini-cop")
    counts = r"sent (\d+) instances: (\d+) with an objective, (\d+) satisfiable, [1-9] unsatisfiable, 0 stopped"
    sent, with_objective, satisfiable = re.search(counts, outcome.out).groups()
    assert (with_objective, f"verified {satisfiable} solutions" in outcome.out) == (sent, True)
    assert (outcome.code, "Left out: SIGTERM on xcsp3, since it ended" in outcome.out) == (0, True), outcome


@thorough
def test_a_decision_track_sends_no_objective(project):
    project.write("rules.toml", 'extends = "xcsp3-2025-csp"\n[track]\nanswers-sigterm = false\n')
    outcome = conform_xcsp3(project, "wrong o", "rules.toml")
    assert (outcome.code, ": 0 with an objective" in outcome.out, "Left out: SIGTERM" in outcome.out) == (0, True, True)


needs_cadical = pytest.mark.skipif(not shutil.which("cadical"), reason="needs the program cadical")


@needs_cadical
@pytest.mark.parametrize(
    ("afterwards", "verdict"),
    [
        ("true", "No fault."),
        ("printf 1 > $1", "FAULT: its proof.out is no DRAT proof"),
        ("echo pseudo-Boolean proof version 2.0 > $1", "NOT TESTED: its proof.out is a VeriPB proof"),
    ],
)
def test_each_proof_gets_a_verdict(project, afterwards, verdict):
    script = project.write("solver.sh", f'cadical -q "$2" "$1"; code=$?; {afterwards}; exit $code')  # a binary proof
    command = f"sh {script.name} {{tmpdir}}/proof.out {{instance}}"
    outcome = project.command("conform", command, "--rules", "sat-2026", "--proof", "--examples", 1)
    assert (outcome.code, verdict in outcome.out, outcome.err) == (verdict != "No fault.", True, ""), outcome


@needs_cadical
def test_a_goal_that_the_format_lacks_is_not_tested(project):
    outcome = project.command(
        "conform", "cadical -q {instance}", "--format=cnf", "--rules=pb26-opt-lin", "--examples=1"
    )
    assert (outcome.code, "NOT TESTED: the track has optimisation instances" in outcome.out) == (1, True)


def test_proofs_of_other_formats_are_refused(project):
    outcome = project.command("conform", "true {instance}", "--rules", "pb26", "--proof")
    assert (outcome.code, "only for the format cnf" in outcome.err) == (2, True)


SQUARE = "p cnf 100 4\n1 100 0\n1 -100 0\n-1 100 0\n-1 -100 0\n"


@pytest.mark.parametrize(
    ("cnf", "proof", "reason"),
    [
        (SQUARE, b"a\xc8\x01\0d\x02\xc8\x01\0a\0", None),  # adds 100, deletes 1 100, and adds the empty clause
        (SQUARE, b"100 0\n0\n", None),
        (SQUARE, b"a\xc8\x01\0a", "ends in the middle of a clause"),
        (SQUARE, b"a\xc8\0", "clause 1 of the binary proof is malformed"),
        (SQUARE, b"\0\0", "clause 1 of the binary proof is malformed"),
        (SQUARE, b"100 0\nd 1", "not terminated by 0"),
        (SQUARE, b"\x1f\x8b\xff", "bad token"),
        (SQUARE, b"99999999999999 0\n", "no DRAT proof"),
        (SQUARE, b"", "no DRAT proof"),
        (pigeons(3), b"a\0", "no DRAT proof"),
    ],
)
def test_proofs_in_text_and_in_binary(tmp_path, cnf, proof, reason):
    (path := tmp_path / "proof.out").write_bytes(proof)
    if reason is None:
        check_proof(cnf, path)
    else:
        with pytest.raises(Violation, match=reason):
            check_proof(cnf, path)


RAISING = """
    @hookimpl
    def cpbenchy_worker_{hook}(ctx):
        misspelt
"""


@pytest.mark.parametrize(
    "hook", ["finish", *map(slow, ["start", "load", "solver", "solver_args", "solve", "solution"])]
)
def test_a_plugin_that_raises_is_a_fault(project, hook):
    plugin = project.plugin(RAISING.format(hook=hook))
    command = shlex.join([sys.executable, "-m", "cpbenchy", "solve", *plugin]) + " {instance}"
    outcome = project.command("conform", command, "--format", "wcnf", "--budget", 0.1, "-t", 20)
    assert (outcome.code, f"FAULT: its plugin plugin.py failed in cpbenchy_worker_{hook}" in outcome.out) == (1, True)
