"""The fixture `benchtester`. pytest loads this in every project, so it imports nothing until that is used."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import pytest

if TYPE_CHECKING:
    from cpbenchy.testing import BenchTester


@pytest.fixture
def benchtester(tmp_path: Path) -> Iterator[BenchTester]:
    """An empty project folder, in which the real `cpbenchy` runs."""
    from cpbenchy.testing import BenchTester

    with BenchTester(tmp_path) as tester:
        yield tester
