"""The package that an engine needs, and whether the installed version is one that cpbenchy can use."""

import math
import os
import re
from functools import cache
from importlib.util import find_spec
from typing import NamedTuple

from cpbenchy.support.importing import versions_in


class Requirement(NamedTuple):
    """With the same versions as in pyproject.toml."""

    module: str
    distribution: str
    lowest: str
    below: str
    wheels: str = ""  # where it has any, if that is not everywhere

    def __str__(self) -> str:
        return f"{self.distribution}>={self.lowest},<{self.below}"

    def obstacle(self) -> str | None:
        """Why the package cannot be used, and the remedy."""
        return _obstacle(self)


@cache
def _obstacle(needed: Requirement) -> str | None:
    remedy = f"pip install '{needed}'" + f" (which has wheels only for {needed.wheels})" * bool(needed.wheels)
    if not (spec := find_spec(needed.module)):
        return f"{needed.distribution} is not installed: {remedy}"
    versions = _versions(needed.distribution, next(iter(spec.submodule_search_locations or ()), spec.origin or ""))
    if versions and not any(_order(needed.lowest) <= _order(version) < _order(needed.below) for version in versions):
        return f"{needed.distribution} {versions[0]} is installed, which cpbenchy cannot use: {remedy}"
    return None


def _versions(distribution: str, path: str) -> list[str]:
    """A build from source may state no version beside the package, and is then trusted."""
    return [version for name, version in versions_in(os.path.dirname(path)) if name == distribution.replace("-", "_")]


def _order(version: str) -> tuple[list[int], float]:
    """A development version comes before its release."""
    release, _, development = version.partition("+")[0].partition(".dev")
    numbers = [int(number) for number in re.findall(r"\d+", release)]
    return [*numbers, 0, 0][:3], int(development) if development.isdigit() else math.inf
