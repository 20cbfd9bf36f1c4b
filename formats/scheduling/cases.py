"""Job shops, flexible job shops and projects with known makespans."""

from collections.abc import Mapping, Sequence
from itertools import chain, count, permutations, product
from random import Random

from hypothesis import strategies as st

from cpbenchy.testing.case import Case, Generator, Traits, line

Mode = tuple[int, Mapping[int, int]]  # a duration, and the demands by resource
Option = tuple[int, int]  # a machine and a duration
Activity = tuple[int, Sequence[int], Sequence[int]]  # a duration, the demands and the successors
_DURATIONS = st.integers(1, 5)


def _shortest(tasks: Sequence[Sequence[Mode]], arcs: Sequence[tuple[int, int]], capacities: Sequence[int]) -> int:
    """Some order of the tasks gives an optimal schedule if each starts as early as it can."""
    orders = [one for one in permutations(range(len(tasks))) if all(one.index(a) < one.index(b) for a, b in arcs)]
    makespans = []
    for modes, order in product(product(*tasks), orders):
        ends: dict[int, int] = {}
        used: dict[tuple[int, int], int] = {}
        for task in order:
            duration, demands = modes[task]
            for start in count(max((ends[a] for a, b in arcs if b == task), default=0)):
                cells = list(product(demands, range(start, start + duration)))
                if all(used.get(cell, 0) + demands[cell[0]] <= capacities[cell[0]] for cell in cells):
                    break
            used |= {cell: used.get(cell, 0) + demands[cell[0]] for cell in cells}
            ends[task] = start + duration
        makespans.append(max(ends.values()))
    return min(makespans)


def _shop_text(format: str, jobs: Sequence[Sequence[Sequence[Option]]], machines: int) -> str:
    if format == "jsplib":
        return line(len(jobs), machines) + "".join(line(*chain(*(options[0] for options in job))) for job in jobs)
    rows = [[len(job), *chain(*([len(one), *chain(*((m + 1, d) for m, d in one))] for one in job))] for job in jobs]
    flexibility = sum(len(options) for job in jobs for options in job) / sum(map(len, jobs))
    return line(len(jobs), machines, f"{flexibility:.2f}") + "".join(line(*row) for row in rows)


def _shop(format: str, jobs: Sequence[Sequence[Sequence[Option]]], machines: int) -> Case:
    tasks = [[(duration, {machine: 1}) for machine, duration in options] for job in jobs for options in job]
    steps = [step for job in jobs for step in range(len(job))]
    arcs = [(task - 1, task) for task, step in enumerate(steps) if step]
    return Case(format, _shop_text(format, jobs, machines), "optimal", _shortest(tasks, arcs, [1] * machines), "min")


@st.composite
def _small_job_shop(draw: st.DrawFn, traits: Traits) -> Case:
    count, machines = draw(st.sampled_from([(1, 2), (2, 2), (3, 2), (2, 3)]))
    routes = [draw(st.permutations(range(machines))) for _ in range(count)]
    return _shop("jsplib", [[[(machine, draw(_DURATIONS))] for machine in route] for route in routes], machines)


@st.composite
def _small_flexible_shop(draw: st.DrawFn, traits: Traits) -> Case:
    options = st.dictionaries(st.integers(0, 1), _DURATIONS, min_size=1).map(lambda found: sorted(found.items()))
    return _shop("fjsp", draw(st.lists(st.lists(options, min_size=1, max_size=2), min_size=1, max_size=2)), 2)


def _hard_shop(format: str, size: int, random: Random) -> Case:
    jobs, machines, options = size // 3 + 1, size // 5 + 2, 1 if format == "jsplib" else 2
    routes = [random.sample(range(machines), machines) for _ in range(jobs)]
    shop = [[[((m + i) % machines, random.randint(1, 99)) for i in range(options)] for m in route] for route in routes]
    return Case(format, _shop_text(format, shop, machines), sense="min")


def _psplib(activities: Sequence[Activity], capacities: Sequence[int]) -> str:
    """With the dummy source and sink."""
    last, nothing, stars = len(activities) + 2, [0] * len(capacities), "*" * 72 + "\n"
    real = [(duration, demands, [s + 2 for s in successors] or [last]) for duration, demands, successors in activities]
    jobs = list(enumerate([(0, nothing, range(2, last)), *real, (0, nothing, [])], 1))
    labels = line(*(f"R {number + 1}" for number in range(len(capacities))))
    sections = [
        f"projects : 1\njobs (incl. supersource/sink ): {last}\nhorizon : {sum(one[0] for one in activities)}\n",
        "PRECEDENCE RELATIONS:\njobnr. #modes #successors successors\n"
        + "".join(line(job, 1, len(successors), *successors) for job, (_, _, successors) in jobs),
        f"REQUESTS/DURATIONS:\njobnr. mode duration {labels}{'-' * 72}\n"
        + "".join(line(job, 1, duration, *demands) for job, (duration, demands, _) in jobs),
        f"RESOURCEAVAILABILITIES:\n{labels}{line(*capacities)}",
    ]
    return stars.join(["", *sections, ""])


@st.composite
def _small_project(draw: st.DrawFn, traits: Traits) -> Case:
    capacities, size = draw(st.lists(st.integers(1, 3), min_size=1, max_size=2)), draw(st.integers(1, 4))
    arcs = [(a, b) for b in range(size) for a in range(b) if draw(st.integers(0, 3)) == 3]
    activities = [
        (draw(_DURATIONS), [draw(st.integers(0, most)) for most in capacities], [b for a, b in arcs if a == task])
        for task in range(size)
    ]
    tasks = [[(duration, dict(enumerate(demands)))] for duration, demands, _ in activities]
    return Case("rcpsp", _psplib(activities, capacities), "optimal", _shortest(tasks, arcs, capacities), "min")


def _hard_project(traits: Traits, size: int, random: Random) -> Case:
    activities = [
        (random.randint(1, 10), [random.randint(1, 10) for _ in range(4)], range(task + 9, size)[::23])
        for task in range(size)
    ]
    return Case("rcpsp", _psplib(activities, [25] * 4), sense="min")


GENERATORS = {
    "jsplib": Generator(_small_job_shop, lambda traits, *args: _hard_shop("jsplib", *args), comment="#"),
    "fjsp": Generator(_small_flexible_shop, lambda traits, *args: _hard_shop("fjsp", *args)),
    "rcpsp": Generator(_small_project, _hard_project),
}
