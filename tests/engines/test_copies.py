"""`-s A+A` and spare cores give engines that search in different ways."""

import json

import pytest

import cpbenchy
from cpbenchy.engines import ENGINES
from cpbenchy.engines.built_in import built_in_engine
from project import SMALL, has_engine, pigeons

INSTANCES = {
    "cnf": "p cnf 3 2\n1 2 3 0\n-1 -2 -3 0\n",
    "wcnf": pigeons(3, hard="h", soft=1),
    "opb": "min: +1 x1 +2 x2 ;\n+2 x1 +3 x2 +4 x3 >= 5 ;\n",
    "xml": SMALL,
}


@pytest.mark.parametrize("seed", [None, 7])
@pytest.mark.parametrize(
    ("suffix", "solver", "cores"),
    [
        ("cnf", "auto", 12),
        ("cnf", "pysat+pysat", 1),
        ("wcnf", "auto", 6),
        ("wcnf", "rc2", 10),
        ("wcnf", "rc2+rc2", 1),
        ("wcnf", "walk+walk", 1),
        ("opb", "auto", 6),
        ("opb", "exact", 3),
        ("opb", "ortools+ortools", 2),
        ("xml", "auto", 6),
        ("xml", "domains", 3),
        ("xml", "ortools+ortools", 1),
    ],
)
def test_every_core_is_used_and_no_two_searches_are_alike(project, monkeypatch, suffix, solver, cores, seed):
    if solver == "exact" and not has_engine(solver):
        pytest.skip("not installed")

    def note(engine, task):
        with open(project.folder / "searches", "a") as file:
            print(json.dumps([engine.name, task.params, task.cores], sort_keys=True), file=file)

    for kind in (type(built_in_engine(name)) for name in ENGINES):
        monkeypatch.setattr(kind, "search", note)
        monkeypatch.setattr(kind, "is_heuristic", False)  # or it might be ended before it starts
    cpbenchy.solve(project.write(f"a.{suffix}", INSTANCES[suffix]), solver=solver, cores=cores, seed=seed)
    searches = (project.folder / "searches").read_text().splitlines()
    assert len(set(searches)) == len(searches)
    assert sum(json.loads(one)[2] for one in searches) == max(cores, solver.count("+") + 1)


@pytest.mark.parametrize("copy", range(1, 10))
def test_each_variation_of_rc2_finds_the_optimum(project, copy):
    params = built_in_engine("rc2").varied({}, copy)
    # One pigeon has to stay outside, and the cheapest costs 2.
    path = project.write("a.wcnf", pigeons(4, hard="h", soft=3).replace("3 1 2 3 4 0", "2 1 2 3 4 0"))
    assert cpbenchy.solve(path, solver="rc2", params=params)[:2] == ("optimal", 2)
