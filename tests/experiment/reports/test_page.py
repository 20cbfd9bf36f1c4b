"""The report, in a real browser."""

import shutil
from xml.etree import ElementTree

import pytest

from cpbenchy import RunResult
from cpbenchy.experiment.store import Store
from cpbenchy.runs.events import Event, append_event

MARKUP = "</script><img src=x onerror=alert(1)><b>@DATA@'\"$(x)`y`%{x}&amp;"


@pytest.fixture
def page(project):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs the program chromium")
    with (store := Store(project.folder / "results")).writing():
        for number in range(60):
            for solver in "plain", MARKUP:
                run_id, seconds = f"{number}-{len(solver)}", 1 + number * len(solver)
                known = {"status": "optimal", "objective": 10**20 + number, "sense": "min", "checked": True}
                store.append(
                    RunResult(run_id=run_id, instance=f"{MARKUP}{number}", solver=solver, walltime_s=seconds, **known)
                )
                project.write(f"results/logs/{run_id}.log", f"log of {run_id} {MARKUP}")
                append_event(
                    store.folder / f"logs/{run_id}.events.jsonl", Event(0.5, "solution", {"objective": number})
                )
    assert project.command("report").code == 0
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        page, complaints = playwright.chromium.launch(executable_path=chromium).new_page(offline=True), []
        for kind in "pageerror", "dialog", "requestfailed":
            page.on(kind, lambda complaint: complaints.append(complaint))
        page.goto((store.folder / "report.html").as_uri())
        yield page
        assert not complaints


def test_it_ranks_plots_sorts_filters_and_shows_logs(page):
    def column(number):
        return page.locator(f"#runs td:nth-child({number})").all_inner_texts()

    assert page.locator("#ranking td:nth-child(2)").all_inner_texts() == ["plain", MARKUP, "virtual best"]
    assert page.locator("#cactus .legendtext").all_text_contents() == ["plain", MARKUP, "virtual best"]
    assert page.locator("#scatter .point").count() == 60
    page.select_option("#task", index=7)
    assert page.evaluate("document.getElementById('progress').data.map(trace => trace.y[0])") == [7, 7]

    assert page.inner_text("#position") == "1 to 50 of 120"
    for _ in range(2):
        page.click("#runs th:has-text('Wall')")
    assert (column(5)[0], column(4)[0]) == (f"{1 + 59 * len(MARKUP)}.00", str(10**20 + 59))
    page.fill("#filter", "plain 42")
    assert column(1) == [f"{MARKUP}42"]
    page.click("#runs tbody tr")
    assert page.inner_text("#log") == f"log of 42-5 {MARKUP}"
    assert page.locator("img, b").count() == 0


def test_the_figure_names_each_solver_as_it_is_written(project):
    names = ["plain", "_a $x^$ <b>", "never\x1b\n"]
    with (store := Store(project.folder / "results")).writing():
        for name, status in zip(names, ["unsat", "unsat", "timeout"], strict=True):
            store.append(RunResult(run_id=name, instance="a", solver=name, walltime_s=2, status=status))
    outcome = project.command("report", "-o", "cactus.svg")
    assert (outcome.code, outcome.err) == (0, "")
    shown = {text.text for text in ElementTree.parse(project.folder / "cactus.svg").iterfind(".//{*}text")}
    assert {*names[:2], r"never\x1b\n"} <= shown
