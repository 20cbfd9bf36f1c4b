"""Search annotations, as the phases of a Problem."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from cpbenchy.formats.minizinc.reader import Model, Variable, variables_in
from cpbenchy.formats.minizinc.sets import members
from cpbenchy.formats.minizinc.syntax import Call
from cpbenchy.problem.search import COUNTING_CONSTRAINTS, Phase, ValueChoice, VariableChoice
from cpbenchy.support.arrays import Ints

_WHICH: dict[str, VariableChoice] = {
    "input_order": "first",
    "first_fail": "smallest domain",
    "anti_first_fail": "largest domain",
    "smallest": "lowest",
    "largest": "highest",
    "max_regret": "largest regret",
    "occurrence": "most constraints",
    "most_constrained": "smallest domain, most constraints",
    "dom_w_deg": "smallest domain for its failures",
    "impact": "highest impact",
}
_VALUE: dict[str, ValueChoice] = {
    "indomain": "ascending",
    "indomain_min": "lowest",
    "indomain_max": "highest",
    "indomain_median": "median",
    "indomain_middle": "middle",
    "indomain_random": "random",
    "indomain_split": "lower half",
    "indomain_reverse_split": "upper half",
    "indomain_split_random": "random half",
    "indomain_interval": "first interval",
    "outdomain_min": "not lowest",
    "outdomain_max": "not highest",
    "outdomain_median": "not median",
    "outdomain_random": "not random",
}


def phases(model: Model, annotations: list[Any]) -> Iterator[Phase]:
    """The specification lets a solver ignore the annotations that it does not know."""
    for annotation in annotations:
        match annotation:
            case Call("seq_search" | "warm_start_array", [list(parts)]):
                yield from phases(model, parts)
            case Call("int_search" | "bool_search" | "set_search" as name, [list(items), which, value, *_]):
                on_sets = name == "set_search"
                variables = [one for one in items if type(one) is Variable and (one.kind == "set") == on_sets]
                if len(numbers := _numbers(variables)):
                    phase = Phase(numbers, _WHICH.get(str(which), "first"), _VALUE.get(str(value), "lowest"))
                    if phase.which in COUNTING_CONSTRAINTS:
                        scopes = [_numbers(list(variables_in(arguments))) for _, arguments, _ in model.constraints]
                        phase = phase._replace(scopes=scopes)
                    yield _on_sets(phase, variables) if on_sets else phase


def _numbers(variables: list[Variable]) -> Ints:
    numbers = [number for one in variables for number in (one.number if one.kind == "set" else [one.number])]
    return np.array(numbers, np.int64)


def _on_sets(phase: Phase, sets: list[Variable]) -> Phase:
    end = phase.value.removeprefix("not ")
    if phase.which != "first" or end not in ("lowest", "highest"):
        return phase._replace(members=[members(one.domain) for one in sets if one.domain])
    # The usual case is a plain order on the 0/1 variables, which CP-SAT can follow too.
    numbers = np.concatenate([one.number if end == "lowest" else one.number[::-1] for one in sets])
    return Phase(numbers, "first", "highest" if phase.value == end else "lowest")
