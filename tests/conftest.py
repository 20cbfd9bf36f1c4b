import compileall
import os
from pathlib import Path

import pytest
from hypothesis import settings

import cpbenchy
from cpbenchy.testing.strategies import QUIET
from project import Project

# The factor of all tests' examples. CI takes 12.
examples = int(os.environ.get("CPBENCHY_EXAMPLES", 3))
settings.register_profile("cpbenchy", QUIET, max_examples=examples, derandomize=not os.environ.get("CPBENCHY_RANDOM"))
settings.load_profile("cpbenchy")


def pytest_configure(config):
    """As pip does, except in a clone. Under PYTHONDONTWRITEBYTECODE, each of a thousand processes would compile."""
    if not hasattr(config, "workerinput"):
        package = Path(cpbenchy.__file__).parent
        for folder in [package, *filter(Path.is_symlink, package.iterdir())]:
            compileall.compile_dir(folder, quiet=1)


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path) as project:
        yield project
