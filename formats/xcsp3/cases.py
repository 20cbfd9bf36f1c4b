"""XCSP3 instances with known answers. They keep to the forms that even the mini tracks allow."""

from collections.abc import Iterable, Iterator

from cpbenchy.testing import models
from cpbenchy.testing.case import Case, Generator, Traits


def _text(model: models.Model, domain_for: str | None = None) -> str:
    values = " ".join(map(str, model.domain))
    domain = f'<domain for="{domain_for}"> {values} </domain>' if domain_for else values
    lines = [
        f'<instance format="XCSP3" type="{"COP" if model.objective else "CSP"}">',
        f'  <variables> <array id="x" size="[{model.size + bool(domain_for)}]"> {domain} </array> </variables>',
        "  <constraints>",
        *(f"    {_constraint(constraint)}" for constraint in model.constraints),
        "  </constraints>",
    ]
    if model.objective:
        tag = f"{model.sense}imize"
        lines.append(f'  <objectives> <{tag} type="sum"> {_terms(model.objective)} </{tag}> </objectives>')
    return "\n".join([*lines, "</instance>\n"])


def _constraint(constraint: models.Constraint) -> str:
    match constraint:
        case models.Sum(_, _, relation, bound):
            return f"<sum> {_terms(constraint)} <condition> ({relation},{bound}) </condition> </sum>"
        case models.AllDifferent(scope):
            return f"<allDifferent> {_names(scope)} </allDifferent>"
        case models.Table(scope, rows):
            tuples = "".join(str(row).replace(" ", "") for row in rows)
            return f"<extension> <list> {_names(scope)} </list> <supports> {tuples} </supports> </extension>"
        case models.Quotient(dividend, divisor, result):
            return f"<intension> eq(div(x[{dividend}],{divisor}),x[{result}]) </intension>"


def _terms(terms: models.Sum) -> str:
    return f"<list> {_names(terms.scope)} </list> <coeffs> {' '.join(map(str, terms.coefficients))} </coeffs>"


def _names(scope: Iterable[int]) -> str:
    return " ".join(f"x[{i}]" for i in scope)


def _solved(model: models.Model) -> Case:
    return model.solved("xcsp3", _text(model))


def _edges(traits: Traits) -> Iterator[Case]:
    yield from map(_solved, edges := models.edge_models(traits))
    yield edges[0].solved("xcsp3", _text(edges[0], domain_for="x[0..2]"))  # the last cell is undefined


GENERATORS = {
    "xcsp3": Generator(
        lambda traits: models.small_models(traits).map(_solved),
        lambda *args: (model := models.hard_model(*args)).unsolved("xcsp3", _text(model)),
        _edges,
    )
}
