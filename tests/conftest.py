import os

import pytest
from hypothesis import HealthCheck, Phase, settings

from project import Project

# More examples, and new ones each time: CPBENCHY_EXAMPLES=1000 pytest
examples = os.environ.get("CPBENCHY_EXAMPLES")
settings.register_profile(
    "cpbenchy",
    max_examples=int(examples or 12),
    derandomize=not examples,
    deadline=None,
    database=None,
    phases=[Phase.generate, Phase.shrink],
    report_multiple_bugs=False,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("cpbenchy")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
