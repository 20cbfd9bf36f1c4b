"""Constraints given by tuples or by an automaton."""

import numpy as np

from cpbenchy.flatten.arithmetic import affine, check_difference, variables_of
from cpbenchy.flatten.logic import require
from cpbenchy.problem import FALSE, Linear, Problem
from cpbenchy.problem.constraints import Automaton, NondeterministicAutomaton, ShortTable, Table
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
    else:
        check_difference(problem, scopes, scopes, Linear.of(np.array([tuples.min(), tuples.max()])))
        problem.add(ShortTable(affine(problem, scopes), tuples, stars, allowed))


def _plain_table(problem: Problem, variables: Ints, tuples: Ints, allowed: bool) -> None:
    if allowed and tuples.shape[1] > 2 and tuples.size * len(variables) > _LARGE_TABLE:
        transitions = _diagram(tuples)
        if len(transitions) < len(tuples):
            problem.add(Automaton(variables, transitions, transitions[-1:, 2]))
            return
    problem.add(Table(variables, tuples, allowed))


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
    else:
        kind = Automaton if len(unique(transitions[:, :2])) == len(transitions) else NondeterministicAutomaton
        if kind is NondeterministicAutomaton:
            check_difference(problem, words, Linear.of(transitions[:, 1]))
        problem.add(kind(variables_of(problem, words), transitions, finals))
