"""A run's identity covers the code and files that decide its result, and no path."""

import os
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

import cpbenchy
from project import Project, slow, thorough

PYTHON = shlex.quote(sys.executable)
# It prints the identity of each run, and does none.
IDS = """
    import cpbenchy
    @cpbenchy.hookimpl
    def cpbenchy_sessionstart(session):
        print(*(run.run_id for run in session.runs))
        session.runs.clear()
"""
SOLVES = "echo 's SATISFIABLE'; echo 'v -1 2 0'"


def program(project, name, text):
    project.write(name, text).chmod(0o755)


def append(project, name):
    with (project.folder / name).open("a") as file:
        file.write("\n# changed\n")


@pytest.fixture
def ids(project):
    project.cnfs(1)
    project.write("ids.py", IDS)
    project.env["PATH"] = f"{project.folder / 'bin'}{os.pathsep}{project.env['PATH']}"

    def ids(*args, source="cnf"):
        outcome = project.command("run", source, *args, "-p", "ids.py", "-p", "no:terminal", "--executor", "subprocess")
        assert outcome.code == 0, outcome
        return outcome.out.split()

    return ids


def stored(project, folder="results"):
    return cpbenchy.load(project.folder / folder)


def test_a_rebuilt_rival_runs_again_and_both_builds_are_ranked(project):
    project.cnfs(2)
    program(project, "solver", "#!/bin/sh\necho 's SATISFIABLE'; echo 'v 1 2 0'\n")
    command = "run", "cnf", "-t", 10, "-s", "mine=./solver {instance}"
    project.command(*command)
    program(project, "solver", f"#!/bin/sh\n{SOLVES}\n")
    assert "mine has 2 results of another build (it differs in solver)" in project.command(*command).out
    old, _, new, _ = (f"mine@{result.build[:6]}" for result in stored(project))
    rows = project.command("score", "--csv", "--scoring", "solved").out.splitlines()
    assert [row.split(",")[:3] for row in rows[1:3]] == [["1", new, "2.0"], ["", old, "0.0"]]
    assert (
        project.command("show", "-s", old, "--csv", "--columns", "label,checked").out.split()[1:]
        == [f"{old},False"] * 2
    )
    assert project.command(*command).out.startswith("0 runs")


# Each rival with the one file whose change must give it, and no other, new runs.
RIVALS = {
    "on_path": ("solver-on-path {instance}", "bin/solver-on-path"),
    "wrapped": ("nice wrapped-solver {instance}", "bin/wrapped-solver"),
    "option": ("true --config=conf/a.ini {instance}", "conf/a.ini"),
    "attached": ("true -Iconf/b.ini {instance}", "conf/b.ini"),
    "spaces": ("true '--config=conf/c d.ini' {instance}", "conf/c d.ini"),
    "by_seed": ("true conf/seed{seed}.ini {instance}", "conf/seed0.ini"),
    "folder": ("true --weights weights {instance}", "weights/deep/w.bin"),
    "jar": ("java -cp lib/a.jar:lib/b.jar Main {instance}", "lib/b.jar"),
    "jars": ("java -cp 'jars/*' Main {instance}", "jars/c.jar"),
    "classes": ("java -jar lib/a.jar -cp classes Main {instance}", "classes/org/Main.class"),
    "interpreter": ("./interpreted {instance}", "bin/interpreter"),
    "script": ("./tools/run.sh {instance}", "tools/build/engine"),
    "shell": ("sh -c 'cat conf/e.ini; true {instance}'", "conf/e.ini"),
    "module": (f"{PYTHON} -m mysolver {{instance}}", "mysolver/search/deep.py"),
    "imports": (f"{PYTHON} -u py/main.py {{instance}}", "py/helper.py"),
    "started": (f"{PYTHON} py/start.py {{instance}}", "tools/started"),
    "shadowed": ("twice {instance}", "bin/twice"),
    "path": (f"env PYTHONPATH=src {PYTHON} -c 'import hidden' {{instance}}", "src/hidden.py"),
}


@pytest.fixture
def rivals(project):
    for _, name in RIVALS.values():
        program(project, name, "#!/bin/sh\n" if name.startswith(("bin", "tools")) else "# a file\n")
    program(project, "bin/java", "#!/bin/sh\n")
    program(project, "interpreted", "#!/usr/bin/env interpreter\n")
    program(project, "tools/run.sh", '#!/bin/sh\nHERE=$(dirname "$0")\nexec "$HERE/build/engine" "$@"\n')
    program(project, "twice", "#!/bin/sh\n")
    project.write("py/start.py", "import subprocess, sys\nsubprocess.run(['tools/started', sys.argv[1]])\n")
    project.write("lib/a.jar", "a")
    project.write("mysolver/__init__.py", "")
    project.write("mysolver/__main__.py", "def main():\n    from .search import deep\n")
    project.write("py/main.py", "import json, helper\n")
    return [f"-s{name}={command}" for name, (command, _) in RIVALS.items()]


def test_each_file_behind_a_rivals_command_is_part_of_its_identity(project, ids, rivals):
    before = ids(*rivals)
    project.write("py/unused.py", "")
    for _, name in RIVALS.values():
        os.utime(project.folder / name)
    assert ids(*rivals) == before
    for _, name in RIVALS.values():
        append(project, name)
    assert [name for name, old, new in zip(RIVALS, before, ids(*rivals), strict=True) if old == new] == []


@thorough
def test_a_change_to_one_rival_leaves_the_others_alone(project, ids, rivals):
    before = ids(*rivals, "-s", "pysat")
    append(project, "py/helper.py")
    after = ids(*rivals, "-s", "pysat")
    assert [name for name, old, new in zip([*RIVALS, "pysat"], before, after, strict=True) if old != new] == ["imports"]


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
@thorough
def test_a_programs_own_library_is_part_of_its_identity(project, ids):
    def compiled(*words):
        subprocess.run(["cc", *words], cwd=project.folder, check=True)

    project.write("main.c", "int f(void); int main(void) { return f(); }")
    found = []
    for value in 1, 2:
        project.write("f.c", f"int f(void) {{ return {value}; }}")
        compiled("-shared", "-fPIC", "f.c", "-o", "libf.so")
        if value == 1:
            compiled("main.c", "-L.", "-lf", "-Wl,-rpath,$ORIGIN", "-o", "solver")
        found += ids("-s", "mine=./solver {instance}")
    assert found[0] != found[1]


@pytest.mark.parametrize(
    ("statement", "file"),
    [
        ("def later():\n    from helpers.deep import rule", "helpers/deep/rule.py"),
        slow("import helper", "helper.py"),
        slow("import helper", "second.py"),
        slow("import importlib\ndef f(name): importlib.import_module(f'helpers.deep.{name}')", "helpers/deep/rule.py"),
        slow("sys.path.append(os.path.dirname(__file__) + '/lib')\nimport aside", "lib/aside.py"),
    ],
)
def test_the_modules_that_a_plugin_imports_are_part_of_the_identity(project, ids, statement, file):
    for name in "helpers/__init__.py", "helpers/deep/rule.py", "second.py", "lib/aside.py", "unused.py":
        project.write(name, "")
    project.write("helper.py", "import second")
    plugin = [*project.plugin(f"{statement}\n@hookimpl\ndef cpbenchy_worker_start(ctx): pass"), "-s", "pysat"]
    before = ids(*plugin)
    append(project, "unused.py")
    assert ids(*plugin) == before
    append(project, file)
    assert ids(*plugin) != before


@thorough
def test_a_file_that_a_plugins_option_names_is_part_of_the_identity(project, ids):
    plugin = project.plugin("""
        @hookimpl
        def cpbenchy_addoption(parser): parser.addoption("--weights")
        @hookimpl
        def cpbenchy_worker_start(ctx): pass
    """)
    path = project.write("weights.json", "[1]")
    before = ids(*plugin, "-s", "pysat", "--weights", path)
    assert ids(*plugin, "-s", "pysat", "--weights", "weights.json") == before
    path.write_text("[2]")
    assert ids(*plugin, "-s", "pysat", "--weights", path) != before


def test_an_upgraded_engine_gives_new_runs_to_the_solvers_that_use_it(project, ids):
    solvers = "-s", "ortools", "-s", "pysat", "-s", "cpmpy:ortools"
    before = ids(*solvers)
    project.write("site/ortools-99.0.dist-info/METADATA", "Name: ortools\nVersion: 99.0\n")
    project.env["PYTHONPATH"] = str(project.folder / "site")
    assert [old == new for old, new in zip(before, ids(*solvers), strict=True)] == [False, True, False]


def test_a_change_to_cpbenchys_source_gives_new_runs_and_its_place_does_not(project, ids):
    solvers = "-s", "pysat", "-s", "rival=true {instance}"
    before = ids(*solvers)
    copy = project.folder / "site/cpbenchy"
    shutil.copytree(Path(cpbenchy.__file__).parent, copy, ignore=shutil.ignore_patterns("*.pyc"))
    project.env["PYTHONPATH"] = str(copy.parent)
    assert ids(*solvers) == before
    append(project, "site/cpbenchy/engines/sat/search.py")
    assert [old == new for old, new in zip(before, ids(*solvers), strict=True)] == [False, True]


@thorough
def test_another_python_counts_by_its_packages_and_not_by_its_place(project, ids):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project.folder / "one"], check=True)
    (packages,) = project.folder.glob("one/lib/*/site-packages")
    project.write(f"{packages}/pysat/__init__.py", "")
    project.write(f"{packages}/python_sat-1.dist-info/RECORD", "pysat/__init__.py,sha256=a,0\n")
    before = ids("-s", "pysat", "--python", "one/bin/python")
    project.write(f"{packages}/python_sat-1.dist-info/RECORD", "pysat/__init__.py,sha256=b,0\n")
    rebuilt = ids("-s", "pysat", "--python", "one/bin/python")
    (project.folder / "one").rename(project.folder / "two")
    assert before != rebuilt == ids("-s", "pysat", "--python", "two/bin/python")


def test_minizincs_version_is_part_of_the_identity_of_models_only(project, ids):
    project.write("cnf/model.mzn", "var 1..2: x; solve satisfy;")
    found = []
    for version in "2.6.4", "2.9.0":
        program(project, "bin/minizinc", "#!/bin/sh\necho version $VERSION\n")
        project.env["VERSION"] = version
        found.append(ids("-s", "ortools"))
    assert [old == new for old, new in zip(*found, strict=True)] == [True, False]


@pytest.mark.parametrize("jobs", [1, slow(2)])
@pytest.mark.parametrize("is_there_before", [False, True])
def test_a_file_that_the_rival_writes_is_no_part_of_its_identity(project, is_there_before, jobs):
    project.cnfs(3)
    program(project, "solver", f'#!/bin/sh\nmkdir -p logs; echo "$2" >> "${{1#*=}}"\n{SOLVES}\n')
    if is_there_before:
        project.write("logs/run.txt", "from another day\n")
    command = "run", "cnf", "-j", jobs, "-s", "mine=./solver --log=logs/run.txt {instance}"
    assert project.command(*command, "--limit", 2).code == 0
    outcome = project.command(*command)
    assert outcome.out.startswith("1 run with") and "mine writes logs/run.txt" in outcome.out
    (project.folder / "logs/run.txt").unlink()
    assert project.command(*command).out.startswith("0 runs")
    assert project.command(*command, "--limit", 1, "-o", "other").code == 0
    results = stored(project) + stored(project, "other")
    assert ([one.solved for one in results], len({one.build for one in results})) == ([True] * 4, 1)


@pytest.mark.parametrize("file", ["solver", slow("settings.ini")])
def test_a_rival_that_changes_during_the_experiment_gets_no_result_under_its_old_build(project, file):
    project.cnfs(3)
    project.write("settings.ini", "level = 1\n")
    edit = f'case "$2" in *001*) [ -e edited ] || {{ touch edited; echo "# changed" >> {file}; }};; esac'
    program(project, "solver", f"#!/bin/sh\n{edit}\n{SOLVES}\n")
    command = "run", "cnf", "-s", "mine=./solver settings.ini {instance}", "-s", "other=echo s UNKNOWN {instance}"
    outcome = project.command(*command)
    assert (outcome.code, f"{file} has changed since the experiment started" in outcome.err) == (1, True)
    assert [one.instance for one in stored(project) if one.solver == "mine"] == ["000.cnf"]
    assert len(stored(project)) == 1 + 3
    assert project.command(*command).out.startswith("3 runs")


@thorough
def test_a_plugins_module_that_changes_during_the_experiment_gives_no_result(project):
    project.cnfs(2)
    project.write("helper.py", "")
    plugin = project.plugin("""
        import helper
        @hookimpl
        def cpbenchy_worker_start(ctx): pass
        @hookimpl
        def cpbenchy_run_finished(): open("helper.py", "w").write("level = 2")
    """)
    outcome = project.command("run", "cnf", "-s", "pysat", *plugin)
    assert (outcome.code, "helper.py has changed" in outcome.err, len(stored(project))) == (1, True, 1)


@pytest.mark.parametrize("when", [slow("before its run"), "during its run"])
def test_an_instance_that_changes_gets_no_result_under_its_old_digest(project, when):
    project.cnfs(3)
    trigger = "000" if when == "before its run" else "001"
    rival = project.rival(f"""
        print("s SATISFIABLE\\nv", "1 2 0" if "\\n1 0" in open(sys.argv[1]).read() else "-1 2 0")
        if "{trigger}" in sys.argv[1] and "\\n1 0" not in open("cnf/001.cnf").read():
            open("cnf/001.cnf", "w").write("p cnf 2 1\\n1 0\\n")
    """)
    outcome = project.command("run", "cnf", *rival)
    assert (outcome.code, "001.cnf has changed" in outcome.err) == (1, True)
    assert [(one.instance, one.checked) for one in stored(project)] == [("000.cnf", True), ("002.cnf", True)]
    assert [one.checked for one in project.run("cnf", *rival)] == [True] * 3


def test_a_project_that_has_moved_goes_on_where_it_was(tmp_path):
    def command(folder):
        rival = f"mine={shlex.quote(str(folder / 'solver'))} '--config={folder}/a.ini' {{instance}}"
        return "run", folder / "cnf", "-s", rival, "-s", "pysat", "-p", folder / "plugin.py"

    (first := tmp_path / "first").mkdir()
    with Project(first) as project:
        project.cnfs(2)
        project.write("a.ini", "1")
        project.plugin("@hookimpl\ndef cpbenchy_worker_start(ctx): pass")
        program(project, "solver", f"#!/bin/sh\n{SOLVES}\n")
        project.command(*command(first), "--limit", 1)
    (tmp_path / "deep").mkdir()
    with Project(moved := first.rename(tmp_path / "deep/new place")) as project:
        assert ", and 2 stored before" in project.command(*command(moved)).out
        rows = project.command("score", "--csv", "--scoring", "solved").out.splitlines()[1:3]
        assert sorted(row.split(",")[1:3] for row in rows) == [["mine", "2.0"], ["pysat", "2.0"]]
        assert project.command("check", "results").out == "4 results: 4 verified solutions, 0 wrong, 0 unchecked\n"


@thorough
def test_a_result_of_an_earlier_build_that_was_not_yet_stored_is_kept(project):
    project.cnfs(1)
    program(project, "solver", f"#!/bin/sh\n{SOLVES}\n")
    command = "run", "cnf", "-s", "mine=./solver {instance}"
    project.command(*command, *project.plugin("@hookimpl\ndef cpbenchy_run_finished(): os.kill(os.getpid(), 9)"))
    append(project, "solver")
    assert project.command(*command).code == 0
    assert len({result.build for result in stored(project)}) == 2


def test_the_files_that_a_wrapper_or_a_jar_names_are_part_of_the_identity(project, ids):
    program(project, "a/run.sh", '#!/bin/sh\ncd "$(dirname "$0")"\nexec true --config=conf.ini "$@" 2> log.txt\n')
    program(project, "b/run.sh", '#!/bin/sh\n. "$(dirname "$0")/settings"\nexec $ENGINE "$@"\n')
    project.write("b/settings", "ENGINE=b/engine\n")
    program(project, "b/engine", "#!/bin/sh\n")
    project.write("a/conf.ini", "")
    project.write("lib/second.jar", "")
    with zipfile.ZipFile(project.folder / "main.jar", "w") as jar:
        jar.writestr("META-INF/MANIFEST.MF", "Class-Path: first.jar lib/sec\r\n ond.jar\r\n")
    rivals = "-sa=a/run.sh {instance}", "-sb=b/run.sh {instance}", "-sc=true -jar main.jar {instance}"
    before = ids(*rivals)
    project.write("a/log.txt", "its output")
    assert ids(*rivals) == before
    for name in "a/conf.ini", "b/engine", "lib/second.jar":
        append(project, name)
    assert len({*before, *ids(*rivals)}) == 6


@pytest.mark.parametrize("is_there_before", [False, True])
def test_a_file_that_a_wrapper_writes_is_no_part_of_the_identity(project, is_there_before):
    project.cnfs(2)
    program(project, "tools/run.sh", f"#!/bin/sh\necho $$ | tee -a trace.txt > /dev/null\n{SOLVES}\n")
    if is_there_before:
        project.write("trace.txt", "from yesterday\n")
    for _ in range(2):
        project.run("cnf", "-s", "mine=tools/run.sh {instance}")
    assert [result.label for result in stored(project)] == ["mine"] * 2


def test_the_working_folder_is_no_part_of_the_identity(project):
    project.cnfs(1)
    program(project, "bin/solver", f"#!/bin/sh\n{SOLVES}\n")
    project.env["PATH"] = f"{project.folder / 'bin'}{os.pathsep}{project.env['PATH']}"
    root = project.folder
    for folder, solver in (root, "solver"), (root / "bin", root / "bin/solver"):
        rival = f"mine={solver} --home {root} --proof={root}/proofs/none.drat {{instance}}"
        command = sys.executable, "-m", "cpbenchy", "run", root / "cnf", "-s", rival, "-o", root / "results"
        subprocess.run(command, cwd=folder, env=project.env, check=True)
    assert len(stored(project)) == 1


def test_a_plugins_file_can_be_renamed(project, ids):
    hook = "@hookimpl\ndef cpbenchy_worker_start(ctx): pass"
    assert ids("-s", "pysat", *project.plugin(hook, "a.py")) == ids("-s", "pysat", *project.plugin(hook, "b.py"))
