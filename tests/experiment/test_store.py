"""What makes runs the same, and what the store survives."""

import os
import resource
import shutil
import signal
import subprocess

import pytest

import cpbenchy
from cpbenchy.testing.tester import outcome_of, read_until
from project import processes_in, slow, thorough, wait_for

# It answers once the file `go` exists, or at once for the first instance. Its child escapes the process group.
WAITING = """
    open("started", "a").write(sys.argv[1][-7:] + "\\n")
    if "000" not in sys.argv[1] and not os.path.exists("go"):
        if not os.fork():
            os.setsid()
            time.sleep(600)
        open("waiting", "w").close()
        while not os.path.exists("go"): time.sleep(0.01)
    print("s SATISFIABLE\\nv -1 2 0")
"""


def stored(project):
    return cpbenchy.load(project.folder / "results")


def starts(project):
    return (project.folder / "started").read_text().split()


@pytest.fixture
def experiment(project):
    project.cnfs(3)
    return ["run", "cnf", *project.rival(WAITING)]


def finishes(project, experiment, runs_started):
    project.write("go", "")
    outcome = project.command(*experiment)
    assert (outcome.code, outcome.err) == (0, "")
    assert [result.solved for result in stored(project)] == [True] * 3
    assert len(starts(project)) == runs_started


def test_the_same_command_resumes_and_a_rerun_supersedes(project, experiment):
    finishes(project, experiment, 3)
    finishes(project, experiment, 3)
    before = (project.folder / "results/results.jsonl").read_bytes()
    finishes(project, [*experiment, "--rerun"], 6)
    assert (project.folder / "results/results.jsonl").read_bytes().startswith(before)
    assert project.command("score", "--csv", "--scoring", "solved").out.splitlines()[1].startswith("1,rival,3.0,3,")


@thorough
def test_a_run_is_its_content_and_settings_and_not_a_path(project):
    (path,) = project.cnfs(1)
    plugin = project.plugin("""
        @hookimpl
        def cpbenchy_addoption(parser): parser.addoption("--level", type=int, default=1)
        @hookimpl
        def cpbenchy_worker_start(ctx): pass
    """)
    project.write(
        "ids.py",
        "import cpbenchy\n@cpbenchy.hookimpl\ndef cpbenchy_sessionstart(session):\n print(session.runs.pop().run_id)",
    )

    def run_id(*args):
        outcome = project.command("run", *args, "-p", "ids.py", "-p", "no:terminal", "--executor", "subprocess")
        assert outcome.code == 0, outcome
        return outcome.out

    shutil.copy(path, project.folder / "renamed.cnf")
    assert run_id(path, "-t", 5) == run_id("./cnf/../renamed.cnf", "-t", 10, "--scale", 0.5, "-j", 2, "-s", "AUTO")
    assert run_id(path, *plugin) == run_id(path, "-p", project.folder / "plugin.py", "--level", 1)
    changes = [
        [],
        ["-s", "pysat"],
        ["-P", "a=1"],
        ["--seed", 1],
        ["-m", 99],
        plugin,
        [*plugin, "--level", 2],
        ["-p", "no:solvers"],
    ]
    ids = [run_id(path, *change) for change in changes]
    for file in project.folder / "plugin.py", path:
        file.write_text(file.read_text() + "\n")
        ids.append(run_id(path, *plugin))
    assert len(set(ids)) == len(ids)


def test_a_torn_last_line(project, experiment):
    finishes(project, experiment, 3)
    file = project.folder / "results/results.jsonl"
    file.write_bytes(file.read_bytes()[:-50])
    assert len(stored(project)) == 2
    finishes(project, experiment, 4)


def test_a_file_that_an_editor_has_saved_or_damaged(project, experiment, capsys):
    finishes(project, experiment, 3)
    file = project.folder / "results/results.jsonl"
    lines = file.read_text().splitlines()
    for separator in "\r\n\r\n", "\r":
        file.write_bytes(separator.join(lines).replace('"seed"', '"note": 1, "seed"').encode("utf-8-sig"))
        finishes(project, experiment, 3)
    assert stored(project)[0].extra["note"] == 1
    file.write_text("\n".join([lines[0], "[1]", lines[1], ""]))
    assert len(stored(project)) == 2
    assert "results.jsonl:2: skipped" in capsys.readouterr().err
    file.write_text(lines[0].replace('"schema": 2', '"schema": 3'))
    with pytest.raises(cpbenchy.UsageError, match="schema 3 needs a later cpbenchy"):
        stored(project)


def test_a_store_that_cannot_grow_keeps_the_result_for_later(project, experiment):
    project.write("go", "")
    project.write("results/results.jsonl", "\n" * 48_500)
    limited = project.start(*experiment, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000)))
    outcome = outcome_of(limited)
    assert (outcome.code, len(stored(project)), len(starts(project))) == (1, 1, 2)
    assert "cannot write" in outcome.err and "Traceback" not in outcome.err
    assert "1 more runs have ended" in project.command("show").err
    finishes(project, experiment, 3)


@pytest.mark.parametrize("fills", ["before", "after"])
def test_a_full_disk(project, fills):
    """An answer that was printed in time is kept, and one that could not be is no result at all."""
    (disk := project.folder / "results").mkdir()
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1m", "tmpfs", disk], capture_output=True).returncode:
        pytest.skip("needs the right to mount")
    try:
        project.cnfs(3)
        fill, answer = (
            "os.path.exists('go') or os.system('cat /dev/zero > results/full 2>&-')",
            "print('s SATISFIABLE\\nv -1 2 0')",
        )
        lines = ["open('started', 'a').write('x\\n')", *([fill, answer] if fills == "before" else [answer, fill])]
        experiment = ["run", "cnf", *project.rival("\n".join(lines))]
        outcome = project.command(*experiment)
        assert outcome.code == 1 and "No space left" in outcome.err and "Traceback" not in outcome.err, outcome
        (disk / "full").unlink()
        finishes(project, experiment, 4 if fills == "before" else 3)
    finally:
        subprocess.run(["umount", disk], check=True)


@pytest.mark.parametrize("executor", ["auto", slow("subprocess")])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL, signal.SIGHUP])
def test_an_interrupted_or_killed_parent(project, experiment, number, executor):
    plugin = project.plugin("@hookimpl\ndef cpbenchy_sessionfinish(session): print('interrupted', session.interrupted)")
    process = project.start(*experiment, *plugin, "--executor", executor)
    wait_for((project.folder / "waiting").exists)
    os.killpg(process.pid, number)
    outcome = outcome_of(process)
    if number in (signal.SIGINT, signal.SIGTERM):
        assert (outcome.code, outcome.err, "interrupted True" in outcome.out) == (128 + number, "", True)
    wait_for(lambda: not processes_in(project.folder), seconds=5)
    assert len(stored(project)) == 1
    finishes(project, experiment, 4)


def test_a_parent_that_is_killed_between_a_run_and_the_store(project, experiment):
    plugin = project.plugin("@hookimpl\ndef cpbenchy_run_finished(): os.kill(os.getpid(), 9)")
    assert (project.command(*experiment, *plugin).code, len(stored(project))) == (-9, 0)
    finishes(project, experiment, 3)


def test_a_second_process_on_the_same_folder(project, experiment):
    first = project.start(*experiment)
    so_far = read_until(first, r"\[1/3")
    second = project.command(*experiment)
    assert (second.code, "another cpbenchy is writing there" in second.err) == (2, True)
    assert "000.cnf" in project.command("show").out
    project.write("go", "")
    assert outcome_of(first, so_far).code == 0
    finishes(project, experiment, 3)
    assert not processes_in(project.folder)


def test_an_interrupted_rerun_is_taken_up_and_its_logs_are_not_judged(project, experiment):
    finishes(project, experiment, 3)
    (project.folder / "go").unlink()
    process = project.start(*experiment, "--rerun")
    wait_for((project.folder / "waiting").exists)
    process.send_signal(signal.SIGINT)
    process.wait()
    assert project.command("check", "results").out.endswith("2 verified solutions, 0 wrong, 1 unchecked\n")
    finishes(project, experiment, 7)


def test_a_stray_attribute_of_a_plugin_costs_no_result(project, experiment):
    plugin = project.plugin("@hookimpl\ndef cpbenchy_run_finished(result): result.note = 1")
    finishes(project, [*experiment, *plugin], 3)
