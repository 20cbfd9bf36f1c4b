"""What `task.report` and `task.solve` cost an entrant's engine, inside a real `cpbenchy solve`.

Each instance is generated around a known solution. `report` gets that solution as a dict by name. `solve` gets all
values of the best solution but those of 50 random variables. The first call of each, which orders the definitions,
is shown apart.
"""

import argparse
import itertools
import json
import math
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cpbenchy
import measuring

Generated = tuple[str, list[int]]  # the file's text, and a solution


class Timer(cpbenchy.Engine):
    def search(self, task) -> None:
        folder, names = Path(task.params["folder"]), list(task.variables)
        values = dict(zip(names, json.loads((folder / "solution.json").read_text()), strict=True))
        times = []
        if task.params["call"] == "solve":
            task.report(values)
        for _ in range(31):
            if task.params["call"] == "solve":
                values = dict(task.best.values)
                for name in random.sample(names, 50):
                    del values[name]
            began = time.perf_counter()
            found = (
                task.solve(values, time_limit=task.params["limit"])
                if task.params["call"] == "solve"
                else task.report(values)
            )
            times.append((time.perf_counter() - began, bool(found)))
        (folder / "times.json").write_text(json.dumps(times))


def xcsp3(size: int, domain: str, constraints: str, objective: str) -> str:
    return f"""<instance format="XCSP3" type="COP">
<variables> <array id="x" size="[{size}]"> {domain} </array> </variables>
<constraints> {constraints} </constraints> <objectives> {objective} </objectives> </instance>"""


def group(template: str, rows: list[tuple[int, ...]]) -> str:
    arguments = "\n".join(f"<args> {' '.join(f'x[{i}]' for i in row)} </args>" for row in rows)
    return f"<group> {template} {arguments} </group>"


def edges_of(colours: list[int]) -> list[tuple[int, ...]]:
    """About two for each node, between nodes of different colours."""
    pairs = ((a, (a + random.randint(1, 20)) % len(colours)) for a in range(len(colours)) for _ in range(2))
    return [(a, b) for a, b in pairs if colours[a] != colours[b]]


def colouring(size: int) -> Generated:
    colours = random.choices(range(8), k=size)
    edges = group("<intension> ne(%0,%1) </intension>", edges_of(colours))
    return xcsp3(size, "0..7", edges, '<minimize type="sum"> x[] </minimize>'), colours


def expressions(size: int) -> Generated:
    """With about four auxiliary variables for each of the instance's."""
    colours = random.choices(range(8), k=size)
    edges = group("<intension> or(lt(%0,%1),ge(dist(%0,%1),1)) </intension>", edges_of(colours))
    return xcsp3(size, "0..7", edges, '<minimize type="sum"> x[] </minimize>'), colours


def permutation(size: int) -> Generated:
    weights = " ".join(str(random.randint(0, 9)) for _ in range(size))
    objective = f'<minimize type="sum"> <list> x[] </list> <coeffs> {weights} </coeffs> </minimize>'
    return xcsp3(size, f"0..{size - 1}", "<allDifferent> x[] </allDifferent>", objective), list(range(size))


def tour(size: int) -> Generated:
    objective = '<maximize type="sum"> ' + " ".join(f"eq(x[{i}],{(i + 2) % size})" for i in range(size)) + "</maximize>"
    return xcsp3(size, f"0..{size - 1}", "<circuit> x[] </circuit>", objective), [*range(1, size), 0]


def flatzinc(size: int) -> Generated:
    colours = random.choices(range(8), k=size)
    edges, names = edges_of(colours), ",".join(f"x{i}" for i in range(size))
    lines = [f"var 0..7: x{i};" for i in range(size)] + [f"var bool: b{n};" for n in range(len(edges))]
    lines += [f"var 0..{7 * size}: cost;", f"array [1..{size}] of var int: x :: output_array([1..{size}]) = [{names}];"]
    for n, (a, b) in enumerate(edges):
        lines += [
            f"constraint int_eq_reif(x{a},x{b},b{n}) :: defines_var(b{n});",
            f"constraint bool_clause([],[b{n}]);",
        ]
    lines += [
        f"constraint int_lin_eq([{'1,' * size}-1],[{names},cost],0) :: defines_var(cost);",
        "solve minimize cost;",
    ]
    return "\n".join(lines), colours


def maxsat(size: int) -> Generated:
    def clause() -> list[int]:
        first = random.randrange(size)
        return [random.choice([-1, 1]) * ((first + step) % size + 1) for step in random.sample(range(30), 3)]

    values, lines = random.choices([0, 1], k=size), [f"h {size} -{size} 0"]
    for literals in (clause() for _ in range(4 * size)):
        is_hard = random.random() < 0.5 and any(values[abs(one) - 1] == (one > 0) for one in literals)
        lines.append(f"{'h' if is_hard else random.randint(1, 9)} {' '.join(map(str, literals))} 0")
    return "\n".join(lines), values


def job_shop(size: int) -> Generated:
    """As many jobs as machines, and one job after the other."""
    side = math.isqrt(size)
    durations = random.choices(range(1, 10), k=side * side)
    rows = (zip(random.sample(range(side), side), durations[job * side :], strict=False) for job in range(side))
    text = "\n".join(" ".join(f"{machine} {duration}" for machine, duration in row) for row in rows)
    return f"{side} {side}\n{text}", [0, *itertools.accumulate(durations[:-1])]


INSTANCES: dict[str, Callable[[int], Generated]] = {
    "colouring.xml": colouring,
    "expressions.xml": expressions,
    "permutation.xml": permutation,
    "tour.xml": tour,
    "colouring.fzn": flatzinc,
    "clauses.wcnf": maxsat,
    "shop.jsp": job_shop,
}


def measure(name: str, call: str, size: int, limit: float) -> str:
    random.seed(1)
    text, solution = INSTANCES[name](size)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_text(text)
        Path(folder, "solution.json").write_text(json.dumps(solution))
        options = ["-p", __file__, "-s", "timer", "-P", f"call={call}", "-P", f"folder={folder}", "-t", "120"]
        options += ["-P", f"limit={limit}"]
        subprocess.run([*measuring.CPBENCHY, f"{folder}/{name}", *options], stdout=subprocess.DEVNULL, check=False)
        if not (path := Path(folder, "times.json")).exists():
            return "not finished"
        (first, _), *rest = json.loads(path.read_text())
    times, found = [1000 * seconds for seconds, _ in rest], sum(is_found for _, is_found in rest)
    return (
        f"median {statistics.median(times):6.1f} ms, most {max(times):6.1f}, first {1000 * first:4.0f}, {found:2} found"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", default=list(INSTANCES), metavar="INSTANCE", help=", ".join(INSTANCES))
    parser.add_argument("--report-on", type=int, default=10_000, metavar="VARIABLES")
    parser.add_argument("--solve-on", type=int, default=100_000, metavar="VARIABLES")
    parser.add_argument("--limit", type=float, default=1, metavar="SECONDS", help="of each `solve`")
    args = parser.parse_args()
    for name in args.names:
        print(f"{name:16} report: {measure(name, 'report', args.report_on, args.limit)}", end="   ", flush=True)
        print(f"solve: {measure(name, 'solve', args.solve_on, args.limit)}")
