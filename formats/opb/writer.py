"""From a Problem to OPB, in the restricted grammar of the Pseudo-Boolean Competition.

That has only `>=` and `=`, only `min:`, no negated variables, no constants on the left, and no empty sums.
"""

from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO, NamedTuple

import numpy as np

from cpbenchy.formats.boolean import BooleanForm
from cpbenchy.formats.notes import write_comments
from cpbenchy.formats.terms import merged_terms
from cpbenchy.formats.text import Text, digits, joined, listed, pieces, slices, write
from cpbenchy.problem import Linear, Problem
from cpbenchy.problem.constraints import Clauses, LinearRows, Soft
from cpbenchy.problem.domain import INFINITY, Domain
from cpbenchy.problem.linear import reach
from cpbenchy.problem.written import Written
from cpbenchy.support.arrays import Ints


class _Rows(NamedTuple):
    """A variable occurs once in a row. Terms with the coefficient 0 are padding."""

    variables: Ints
    coefficients: Ints
    relation: str
    bounds: Ints


def write_opb(problem: Problem, file: BinaryIO) -> Written:
    form = BooleanForm(problem, "opb")
    objective = _objective(form) if form.has_cost else None
    form.variable_count = max(form.variable_count, 1)  # a constraint that is always false needs x1
    # The header needs a pass of its own, since the rows are not kept.
    count = equations = 0
    largest = 0 if objective is None else int(np.abs(objective[1]).sum(dtype=object))
    is_unused = np.ones(form.variable_count + 1, bool)
    for rows in _all_rows(form):
        count += len(rows.bounds)
        equations += len(rows.bounds) * (rows.relation == "=")
        largest = max(largest, int((np.abs(rows.coefficients).sum(axis=1) + np.abs(rows.bounds)).max(initial=0)))
        is_unused[rows.variables[rows.coefficients != 0]] = False
    unused = np.flatnonzero(is_unused[1:]) + 1
    write(file, f"* #variable= {form.variable_count} #constraint= {count + len(unused)}\n")
    # The competition has had these in the first line since 2024, but there they are a syntax error for clasp.
    write(file, f"* #equal= {equations} intsize= {max(largest, 1).bit_length()}\n")
    written = form.written()
    write_comments(file, "*", chain(written.notes, form.meanings()))
    if objective is not None:
        write(file, "min: ")
        for part in slices(len(objective[0])):
            write(file, _terms(objective[0][part], objective[1][part]))
        write(file, ";\n")
    for variables, coefficients, relation, bounds in _all_rows(form):
        write(
            file,
            listed(_terms(variables, coefficients), where=coefficients != 0),
            relation,
            " ",
            digits(bounds),
            " ;\n",
        )
    for part in slices(len(unused)):  # the competition promises solvers that each variable is in a constraint
        write(file, "+1 x", digits(unused[part]), " >= 0 ;\n")
    return written


def _objective(form: BooleanForm) -> tuple[Ints, Ints]:
    variables, coefficients, constant = form.cost()
    if constant or not len(variables):
        return np.append(variables, form.always_true()), np.append(coefficients, np.array([constant], object))
    return variables, coefficients


def _terms(variables: Ints, coefficients: Ints) -> Text:
    return joined(digits(coefficients, plus="+"), " x", digits(variables), " ")


def _all_rows(form: BooleanForm) -> Iterator[_Rows]:
    for piece in chain.from_iterable(map(pieces, form.constraints)):
        rows = piece.relaxed() if isinstance(piece, Soft) else piece
        if isinstance(rows, Clauses):
            yield from _within(Linear.of_literals(rows.literals).sum(), ((1, INFINITY),))
        else:
            assert isinstance(rows, LinearRows) and not rows.conditions.size
            yield from _within(rows.sums, rows.domain)


def _within(sums: Linear, domain: Domain) -> Iterator[_Rows]:
    largest_end = max((abs(end) for end in chain(*domain) if abs(end) != INFINITY), default=0)
    kind = object if reach(sums.coefficients, sums.offset).max(initial=0) + largest_end >= INFINITY // 8 else np.int64
    variables, coefficients = merged_terms(sums.variables, sums.coefficients.astype(kind))
    offsets = sums.offset.astype(kind)
    ((low, high),) = domain
    if low == high:
        yield _with_terms(_Rows(variables, coefficients, "=", low - offsets))
        return
    if low != -INFINITY:
        yield _with_terms(_Rows(variables, coefficients, ">=", low - offsets))
    if high != INFINITY:
        yield _with_terms(_Rows(variables, -coefficients, ">=", offsets - high))


def _with_terms(rows: _Rows) -> _Rows:
    """An empty sum is left out where its constraint holds, and elsewhere becomes `x1 >= 2` or `x1 = 2`."""
    if not (is_empty := ~(rows.coefficients != 0).any(axis=1)).any():
        return rows
    is_kept = ~is_empty | (rows.bounds != 0 if rows.relation == "=" else rows.bounds > 0)
    variables, coefficients, bounds = rows.variables[is_kept], rows.coefficients[is_kept], rows.bounds[is_kept]
    is_false = is_empty[is_kept]
    variables[is_false, 0], coefficients[is_false, 0], bounds[is_false] = 1, 1, 2
    return _Rows(variables, coefficients, rows.relation, bounds)
