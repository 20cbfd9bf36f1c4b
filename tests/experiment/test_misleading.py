"""Faults of the machine, of plugins and of the command, which must not pass for a solver's results."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import cpbenchy
from cpbenchy.experiment.executors.cpus import allowed_cpus
from project import Project, slow, thorough, wait_for

ANSWER = 'print("s SATISFIABLE\\nv -1 2 0")'
RELIABLE = """
    class Exact(cpbenchy.Executor):
        reliable = True
    @hookimpl
    def cpbenchy_make_executor(): return Exact()
"""


def stored(project):
    return cpbenchy.load(project.folder / "results")


@pytest.mark.parametrize("again", [[], slow(["--rerun"])])
def test_a_killed_rerun_is_finished_and_until_then_ranked_apart(project, again):
    project.cnfs(4)
    rival = project.rival(f"open('started', 'a').write(sys.argv[1][-5]); {ANSWER}")
    project.run("cnf", *rival)
    plugin = project.plugin(
        "@hookimpl\ndef cpbenchy_run_start(run):\n if '002' in run.cmd[-1]: os.kill(os.getpid(), 9)"
    )
    assert project.command("run", "cnf", *rival, "--rerun", *plugin).code == -signal.SIGKILL
    labels = project.command("show", "--csv", "--columns", "label").out.splitlines()[1:]
    assert labels == ["rival"] * 2 + ["rival (before the rerun)"] * 2
    project.run("cnf", *rival, *again)
    assert (project.folder / "started").read_text() == "0123" + "01" + "23"
    assert "before the rerun" not in project.command("score").out


@pytest.mark.parametrize("reports", ["pass", "ctx.solver.solve()"])
def test_a_solve_hook_that_fails_counts_as_an_error(project, reports):
    plugin = project.plugin(f"@hookimpl\ndef cpbenchy_worker_solve(ctx):\n  {reports}\n  misspelt")
    (result,) = project.run("small.xml", "-s", "ortools", *plugin)
    assert (result.status, result.solved, "NameError" in result.error) == ("error", False, True)
    found = result.objective, result.best_found_s is not None, result.extra.get("status_before_error")
    assert found == ((None, False, None) if reports == "pass" else (13, True, "optimal"))
    outcome = project.command("score", "--csv")
    assert outcome.out.splitlines()[1].startswith("1,ortools,0.0,0,0,")
    assert "Runs that ended in an error, which count as unsolved: 1" in outcome.err


def test_a_solve_hook_that_refuses_the_instance_after_a_solution_counts_as_an_error(project):
    hook = "@hookimpl\ndef cpbenchy_worker_solve(ctx):\n  ctx.solver.solve()\n  raise cpbenchy.Unsupported('too late')"
    (result,) = project.run("small.xml", "-s", "ortools", *project.plugin(hook))
    assert (result.status, result.solved, result.objective, "too late" in result.error) == ("error", False, 13, True)


@pytest.mark.skipif(not shutil.which("minizinc"), reason="needs the program minizinc")
@pytest.mark.parametrize("goes", ["before the experiment", slow("during it")])
def test_without_minizinc_a_model_gets_no_result(project, goes):
    project.write("model.mzn", "var 1..5: x; solve maximize x;")
    (link := project.folder / "bin/minizinc").parent.mkdir()
    project.env["PATH"] = str(link.parent)
    plugin = project.plugin(
        "@hookimpl\ndef cpbenchy_sessionstart():\n  if os.listdir('bin'): os.remove('bin/minizinc')"
    )
    if goes == "during it":
        link.symlink_to(shutil.which("minizinc"))
    outcome = project.command("run", "model.mzn", "small.xml", "-s", "ortools", *plugin)
    assert (outcome.code, "minizinc" in outcome.err) == (1, True)
    assert [result.instance for result in stored(project)] == ["small.xml"]
    link.symlink_to(shutil.which("minizinc"))
    assert [result.objective for result in project.run("model.mzn", "small.xml", "-s", "ortools")] == [13, 5]


@pytest.mark.parametrize("script", ["#!/no/such/interpreter\n", "#!/bin/sh\nno-such-solver\n"])
def test_a_rival_that_cannot_start_gets_no_result(project, script):
    project.write("solver", script).chmod(0o755)
    outcome = project.command("run", "small.xml", "-s", "mine=./solver {instance}")
    assert (outcome.code, "no result yet for 1 run" in outcome.err, stored(project)) == (1, True, [])


@thorough
def test_a_python_without_the_solver_gets_no_result(project):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", project.folder / "bare"], check=True)
    outcome = project.command("run", "small.xml", "-s", "ortools", "--python", "bare/bin/python")
    assert (outcome.code, "lacks the module ortools" in outcome.err, stored(project)) == (1, True, [])


def test_the_engines_are_compiled_before_the_first_run(project):
    project.cnfs(1)
    project.env |= {"NUMBA_CACHE_DIR": str(project.folder / "cache")}
    plugin = project.plugin("""
        import glob
        @hookimpl
        def cpbenchy_run_start(run): run.extra["cached"] = sorted(glob.glob("cache/*/*.nbc"))
    """)
    (result,) = project.run("cnf", "-s", "walk", "-t", 60, *plugin)
    cached = sorted(str(path.relative_to(project.folder)) for path in project.folder.glob("cache/*/*.nbc"))
    assert result.solved and result.extra["cached"] == cached != []
    assert "Preparing" not in project.command("run", "cnf", "-s", "walk", "--seed", 1).out


@pytest.mark.parametrize("is_warm", [True, slow(False)])
def test_an_installation_and_a_home_that_cannot_be_written(project, is_warm):
    """A warm cache is read, and else the engines are compiled into the output folder."""
    project.cnfs(1)
    site = project.folder / "site"
    shutil.copytree(Path(cpbenchy.__file__).parent, site / "cpbenchy", ignore=shutil.ignore_patterns("*.nb?"))
    project.env.pop("NUMBA_CACHE_DIR", None)
    project.env |= {"PYTHONPATH": str(site), "HOME": str(site), "XDG_CACHE_HOME": str(site / "cache")}
    if is_warm:
        assert project.command("prepare", "walk").code == 0
    if subprocess.run(["mount", "--bind", "-o", "ro", site, site], capture_output=True).returncode:
        pytest.skip("needs the right to mount")
    try:
        plugin = project.plugin("""
            @hookimpl
            def cpbenchy_worker_start(ctx):
                from cpbenchy.engines.walk import flipping
                functions = [one for one in vars(flipping).values() if hasattr(one, "stats")]
                ctx.record("compiled", [len(one.stats.cache_misses) for one in functions])
        """)
        (result,) = project.run("cnf", "-s", "walk", "-t", 60, *plugin)
    finally:
        subprocess.run(["umount", site], check=True)
    assert result.solved and set(result.extra["compiled"]) == {0}
    assert bool(list(project.folder.glob("results/compiled/*/*.nbc"))) != is_warm


def test_a_run_that_waits_for_its_core_is_not_reliable(project):
    cpu, busy = allowed_cpus()[0], "import time\nend = time.time() + 1.5\nwhile time.time() < end: pass"
    plugin = project.plugin(RELIABLE)
    pinned = {"preexec_fn": lambda: os.sched_setaffinity(0, [cpu])}
    process = project.start("run", "small.xml", *project.rival(f"open('started', 'w')\n{busy}"), *plugin, **pinned)
    wait_for((project.folder / "started").exists)
    for hog in [subprocess.Popen([sys.executable, "-Sc", busy], **pinned) for _ in range(3)]:
        hog.wait()
    assert "Warning: other programs have slowed down 1 run" in process.communicate()[0]
    (result,) = stored(project)
    assert not result.reliable and result.waited_s > 0.5


@thorough
def test_a_run_that_keeps_its_own_core_busy_has_not_waited_for_more_than_it_lost(project):
    rival = project.rival("child = os.fork()\nwhile time.process_time() < 0.5: pass\nchild and os.wait()")
    (result,) = project.run("small.xml", *rival, *project.plugin(RELIABLE))
    assert result.waited_s <= max(result.walltime_s - result.cputime_s, 0) + 0.01


def test_a_parameter_goes_to_the_solvers_that_have_it(project):
    pytest.importorskip("exact")
    params = "-P", "linearization_level=0", "-P", "linearization_level=2", "-P", "luby-mult=50", "-P", "exact.seed=3"
    outcome = project.command("run", "small.xml", "-s", "ortools", "-s", "exact", *params)
    assert [(one.params, one.objective) for one in stored(project)] == [
        ({"linearization_level": 2}, 13),
        ({"luby-mult": 50, "exact.seed": 3}, 13),
    ]
    assert "-P linearization_level is a parameter of ortools, and is left out for exact" in outcome.out
    assert "given more than once, and only linearization_level=2 is run" in outcome.out


def test_a_parameter_that_no_solver_has_is_refused(project):
    outcome = project.command("run", "small.xml", "-s", "ortools", "-s", "walk", "-P", "linearisation=2")
    assert (outcome.code, "-P linearisation: none of the solvers has this parameter" in outcome.err) == (2, True)


def test_instances_of_one_name_are_told_apart(project):
    for folder, comment in ("easy", 1), ("hard", 2), ("same", 2):
        project.write(f"sets/{folder}/a.cnf", f"c {comment}\np cnf 2 1\n1 0\n")
    outcome = project.command("run", "sets", "-t", 9, *project.rival(ANSWER))
    assert "same/a.cnf has the content of hard/a.cnf" in outcome.out and "rival on easy/a.cnf: error" in outcome.out
    assert project.command("show", "--csv", "--columns", "instance").out.split()[1:] == ["easy/a.cnf", "hard/a.cnf"]
    assert "rival on hard/a.cnf: wrong answer" in project.command("score").out
    assert "wrong: rival on hard/a.cnf: " in project.command("check", "results").out


def test_without_minizinc_a_rival_that_is_cpbenchy_gets_no_result(project):
    project.write("model.mzn", "var 1..5: x; solve maximize x;")
    project.env["PATH"] = str(project.folder)
    outcome = project.command("run", "model.mzn", "-s", f"mine={sys.executable} -m cpbenchy solve {{instance}}")
    assert (outcome.code, "needs the program minizinc" in outcome.err, stored(project)) == (1, True, [])


def test_two_builds_are_told_apart_in_python(project, capsys):
    project.cnfs(1)
    for text in ANSWER, "print('s UNKNOWN')":
        project.run("cnf", *project.rival(text))
    old, new = results = stored(project)
    assert "group by `label`" in capsys.readouterr().err
    solved = results.to_pandas().groupby("label").solved.sum().to_dict()
    assert solved == {f"rival@{old.build[:6]}": 1, f"rival@{new.build[:6]}": 0}


def test_a_ranking_says_that_it_mixes_limits_or_lacks_the_rules_of_the_runs(project):
    rules = project.write("house.toml", '[track]\nscoring = "solved"\n')
    for path, seconds in zip(project.cnfs(2), (10, 20), strict=True):
        project.command("run", path, "-t", seconds, "--rules", "house.toml", *project.rival(ANSWER))
    outcome = project.command("score")
    assert "The results of rival are ranked as one solver's, though they differ in limits." in outcome.out
    assert not outcome.err
    rules.unlink()
    assert "house.toml, since that file is not found" in project.command("score").err


def test_a_project_that_has_moved_is_scored_by_its_own_rules(tmp_path):
    (tmp_path / "before").mkdir()
    project = Project(tmp_path / "before")
    project.cnfs(2)
    project.write("rules/house.toml", 'time-limit = 20\n[track]\ntitle = "Our contest"\nscoring = "solved"\n')
    command = "run", "cnf", "--rules", "rules/house.toml", *project.rival(ANSWER)
    project.command(*command, "--limit", 1)
    project = Project(project.folder.rename(tmp_path / "after"))
    assert "on 1 instance (Our contest)" in project.command("score").out
    project.command(*command)
    assert "on 2 instances (Our contest)" in project.command("score").out
