"""Local search on 0/1 problems: flip the variable that helps most, and make the rows heavier that stay violated."""

from cpbenchy.engines.built_in import Compiled
from cpbenchy.search.shape import BOOLEAN


class Walk(Compiled):
    function = "walk.search:search"
    kind, bits = BOOLEAN, 60
