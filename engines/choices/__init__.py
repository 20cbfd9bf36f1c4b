"""Formulas that ask for one option from each of some lists, with no two in conflict, as colourings do.

Clause learning takes exponential time to count their options, and is a poor guide to their solutions.
"""

from collections.abc import Mapping
from typing import Any

from cpbenchy.engines.built_in import Compiled
from cpbenchy.search.shape import CLAUSAL


class Choices(Compiled):
    function = "choices.search:search"
    kind = CLAUSAL

    def prepare(self, params: Mapping[str, Any]) -> None:
        super().prepare(params)
        import cpbenchy.engines.choices.repairing  # noqa: F401 (importing compiles it)
