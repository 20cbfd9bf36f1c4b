"""Archives. Those that are really built fetch wheels, and so only with CPBENCHY_TEST_SUBMISSIONS=1."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tarfile

import pytest

from cpbenchy.competitions.minizinc.submission import layout
from cpbenchy.rules import Track
from project import ROOT

builds = pytest.mark.skipif(not os.environ.get("CPBENCHY_TEST_SUBMISSIONS"), reason="needs CPBENCHY_TEST_SUBMISSIONS=1")
needs_cadical = pytest.mark.skipif(not shutil.which("cadical"), reason="needs the program cadical")
ODD = '=it\'s "$HOME" $(false) `false` %j é\n<b>\\n'
SIGNED = """
    from words import WORD
    class Signed(cpbenchy.observers.XCSP3Output):
        def __init__(self, name): self.signature = name
        def on_finish(self, ctx):
            self.write(ctx, f"c {WORD} {self.signature} {bool(ctx.model)} {ctx.spec.params} {ctx.spec.limits[1:]}")
            super().on_finish(ctx)
"""


def passes_its_test(project, archive):
    outcome = project.command("submission", "test", archive, "--budget", 8)
    assert outcome.code == 0, outcome
    return outcome.out


@builds
@pytest.mark.parametrize(
    ("rules", "archive", "call"),
    [
        ("maxsat-2026", "a.zip", "bin/run_ANYTIME-W {instance} {time_limit}"),
        ("sat-2026", "a.tar", "run.sh {instance} {tmpdir}"),
        ("minizinc-2026-free", "a.tgz", "minizinc -i --output-mode dzn --output-objective -f {instance}"),
    ],
)
def test_each_competition(project, rules, archive, call):
    if "minizinc" in rules and not shutil.which("minizinc"):
        pytest.skip("needs the program minizinc")
    assert project.command("submission", "build", "--rules", rules, "-o", archive).code == 0
    assert call in passes_its_test(project, archive)


@builds
def test_a_pb_entry_with_the_example_engines(project):
    plugins = [f"--plugin={shutil.copy(ROOT / 'examples' / name, project.folder)}" for name in ("climb.py", "shake.py")]
    settings = "-s", "climb+shake+auto", "-P", "shake.keep=0.7", *plugins
    assert project.command("submission", "build", "--rules", "pb26", "-o", "a.tar.xz", *settings).code == 0
    assert "run.sh {instance} {cpu_time_limit}" in passes_its_test(project, "a.tar.xz")


@builds
def test_an_xcsp3_entry_with_an_observer(project):
    project.plugin(SIGNED, "my code/signed.py")
    project.write("my code/words.py", "WORD = 'by'")
    for name in "my code/secret.txt", "cpbenchy_conf.py":
        project.write(name, "")
    settings = [
        "-p",
        "my code/signed.py:Signed('us')",
        "--include",
        "my code/words.py",
        "--include",
        project.write(ODD, "").name,
        "-s",
        "ortools",
        "-P",
        f"name={ODD}",
    ]
    outcome = project.command("submission", "build", "--rules", "xcsp3-2025", "-o", f"{ODD}.tgz", *settings)
    assert (outcome.code, "DIR/run.sh BENCHNAME TIMELIMIT" in outcome.out) == (0, True), outcome
    passes_its_test(project, f"{ODD}.tgz")

    with tarfile.open(project.folder / f"{ODD}.tgz") as archive:
        archive.extractall(top := project.folder / "test" / ODD, filter="data")
        names = archive.getnames()
    assert {name for name in names if name.startswith("code/entry/my code/")} == {
        f"code/entry/my code/{name}.py" for name in ("signed", "words")
    }
    assert not [name for name in names if "cpbenchy_conf" in name or "wheels/cpbenchy" in name or "plotly" in name]
    assert any(name.startswith("licences/numpy/") for name in names)

    def call(*command, **env):
        return subprocess.run(command, cwd=project.folder, env=os.environ | env, capture_output=True, text=True)

    assert "run build.sh first" in call(top / "run.sh", "small.xml").stderr
    (tools := project.folder / "tools").mkdir()
    (tools / "dirname").symlink_to(shutil.which("dirname"))
    assert "built for Python 3." in call(top / "build.sh", PATH=str(tools)).stderr
    assert call(top / "build.sh").returncode == 0
    assert list(top.glob("code/lib/numpy/__pycache__/*.pyc"))
    assert subprocess.run(["sha256sum", "--quiet", "-c", "SHA256SUMS"], cwd=top).returncode == 0
    shutil.copy(project.folder / "small.xml", project.folder / f"-{ODD}.xml")
    told = call(top / "run.sh", f"-{ODD}.xml", "60", "900").stdout
    assert f"c by us True {{'name': {ODD!r}}} (60.0, 900.0)\ns OPTIMUM FOUND" in told
    (top / "code/entry/my code/words.py").write_text("")
    assert "words.py is missing, or differs from its checksum" in call(top / "build.sh").stderr


@builds
def test_an_entry_whose_plugin_raises_on_objectives_fails(project):
    plugin = project.plugin("""
        @hookimpl
        def cpbenchy_worker_solve(ctx):
            if ctx.model.has_objective():
                misspelt
    """)
    assert project.command("submission", "build", "--rules", "xcsp3-2025", "-o", "a.tar", *plugin).code == 0
    outcome = project.command("submission", "test", "a.tar", "--budget", 0.1, "-t", 20)
    assert (outcome.code, "FAULT: its plugin" in outcome.out, "NameError" in outcome.out) == (1, True, True), outcome


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (
            ["--rules", "pb26", "-o", "a.zip", "-p", "signed.py:Signed('x')"],
            "signed.py imports words.py; name that with --include",
        ),
        (["--rules", "pb26", "-o", "a.rar"], "expected the extension .zip or .tar"),
        (
            ["--rules", "pb26", "-o", "a.zip", "--require", "not-installed"],
            "needs not-installed, which is not installed",
        ),
        (["-o", "a.zip"], "expected --rules"),
    ],
)
def test_what_would_not_work_is_refused(project, args, message):
    project.plugin(SIGNED, "signed.py")
    project.write("words.py", "WORD = 'by'")
    outcome = project.command("submission", "build", *args)
    assert (outcome.code, message in outcome.err) == (2, True), outcome


def test_a_misspelt_parameter_is_refused_before_the_build(project):
    outcome = project.command("submission", "build", "--rules", "pb26", "-o", "a.tar", "-P", "linearisation_level=2")
    assert (outcome.code, "did you mean linearization_level" in outcome.err) == (2, True)


def test_registering_a_minizinc_entry_keeps_other_preferences(project):
    script = project.write(f"{ODD}/register.sh", layout(Track()).files["register.sh"])
    (script.parent / "code").mkdir()
    (script.parent / "code/python").symlink_to(sys.executable)
    file = project.write(".minizinc/Preferences.json", '{"mzn_solver_path": ["mine"], "solverDefaults": []}')
    subprocess.run(["sh", script], env=os.environ | {"HOME": str(project.folder)}, check=True)
    found = json.loads(file.read_bytes())
    assert (found["mzn_solver_path"], found["solverDefaults"]) == ([str(script.parent), "mine"], [])
    assert "é" in file.read_text(encoding="utf-8")  # MiniZinc reads no \u


def test_an_archive_that_is_none(project):
    assert "small.xml: cannot be unpacked" in project.command("submission", "test", "small.xml").err


@builds
@needs_cadical
def test_the_manual_takes_a_sat_solver_to_a_tested_archive(project):
    page = (ROOT / "docs/programs.md").read_text()
    shutil.copy(shutil.which("cadical"), project.folder / "mysat")
    shutil.copytree(ROOT / "examples", project.folder / "examples")
    commands = page.partition("```sh\n")[2].partition("```")[0].splitlines()
    commands[-1] += " --budget 8"
    outcomes = [project.command(*shlex.split(command)[1:]) for command in commands]
    assert [outcome.code for outcome in outcomes] == [0, 0, 0], outcomes
    assert (outcomes[0].status, "shared libraries" in outcomes[1].out) == ("OPTIMUM FOUND", True)
    with tarfile.open(project.folder / "entry.tar.gz") as archive:
        assert archive.getmember("code/entry/mysat").mode & 0o111 == 0o111


@builds
@needs_cadical
def test_a_program_that_needs_its_original_files_fails_the_test(project):
    if subprocess.run(["unshare", "--map-root-user", "--mount", "true"]).returncode:
        pytest.skip("needs unshare")
    project.write("where.txt", shutil.copy(shutil.which("cadical"), project.folder))
    project.write("mine.sh", '#!/bin/sh\nexec "$(cat "$1")" "$2"\n').chmod(0o755)
    solvers = "-s", "mine=./mine.sh where.txt {cnf}", "-s", "ortools+mine"
    assert project.solve("small.xml", *solvers[:2]).status == "OPTIMUM FOUND"
    built = project.command("submission", "build", "--rules", "maxsat-2026-exact-w", "-o", "a.zip", *solvers)
    assert "forbid writing files" in built.out, built
    outcome = project.command("submission", "test", "a.zip", "--budget", 8)
    assert (outcome.code, "with only mine" in outcome.out, "exited with 127" in outcome.out) == (1, True, True), outcome
