"""Rankings that can be worked out on paper."""

import csv
import io
import json
import re
import subprocess
import sys

import pytest

from cpbenchy import RunResult
from cpbenchy.experiment.store import Store
from cpbenchy.rules import Track, built_in_rules, find_rules
from cpbenchy.scoring.ranking import rank
from cpbenchy.scoring.tracks import track_of


def result(solver, instance, status, objective=None, seconds=1.0, sense="min", **more):
    known = {
        "limits": {"walltime_s": 100},
        "reliable": True,
        "checked": status in ("optimal", "feasible") or None,
    } | more
    identity = {"run_id": f"{solver} {instance} {more}", "instance": instance, "solver": solver}
    return RunResult(
        **identity, status=status, objective=objective, sense=objective and sense, walltime_s=seconds, **known
    )


def scores(results, scoring, voids="all"):
    ranking = rank(results, Track(scoring=scoring, wrong_answer_voids=voids))
    return {row.solver: pytest.approx(row.score) for row in ranking.rows}


RESULTS = [
    *(result("a", "proven", "optimal", 9, 10), result("b", "proven", "feasible", 9, 100)),
    *(result("a", "open", "feasible", 19, 100), result("b", "open", "feasible", 9, 100)),
    *(result("a", "decision", "feasible", None, 30), result("b", "decision", "feasible", None, 10)),
    *(result("a", "unsat", "unsat", None, 20), result("b", "unsat", "timeout", None, 100)),
]


@pytest.mark.parametrize(
    ("scoring", "a", "b", "best"),
    [
        ("xcsp3-points", 1 + 0 + 1 + 1, 0.5 + 1 + 1 + 0, 4),
        ("par2", (10 + 200 + 30 + 20) / 4, (200 + 200 + 10 + 200) / 4, (10 + 200 + 10 + 20) / 4),
        ("solved", 3, 1, 3),
        ("anytime", (1 + 10 / 20 + 1 + 1) / 4, 3 / 4, 1),
        ("borda", 1 + 0 + 10 / 40 + 1, 0 + 1 + 30 / 40 + 0, 1.5 + 1.5 + 1.25 + 1.5),
        ("borda-incomplete", 0.5 + 0 + 10 / 40 + 1, 0.5 + 1 + 30 / 40 + 0, 1 + 1.5 + 1.25 + 1.5),
    ],
)
def test_each_formula(scoring, a, b, best):
    assert scores(RESULTS, scoring) == {"a": a, "b": b, "virtual best": best}


def test_higher_is_better_when_maximising():
    results = [result("a", "x", "feasible", 5, sense="max"), result("b", "x", "feasible", 7, sense="max")]
    assert scores(results, "xcsp3-points") == {"a": 0, "b": 1, "virtual best": 1}


def test_a_late_or_missing_run_is_unsolved():
    ranking = rank([result("a", "x", "unsat", None, 100.1), result("b", "y", "unsat")], Track(scoring="par2"))
    assert [(row.solver, row.score, row.missing) for row in ranking.rows[:2]] == [("b", 100.5, 1), ("a", 200, 1)]


@pytest.mark.parametrize(("voids", "score", "place"), [("instance", 2, 1), ("series", 1, 2), ("all", 2, None)])
@pytest.mark.parametrize("claim", [("unsat", None), ("optimal", 8)])
def test_a_verified_solution_refutes_a_claim(claim, voids, score, place):
    results = [result("liar", "Tsp-1", *claim), result("honest", "Tsp-1", "feasible", 7)]
    results += [result("liar", name, "unsat") for name in ("Tsp-2", "Bibd-1")]
    ranking = rank(results, Track(scoring="xcsp3-points", wrong_answer_voids=voids))
    assert [(row.score, row.rank, row.wrong) for row in ranking.rows if row.solver == "liar"] == [(score, place, 1)]
    assert "liar on Tsp-1: it claims" in ranking.notes[0] and "honest has a verified solution" in ranking.notes[0]


def test_an_unchecked_solution_refutes_nothing():
    assert not rank([result("a", "x", "unsat"), result("b", "x", "feasible", checked=None)], Track()).faults


def test_settings_tell_entrants_apart():
    results = [result("a", "x", "unsat", params={"k": k}) for k in (1, 2)]
    assert list(scores(results, "solved")) == ["a (k=1)", "a (k=2)", "virtual best"]


def test_the_track_is_that_of_the_runs_or_of_their_format():
    assert track_of([result("a", "x", "unsat", format="wcnf", rules="maxsat-2026-anytime-w")]).scoring == "anytime"
    assert track_of([result("a", "x", "unsat", format="cnf", rules="/gone.toml")]).scoring == "par2"


def test_names_stay_text_in_every_style(project):
    with (store := Store(project.folder / "results")).writing():
        store.append(result("@a", "=1+1\x1b[2J", "optimal", -(10**30)))
    (row,) = csv.DictReader(io.StringIO(project.command("show", "--csv").out))
    assert (row["instance"], row["solver"], row["objective"]) == ("'=1+1\\x1b[2J", "'@a", str(-(10**30)))
    assert "\x1b" not in project.command("show").out
    assert json.loads(project.command("show", "--json", "--columns", "objective,solved").out) == [
        {"objective": -(10**30), "solved": True}
    ]
    assert store.load().to_pandas().objective[0] == -(10**30)


def test_the_rules_of_each_track_can_be_used(project):
    plugin = project.plugin("""
        from cpbenchy.config import run_options
        from cpbenchy.config.options import Parser
        from cpbenchy.hookspecs import plugin_manager
        for name in sys.argv[1:]:
            run_options.add_to(parser := Parser("run", "", ""), many=True)
            (config := cpbenchy.Config(plugin_manager(), parser, ["--rules", name])).load_plugins()
            assert any(run_options.limits(config)[:2]) and config.rules.formats
    """)

    subprocess.run([sys.executable, plugin[1], *built_in_rules()], cwd=project.folder, check=True)
    assert all(rank(RESULTS, find_rules(name).track).rows for name in built_in_rules())
    assert re.search("memory-limit +32768 +unconfirmed", project.command("rules", "maxsat-2026").out)


def test_rules_come_between_the_command_line_and_the_settings_file(project):
    project.write(
        "cpbenchy.toml", "time-limit = 1\ncores = 5\nseed = 9\njobs = 2\nproof = 'p'\n[run]\nout = 'results'\n"
    )
    project.write(
        "own/track.toml", "extends = 'xcsp3-2025-fast'\nplugins = ['show.py']\nword = 'hi'\nmemory-limit = false\n"
    )
    project.plugin(
        """
        @hookimpl
        def cpbenchy_addoption(parser): parser.addoption("--word")
        @hookimpl
        def cpbenchy_worker_start(ctx):
            ctx.record("seen", [*ctx.spec.limits, ctx.spec.cores, ctx.spec.seed, ctx.options["word"]])
    """,
        "own/show.py",
    )
    args = ["small.xml", "--rules", "own/track.toml", "--scale", 0.1, "--cpu-time-limit", 500]
    assert project.run(*args)[0].extra["seen"] == [27, 50, None, 1, 9, "hi"]
    assert "c seen = [27.0, 50.0, None, 1, 9, 'hi']" in project.solve(*args, "--proof=").out


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time-limt = 3", "track.toml: unknown setting 'time-limt'; did you mean time-limit?"),
        ("extends = 'track.toml'", "track.toml: these rules extend themselves"),
        ("extends = 'pb62'", "did you mean pb26?"),
        ("[track]\nscoring = 2", "track.toml: expected a str for scoring, found 2"),
        ("[track", "track.toml: Expected ']'"),
    ],
)
def test_bad_rules_get_a_message(project, text, message):
    project.write("track.toml", text)
    outcome = project.solve("small.xml", "--rules", "track.toml")
    assert (outcome.code, message in outcome.err) == (2, True), outcome
