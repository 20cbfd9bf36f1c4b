"""Kinds of constraints in terms of simpler kinds. Each function gets the fields of its kind."""

import numpy as np

from cpbenchy.flatten import connection
from cpbenchy.flatten.arithmetic import few_values, variables_of
from cpbenchy.flatten.counting import meet_limits, total_weights
from cpbenchy.flatten.formulas import all_along, all_of, any_along, any_of, between, compare, equal, implies, member
from cpbenchy.flatten.logic import indicators, literals, require
from cpbenchy.flatten.scheduling import keep_pairs_apart
from cpbenchy.flatten.tables import table
from cpbenchy.problem import FALSE, TRUE, Linear, Problem
from cpbenchy.problem import constraints as kinds
from cpbenchy.problem.domain import Domain, complement, of_values
from cpbenchy.support.arrays import Ints, Mask, as_rows, groups, side_by_side, spans, unique

# Logic and arithmetic


def implications(problem: Problem, conditions: Ints, consequences: Ints) -> None:
    problem.add(kinds.Clauses(as_rows(side_by_side(~conditions[:, None, :], consequences[..., None]))))


def soft(problem: Problem, result: Ints, rows: kinds.Clauses | kinds.LinearRows) -> None:
    problem.add(kinds.Soft(result, rows).relaxed())


def reified(problem: Problem, result: Ints, sums: Linear, domain: Domain, relied_on: tuple[bool, ...]) -> None:
    for truth in relied_on:
        literal, allowed = (result, domain) if truth else (~result, complement(domain))
        problem.add(kinds.LinearRows(literal[:, None], sums, allowed) if allowed else kinds.Clauses(~literal[:, None]))


def conjunction(problem: Problem, result: Ints, conjuncts: Ints, relied_on: tuple[bool, ...]) -> None:
    if True in relied_on:
        problem.add(kinds.Implications(result[:, None], conjuncts))
    if False in relied_on:
        problem.add(kinds.Clauses(side_by_side(result[:, None], ~conjuncts)))


def running_or(problem: Problem, seen: Ints, truths: Ints) -> None:
    earlier = side_by_side(np.array([FALSE]), seen[:, :-1])
    require(problem, implies(seen, any_of(earlier, truths)))
    require(problem, all_of(~earlier, ~truths), when=~seen)


def equation(problem: Problem, result: Ints, sums: Linear) -> None:
    problem.add(kinds.LinearRows(np.empty((len(result), 0), np.int64), Linear.of_variables(result) - sums, ((0, 0),)))


def choice(problem: Problem, result: Ints, conditions: Ints, if_true: Linear, if_false: Linear) -> None:
    require(problem, equal(Linear.of_variables(result), if_true), when=conditions)
    require(problem, equal(Linear.of_variables(result), if_false), when=~conditions)


# Comparing and counting


def distinct_count(problem: Problem, result: Ints, terms: Linear, ignored: Linear) -> None:
    values, length = few_values(problem, terms), terms.shape[1]
    if values is not None:
        candidates = Linear.of(values)
        is_counted = any_along(equal(terms[:, None, :], values[:, None]))
    else:  # count the terms that differ from all before them
        candidates = terms
        later, earlier = np.tril_indices(length, -1)
        differs = np.full((*terms.shape, length), TRUE)
        differs[:, later, earlier] = literals(problem, ~equal(terms[:, later], terms[:, earlier]))
        is_counted = all_along(differs)
    if ignored.shape[1]:
        is_counted = all_of(is_counted, ~member(candidates, ignored[:, None, :]))
    require(problem, equal(Linear.of_variables(result), indicators(problem, is_counted).sum()))


def counts(
    problem: Problem,
    terms: Linear,
    weights: Ints,
    values: Linear,
    relations: tuple[str, ...],
    limits: tuple[Linear, ...],
) -> None:
    totals = total_weights(problem, terms, values, None if (weights == 1).all() else Linear.of(weights))
    require(problem, meet_limits(totals, dict(zip(relations, limits, strict=True))))


def lex(problem: Problem, first: Linear, second: Linear, is_strict: bool) -> None:
    # tied[i]: the lists agree before position i. A strict order leaves no tie after the last position.
    later = problem.add_variables((len(first), first.shape[1] - is_strict))
    tied = side_by_side(np.array([TRUE]), later, np.full(int(is_strict), FALSE))
    before, after = tied[:, :-1], tied[:, 1:]
    require(problem, compare(first, "le", second), when=before)
    require(problem, all_of(before, compare(first, "ge", second)), when=after)
    require(problem, any_of(~before, after, compare(first, "lt", second)))


# Tuples and words


def element(problem: Problem, result: Ints, position: Linear, items: Linear) -> None:
    scopes = np.column_stack([variables_of(problem, position), result])
    for rows in groups(items.offset):
        pairs = np.column_stack([np.arange(items.shape[1]), items.offset[rows[0]]])
        problem.add(kinds.Table(scopes[rows], pairs, True))


def short_table(problem: Problem, scopes: Linear, tuples: Ints, stars: Mask, allowed: bool) -> None:
    if allowed and len(tuples) > 2 * scopes.shape[1]:
        return table(problem, *_without_stars(problem, scopes, tuples, stars))
    matches = []
    for rows in groups(stars.sum(axis=1)):
        columns = (~stars[rows]).nonzero()[1].reshape(len(rows), -1)
        cells = literals(problem, equal(scopes[:, columns], tuples[rows[:, None], columns]))
        matches.append(any_along(all_along(cells)))
    require(problem, any_of(*matches) if allowed else ~any_of(*matches))


def _without_stars(problem: Problem, scopes: Linear, tuples: Ints, stars: Mask) -> tuple[Linear, Ints]:
    """A plain table on stand-ins, each of which takes its variable's value or a new value that means `*`."""
    variables, tuples = variables_of(problem, scopes), tuples.astype(np.int64)
    for column in np.flatnonzero(stars.any(axis=0)):
        values = unique(tuples[~stars[:, column], column])
        tuples[stars[:, column], column] = star = int(values.max(initial=0)) + 1
        stand_ins = problem.add_sparse_variables([of_values([*values.tolist(), star])], np.zeros(len(scopes), np.int64))
        takes = literals(problem, equal(Linear.of_variables(stand_ins)[:, None], values))
        require(problem, equal(scopes[:, column, None], values), when=takes)
        variables[:, column] = stand_ins
    return Linear.of_variables(variables), tuples


def automaton(problem: Problem, words: Ints, transitions: Ints, finals: Ints) -> None:
    count, length = words.shape
    highs = np.append(0, np.full(length, transitions[:, ::2].max(initial=0)))
    states = problem.add_variables((count, length + 1), 0, highs)
    problem.add(kinds.Table(as_rows(np.stack([states[:, :-1], words, states[:, 1:]], axis=-1)), transitions, True))
    problem.add(kinds.Table(states[:, -1:], finals[:, None], True))


def nondeterministic_automaton(problem: Problem, words: Ints, transitions: Ints, finals: Ints) -> None:
    """An automaton that reads which transition is taken is deterministic."""
    taken = problem.add_variables(words.shape, 0, len(transitions) - 1)
    values = Linear.of(transitions[:, 1]).broadcast_to((*words.shape, len(transitions)))
    require(problem, equal(Linear.of_variables(words), connection.element(problem, values, Linear.of_variables(taken))))
    numbered = np.column_stack([transitions[:, 0], np.arange(len(transitions)), transitions[:, 2]])
    problem.add(kinds.Automaton(taken, numbered, finals))


# Pointers


def variable_element(problem: Problem, result: Ints, position: Linear, items: Linear) -> None:
    owners, values, takes = _arcs(problem, position, items.shape[1])
    require(problem, equal(Linear.of_variables(result[owners]), items[owners, values]), when=takes)


def inverse(problem: Problem, first: Linear, second: Linear) -> None:
    # Lists of one length are inverse permutations, so the converse holds too, and helps propagation.
    for source, target in [(first, second), (second, first)][: 1 + (first.shape == second.shape)]:
        owners, values, takes = _arcs(problem, source.reshape(-1), target.shape[1])
        constraints, positions = np.divmod(owners, source.shape[1])
        require(problem, equal(target[constraints, values], positions), when=takes)


def circuit(problem: Problem, successors: Linear) -> None:
    for row in range(len(successors)):
        tails, heads, takes = _arcs(problem, successors[row], successors.shape[1])
        if len(tails):
            problem.add(kinds.Arcs(takes[None], tails, heads))


def _arcs(problem: Problem, pointers: Linear, size: int) -> tuple[Ints, Ints, Ints]:
    """Each pointer of a flat array, each value in 0..size-1 that it can take, and the literal for that."""
    require(problem, between(pointers, 0, size - 1))
    pointers = pointers.padded(max(pointers.width, 1))
    if pointers.width > 1 or (pointers.coefficients != 1).any():
        pointers = Linear.of_variables(variables_of(problem, pointers))
    owners, low, high = problem.intervals(pointers.variables[:, 0])
    low, high = np.maximum(low + pointers.offset[owners], 0), np.minimum(high + pointers.offset[owners], size - 1)
    lengths = np.maximum(high - low + 1, 0)
    owners, values = owners.repeat(lengths), spans(low, lengths)
    return owners, values, literals(problem, equal(pointers[owners], values))


# Tasks and boxes


def boxes(problem: Problem, dimensions: tuple[kinds.Intervals, ...], present: Ints) -> None:
    starts, ends = (Linear.concatenate([one[part][..., None] for one in dimensions]) for part in (0, 2))
    keep_pairs_apart(problem, starts, ends, present)


def variable_cumulative(
    problem: Problem, tasks: kinds.Intervals, demands: Linear, capacity: Linear, present: Ints
) -> None:
    """Each task demands its least, and an optional copy of it adds each binary digit of the rest."""
    low, high = problem.bounds(demands)
    unit = np.abs(demands.coefficients).max(axis=-1, initial=1, where=demands.variables != 0)
    steps = (high - low) // unit
    places = np.arange(int(steps.max()).bit_length())
    is_needed = (steps[..., None] >> places) > 0
    worths = (unit[..., None] * is_needed) << places
    digits = np.full(is_needed.shape, FALSE)
    digits[is_needed] = problem.add_variables((int(is_needed.sum()),))
    if (is_variable := steps > 0).any():
        require(problem, equal(Linear(digits, worths, low)[is_variable], demands[is_variable]))
    owners, used = is_needed.any(axis=0).nonzero()
    copies = digits[:, owners, used]
    if (present != TRUE).any():
        copies = literals(problem, all_of(copies, present[:, owners]))
    tasks = kinds.Intervals(*(part[:, np.append(np.arange(low.shape[1]), owners)] for part in tasks))
    amounts = Linear.of(np.hstack([low, worths[:, owners, used]]))
    problem.add(kinds.Cumulative(tasks, amounts, capacity, np.hstack([present, copies])))
