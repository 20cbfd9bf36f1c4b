"""Models through `solve` and `check`, with the `minizinc` on the PATH."""

import shutil

import pytest

pytestmark = pytest.mark.skipif(not shutil.which("minizinc"), reason="needs the program minizinc")


def test_a_model_takes_any_number_of_data_files(project):
    model = "int: low; int: high; int: step; var low..high: x; constraint x mod step = 0; solve maximize x;"
    texts = {"a.mzn": model, "low.dzn": "low = 1;", "high.json": '{"high": 20}', "step.DZN": "step = 6;"}
    paths = [project.write(name, text) for name, text in texts.items()]
    output = project.solve(*paths).out
    assert output.endswith("x = 18;\n_objective = 18;\n----------\n==========\n")
    assert project.command("check", *paths, project.write("right", output), "--search", 20).code == 0
    assert project.command("check", *paths, project.write("wrong", output.replace("18", "20"))).code == 1
