"""All settings are in pyproject.toml. This only refuses a copy that would give a package with parts missing."""

import sys
from pathlib import Path

from setuptools import setup

for tree in "competitions", "engines", "formats", "observers":
    if not (Path(__file__).parent / "cpbenchy" / tree / "__init__.py").is_file():
        sys.exit(f"cpbenchy/{tree} must be a symbolic link to ../{tree}. Clone again with git -c core.symlinks=true.")

setup()
