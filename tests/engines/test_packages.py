"""An engine's package of a version that cpbenchy cannot use counts as missing."""

import tomllib

import pytest

from cpbenchy.engines.built_in import built_in_engine
from cpbenchy.search.catalogue import requirements
from project import ROOT


def install(project, module, folder):
    project.write(f"site/{module}/__init__.py", "")
    project.write(f"site/{folder}/METADATA", "")
    project.env["PYTHONPATH"] = str(project.folder / "site")


def test_the_versions_are_those_that_pip_is_asked_for():
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    needed = set(map(str, requirements()))
    assert needed <= {one.partition(";")[0] for one in dependencies}


def test_an_old_exact_is_named_and_left_out(project):
    install(project, "exact", "Exact-1.2.1.dist-info")
    advice = "exact 1.2.1 is installed, which cpbenchy cannot use: pip install 'exact>=2.2.1,<2.3'"
    assert f"no   solving with exact\n       {advice}" in project.command("doctor").out
    project.write("a.opb", "min: +1 x1 +2 x2 ;\n+1 x1 +1 x2 >= 1 ;\n")
    assert advice in project.solve("a.opb", "-s", "exact").err
    outcome = project.solve("a.opb")
    assert (outcome.status, "exact" in outcome.out + outcome.err) == ("OPTIMUM FOUND", False)
    project.write("big.opb", f"min: +1 x1 ;\n+{2**70 + 1} x1 +{2**70} x2 >= {2**70 + 1} ;\n")
    assert advice in project.solve("big.opb").out


@pytest.mark.parametrize(
    ("version", "is_usable"),
    [("1.8.dev30", False), ("1.9.dev9", False), ("1.9.dev27", True), ("1.9", True), ("1.10.2", True), ("2.0.0", False)],
)
def test_versions_are_compared_as_numbers(project, monkeypatch, version, is_usable):
    module = "engine_" + version.replace(".", "_")  # since the verdict on a module is cached
    install(project, module, f"python_sat-{version}.dist-info")
    monkeypatch.syspath_prepend(project.folder / "site")
    assert (built_in_engine("pysat").requirement._replace(module=module).obstacle() is None) == is_usable
