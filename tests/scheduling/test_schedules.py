"""The scheduling formats, the first schedule and the optimum, against brute force."""

import itertools
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cpbenchy import FormatError, Unsupported, formats
from cpbenchy.formats.scheduling import loading as schedules
from cpbenchy.problem.checking import is_solution
from cpbenchy.scheduling.model import problem_of
from cpbenchy.scheduling.project import project_of
from cpbenchy.testing import damaged
from project import job_shop, solve_here

STARS = "*" * 20
PSPLIB = f"""jobs (incl. supersource/sink ): 3
{STARS}
PRECEDENCE RELATIONS:
jobnr. #modes #successors successors
1 1 1 3
2 2 0
3 1 0
{STARS}
REQUESTS/DURATIONS:
jobnr. mode duration R 1 N 1
------
1 1 2 1 1
2 1 1 1 9
  2 4 2 0
3 1 3 1 0
{STARS}
RESOURCEAVAILABILITIES:
R 1 N 1
2 5
{STARS}
"""
# Machine 1 has 4 + 5 to do, and can start at once.
SHOP = "start[0,0] start[0,1] start[1,0] start[1,1]"
FILES = {
    "standard": ("jsplib", "# a shop\n2 2\n0 3 1 4\n1 5 0 6\n", 11, SHOP),
    "described": ("jsplib", "+++\nA 2x2 shop\n2 2\n1 3 2 4\n2 5 1 6\n+++\n", 11, SHOP),
    "ragged": ("jsplib", "2 2\n0 3 1 4 0 1 -1 -1\n1 5 -1 -1\n", 10, "start[0,0] start[0,1] start[0,2] start[1,0]"),
    "taillard": ("jsplib", "2 2\n3 4\n5 6\n1 2\n2 1\n", 11, SHOP),
    "labelled": ("jsplib", "Nb of jobs\n2 2 7 8 11 11\nTimes\n3 4\n5 6\nMachines\n1 2\n2 1\n", 11, SHOP),
    "flexible": ("fjsp", "2 2 1.5\n1 2 1 3 2 9\n1 1 1 4\n", 7, "start[0,0] start[1,0] machine[0,0] machine[1,0]"),
    "from zero": ("fjsp", "1 2\n2 2 0 3 1 2 1 0 4\n", 6, "start[0,0] start[0,1] machine[0,0] machine[0,1]"),
    # The quick mode is over the budget, and the slow one needs the whole resource: 2 + 3 + 4.
    "modes": ("rcpsp", PSPLIB, 9, "start[0] start[1] start[2] mode[1]"),
    "patterson": ("rcpsp", "3 1\n2\n2 1 1 3\n4 2\n0\n3 1 0\n", 9, "start[0] start[1] start[2]"),
    "lags": (
        "rcpsp",
        "1 1 0 0\n0 1 1 1 [2]\n1 1 2 2 0 [3] [-2]\n2 1 0\n0 1 0 0\n1 1 3 1\n2 1 0 0\n1\n",
        5,
        "start[0] start[1] start[2]",
    ),
    "shop data": (
        "jsplib",
        "n_jobs=2; n_machines=2; job_task_machine=array2d(jobs,tasks,[0,1,1,0]); job_task_duration=[|3,4|5,6|];",
        11,
        SHOP,
    ),
    "flexible data": (
        "fjsp",
        "no_mach=2; no_jobs=1; no_task=1; no_optt=2; tasks=[1..1]; optts=[1..2]; optt_mach=[1,2]; optt_dur=[5,3];",
        3,
        "start[0,0] machine[0,0]",
    ),
    "project data": ("rcpsp", "n_res=1; rc=[2]; n_tasks=2; d=[2,3]; rr=[|1,1|]; suc=[{2},{}];", 5, "start[0] start[1]"),
    "lag data": (
        "rcpsp",
        "n_res=1; rcap=[2]; n_tasks=2; dur=[2,3]; rr=[|1,1|]; n_dc=1; dcons=[|1,1,2|];",
        4,
        "start[0] start[1]",
    ),
    "mode data": (
        "rcpsp",
        "n_res=1; rcap=[2]; rtype=[2]; n_tasks=1; modes=[1..2]; succ=[{}]; n_opt=2; dur=[1,4]; rreq=[|3,2|];",
        4,
        "start[0] mode[0]",
    ),
}


@pytest.mark.parametrize("name", FILES)
def test_each_form_is_known_by_its_content_and_solved(tmp_path, name):
    format, text, makespan, names = FILES[name]
    (path := tmp_path / "instance").write_bytes(
        text.replace("\n", "\r\n\r\n" if name != "modes" else "\r\n").encode("utf-8-sig")
    )
    assert formats.detect(str(path)) == format
    ctx = solve_here(path, format=format)
    assert (ctx.status, ctx.objective, list(ctx.solution)) == ("optimal", makespan, names.split())


def naive_jobs(text, format):
    """For each job and operation, the machines with their durations. Fails on a file that is no shop."""
    rows = [line.partition("#")[0].split() for line in text.split("\n")]
    rows = [row for row in rows if row and not re.fullmatch(r"(?i)\++|(times|machines):?", "".join(row))]
    while format == "jsplib" and not all(re.fullmatch("-?[0-9]+", word) for word in rows[0]):
        del rows[0]  # a description
    assert all(re.fullmatch("-?[0-9]+", word) for row in [rows[0][:2], *rows[1:]] for word in row)
    (count, machines), *rows = ([int(word) for word in row] for row in [rows[0][:2], *rows[1:]])
    if format == "fjsp":
        jobs = []
        for rest in map(iter, rows):
            jobs.append([[(next(rest), next(rest)) for _ in range(next(rest))] for _ in range(next(rest))])
            assert not list(rest)
    elif len(rows) == 2 * count:
        jobs = [[[pair] for pair in zip(rows[count + job], rows[job], strict=True)] for job in range(count)]
    else:
        jobs = [[[pair] for pair in zip(row[::2], row[1::2], strict=True) if pair != (-1, -1)] for row in rows]
    used = {machine for job in jobs for operation in job for machine, _ in operation}
    assert len(jobs) == count and (used <= {*range(machines)} or used <= {*range(1, machines + 1)})
    return jobs


def jobs_of(shop):
    options = zip(shop.machines.tolist(), shop.durations.tolist(), strict=True)
    operations = (list(itertools.islice(options, count)) for count in shop.mode_counts.tolist())
    return [list(itertools.islice(operations, size)) for size in shop.job_sizes.tolist()]


@settings(max_examples=40 * settings().max_examples)
@given(name=st.sampled_from(list(FILES)), data=st.data())
def test_a_damaged_file_is_read_or_refused(tmp_path, name, data):
    (path := tmp_path / "instance").write_bytes(data.draw(damaged(FILES[name][1])))
    formats.detect(str(path))
    format = FILES[name][0]
    try:
        assert getattr(schedules, f"load_{format}")(str(path)).named
    except (FormatError, Unsupported) as error:
        assert error.path
    else:
        if format != "rcpsp" and "data" not in name:
            assert jobs_of(schedules.read_project(str(path), format)) == naive_jobs(
                path.read_text(errors="replace"), format
            )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3 2\n0 3 1 2\n1 4 0 1\n", "a:3: expected 3 rows of jobs, found 2"),
        ("2 2\n0 3 1 2\n1 4 7 1\n", "a:3: expected a machine from 0 to 1, found 7"),
        ("2 2\n0 3 1 2\n1 4", "a:3: expected 2 operations as in the other jobs, found 1"),
        (PSPLIB[:-40], "a:17: expected the section RESOURCE AVAILABILITIES"),
        ("1 2\n1 1 1 4\n", "a: the content is both jsplib and fjsp; say which with --format"),
    ],
    ids=range(5),
)
def test_a_broken_or_ambiguous_file_gets_a_message(project, text, message):
    project.write("a", text)
    outcome = project.solve("a")
    assert (outcome.code, outcome.err[: len(message)]) == (2, message)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("labelled", "Times\n3 4\n5 6\nMachines", "Machines\n1 2\n1 2\nTimes", "expected Times before Machines"),
        ("modes", "duration R 1 N 1", "duration N 1 R 1", "expected the resources R1 N1 as in the availabilities"),
        ("modes", PSPLIB, PSPLIB * 2, "expected one section PRECEDENCE RELATIONS, found another"),
        ("patterson", "\n2\n2 1 1 3\n", "\n2 2 1 1 3\n", "expected the end of the row, found 2"),
        ("lags", "[3] [-2]", "[3]-2]", "found '-2]'"),
        ("lags", "0 1 1 1 [2]", "0 1 1 [1] [2]", "expected brackets around the lags and nothing else"),
        ("project data", "n_res", "deadline=[|3,1,1|4,1,1|]; n_res", "found deadline too"),
        ("lag data", "[|1,1,2|]", "[|1|1|2|]", "expected 1x3 integers"),
    ],
    ids=range(8),
)
def test_nothing_is_dropped_or_guessed(project, name, old, new, message):
    format, text = FILES[name][:2]
    with pytest.raises(FormatError, match=re.escape(message)):
        schedules.read_project(str(project.write("a", text.replace(old, new))), format)


def test_a_broken_file_is_not_taken_for_another_format_than_its_extension_says(project):
    text = "2 3\n1 1 2 5\n1 1 2 4 1 3\n"  # the second job has one operation too many
    assert [formats.detect(str(project.write(name, text))) for name in ("a", "a.fjs")] == ["jsplib", "fjsp"]
    assert formats.detect(str(project.write("b.fjs", "2 2\n0 3 1 2\n1 4 0 1\n"))) == "jsplib"  # a whole one is


def is_schedule(tasks, capacities, precedences, lags, renewable, starts, modes):
    chosen = [task[mode] for task, mode in zip(tasks, modes, strict=True)]
    ends = [start + duration for start, (duration, _) in zip(starts, chosen, strict=True)]

    def load(resource, time):
        at_work = (not renewable[resource] or s <= time < e for s, e in zip(starts, ends, strict=True))
        return sum(demands[resource] for (_, demands), works in zip(chosen, at_work, strict=True) if works)

    is_ordered = all(ends[a] <= starts[b] for a, b in precedences) and all(
        starts[a] + g <= starts[b] for a, b, g in lags
    )
    return is_ordered and all(load(r, time) <= c for r, c in enumerate(capacities) for time in starts) and (max(ends),)


three = st.integers(0, 2)
projects = st.tuples(
    st.lists(st.lists(st.tuples(three, st.tuples(three, three)), min_size=1, max_size=2), min_size=3, max_size=3),
    st.tuples(st.integers(1, 3), st.integers(0, 4)),
    st.lists(st.tuples(three, three), max_size=2),
    st.just([]) | st.lists(st.tuples(three, three, st.integers(-2, 2)), max_size=2),
    st.tuples(st.just(True), st.booleans()),
)


@settings(max_examples=10 * settings().max_examples)
@given(data=projects)
def test_the_optimum_is_that_of_brute_force(data):
    tasks, problem = data[0], problem_of(project_of(*data))
    assert problem.start is None or is_solution(problem, problem.start)
    options = itertools.product(
        itertools.product(range(7), repeat=3), itertools.product(*(range(len(t)) for t in tasks))
    )
    best = min(filter(None, (is_schedule(*data, *option) for option in options)), default=None)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(schedules, "load_rcpsp", lambda path: problem)
        ctx = solve_here("anything", format="rcpsp")
    assert (ctx.status, ctx.objective) == (("optimal", *best) if best else ("unsat", None)), ctx.error
    if best:
        starts, modes = ([ctx.solution.get(f"{name}[{i}]", 0) for i in range(3)] for name in ("start", "mode"))
        assert is_schedule(*data, starts, modes) == best


def test_a_large_shop_has_a_schedule_before_any_search(project):
    outcome = project.solve(project.write("shop", job_shop(200, 50)), "-P", "max_time_in_seconds=0")
    assert (outcome.status, outcome.out[:2], len(outcome.lines("v"))) == ("SATISFIABLE", "o ", 10_000)


def test_a_plugin_is_not_held_to_the_first_schedule(project):
    plugin = (
        "class Late(Observer):\n  def on_solver(self, ctx): ctx.model += formats.instance_variables(ctx.model)[0] >= 9"
    )
    assert project.solve(project.write("shop", FILES["standard"][1]), *project.plugin(plugin)).objectives[-1] == 18


@pytest.mark.parametrize("name", ["flexible", "modes"])
def test_a_gantt_chart_has_a_bar_for_each_task(project, name):
    outcome = project.solve(project.write("$a_<b>$", FILES[name][1]), "-p", "GanttChart('chart.svg')")
    picture = (project.folder / "chart.svg").read_text()
    bars = picture.partition('id="PolyCollection_1"')[2].partition("</g>")[0]
    assert bars.count("<path") == outcome.out.count("v start")
