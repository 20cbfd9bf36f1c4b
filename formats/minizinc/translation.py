"""From FlatZinc to a Problem. Constraints of one predicate and one shape are translated together."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from cpbenchy.flatten.formulas import Formula
from cpbenchy.flatten.logic import require
from cpbenchy.formats.minizinc import sets
from cpbenchy.formats.minizinc.annotations import phases
from cpbenchy.formats.minizinc.bounds import Assumptions, tighten
from cpbenchy.formats.minizinc.conditionals import define_conditionals
from cpbenchy.formats.minizinc.defining import EQUATIONS, Definer
from cpbenchy.formats.minizinc.other_globals import OTHER_CONSTRAINTS, OTHER_RELATIONS
from cpbenchy.formats.minizinc.outputs import Outputs
from cpbenchy.formats.minizinc.predicates import CONSTRAINTS, REIFIED_BY_NAME, RELATIONS, reified
from cpbenchy.formats.minizinc.reader import Model, Set, Variable, check_flat, parse_flatzinc
from cpbenchy.formats.minizinc.standard import rewrite_standard_globals
from cpbenchy.problem import FALSE, Linear, Problem
from cpbenchy.problem.linear import TooLarge, check_magnitude
from cpbenchy.support import files
from cpbenchy.support.errors import FormatError, InstanceError, Unsupported, located

_CONSTRAINTS, _RELATIONS = OTHER_CONSTRAINTS | CONSTRAINTS, OTHER_RELATIONS | RELATIONS


def load_flatzinc(path: str) -> Problem:
    with located(path):
        return translate(parse_flatzinc(files.text(path)))


def translate(model: Model) -> Problem:
    rewrite_standard_globals(model)
    declared = [variable.domain for variable in model.variables]
    with suppress(TooLarge):
        return _translate(model, tighten(model))
    for variable, domain in zip(model.variables, declared, strict=True):
        variable.domain = domain
    return _translate(model, tighten(model, everything=True))


def _translate(model: Model, assumptions: Assumptions) -> Problem:
    problem = Problem()
    problem.has_free_auxiliaries = False  # all solutions may be wanted
    problem.unprovable, problem.best_outside = assumptions
    _add_variables(problem, model.variables)
    batches = defaultdict(list)
    for number, (name, arguments, place) in enumerate(model.constraints):
        is_alone = name.startswith(("set_", "array_set", "array_var_set")) and not _is_membership(name, arguments)
        batches[name, number if is_alone else _shape(name, arguments)].append((arguments, place))
    definer = Definer(problem, model)
    for (name, key), batch in sorted(batches.items(), key=lambda item: item[0][0] in EQUATIONS):
        rows, places = zip(*batch, strict=True)
        try:
            if (formula := _formula(problem, name, rows, on_sets=isinstance(key, int))) is not None:
                definer.require(name, formula, places)
        except InstanceError as error:
            error.line = model.line(places[0])
            raise
    define_conditionals(problem, model)
    if model.goal != "satisfy":
        problem.objective, problem.maximize = _linear([model.objective])[0], model.goal == "maximize"
    problem.search = list(phases(model, model.search))
    problem.structure = Outputs(problem, model.outputs)
    return problem


def _add_variables(problem: Problem, variables: list[Variable]) -> None:
    plain = [variable for variable in variables if variable.kind != "set"]
    if not all(variable.domain for variable in plain):
        require(problem, np.array([FALSE]))
    domains = [variable.domain or ((0, 0),) for variable in plain]
    places = {domain: place for place, domain in enumerate(dict.fromkeys([((0, 0),), *domains]))}
    check_magnitude([float(max(-domain[0][0], domain[-1][1])) for domain in places])
    numbers = problem.add_sparse_variables(list(places), np.array([places[domain] for domain in domains], np.int64))
    for variable, number in zip(plain, numbers.tolist(), strict=True):
        variable.number = number
    for variable in variables:
        if variable.kind == "set":
            variable.number = problem.add_variables(sets.members(variable.domain).shape)


def _is_membership(name: str, arguments: list[Any]) -> bool:
    return name.startswith("set_in") and "intersect" not in name and any(type(one) is Set for one in arguments[1:2])


def _shape(name: str, arguments: list[Any]) -> tuple[Any, ...]:
    shape: list[Any] = [len(one) if type(one) is list else one if type(one) is Set else None for one in arguments]
    if name in _CONSTRAINTS and "T" in (signature := _CONSTRAINTS[name][0]):
        shared = (one for letter, one in zip(signature, arguments, strict=False) if letter == "T")
        shape += [tuple(check_flat(one)) if type(one) is list else one for one in shared]
    elif name.endswith("element"):  # constants make a better constraint
        shape.append(any(type(item) is Variable for one in arguments[1:2] if type(one) is list for item in one))
    return tuple(shape)


def _formula(problem: Problem, name: str, rows: Sequence[list[Any]], on_sets: bool) -> Formula | None:
    """What has to hold for a batch, besides the constraints that this adds."""
    base, suffix = (name.rpartition("_")[::2]) if name.endswith(("_reif", "_imp")) else (name, "")
    table = sets.PREDICATES if on_sets else _CONSTRAINTS if name in _CONSTRAINTS else _RELATIONS
    if base not in table:
        raise Unsupported(f"the predicate {name}")
    signature, meaning = table[base]
    is_reified = bool(suffix) or (name in REIFIED_BY_NAME and len(rows[0]) > len(signature))
    if len(rows[0]) != len(signature) + is_reified:
        raise FormatError(f"expected {len(signature) + is_reified} arguments for {name}, found {len(rows[0])}")
    columns = list(zip(*rows, strict=True))
    try:
        arguments = (_set_arguments if on_sets else _arguments)(signature, columns)
        truth = _linear(columns[-1]) if is_reified else None
    except (TypeError, ValueError):
        raise FormatError(f"expected other kinds of arguments for {name}") from None
    formula = meaning(problem, *arguments)
    return formula if truth is None else reified(problem, formula, truth[0] if on_sets else truth, suffix == "imp")


def _arguments(signature: str, columns: list[tuple[Any, ...]]) -> list[Any]:
    arguments: list[Any] = []
    for letter, column in zip(signature, columns, strict=False):
        if (letter == "S") != (type(column[0]) is Set):
            raise TypeError
        if letter == "S":
            arguments.append(column[0])
            continue
        column = column[:1] if letter == "T" else column
        if letter in "aA" or (letter == "T" and type(column[0]) is list):
            arguments.append(_linear([item for array in column for item in array]).reshape(len(column), len(column[0])))
        else:
            arguments.append(_linear(column))
        if letter.isupper() and not arguments[-1].is_constant:
            raise TypeError
    return arguments


def _set_arguments(signature: str, columns: list[tuple[Any, ...]]) -> list[Any]:
    written = [(letter, value) for letter, (value,) in zip(signature, columns, strict=False)]
    all_sets = [one for letter, value in written if letter != "x" for one in (value if letter == "l" else [value])]
    if not all(type(one) is Set or (type(one) is Variable and one.kind == "set") for one in all_sets):
        raise TypeError
    universe, rows = sets.as_rows(all_sets)
    arguments, used = [universe], 0
    for letter, value in written:
        count = len(value) if letter == "l" else int(letter == "s")
        own: Any = _linear([value])[0] if letter == "x" else rows[used] if letter == "s" else rows[used : used + count]
        arguments.append(own)
        used += count
    return arguments


def _linear(items: Any) -> Linear:
    """Of a flat list of integers, Booleans and variables."""
    numbers = [item.number if type(item) is Variable else 0 for item in items]
    constants = [0 if type(item) is Variable else item for item in items]
    if not {*map(type, numbers), *map(type, constants)} <= {int, bool}:
        raise FormatError("expected an integer or a Boolean, found a set or an array")
    return Linear.of_variables(np.array(numbers, np.int64)) + np.array(constants, np.int64)
