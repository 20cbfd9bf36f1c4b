"""A classic constraint solver: real domains, no learning, restarts, and large neighbourhoods around the best solution.

It starts searching at once, and is strong where CP-SAT's Boolean encoding of tables and domains is large.
"""

from cpbenchy.engines.built_in import Compiled
from cpbenchy.search.shape import UNSCHEDULED


class Domains(Compiled):
    function = "domains.search:search"
    kind, bits = UNSCHEDULED, 60


class DFS(Compiled):
    function = "domains.dfs:search"
    bits = 60
    uses_seed = False  # it has one, but its order is the instance's
