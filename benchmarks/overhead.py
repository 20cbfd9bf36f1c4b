"""What an experiment costs besides its solvers: a tiny run, many stored results, and a large report."""

import random
import shutil
import statistics
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import cpbenchy
from cpbenchy.runs.events import json_line
from cpbenchy.runs.identity import Identities
from measuring import seconds

TINY_RUNS, INSTANCES, SOLVERS, REPORTED = 100, 20_000, ("auto", "pysat", "ortools", "rc2", "pysat:kissat404"), 10_000
CPBENCHY = Path(sys.executable).with_name("cpbenchy")


def write_instances(folder: Path, count: int) -> list[Path]:
    folder.mkdir()
    paths = [folder / f"{number}.cnf" for number in range(count)]
    for path in paths:
        path.write_text(f"c {path.name}\np cnf 3 2\n1 2 0\n-1 3 0\n")
    return paths


def tiny_runs(folder: Path) -> None:
    write_instances(folder / "tiny", TINY_RUNS)
    each_s = seconds(CPBENCHY, "run", folder / "tiny", "-t", 10, "-o", folder / "first") / TINY_RUNS
    import_s = statistics.median(seconds(sys.executable, "-c", "import cpmpy") for _ in range(15))
    results = cpbenchy.load(folder / "first")
    assert all(result.solved and result.checked for result in results)
    measured_s = statistics.fmean(result.walltime_s for result in results)
    print(f"a tiny run under {results[0].executor}: {each_s:.3f} s all told, of which {measured_s:.3f} s are measured")
    print(f"import cpmpy: {import_s:.3f} s; ratio {each_s / import_s:.2f}")


class Planner:
    """Takes the runs with their identities, and leaves none to do."""

    @cpbenchy.hookimpl
    def cpbenchy_sessionstart(self, session: cpbenchy.Session) -> None:
        self.specs = [run.spec for run in session.runs]
        session.runs.clear()


def many_results(folder: Path) -> None:
    """A real result stands model for those of other instances and solvers."""
    model, draw, planner = cpbenchy.load(folder / "first")[0], random.Random(0), Planner()
    write_instances(folder / "many", INSTANCES)
    cpbenchy.run(folder / "many", SOLVERS, 10, folder / "planned", plugins=[planner, "no:terminal"])
    lines, identities = [], Identities()
    for spec in planner.specs:
        own = {
            "instance": spec.instance.name,
            "instance_id": identities.of_instance(spec.instance),
            "walltime_s": 10 ** draw.uniform(-1, 1.1),
        }
        lines.append(json_line(vars(replace(model, run_id=spec.run_id, solver=spec.solver, **own))))
    for name, count in ("all", len(lines)), ("some", REPORTED):
        (folder / name).mkdir()
        (folder / name / "results.jsonl").write_bytes(b"".join(lines[:count]))
    resume = ["run", folder / "many", "-t", 10, *(f"-s{solver}" for solver in SOLVERS), "-o"]
    for command in resume, ["show"], ["score"]:
        print(f"{command[0]} with {len(lines):,} stored results: {seconds(CPBENCHY, *command, folder / 'all'):.1f} s")


def large_report(folder: Path) -> None:
    from playwright.sync_api import sync_playwright

    writing_s, path = seconds(CPBENCHY, "report", folder / "some"), folder / "some/report.html"
    print(f"report of {REPORTED:,} runs: written in {writing_s:.1f} s, {path.stat().st_size / 1e6:.0f} MB")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        actions = {
            "opens": lambda: page.goto(path.as_uri()),
            "sorts": lambda: page.click("#runs th:has-text('Wall')"),
            "filters": lambda: page.fill("#filter", "rc2 77"),
            "redraws the scatter plot": lambda: page.select_option("#up", index=3),
        }
        for name, action in actions.items():
            began = time.monotonic()
            action()
            page.evaluate("new Promise(requestAnimationFrame)")
            print(f"it {name} in {time.monotonic() - began:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for part in tiny_runs, many_results, large_report:
            part(Path(scratch))
