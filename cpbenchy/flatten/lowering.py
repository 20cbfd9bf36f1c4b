"""Decomposing the kinds of constraints that an engine does not take."""

from collections.abc import Callable, Collection

from cpbenchy.flatten import decompositions
from cpbenchy.problem import Problem
from cpbenchy.problem import constraints as kinds
from cpbenchy.support.errors import Unsupported

_DECOMPOSITIONS: dict[type, Callable[..., None]] = {
    kinds.Implications: decompositions.implications,
    kinds.Soft: decompositions.soft,
    kinds.Reified: decompositions.reified,
    kinds.Conjunction: decompositions.conjunction,
    kinds.RunningOr: decompositions.running_or,
    kinds.Sum: decompositions.equation,
    kinds.Choice: decompositions.choice,
    kinds.Element: decompositions.element,
    kinds.VariableElement: decompositions.variable_element,
    kinds.DistinctCount: decompositions.distinct_count,
    kinds.Counts: decompositions.counts,
    kinds.Lex: decompositions.lex,
    kinds.ShortTable: decompositions.short_table,
    kinds.Automaton: decompositions.automaton,
    kinds.NondeterministicAutomaton: decompositions.nondeterministic_automaton,
    kinds.Inverse: decompositions.inverse,
    kinds.Circuit: decompositions.circuit,
    kinds.NoOverlap: decompositions.boxes,
    kinds.Boxes: decompositions.boxes,
    kinds.VariableCumulative: decompositions.variable_cumulative,
}


def lowered(problem: Problem, taken: Collection[type]) -> Problem:
    """A Problem with the same solutions and only these kinds. It may have more variables, after those of the first."""
    if all(type(constraint) in taken for constraint in problem.constraints):
        return problem
    flat, kept, waiting = problem.copy(), [], problem.constraints[::-1]
    while waiting:
        constraint = waiting.pop()
        if type(constraint) in taken:
            kept.append(constraint)
        else:
            flat.constraints = []
            decompose(flat, constraint)
            flat.implied.append(constraint)
            waiting += flat.constraints[::-1]
    flat.constraints = kept
    return flat


def decompose(problem: Problem, constraint: kinds.Constraint) -> None:
    """Add constraints of simpler kinds that say the same."""
    if (kind := type(constraint)) not in _DECOMPOSITIONS:
        raise Unsupported(f"constraints of the kind {kind.__name__}, which the engine does not take")
    _DECOMPOSITIONS[kind](problem, *constraint)
