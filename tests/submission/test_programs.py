"""Entries whose solver is a program."""

import shutil
import sys

import pytest

from cpbenchy.config import Config, run_options
from cpbenchy.config.options import Parser
from cpbenchy.hookspecs import plugin_manager
from cpbenchy.submission.entry import Entry
from cpbenchy.support.errors import UsageError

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
