import os

import pytest
from hypothesis import settings

from cpbenchy.testing.strategies import QUIET
from project import Project

# More examples, and new ones each time: CPBENCHY_EXAMPLES=1000 pytest
examples = os.environ.get("CPBENCHY_EXAMPLES")
settings.register_profile("cpbenchy", QUIET, max_examples=int(examples or 12), derandomize=not examples)
settings.load_profile("cpbenchy")


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path) as project:
        yield project
