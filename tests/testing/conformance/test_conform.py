"""`cpbenchy conform` on right binaries and on faulty ones."""

import shlex
import shutil
import sys
from pathlib import Path

import pytest

from cpbenchy.formats import FORMATS
from project import slow, thorough

FAULTS = {
    "false optimum": "is optimal, but the optimum is",
    "false unsat": "it claims UNSATISFIABLE, but the instance has a solution",
    "stale o": "the last objective value printed is",
    "rounding": "the last objective value printed is",
    "missing variable": "values in the v line",
    "violation": "but the solution's is",
    "two s lines": "expected one s line",
    "no newline": "expected a newline at the end",
    "chatter": "found 'Welcome!'",
    "wrong exit code": "expected the exit code 30",
    "crash": "killed by signal 6",
    "writes": "it wrote the file notes",
    "lazy": "it never answers",
    "deaf": "still running 1 s after SIGTERM",
    "silent": "no answer to SIGTERM",
    "forgetful": "announced a solution, and did not print one",
}
QUICK_FAULTS = ("false optimum", "violation", "two s lines", "wrong exit code", "writes", "forgetful")


def faulty(fault):
    return shlex.join([sys.executable, "-S", str(Path(__file__).with_name("faulty.py")), fault]) + " {instance}"


@pytest.mark.parametrize("fault", [fault if fault in QUICK_FAULTS else slow(fault) for fault in FAULTS])
def test_each_fault_is_caught_shrunk_and_repeated(project, fault):
    is_of_signals = "SIGTERM" in FAULTS[fault] or fault in ("forgetful", "lazy")
    outcome = project.command("conform", faulty(fault), "--format", "wcnf", *["--examples", 1] * is_of_signals)
    assert (outcome.code, FAULTS[fault] in outcome.out) == (1, True), outcome
    (saved,) = project.folder.glob("failures/*.wcnf")
    assert len(saved.read_text().splitlines()) <= (132 if is_of_signals else 4)  # of 4400, and of up to 16
    again = project.command(*shlex.split(outcome.out.splitlines()[-1])[1:])
    assert (again.code, ("it gives no answer" if fault == "lazy" else FAULTS[fault]) in again.out) == (1, True)


@thorough
def test_a_fault_is_not_shrunk_to_an_instance_that_ends_just_after_the_signal(project):
    project.write("rules.toml", 'format = "wcnf"\n[track]\nanswers-sigterm = true\nsigterm-after = [1.5, 1.5]\n')
    project.env["SECONDS_FOR_12"] = "1.6"
    assert project.command("conform", faulty("forgetful"), "--rules", "rules.toml", "--examples", 1).code == 1
    (saved,) = project.folder.glob("failures/*.wcnf")
    assert len(saved.read_text().splitlines()) == 440  # and not the 132 lines on 12 variables


@pytest.mark.parametrize(("fault", "rules"), [("none", "maxsat-2026-anytime-w"), ("deaf", "maxsat-2026-exact-w")])
@thorough
def test_only_what_the_track_demands_is_demanded(project, fault, rules):
    assert project.command("conform", faulty(fault), "--rules", rules, "--budget", 4).code == 0


@pytest.mark.parametrize("format", [name if name == "wcnf" else slow(name) for name in FORMATS])
def test_cpbenchy_conforms(project, format):
    if format == "minizinc" and not shutil.which("minizinc"):
        pytest.skip("needs the program minizinc")
    command = f"{shlex.quote(sys.executable)} -m cpbenchy solve {{instance}}"
    outcome = project.command("conform", command, "--format", format, "--budget", 1, "-t", 20)
    assert outcome.code == 0, outcome


@pytest.mark.skipif(not shutil.which("cadical"), reason="needs the program cadical")
@pytest.mark.parametrize(("proof", "code"), [("--no-binary {tmpdir}/proof.out", 0), ("", 1)])
def test_cadical_conforms_if_it_writes_the_proof_that_is_asked_for(project, proof, code):
    assert project.command("conform", "cadical -q {instance}", "--format", "cnf", "--budget", 1).code == 0
    command = f"cadical -q {{instance}} {proof}"
    assert project.command("conform", command, "--rules", "sat-2026", "--proof", "--budget", 1).code == code


def test_the_binary_is_told_the_cores_of_the_track(project):
    project.write("rules.toml", 'format = "cnf"\ncores = 7\n')
    outcome = project.command("conform", "sh -c 'echo {cores} $NBCORE >&2' {instance}", "--rules", "rules.toml")
    assert "7 7" in outcome.out
