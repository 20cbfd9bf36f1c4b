"""The parent's hooks and objects, as the reference pages describe them."""

import json
import os
import pty
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import cpbenchy
from project import ROOT, SMALL, slow

CNF = "p cnf 1 1\n1 0\n"


@pytest.fixture
def here(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    return project


def test_the_hooks_come_in_order_on_the_main_thread(project):
    plugin = project.plugin("""
        import threading
        def note(name):
            assert threading.current_thread() is threading.main_thread()
            print("hook", name, flush=True)
        @hookimpl
        def cpbenchy_addoption(parser): note("addoption")
        @hookimpl
        def cpbenchy_configure(config): note(f"configure {config.sources} {config.hook is config.pluginmanager.hook}")
        @hookimpl
        def cpbenchy_collect(source, config): note(f"collect {source}")
        @hookimpl
        def cpbenchy_modify_runs(config, runs): note(f"modify {len(runs)}")
        @hookimpl
        def cpbenchy_make_executor(config): note("executor")
        @hookimpl
        def cpbenchy_sessionstart(session): note(f"start {len(session.runs)}")
        @hookimpl
        def cpbenchy_run_start(run): note(f"run {run.report}")
        @hookimpl
        def cpbenchy_run_event(run, event): note(event.kind)
        @hookimpl
        def cpbenchy_run_finished(run, result): note(f"finished {run.report['status']}")
        @hookimpl
        def cpbenchy_sessionfinish(session): note(f"finish {session.interrupted} {len(session.results)}")
    """)
    project.write("a.cnf", CNF)
    outcome = project.command("run", "a.cnf", *plugin, "-p", "no:terminal")
    assert (outcome.err, outcome.code) == ("", 0)
    assert outcome.out.replace("hook ", "").splitlines() == [
        *("addoption", "configure ['a.cnf'] True", "collect a.cnf", "modify 1", "executor", "start 1", "run None"),
        *("loaded", "transformed", "solving", "solution", "result", "finished feasible", "finish False 1"),
    ]


def test_events_arrive_while_the_run_goes_on_and_records_reach_the_result(project):
    plugin = project.plugin("""
        class Talk(Observer):
            def on_load(self, ctx):
                ctx.emit("hello", kind="of mine")
                while not ctx.artifact("heard").exists(): time.sleep(0.01)
                ctx.record("worker", [ctx.options["stdout"], os.environ["SET_BY_PARENT"], sys.flags.optimize])
                ctx.log("for the log")
            def on_start(self, run):
                run.env["SET_BY_PARENT"] = "yes"
                run.cmd.insert(1, "-O")
                run.extra["cpus"] = len(run.cpus)
            def on_event(self, run, event):
                if event.kind == "hello" and event.data == {"kind": "of mine"} and event.t > 0:
                    run.artifact("heard").touch()
            def on_result(self, run, result):
                result.extra["parent"] = ["for the log" in run.log_file.read_text(), run.events_file.exists(), {1}]
    """)
    (result,) = project.run("small.xml", *plugin, "-t", 30)
    assert result.extra == {"worker": [False, "yes", 1], "cpus": 1, "parent": [True, True, "{1}"]}
    assert (result.status, result.objective, result.sense, result.checked, result.solved) == (
        "optimal",
        13,
        "max",
        True,
        True,
    )
    assert 0 < result.parse_s + result.transform_s + result.solve_s < result.walltime_s
    assert result.best_found_s < result.walltime_s and result.cputime_s > 0 and result.memory_mib > 10


def test_plugins_choose_instances_runs_and_the_executor(project):
    plugin = project.plugin("""
        import dataclasses, subprocess
        @hookimpl
        def cpbenchy_collect(source, config):
            if source == "suite:small": return [cpbenchy.Instance("small.xml", "xcsp3")]
        @hookimpl
        def cpbenchy_modify_runs(config, runs):
            runs[:] = [dataclasses.replace(runs[0], seed=seed) for seed in (2, 1)]
        class Mine(cpbenchy.Executor):
            name = "mine"
            def execute(self, run): return cpbenchy.Measurement(subprocess.call(run.cmd, env=run.env))
        @hookimpl
        def cpbenchy_make_executor(config): return Mine()
        @hookimpl
        def cpbenchy_sessionstart(session):
            print("counts", len(session.collected), len(session.already_done), len(session.runs), session.executor.name)
    """)
    results = project.run("suite:small", "hard.xml", *plugin)
    assert [(one.seed, one.executor, one.solved, one.cputime_s > 0) for one in results] == [
        (2, "mine", True, True),
        (1, "mine", True, True),
    ]
    assert "counts 2 2 0 mine" in project.command("run", "suite:small", "hard.xml", *plugin).out


def test_an_observer_sees_only_its_formats_and_is_created_again_with_its_arguments(project):
    project.write("a.cnf", CNF)
    project.plugin("""
        print("top level in", os.getpid(), file=sys.stderr)
        class Tag(Observer):
            formats = ("cnf",)
            def __init__(self, word): self.word = word
            def on_load(self, ctx): ctx.record("worker", self.word)
            def on_result(self, run, result): result.extra["parent"] = self.word
        class OnlyHere:
            @hookimpl
            def cpbenchy_worker_start(self, ctx): ctx.record("never", 1)
        @hookimpl
        def cpbenchy_configure(config): config.pluginmanager.register(OnlyHere(), "plugin")
    """)
    cnf, xml = project.run("a.cnf", "small.xml", "-p", "plugin.py:Tag('x')")
    assert (cnf.extra, xml.extra) == ({"worker": "x", "parent": "x"}, {})
    assert "top level in" in (project.folder / f"results/logs/{cnf.run_id}.log").read_text()
    project.write("plugin.py", (project.folder / "plugin.py").read_text().replace("class Tag", "class _Tag"))
    assert project.run("a.cnf", "-p", "plugin")[-1].extra == {}


def test_a_failing_parent_hook_costs_no_result(project):
    plugin = project.plugin("""
        class Bad(Observer):
            def on_start(self, run): 1 / 0
            def on_event(self, run, event): 1 / 0
            def on_result(self, run, result):
                result.extra["loop"] = result.extra
                1 / 0
    """)
    project.cnfs(2)
    outcome = project.command("run", "cnf", *plugin)
    assert outcome.err.count("plugin plugin.py:Bad failed in") == 3
    assert [result.solved for result in cpbenchy.load(project.folder / "results")] == [True, True]


def test_an_output_goes_to_its_own_file_and_starts_afresh_in_a_rerun(project):
    plugin = project.plugin("""
        class Mine(cpbenchy.observers.CompetitionOutput):
            name, formats = "mine", ("xcsp3",)
            def solution(self, ctx): return ["all good"]
            def on_result(self, run, result): result.extra["lines"] = self.output(run).read_text().splitlines()
    """)
    for again in [], ["--rerun"]:
        (result,) = project.run("small.xml", *plugin, *again)
        assert result.extra["lines"][-2:] == ["s OPTIMUM FOUND", "v all good"]
        assert (result.extra["lines"].count("v all good"), result.checked) == (1, True)


@pytest.mark.parametrize(("flag", "status"), [("--terminate", "feasible"), slow("--no-terminate", "timeout")])
def test_a_run_is_stopped_at_its_limit(project, flag, status):
    project.write("hard.wcnf", cpbenchy.testing.hard_case("wcnf").text)
    plugin = project.plugin("class Why(Observer):\n  def on_finish(self, ctx): ctx.record('why', ctx.terminated)")
    (result,) = project.run("hard.wcnf", "-t", 3, flag, *plugin)
    assert (result.status, result.termination, result.solved) == (status, "walltime", False)
    assert (result.extra, result.checked) == (({"why": "walltime"}, True) if status == "feasible" else ({}, None))


def test_from_python_with_objects_and_options(here, capsys):
    seen = []

    class Local(cpbenchy.Observer):
        def on_result(self, run, result):
            seen.append(result.solver)

    saver = cpbenchy.observers.SaveSolution(path=Path("best.json"))
    settings = {"solvers": ["ortools", "auto"], "time_limit": 30, "out": "out", "args": ["--seed", 3], "jobs": 2}
    results = cpbenchy.run("small.xml", plugins=[Local(), saver, "no:terminal"], **settings)
    assert (sorted(seen), capsys.readouterr().out) == (["auto", "ortools"], "")
    assert json.loads(Path("best.json").read_text()) == {"x": 3, "y": 2}
    assert cpbenchy.run([Path("small.xml")], plugins=[saver], **settings) == results
    frame = cpbenchy.load("out").to_pandas()
    assert (frame.objective.tolist(), frame.solved.all(), frame.seed.tolist()) == ([13, 13], True, [3, 3])


def test_a_worker_hook_that_cannot_be_imported_again_is_refused(here):
    class Local(cpbenchy.Observer):
        def on_finish(self, ctx):
            pass

    with pytest.raises(cpbenchy.UsageError, match="top level of a file"):
        cpbenchy.run("small.xml", plugins=[Local()])


@pytest.mark.parametrize("guard", ['if __name__ == "__main__":', "if True:"])
def test_a_script_can_hold_its_own_observer(project, guard):
    project.plugin(f"""
        class Mark(Observer):
            def __init__(self, k): self.k = k
            def on_load(self, ctx): ctx.record("k", self.k)
        {guard}
            print(cpbenchy.run("small.xml", plugins=[Mark(k=7), "no:terminal"])[0].extra)
    """)
    done = subprocess.run([sys.executable, "plugin.py"], cwd=project.folder, capture_output=True, text=True)
    assert done.stdout == "{'k': 7}\n" if "main" in guard else 'under `if __name__ == "__main__":`' in done.stderr


def test_workers_under_another_python(project):
    """That Python has a link to each package that a CNF needs, but neither cpbenchy nor pluggy."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project.folder / "other"], check=True)
    (packages,) = project.folder.glob("other/lib/*/site-packages")
    for pattern in "numpy*", "pysat", "pysolvers*", "psutil":
        for path in Path(pytest.importorskip("numpy").__file__).parent.parent.glob(pattern):
            (packages / path.name).symlink_to(path)
    project.write("a.cnf", CNF)
    (result,) = project.run("a.cnf", "--python", "other/bin/python")
    assert result.solved and "ortools" not in result.versions
    assert len(project.run("a.cnf")) == 2


def test_a_job_file_repeats_its_run(project):
    (result,) = project.run("small.xml")
    logs = project.folder / "results/logs"
    (logs / f"{result.run_id}.out").unlink()
    subprocess.run(
        [sys.executable, "-m", "cpbenchy.worker", logs / f"{result.run_id}.job.json"], cwd=project.folder, check=True
    )
    assert "s OPTIMUM FOUND" in (logs / f"{result.run_id}.out").read_text()


def chosen(project, *args):
    plugin = project.plugin("""
        @hookimpl
        def cpbenchy_modify_runs(runs):
            for run in runs: print(*filter(None, run.instance))
            runs.clear()
    """)
    outcome = project.command("run", *args, *plugin, "-p", "no:terminal")
    return outcome.out.splitlines() or outcome.err


def test_sources_are_files_folders_and_globs(project):
    files = {
        "set/a.cnf": CNF,
        "set/deep/b": SMALL,
        "set/README.md": "2 2\n",
        "set/notes.txt": "hello\n",
        "set/.c.cnf": CNF,
    }
    for name, text in files.items():
        project.write(name, text)
    assert chosen(project, "set") == ["set/a.cnf cnf", "set/deep/b xcsp3"]
    assert chosen(project, "**/*.cnf", "set/notes.txt") == ["set/a.cnf cnf", "set/notes.txt"]
    assert chosen(project, "set", "-k", "deep") == chosen(project, "set", "-k", "[b]") == ["set/deep/b xcsp3"]
    assert chosen(project, "set", "--limit", 1) == ["set/a.cnf cnf"]
    assert "nothing*: no such file" in chosen(project, "nothing*")


def test_models_pair_with_their_data(project):
    for name in "a/m.mzn", "a/1.dzn", "a/data/2.json", "a/part.mzn", "b/alone.mzn":
        project.write(name, 'include "part.mzn";' if name == "a/m.mzn" else "")
    first, second = "a/m.mzn minizinc a/1.dzn", "a/m.mzn minizinc a/data/2.json"
    assert chosen(project, "a", "b") == [first, second, "b/alone.mzn minizinc"]
    assert chosen(project, "a/m.mzn") == [first]
    assert chosen(project, "a/m.mzn", "a/data/2.json") == [second]


@pytest.mark.skipif(not shutil.which("minizinc"), reason="needs the program minizinc")
def test_a_model_is_solved_and_checked_with_its_data(project):
    project.write("m/model.mzn", "int: n; var 1..n: x; solve maximize x;")
    project.write("m/5.dzn", "n = 5;")
    (result,) = project.run("m")
    assert (result.instance, result.status, result.objective, result.checked) == ("5.dzn", "optimal", 5, True)


def test_a_broken_file_is_a_result_and_the_others_go_on(project):
    project.write("bad.cnf", "p cnf 1 1\nx 0\n")
    bad, good = project.run("bad.cnf", ROOT / "examples/bakery.jss")
    assert (bad.status, bad.error, good.solved) == ("error", "bad.cnf:2: expected an integer, found 'x'", True)


def test_on_a_terminal_there_is_a_live_display(project):

    reading, terminal = pty.openpty()
    project.cnfs(2)
    project.env["TERM"] = "xterm"
    process = project.start("run", "cnf", *project.rival("time.sleep(0.8); print('s UNKNOWN')"), stdout=terminal)
    assert process.wait() == 0
    shown = os.read(reading, 1 << 16).decode()
    assert "1/2 in 0:00:0" in shown and "left" in shown and "\x1b[" in shown


def test_a_malformed_solution_is_wrong_unless_a_plugin_may_have_changed_the_model(project):
    project.run("small.xml", "--grace", 2)
    project.run("small.xml", *project.plugin("class Idle(Observer):\n  def on_finish(self, ctx): pass"))
    for path in project.folder.glob("results/logs/*.out"):
        path.write_text(
            "o 13\ns OPTIMUM FOUND\nv <instantiation> <list> x </list> <values> 3 </values> </instantiation>\n"
        )
    assert project.command("check", "results").out.endswith("1 wrong, 1 unchecked\n")
    results = cpbenchy.load(project.folder / "results")
    assert [(one.plugins, one.status) for one in results] == [([], "error"), (["Idle"], "optimal")]
