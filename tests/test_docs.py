"""The manual's examples. A block with a title is a file, and a `console` block has commands and lines of output."""

import configparser
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from project import ROOT, slow

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
SLOW_PAGES = ("checking", "experiments", "extending", "programs", "testing")
PROGRAMS = {"minizinc": "minizinc", "programs": "cadical"}  # that the examples of a page need
BLOCK = re.compile(r'^```(\w*)(?: title="(.*?)")?\n(.*?)^```', re.S | re.M)


def as_if_installed(package):
    """What pip would write, which needs an index to build the package."""
    project = tomllib.loads((package / "pyproject.toml").read_text())["project"]
    (info := package / "example-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: example\nVersion: 1\n")
    points = configparser.ConfigParser()
    points.read_dict(project["entry-points"])
    with (info / "entry_points.txt").open("w") as file:
        points.write(file)
    return package


@pytest.mark.parametrize(
    "page",
    [slow(page) if page.stem in SLOW_PAGES else page for page in PAGES if "```console" in page.read_text()],
    ids=lambda page: page.name,
)
def test_the_examples_give_the_output_shown(page, project):
    shutil.copytree(ROOT / "examples", project.folder / "examples")
    env = project.env | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    if (program := PROGRAMS.get(page.stem)) and not shutil.which(program):
        pytest.skip(f"needs the program {program}")
    env["HOME"] = str(project.folder)
    if page.name == "extending.md":
        env["PYTHONPATH"] = str(as_if_installed(project.folder / "examples/binpacking"))
    for language, title, text in BLOCK.findall(page.read_text()):
        assert title or language not in ("python", "toml"), "an example that is never run"
        if title:
            project.write(title, text)
        for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", text if language == "console" else "", re.M):
            done = subprocess.run(command, shell=True, cwd=project.folder, env=env, capture_output=True, text=True)
            assert done.stderr == "", command
            lines = (".*".join(map(re.escape, line.split("..."))) for line in shown.splitlines())
            assert re.search("(?:.*\n)*?".join(f"^{line}\n" for line in lines), done.stdout, re.M), (
                command,
                done.stdout,
            )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
