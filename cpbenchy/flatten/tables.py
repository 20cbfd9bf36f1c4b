"""Constraints given by tuples or by an automaton."""

import numpy as np

from cpbenchy.flatten.arithmetic import variables_of
from cpbenchy.flatten.connection import element
from cpbenchy.flatten.formulas import all_along, any_along, any_of, equal
from cpbenchy.flatten.logic import literals, require
from cpbenchy.problem import FALSE, Linear, Problem
from cpbenchy.problem.constraints import Automaton, Table
from cpbenchy.problem.domain import of_values
from cpbenchy.support.arrays import Ints, Mask, distinct, groups, starts_of, unique

# From this many cells in all its copies on, it pays to try a table as a decision diagram.
_LARGE_TABLE = 3_000_000


def table(problem: Problem, scopes: Linear, tuples: Ints, stars: Mask | None = None, allowed: bool = True) -> None:
    """Each scope matches one of the tuples or, if they are not `allowed`, none. A star matches any value."""
    scopes = scopes.reshape(-1, scopes.shape[-1])
    if not len(tuples):
        require(problem, np.full(int(allowed), FALSE))
    elif stars is None:
        _plain_table(problem, variables_of(problem, scopes), tuples, allowed)
    elif allowed and len(tuples) > 2 * scopes.shape[-1]:
        _plain_table(problem, *_without_stars(problem, scopes, tuples, stars), allowed)
    else:
        matches = []
        for rows in groups(stars.sum(axis=1)):
            columns = (~stars[rows]).nonzero()[1].reshape(len(rows), -1)
            cells = literals(problem, equal(scopes[:, columns], tuples[rows[:, None], columns]))
            matches.append(any_along(all_along(cells)))
        require(problem, any_of(*matches) if allowed else ~any_of(*matches))


def _plain_table(problem: Problem, variables: Ints, tuples: Ints, allowed: bool) -> None:
    if allowed and tuples.shape[1] > 2 and tuples.size * len(variables) > _LARGE_TABLE:
        transitions = _diagram(tuples)
        if len(transitions) < len(tuples):
            problem.add(Automaton(variables, transitions, transitions[-1:, 2]))
            return
    problem.add(Table(variables, tuples, allowed))


def _without_stars(problem: Problem, scopes: Linear, tuples: Ints, stars: Mask) -> tuple[Ints, Ints]:
    """A plain table on stand-ins, each of which takes its variable's value or a new value that means `*`."""
    variables, tuples = variables_of(problem, scopes), tuples.astype(np.int64)
    for column in np.flatnonzero(stars.any(axis=0)):
        values = unique(tuples[~stars[:, column], column])
        tuples[stars[:, column], column] = star = int(values.max(initial=0)) + 1
        stand_ins = problem.add_sparse_variables([of_values([*values.tolist(), star])], np.zeros(len(scopes), np.int64))
        takes = literals(problem, equal(Linear.of_variables(stand_ins)[:, None], values))
        require(problem, equal(scopes[:, column, None], values), when=takes)
        variables[:, column] = stand_ins
    return variables, tuples


def _diagram(tuples: Ints) -> Ints:
    """The transitions of the smallest automaton for these tuples, from state 0, with the last layer last."""
    tuples = tuples[distinct(tuples)[0]]
    # In the tree of prefixes, each sorted tuple branches off from the one before it at this depth.
    branches_at = np.concatenate([[-1], (tuples[1:] != tuples[:-1]).argmax(axis=1)])
    states, state_count, layers = np.zeros(len(tuples), np.int64), 1, []
    for depth in reversed(range(tuples.shape[1])):
        has_edge = branches_at <= depth
        edges = np.stack([tuples[has_edge, depth], states], axis=1)
        edge_numbers = distinct(edges)[1]
        degrees = np.diff((branches_at[has_edge] < depth).nonzero()[0], append=len(edges))
        first_edges, states = starts_of(degrees), np.empty(len(degrees), np.int64)
        for nodes in groups(degrees):  # nodes with the same edges become one state
            own_edges = first_edges[nodes, None] + np.arange(degrees[nodes[0]])
            kept, ranks = distinct(edge_numbers[own_edges])
            states[nodes] = state_count + ranks
            sources = states[nodes[kept]].repeat(own_edges.shape[1])
            layers.append(np.column_stack([sources, edges[own_edges[kept].ravel()]]))
            state_count += len(kept)
    transitions = np.concatenate(layers[::-1])
    transitions[:, ::2] = state_count - 1 - transitions[:, ::2]
    return transitions


def regular(problem: Problem, words: Linear, transitions: Ints, finals: Ints) -> None:
    """Each word leads from state 0 to a final state. Transitions are rows of state, value and next state."""
    words, transitions = words.reshape(-1, words.shape[-1]), unique(transitions)
    if not (len(transitions) and len(finals)):
        require(problem, np.array([FALSE]))
    elif len(unique(transitions[:, :2])) == len(transitions):
        problem.add(Automaton(variables_of(problem, words), transitions, finals))
    else:  # an automaton that reads which transition is taken is deterministic
        taken = problem.add_variables(words.shape, 0, len(transitions) - 1)
        values = Linear.of(transitions[:, 1]).broadcast_to((*words.shape, len(transitions)))
        require(problem, equal(words, element(problem, values, Linear.of_variables(taken))))
        numbered = np.column_stack([transitions[:, 0], np.arange(len(transitions)), transitions[:, 2]])
        problem.add(Automaton(taken, numbered, finals))
