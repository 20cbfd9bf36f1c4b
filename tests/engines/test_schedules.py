"""The heuristics: their schedules against a check in plain Python, and their best against CP-SAT's optimum."""

import itertools
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from cpbenchy.engines.cpsat import search as cpsat
from cpbenchy.problem.checking import is_solution
from cpbenchy.scheduling.model import Model
from cpbenchy.scheduling.project import flexible_shop_of, project_of
from cpbenchy.support.importing import imported
from cpbenchy.testing.tester import outcome_of, read_until
from project import job_shop, task_for

durations = st.integers(0, 9)


def shops(options):
    """With ragged jobs, jobs that come back to a machine, and operations that take no time."""
    operations = st.dictionaries(st.integers(0, 2), durations, min_size=1, max_size=options).map(dict.items)
    return st.lists(st.lists(operations, min_size=1, max_size=4), min_size=2, max_size=4).map(flexible_shop_of)


@st.composite
def projects(draw, modes=1, has_lags=False):
    unit = draw(st.sampled_from([1, 10**9]))  # large amounts need several words
    mode = st.tuples(durations, st.tuples(*[st.integers(0, 3).map(unit.__mul__)] * 3))
    tasks = draw(st.lists(st.lists(mode, min_size=1, max_size=modes), min_size=2, max_size=6))
    pairs = st.sampled_from(list(itertools.combinations(draw(st.permutations(range(len(tasks)))), 2)))
    places = st.integers(0, len(tasks) - 1)
    lags = draw(st.lists(st.tuples(places, places, st.integers(-12, 4)), min_size=1, max_size=5)) if has_lags else []
    capacities = [unit * draw(st.integers(low, high)) for low, high in ((2, 4), (3, 5), (3, 12))]
    return project_of(tasks, capacities, draw(st.lists(pairs, max_size=4)), lags, [True, True, modes == 1])


def check(project, schedule):
    makespan, starts, modes = schedule
    ends = starts + project.durations[modes]
    assert (project.task_of_mode[modes].tolist(), ends.max()) == (list(range(len(starts))), makespan)
    assert starts.min() >= 0
    assert all(ends[before] <= starts[after] for before, after in project.precedences)
    assert all(starts[before] + lag <= starts[after] for before, after, lag in project.lags)
    for time in starts:
        loads = [0] * len(project.capacities)
        for mode, resource, amount in project.demands.tolist():
            task = project.task_of_mode[mode]
            if modes[task] == mode and (starts[task] <= time < ends[task] or not project.is_renewable[resource]):
                loads[resource] += amount
        assert (loads <= project.capacities).all()


def optimum_of(problem):
    messages = []
    assert cpsat.search(task_for(problem, messages.append, {"num_workers": 1}))
    return min((problem.objective_value(values) for kind, values in messages if kind == "solution"), default=None)


KINDS = {
    "job shop": ("relinking", shops(1)),
    "flexible shop": ("relinking", shops(3)),
    "project": ("genetic", projects()),
    "modes and a budget": ("genetic", projects(modes=3)),
    "time lags": ("unscheduling", projects(has_lags=True)),
}


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=3 * settings().max_examples)
@given(data=st.data(), seed=st.integers(0, 9))
def test_each_schedule_is_valid_and_the_optimum_is_reached(kind, data, seed):
    module, instances = KINDS[kind]
    project = data.draw(instances)
    model = Model(project)
    optimum = optimum_of(model.problem)
    assume(optimum is not None)
    schedules = imported(f"cpbenchy.engines.schedules.{module}:schedules")(project, None, np.random.default_rng(seed))
    for schedule in itertools.islice(schedules, 2000):
        check(project, schedule)
        assert is_solution(model.problem, model.values_of(schedule.starts, schedule.modes))
        if schedule.makespan == optimum:
            return
    pytest.fail(f"{optimum} was not reached")


def test_a_seed_repeats_the_solutions(project):
    def first_objectives(seed):
        process = project.start("solve", project.write("shop", job_shop(20, 20)), "-s", "tabu", "--seed", seed)
        so_far = "".join(read_until(process, "o ") for _ in range(4))
        process.terminate()
        outcome = outcome_of(process, so_far)
        assert (outcome.status, outcome.err) == ("SATISFIABLE", "")
        return outcome.objectives[:4]

    assert first_objectives(1) == first_objectives(1) != first_objectives(2)


def test_a_heuristic_refuses_what_it_does_not_know(project):
    outcome = project.solve("small.xml", "-s", "tabu")
    assert outcome.status == "UNSUPPORTED" and "takes only a shop" in outcome.out + outcome.err
    assert "'tenure'" in project.solve(project.write("shop", job_shop(9, 9)), "-s", "tabu", "-P", "tenure=1").err


def test_an_easy_instance_does_not_import_numba(project):
    plugin = project.plugin("sys.modules['numba.core'] = None")
    outcome = project.solve(project.write("shop", job_shop(4, 4)), *plugin)
    assert (outcome.status, outcome.err) == ("OPTIMUM FOUND", "")


def test_loops_compile_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    nowhere = {"NUMBA_CACHE_LOCATOR_CLASSES": "UserProvidedCacheLocator", "NUMBA_CACHE_DIR": f"{tmp_path}/file/cache"}
    code = "import numpy, cpbenchy.engines.compiled as c; assert c.random_below(numpy.ones(1, int), 1) == 0"
    subprocess.run([sys.executable, "-c", code], env=os.environ | nowhere, check=True)
