"""The shown values that are constants in FlatZinc, such as those that MiniZinc has fixed while compiling."""

import numpy as np

from cpbenchy.formats.minizinc.outputs import places_of
from cpbenchy.formats.minizinc.reader import Set
from cpbenchy.formats.minizinc.sets import members
from cpbenchy.formats.minizinc.shown import Shown
from cpbenchy.problem import Problem


def name_constants(problem: Problem) -> None:
    """Give each a fixed variable with its name, so that a converted file holds the whole solution."""
    outputs = problem.structure.outputs if isinstance(problem.structure, Shown) else problem.structure
    constants: dict[str, int] = {}
    for output in outputs.outputs:
        for name, item in places_of(output):
            if isinstance(item, Set):
                constants |= {f"{name}{{{value}}}": 1 for value in members(item.domain).tolist()}
            elif isinstance(item, int):
                constants[name] = item
    values = np.array(list(constants.values()), np.int64)
    problem.name("", problem.add_variables(values.shape, values, values), suffixes=list(constants))
