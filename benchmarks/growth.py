"""Each command and Python entry point, on generated input of a usual size and of ten times that.

growth.py [solving] [experiments] [help]
"""

import math
import random
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import cpbenchy
import start
from cpbenchy import registry
from cpbenchy.commands import COMMANDS
from cpbenchy.formats import FORMATS
from cpbenchy.runs.events import json_line
from cpbenchy.testing import hard_case
from measuring import CPBENCHY, seconds

BYTES, RUNS, RESULTS = 100_000, 10, 2000  # the usual sizes
OBSERVER = "import cpbenchy\nclass Count(cpbenchy.Observer):\n    def on_finish(self, ctx): ctx.record('n', ctx.status)"
PROGRAM = CPBENCHY[0]


def show(name: str, *columns: list[float]) -> None:
    print(f"| {name} |", *(", ".join(f"{each:.2f}" for each in column) + " |" for column in columns), flush=True)


def instance_of(format: str, length: int, folder: Path) -> str:
    """The generators' sizes are no bytes, so the length is reached by extrapolation."""
    sizes = [20, 40]
    lengths = [len(hard_case(format, size=size).text) for size in sizes]
    while abs(lengths[-1] / length - 1) > 0.1 and len(sizes) < 12:
        power = max(math.log(lengths[-1] / lengths[0]) / math.log(sizes[-1] / sizes[0]), 1)
        sizes.append(round(sizes[-1] * min(length / lengths[-1], 100) ** (1 / power)))
        lengths.append(len(hard_case(format, size=sizes[-1]).text))
    return hard_case(format, size=sizes[-1], seed=8).save(folder, f"{format}-{length}").path


def solving(folder: Path) -> None:
    (observer := folder / "count.py").write_text(OBSERVER)
    print("| Format | Start | With an observer | Through CPMpy | `check` |")
    for format in FORMATS:
        paths = [instance_of(format, length, folder) for length in (BYTES, 10 * BYTES)]
        solves = [[*CPBENCHY, path, "--format", format] for path in paths]
        ways = [], ["-p", str(observer)], ["-s", "cpmpy:ortools"]
        starts = [[start.start([*solve, *way], 60, rb"solving")[0] for solve in solves] for way in ways]
        checks = []
        for path, solve, start_s in zip(paths, solves, starts[0], strict=True):
            output = subprocess.run([*solve, "-t", f"{start_s + 2}"], stdout=subprocess.PIPE).stdout
            (answer := folder / "answer").write_bytes(output)
            checks.append(math.nan if b"UNKNOWN" in output else seconds(PROGRAM, "check", path, answer))
        show(format, *starts, checks)


def experiments(folder: Path) -> None:
    (observer := folder / "count.py").write_text(OBSERVER)
    sets = [folder / f"set-{count}" for count in (RUNS, 10 * RUNS)]
    for one, count in zip(sets, (RUNS, 10 * RUNS), strict=True):
        one.mkdir()
        for seed in range(count):
            hard_case("wcnf", size=2, seed=seed).save(one, str(seed))
    show("`run`", [seconds(PROGRAM, "run", one, "-o", f"{one}.a") for one in sets])
    show("`run` with an observer", [seconds(PROGRAM, "run", one, "-o", f"{one}.b", "-p", observer) for one in sets])
    python = [sys.executable, "-c"]
    running = "import sys, cpbenchy; cpbenchy.run(sys.argv[1], out=sys.argv[1] + '.c')"
    show("`cpbenchy.run`", [seconds(*python, running, one) for one in sets])
    show("`check FOLDER`", [seconds(PROGRAM, "check", f"{one}.a") for one in sets])

    model, stores = cpbenchy.load(f"{sets[0]}.a")[0], [folder / "few", folder / "many"]
    for store, count in zip(stores, (RESULTS, 10 * RESULTS), strict=True):
        store.mkdir()
        names = [{"run_id": str(i), "solver": f"s{i % 5}", "instance": f"i{i // 5}"} for i in range(count)]
        results = (replace(model, instance_id=own["instance"], walltime_s=random.random(), **own) for own in names)
        (store / "results.jsonl").write_bytes(b"".join(json_line(vars(result)) for result in results))
    for command in "show", "show --csv", "score", "score --scoring borda", "report":
        show(f"`{command}`", [seconds(PROGRAM, *command.split(), store) for store in stores])
    for call in "", ".to_pandas()":
        loading = f"import sys, cpbenchy; cpbenchy.load(sys.argv[1]){call}"
        show(f"`cpbenchy.load(){call}`", [seconds(*python, loading, store) for store in stores])


def help(_: Path) -> None:
    for words in [["--help"], *([name, "--help"] for name in [*COMMANDS, *registry.COMMANDS]), ["rules"], ["plugins"]]:
        show(f"`{' '.join(words)}`", [min(seconds(PROGRAM, *words) for _ in range(3))])


if __name__ == "__main__":
    for part in solving, experiments, help:
        if part.__name__ in (sys.argv[1:] or [part.__name__]):
            with tempfile.TemporaryDirectory() as scratch:
                part(Path(scratch))
