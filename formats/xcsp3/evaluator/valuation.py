"""The value of every term under one assignment."""

from collections.abc import Sequence
from typing import Any

from cpbenchy.formats.xcsp3.evaluator.operators import OPERATORS
from cpbenchy.formats.xcsp3.instance import CONSTANT, EXPRESSION, VARIABLE, Expressions, Tree

Steps = list[tuple[str, int]]  # operators after their operands, each with the number of those


def steps_of(tree: Tree) -> Steps:
    """The tree in postfix order. Expressions may be nested deeper than Python can recurse."""
    steps, pending = [], [tree]
    while pending:
        node = pending.pop()
        operands = node.children
        if node.operator in ("in", "notin"):
            operands = (operands[0], *operands[1].children)
        steps.append((node.operator, len(operands)))
        pending += operands
    return steps[::-1]


class Valuation:
    def __init__(self, variables: list[int], expressions: Sequence[Expressions], steps: Sequence[Steps]) -> None:
        self.variables = variables
        self.results: list[list[int | None]] = []
        # A leaf that is an expression was read before the expression that holds it, so it has its value by then.
        for (tree, leaves), own_steps in zip(expressions, steps, strict=True):
            is_range = tree.operator == "range"  # has no value: constraints hold its two ends
            self.results.append([] if is_range else _compute(own_steps, [self.of(leaf) for leaf in leaves.T.tolist()]))

    def of(self, terms: list[int]) -> list[Any]:
        """The terms' values. A star and an expression that divides by zero give None."""
        variables, results = self.variables, self.results
        return [
            variables[term >> 2]
            if (kind := term & 3) == VARIABLE
            else term >> 2
            if kind == CONSTANT
            else results[term >> 34][term >> 2 & 0xFFFFFFFF]
            if kind == EXPRESSION
            else None
            for term in terms
        ]


def _compute(steps: Steps, leaves: list[list[int | None]]) -> list[int | None]:
    """Evaluate expressions of one shape side by side: each entry of the stack has a value for each of them."""
    stack, unread = [], iter(leaves)
    for name, count in steps:
        if name == "leaf":
            stack.append(next(unread))
            continue
        apply, operands = OPERATORS[name], stack[-count:]
        if any(None in operand for operand in operands):
            # As in the checker, a division by zero spreads even from a branch that is not taken.
            stack[-count:] = [[None if None in row else apply(*row) for row in zip(*operands, strict=True)]]
        else:
            stack[-count:] = [list(map(apply, *operands))]
    return stack[0]
