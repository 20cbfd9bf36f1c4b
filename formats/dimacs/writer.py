"""From a Problem to CNF, and to WCNF in the format of 2022, which has no header."""

from collections.abc import Iterator
from itertools import chain
from typing import BinaryIO

import numpy as np

from cpbenchy.formats.boolean import BooleanForm
from cpbenchy.formats.notes import write_comments
from cpbenchy.formats.terms import tidied_clauses
from cpbenchy.formats.text import Text, digits, joined, listed, pieces, slices, write
from cpbenchy.problem import FALSE, Problem
from cpbenchy.problem.constraints import Clauses, Soft
from cpbenchy.problem.evaluation import count_true
from cpbenchy.problem.fields import scope_of, some_of
from cpbenchy.problem.written import Written
from cpbenchy.support.arrays import Ints

_HEAVY = "The weights are larger than the MaxSAT Evaluation allows, so a solver with 64-bit integers cannot read them."


def write_cnf(problem: Problem, file: BinaryIO) -> Written:
    form = BooleanForm(problem, "cnf")
    count = sum(len(clauses) for clauses in _hard_clauses(form))
    written = form.written()
    write_comments(file, "c", chain(written.notes, form.meanings()))
    write(file, f"p cnf {form.variable_count} {count}\n")
    for clauses in _hard_clauses(form):
        write(file, _spelt(clauses))
    return written


def write_wcnf(problem: Problem, file: BinaryIO) -> Written:
    form = BooleanForm(problem, "wcnf")
    softs = _soft_clauses(form) if form.has_cost else []
    written = form.written()
    heaviest = max((int(weights.max(initial=0)) for weights, _ in softs), default=0)
    if heaviest >= 2**63 or sum(weights.sum(dtype=object) for weights, _ in softs) >= 2**64 - 1:
        written = written._replace(notes=[*written.notes, _HEAVY])
    write_comments(file, "c", chain(written.notes, form.meanings()))
    largest = 0
    for clauses in _hard_clauses(form):
        write(file, "h ", _spelt(clauses))
        largest = max(largest, clauses.max(initial=0), ~clauses.min(initial=0))
    for weights, literals in softs:
        for rows in slices(*literals.shape):
            clauses, is_needed = tidied_clauses(literals[rows])
            write(file, digits(weights[rows][is_needed]), " ", _spelt(clauses))
            largest = max(largest, clauses.max(initial=0), ~clauses.min(initial=0))
    # With no header, a solver gives values only up to the largest variable that it has seen.
    if largest < (last := form.variable_count - _unused_at_end(form)):
        write(file, f"h {last} -{last} 0\n")
    return written._replace(variable_count=last)


def _unused_at_end(form: BooleanForm) -> int:
    is_used = np.ones(form.variable_count + 1, bool)
    for soft in form.left_out:
        is_used[soft.result] = False
    return int(is_used[::-1].argmax())


def _hard_clauses(form: BooleanForm) -> Iterator[Ints]:
    for piece in chain.from_iterable(map(pieces, form.constraints)):
        clauses = piece.relaxed() if isinstance(piece, Soft) else piece
        assert isinstance(clauses, Clauses)
        yield tidied_clauses(clauses.literals)[0]


def _soft_clauses(form: BooleanForm) -> list[tuple[Ints, Ints]]:
    """Weights and their clauses. A `Soft` whose result only the objective uses becomes one, and leaves the form."""
    variables, coefficients, constant = form.cost()
    prices = np.zeros(form.variable_count + 1, coefficients.dtype)
    prices[variables] = coefficients
    uses = np.bincount(form.problem.own_variables(), minlength=len(prices))
    if any(isinstance(constraint, Soft) for constraint in form.constraints):
        for piece in chain.from_iterable(map(pieces, form.constraints)):
            np.add.at(uses, scope_of(piece).ravel(), 1)
    softs = []
    for place, constraint in enumerate(form.constraints):
        if isinstance(constraint, Soft) and isinstance(constraint.rows, Clauses):
            is_plain = (uses[constraint.result] == 1) & (prices[constraint.result] > 0)
            is_plain &= count_true(constraint.rows.literals != FALSE) > 0  # many solvers fail on an empty soft clause
            plain = some_of(constraint, np.flatnonzero(is_plain))
            softs.append((prices[plain.result], plain.rows[0]))
            prices[plain.result] = 0
            form.left_out.append(plain)
            form.constraints[place] = some_of(constraint, np.flatnonzero(~is_plain))
    # A negative price on a variable is a positive one on its negation, and a constant.
    priced = np.flatnonzero(prices)
    softs.append((np.abs(prices[priced]), np.where(prices[priced] > 0, ~priced, priced)[:, None]))
    constant += prices[prices < 0].sum(dtype=object)
    if constant > 0 and form.sign > 0:
        softs.append((np.array([constant], object), ~form.always_true()[:, None]))
    else:
        form.offset = form.sign * constant
    return softs


def _spelt(clauses: Ints) -> Text:
    return joined(listed(joined(digits(clauses + (clauses < 0)), " "), where=clauses != FALSE), "0\n")
