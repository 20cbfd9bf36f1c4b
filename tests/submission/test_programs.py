"""Entries whose solver is a program."""

import shutil
import subprocess
import sys
import tarfile

import pytest
from test_submission import builds, passes_its_test

from cpbenchy.config import Config, run_options
from cpbenchy.config.options import Parser
from cpbenchy.hookspecs import plugin_manager
from cpbenchy.submission.entry import Entry
from cpbenchy.support.errors import UsageError
from project import ROOT
from test_docs import BLOCK, run_examples

needs_cadical = pytest.mark.skipif(not shutil.which("cadical"), reason="needs the program cadical")


@pytest.fixture
def entry_for(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    for name in "my.ini", "a.jar", "lib/b.jar", "cnf":
        project.write(name, "")
    project.write("mine.py", "import lxml")
    project.write("bin/helper", "#!/bin/sh\n").chmod(0o755)
    project.write("bin/go", '#!/bin/sh\nexec "$(dirname "$0")/helper" "$@"\n').chmod(0o755)
    project.write("fixed.sh", f"#!/bin/sh\n{project.folder}/bin/helper\n").chmod(0o755)

    def entry_for(command):
        run_options.add_to(parser := Parser("submission build", "", ""))
        for name in "--include", "--require":
            parser.addoption(name, default=[])
        config = Config(plugin_manager(), parser, ["-s", f"mine={command}", "-s", "auto+mine"])
        config.load_plugins()
        return Entry(config)

    return entry_for


@pytest.mark.parametrize(
    ("command", "packed", "files"),
    [
        (
            "bin/helper --set=my.ini {cnf}",
            "'{entry}/bin/helper' '--set={entry}/my.ini' {cnf}",
            ["bin/helper", "my.ini"],
        ),
        ("env -cp a.jar:lib/* {opb}", "env -cp '{entry}/a.jar:{entry}/lib/*' {opb}", ["a.jar", "lib/b.jar"]),
        ("/bin/sh ./bin/helper {instance} /dev/null", "sh '{entry}/bin/helper' {instance} /dev/null", ["bin/helper"]),
    ],
)
def test_the_files_that_a_command_names_go_in(entry_for, command, packed, files):
    entry = entry_for(command)
    assert (entry.settings["solver"], list(entry.files)) == ([f"mine={packed}", "auto+mine"], files)


def test_a_python_program_gets_the_entrys_python_and_its_packages(entry_for):
    entry = entry_for(f"{sys.executable} mine.py {{cnf}}")
    assert "'{entry}/../python' -B '{entry}/mine.py'" in entry.settings["solver"][0]
    assert "lxml" in entry.packages


@needs_cadical
def test_it_says_what_the_machine_must_have(entry_for):
    assert entry_for("bin/go {cnf}").needs == ({"sh"}, set(), {"bin/helper"})
    entry = entry_for("cadical {cnf}")
    assert (list(entry.files), entry.needs.programs) == (["cadical"], set())
    assert "libc.so.6" in entry.needs.libraries


@pytest.mark.parametrize(("command", "message"), [("./fixed.sh", "do not have"), ("env -cp .", "all of this folder")])
def test_what_cannot_work_elsewhere_is_refused(entry_for, command, message):
    with pytest.raises(UsageError, match=message):
        entry_for(command + " {cnf}")


@builds
@needs_cadical
def test_the_manual_takes_a_sat_solver_to_a_tested_archive(project):
    page = (ROOT / "docs/programs.md").read_text()
    shutil.copy(shutil.which("cadical"), project.folder / "mysat")
    (commands,) = [text for language, _, text in BLOCK.findall(page) if "submission test" in text]
    run_examples(f"```console\n{commands}```\n", project)
    with tarfile.open(project.folder / "entry.tar.gz") as archive:
        assert archive.getmember("code/entry/mysat").mode & 0o111 == 0o111


@builds
@needs_cadical
def test_a_program_that_needs_its_original_files_fails_the_test(project):
    if subprocess.run(["unshare", "--map-root-user", "--mount", "true"]).returncode:
        pytest.skip("needs unshare")
    project.write("where.txt", shutil.copy(shutil.which("cadical"), project.folder))
    project.write("mine.sh", '#!/bin/sh\nexec "$(cat "$1")" --no-binary "$2" "$3"\n').chmod(0o755)
    settings = "--rules", "sat-2026", "-o", "a.zip", "-s", "mine=./mine.sh where.txt {instance} {proof}"
    assert project.command("submission", "build", *settings).code == 0
    outcome = project.command("submission", "test", "a.zip", "--budget", 8)
    assert (outcome.code, "exited with 127" in outcome.out) == (1, True), outcome
    project.write("where.txt", shutil.which("cadical"))
    assert project.command("submission", "build", *settings).code == 0
    passes_its_test(project, "a.zip")
