"""The engines that come with cpbenchy, and the choice between them. Each is a subclass of `cpbenchy.Engine`."""

ENGINES = {
    "ortools": "cpbenchy.engines.cpsat:CPSAT",
    "pysat": "cpbenchy.engines.sat:PySAT",
    "rc2": "cpbenchy.engines.sat:RC2",
    "exact": "cpbenchy.engines.exact:Exact",
    "uwrmaxsat": "cpbenchy.engines.hermax:UWrMaxSat",
    "evalmaxsat": "cpbenchy.engines.hermax:EvalMaxSAT",
    "aperture": "cpbenchy.engines.hermax:Aperture",
    "domains": "cpbenchy.engines.domains:Domains",
    "dfs": "cpbenchy.engines.domains:DFS",
    "walk": "cpbenchy.engines.walk:Walk",
    "choices": "cpbenchy.engines.choices:Choices",
    "tabu": "cpbenchy.engines.schedules:Tabu",
    "genetic": "cpbenchy.engines.schedules:Genetic",
    "unscheduling": "cpbenchy.engines.schedules:Unscheduling",
}
OTHER_SOLVERS = "cpbenchy.engines.cpmpy:CPMpy"  # the engine behind all other names, which it gets as its argument
