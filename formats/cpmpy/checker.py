"""Lines of `name = value`, evaluated on the model as the file builds it."""

import io
import re
from contextlib import redirect_stderr
from typing import Any

from cpbenchy.checking.checker import Checker, Cost, Malformed, Violation
from cpbenchy.runs.spec import Instance
from cpbenchy.support.errors import Unsupported, excerpt

_ASSIGNMENT = re.compile(r"\s*(.*?)\s*=\s*([-+]?\d+|(?i:true|false))\s*")
_TRUTHS = {"true": 1, "false": 0}


class ModelChecker(Checker):
    def evaluate(self, instance: Instance, solution: list[str]) -> Cost | None:
        from cpmpy.exceptions import IncompleteFunctionError
        from cpmpy.expressions.utils import argval

        from cpbenchy.cpmpy_bridge.solutions import SolutionReader, is_exact
        from cpbenchy.formats.cpmpy.loading import load_cpmpy
        from cpbenchy.search.completion import solution_on

        with redirect_stderr(io.StringIO()):  # what the file prints
            reader = SolutionReader(model := load_cpmpy(*instance.paths))
        _assign(reader.variables, _values_in(solution))
        if not is_exact(reader.constraints):
            raise Unsupported("CPMpy cannot evaluate this model exactly: its numbers are too large")
        for constraint in reader.evaluable:
            if not argval(constraint):
                raise Violation(f"the constraint {excerpt(str(constraint))} is violated")
        try:
            found = reader.read(verify=False)
        except IncompleteFunctionError as error:
            raise Violation(f"the objective is undefined: {excerpt(str(error))}") from None
        assert found
        if not (reader.can_evaluate or solution_on(model, None, reader)):
            raise Violation("a DirectConstraint is violated")
        return None if found.objective is None else Cost(found.objective, "max" if found.maximize else "min")


def _values_in(lines: list[str]) -> dict[str, int]:
    values: dict[str, int] = {}
    for line in filter(str.strip, lines):
        if not (match := _ASSIGNMENT.fullmatch(line)):
            raise Malformed(f"expected NAME = INTEGER, found {excerpt(line)}")
        name, text = match[1], match[2].lower()
        if name in values:
            raise Malformed(f"expected one value for {name}, found another")
        values[name] = _TRUTHS[text] if text in _TRUTHS else int(text)
    return values


def _assign(variables: list[Any], values: dict[str, int]) -> None:
    for variable in variables:
        if (value := values.pop(variable.name.strip(), None)) is None:
            raise Malformed(f"expected a value for {variable.name}, found none")
        if not variable.lb <= value <= variable.ub:
            raise Violation(f"{variable.name} = {value} is outside its domain {variable.lb}..{variable.ub}")
        variable._value = bool(value) if variable.is_bool() else value
    if values:
        raise Malformed(f"the model has no variable {min(values)}")
