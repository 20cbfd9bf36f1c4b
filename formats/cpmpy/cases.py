"""Scripts with known answers."""

from cpbenchy.testing import models
from cpbenchy.testing.case import Case, Generator

_OPERATORS = {"le": "<=", "eq": "==", "ne": "!=", "ge": ">="}


def _text(model: models.Model) -> str:
    lines = [
        "import cpmpy as cp",
        f'x = cp.intvar({min(model.domain)}, {max(model.domain)}, shape={model.size}, name="x")',
        f"model = cp.Model([cp.InDomain(cell, {list(model.domain)}) for cell in x])",
        *(f"model += {_constraint(constraint)}" for constraint in model.constraints),
        *([f"model.{model.sense}imize({_total(model.objective)})"] if model.objective else []),
    ]
    return "\n".join([*lines, ""])


def _constraint(constraint: models.Constraint) -> str:
    match constraint:
        case models.Sum(_, _, relation, bound):
            return f"{_total(constraint)} {_OPERATORS[relation]} {bound}"
        case models.AllDifferent(scope):
            return f"cp.AllDifferent(x[{list(scope)}])"
        case models.Table(scope, rows):
            return f"cp.Table(x[{list(scope)}], {list(map(list, rows))})"
        case models.Quotient(dividend, divisor, result):
            return f"x[{dividend}] // {divisor} == x[{result}]"


def _total(terms: models.Sum) -> str:
    return f"cp.sum(x[{list(terms.scope)}] * {list(terms.coefficients)})"


def _solved(model: models.Model) -> Case:
    return model.solved("cpmpy", _text(model))


GENERATORS = {
    "cpmpy": Generator(
        lambda traits: models.small_models(traits).map(_solved),
        lambda *args: (model := models.hard_model(*args)).unsolved("cpmpy", _text(model)),
        lambda traits: map(_solved, models.edge_models(traits)),
        "#",
    )
}
