"""Results of different builds, folders and schemas are all ranked, each under a label of its own."""

import json
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import cpbenchy
from cpbenchy import RunResult
from cpbenchy.experiment.store import Store
from cpbenchy.rules import Track
from cpbenchy.scoring.ranking import rank
from project import ROOT, SMALL

# Written by 0.3.0: `cpbenchy run instances -t 20 -s auto -s 'rival=./rival.sh {instance}'`.
SCHEMA_1 = ROOT / "tests/experiment/schema1"


def ranking(project, *args):
    rows = json.loads(project.command("score", "--json", "--scoring", "xcsp3-points", *args).out)
    return {row["solver"]: (row["score"], row["wrong"]) for row in rows[:-1]}


@pytest.fixture
def study(project):
    shutil.copytree(SCHEMA_1, project.folder, dirs_exist_ok=True)
    return project


def test_a_folder_of_schema_1_opens_whole_in_another_place(study):
    lines = (study.folder / "results/results.jsonl").read_text().splitlines()
    for line, result in zip(lines, cpbenchy.load(study.folder / "results"), strict=True):
        assert json.loads(line).items() <= vars(result).items()
    assert ranking(study) == {"auto": (3, 0), "rival": (1, 1)}
    assert study.command("check", "results").out.endswith("6 results: 3 verified solutions, 1 wrong, 0 unchecked\n")
    assert [one.sense for one in cpbenchy.load(study.folder / "results") if one.status == "unsat"] == ["min"] * 2
    assert study.command("report").code == 0
    assert "v 1 2 0" in (study.folder / "results/report.html").read_text()


def test_results_of_schema_1_are_ranked_beside_new_ones(study):
    outcome = study.command("run", "instances", "-t", 20, "-s", "rival=./rival.sh {instance}")
    assert "rival has 3 results of a build that was not recorded" in outcome.out
    new = f"rival@{cpbenchy.load(study.folder / 'results')[-1].build[:6]}"
    assert ranking(study) == {"auto": (3, 0), "rival@unknown": (1, 1), new: (1, 1)}
    assert list(ranking(study, "-s", "rival@unknown")) == ["rival@unknown"]


def test_the_same_run_in_two_folders_is_ranked_twice_in_either_order(study):
    """In `mended` the rival's wrong answer is a right one, under the same `run_id`."""
    file = Path(shutil.copytree(study.folder / "results", study.folder / "mended"), "results.jsonl")
    records = list(map(json.loads, file.read_text().splitlines()))
    records[1] |= {"status": "feasible", "checked": True, "error": None}
    file.write_text("".join(f"{json.dumps(record)}\n" for record in records))
    expected = {"auto": (3, 0), "rival (folder=mended)": (2, 0), "rival (folder=results)": (1, 1)}
    assert ranking(study, "results", "mended") == expected
    one, other = study.command("score", "results", "mended"), study.command("score", "mended", "results")
    assert one == other and "counting only once 3 results" in one.err
    assert list(ranking(study, "results", "mended", "-s", "rival (folder=mended)")) == ["rival (folder=mended)"]


def test_two_builds_in_two_folders_give_one_ranking_in_either_order(project):
    project.cnfs(1)
    for folder, value in ("old", 1), ("new", -1):
        project.command("run", "cnf", *project.rival(f"print('s SATISFIABLE\\nv {value} 2 0')"), "-t", 9, "-o", folder)
    assert project.command("score", "old", "new") == project.command("score", "new", "old")
    assert sorted(ranking(project, "old", "new").values()) == [(0, 1), (1, 0)]


VARIANTS = st.fixed_dictionaries(
    {
        "instance": st.sampled_from("xy"),
        "build": st.sampled_from([None, "aaaaaaaa", "bbbbbbbb"]),
        "format_build": st.sampled_from([None, "cccccccc"]),
        "params": st.sampled_from([{}, {"k": 1}, {"k": "1"}, {"k": None}, {"cores": 2}]),
        "cores": st.sampled_from([1, 2]),
    }
)


@given(st.lists(VARIANTS, min_size=12, max_size=30))
def test_no_result_is_dropped_and_their_order_does_not_matter(variants):
    results = [RunResult(run_id=str(n), solver="a", status="unsat", **one) for n, one in enumerate(variants)]
    for number, result in enumerate(results):
        result.folder = ("old", "new")[number % 2]
    rows = rank(results, Track()).rows
    assert sum(row.solved for row in rows[:-1]) == len(results)
    assert rank(results[::-1], Track()).rows == rows


def test_models_and_changed_files_of_one_name_are_told_apart(project):
    files = [("/p/m1.mzn", "/p/1.dzn"), ("/p/m2.mzn", "/p/1.dzn"), ("/p/a.cnf", None), ("/p/a.cnf", None)]
    with (store := Store(project.folder / "results")).writing():
        for number, (path, data) in enumerate(files):
            names = {"run_id": str(number), "instance_id": str(number) * 20, "instance": Path(data or path).name}
            store.append(RunResult(solver="a", path=path, data=data, **names))
    shown = project.command("show", "--csv", "--columns", "instance").out.split()[1:]
    assert shown == ["m1.mzn+1.dzn", "m2.mzn+1.dzn", "a.cnf@222222", "a.cnf@333333"]
    assert project.command("show", "--csv", "--columns", "run_id", "-k", "a.cnf@333333").out.split()[1:] == ["3"]


@pytest.mark.parametrize(
    ("name", "text", "share"),
    [
        ("a.mzn", "var 1..2: x; constraint x > 2; solve maximize x;", 0.5),
        ("a.mzn", 'var 1..2: x; constraint x > 2; solve satisfy; output ["minimize"]; % maximize', 0.75),
        ("a.xml", SMALL.replace("5)", "-1)"), 0.5),
        ("a.opb", "* min: nothing\n+1 x1 >= 2 ;\n", 0.75),
    ],
)
def test_incomplete_borda_shares_an_unsatisfiable_instance_evenly_if_it_has_an_objective(project, name, text, share):
    """Without one, 1 s against 3 s gives 3 / (1 + 3)."""
    project.write(name, text)
    claim = "=====UNSATISFIABLE=====" if name.endswith("mzn") else "s UNSATISFIABLE"
    plugin = project.plugin("@hookimpl\ndef cpbenchy_run_finished(result): result.walltime_s = len(result.solver)")
    project.run(name, *(f"-s{solver}=sh -c 'echo {claim}' {{instance}}" for solver in ("a", "bbb")), *plugin)
    assert ranking(project, "--scoring", "borda-incomplete") == {"a": (share, 0), "bbb": (1 - share, 0)}
    assert ranking(project, "--scoring", "borda") == {"a": (0.75, 0), "bbb": (0.25, 0)}


@pytest.mark.parametrize("name", ["table.tex", "runs.csv", "plot.JPG"])
def test_a_report_is_refused_under_an_extension_that_it_does_not_have(study, name):
    outcome = study.command("report", "-o", name)
    assert (outcome.code, f"{name}: expected a name that ends in .html" in outcome.err) == (2, True)
    assert not (study.folder / name).exists()
