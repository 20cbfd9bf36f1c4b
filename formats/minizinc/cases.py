"""MiniZinc and FlatZinc instances with known answers."""

from collections.abc import Callable, Iterable, Iterator
from itertools import combinations

from cpbenchy.testing import models
from cpbenchy.testing.case import Case, Generator

_SYMBOLS = {"le": "<=", "eq": "=", "ne": "!=", "ge": ">="}


def _listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def _minizinc(model: models.Model) -> str:
    def total(terms: models.Sum) -> str:
        return " + ".join(f"{weight} * x[{i + 1}]" for i, weight in zip(terms.scope, terms.coefficients, strict=True))

    def written(constraint: models.Constraint) -> str:
        match constraint:
            case models.Sum(_, _, relation, bound):
                return f"{total(constraint)} {_SYMBOLS[relation]} {bound}"
            case models.AllDifferent(scope):
                return f"all_different([{_listed(f'x[{i + 1}]' for i in scope)}])"
            case models.Table(scope, rows):
                return f"table([{_listed(f'x[{i + 1}]' for i in scope)}], [| {' | '.join(map(_listed, rows))} |])"
            case models.Quotient(dividend, divisor, result):
                return f"x[{dividend + 1}] div {divisor} = x[{result + 1}]"

    lines = ['include "all_different.mzn"', 'include "table.mzn"']
    lines += [f"array [1..{model.size}] of var {{{_listed(model.domain)}}}: x"]
    lines += [f"constraint {written(constraint)}" for constraint in model.constraints]
    lines += [f"solve {model.sense}imize {total(model.objective)}" if model.objective else "solve satisfy"]
    return "".join(f"{line};\n" for line in lines)


def _flatzinc(model: models.Model) -> str:
    """With standard builtins only. A table becomes a row's number and an element constraint for each column."""
    lines = [f"var {{{_listed(model.domain)}}}: x{i} :: output_var" for i in range(model.size)]
    numbered = list(enumerate(model.constraints))
    lines += [f"var 1..{len(one.rows)}: row{n}" for n, one in numbered if isinstance(one, models.Table)]
    calls = [call for number, constraint in numbered for call in _builtins(number, constraint)]
    if terms := model.objective:
        reach = sum(map(abs, terms.coefficients)) * max(map(abs, model.domain))
        lines.append(f"var {-reach}..{reach}: cost :: output_var")
        calls.append(f"int_lin_eq([{_listed(terms.coefficients)}, -1], [{_names(terms.scope)}, cost], 0)")
    lines += [*(f"constraint {call}" for call in calls), f"solve {model.sense}imize cost" if terms else "solve satisfy"]
    return "".join(f"{line};\n" for line in lines)


def _builtins(number: int, constraint: models.Constraint) -> Iterator[str]:
    match constraint:
        case models.Sum(scope, coefficients, relation, bound):
            sign, relation = (-1, "le") if relation == "ge" else (1, relation)
            yield f"int_lin_{relation}([{_listed(sign * c for c in coefficients)}], [{_names(scope)}], {sign * bound})"
        case models.AllDifferent(scope):
            yield from (f"int_ne(x{i}, x{j})" for i, j in combinations(scope, 2))
        case models.Table(scope, rows):
            for i, column in zip(scope, zip(*rows, strict=True), strict=True):
                yield f"array_int_element(row{number}, [{_listed(column)}], x{i})"
        case models.Quotient(dividend, divisor, result):
            yield f"int_div(x{dividend}, {divisor}, x{result})"


def _names(scope: Iterable[int]) -> str:
    return _listed(f"x{i}" for i in scope)


def _generator(format: str, write: Callable[[models.Model], str]) -> Generator:
    def solved(model: models.Model) -> Case:
        return model.solved(format, write(model))

    return Generator(
        lambda traits: models.small_models(traits).map(solved),
        lambda *args: (model := models.hard_model(*args)).unsolved(format, write(model)),
        lambda traits: map(solved, models.edge_models(traits)),
        "%",
    )


GENERATORS = {"minizinc": _generator("minizinc", _minizinc), "flatzinc": _generator("flatzinc", _flatzinc)}
