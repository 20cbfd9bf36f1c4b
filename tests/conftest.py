import compileall
import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

import cpbenchy
from cpbenchy.testing.strategies import QUIET
from project import EXAMPLES, Project

settings.register_profile("cpbenchy", QUIET, max_examples=EXAMPLES, derandomize=not os.environ.get("CPBENCHY_RANDOM"))
settings.load_profile("cpbenchy")


def pytest_configure(config):
    """As pip does, except in a clone. Under PYTHONDONTWRITEBYTECODE, each of a thousand processes would compile."""
    if not hasattr(config, "workerinput"):
        package = Path(cpbenchy.__file__).parent
        for folder in [package, *filter(Path.is_symlink, package.iterdir())]:
            compileall.compile_dir(folder, quiet=1)


def pytest_collection_finish():
    gc.freeze()  # or each collection would go through all that is imported
    gc.set_threshold(50_000)


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path) as project:
        yield project
