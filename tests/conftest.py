import os

import pytest
from hypothesis import settings

from cpbenchy.testing.strategies import QUIET
from project import Project

# The factor of all tests' examples. CI takes 12.
examples = int(os.environ.get("CPBENCHY_EXAMPLES", 4))
settings.register_profile("cpbenchy", QUIET, max_examples=examples, derandomize=not os.environ.get("CPBENCHY_RANDOM"))
settings.load_profile("cpbenchy")


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path) as project:
        yield project
