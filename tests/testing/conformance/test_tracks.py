"""Every set of built-in rules, through `conform`."""

import os
import shlex
import shutil
import sys

import pytest

from cpbenchy.rules import built_in_rules, find_rules
from cpbenchy.runs.spec import Limits
from cpbenchy.submission.building import layout_of
from cpbenchy.testing import hard_case
from cpbenchy.testing.conformance.reporting import first_failure
from cpbenchy.testing.conformance.trial import Binary
from cpbenchy.testing.kinds import typical_cases

RULES = list(built_in_rules())


def objectives_in(name, format):
    """Whether the track's instances have an objective, as its competition says."""
    if name.startswith("sat") or name.endswith("-csp") or "-dec-" in name:
        return {False}
    has_both = name in ("xcsp3-2025", "pb26", "pb26-parallel") or name.startswith("minizinc")
    return {False, True} if has_both and format != "wbo" else {True}


@pytest.mark.parametrize("name", RULES)
def test_each_track_sends_all_its_kinds_and_gets_a_verdict(name, capsys):
    rules = find_rules(name)
    unknown = "=====UNKNOWN=====" if name.startswith("minizinc") else "s UNKNOWN"
    binary = Binary(f"sh -c 'echo {unknown}' {{instance}}", rules.track, Limits(20))
    assert rules.formats
    for format in rules.formats:
        cases, expected = typical_cases(format, *rules.track.traits), objectives_in(name, format)
        assert {case.has_objective for case in cases if case.is_satisfiable} == expected
        assert {case.has_objective for case in cases if case.status == "unsat"} == expected
        assert hard_case(format, *rules.track.traits, size=3).has_objective in expected
        assert "it never answers" in first_failure(binary, [format], seconds=1, examples=1, seed=0).reason
        assert f"{format}: sent " in capsys.readouterr().out


@pytest.mark.parametrize("name", RULES)
def test_each_track_has_a_layout_that_says_what_it_lacks(name):
    layout, needs_aws = layout_of(find_rules(name)), name == "sat-2026-parallel"
    assert all("{instance}" in call for call in layout.calls)
    assert ("solver_cmd.py" in layout.instructions, bool(layout.missing)) == (needs_aws, needs_aws)


@pytest.mark.skipif(not os.environ.get("CPBENCHY_TEST_TRACKS"), reason="needs CPBENCHY_TEST_TRACKS=1")
@pytest.mark.parametrize("name", RULES)
def test_cpbenchy_conforms(project, name):
    if name.startswith("minizinc") and not shutil.which("minizinc"):
        pytest.skip("needs the program minizinc")
    command, proof = f"{shlex.quote(sys.executable)} -m cpbenchy solve {{instance}} --rules {name}", []
    if find_rules(name).track.needs_proof:
        command, proof = command + " --proof {tmpdir}/proof.out", ["--proof"]
    outcome = project.command("conform", command, "--rules", name, "--budget", 4, "-t", 5, *proof)
    assert (outcome.code, outcome.out.splitlines()[-1:]) == (0, ["No fault."]), outcome
