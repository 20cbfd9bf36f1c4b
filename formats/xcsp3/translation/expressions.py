"""The meaning of terms and of XCSP3's operators."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np

from cpbenchy.flatten import arithmetic
from cpbenchy.flatten.comparison import all_equal, pairwise_different
from cpbenchy.flatten.formulas import Formula, Junction, compare, equal, implies, member
from cpbenchy.flatten.logic import indicators, require
from cpbenchy.formats.xcsp3.instance import (
    CONSTANT,
    EXPRESSION,
    LEAF,
    VARIABLE,
    Instance,
    Terms,
    Tree,
    kinds,
    payloads,
)
from cpbenchy.formats.xcsp3.translation.tabulation import tabulate
from cpbenchy.problem import Linear, Problem
from cpbenchy.support.arrays import distinct, groups
from cpbenchy.support.errors import Unsupported

_BOOLEAN = frozenset(("lt", "le", "ge", "gt", "eq", "ne", "in", "notin", "not", "and", "or", "xor", "iff", "imp"))
_BINARY = {"div": arithmetic.quotient, "mod": arithmetic.remainder}
_WORTH_STACKING = 4


class Expressions:
    """Translates many expressions of one tree at once: their leaves lie along the last axis of a `Linear`."""

    def __init__(self, problem: Problem, instance: Instance, largest_product: int) -> None:
        self.problem, self.instance, self.largest_product = problem, instance, largest_product

    def values(self, terms: Terms) -> Linear:
        """The value of each term, affine."""
        kind, payload = kinds(terms), payloads(terms)
        if not kind.any():
            return Linear.of(payload)
        result = Linear(
            (payload * (kind == VARIABLE))[..., None],
            np.ones((*terms.shape, 1), np.int64),
            payload * (kind == CONSTANT),
        )
        places = (kind == EXPRESSION).nonzero()
        for members, tree, leaves, ranks in self._by_tree(terms[places]):
            value = arithmetic.affine(self.problem, self._integer(tree, leaves)).padded(1)[ranks]
            own = tuple(axis[members] for axis in places)
            result.variables[own], result.coefficients[own] = value.variables, value.coefficients
            result.offset[own] = value.offset
        return result

    def value(self, term: Terms) -> Linear:
        """The value of a list of one term. A sum stays one, and gets no variable."""
        for _, tree, leaves, _ in self._by_tree(term[kinds(term) == EXPRESSION]):
            return self._integer(tree, leaves)
        return self.values(term)

    def require(self, terms: Terms) -> None:
        """Each of the terms has the value 1."""
        is_expression = kinds(terms) == EXPRESSION
        if not is_expression.all():
            require(self.problem, equal(self.values(terms[~is_expression]), 1))
        for _, tree, leaves, _ in self._by_tree(terms[is_expression]):
            if tree.operator in _BOOLEAN:
                is_left = tabulate(self.problem, tree, leaves)
                if is_left.any():
                    require(self.problem, self._boolean(tree, leaves if is_left.all() else leaves[is_left]))
            else:
                require(self.problem, equal(self._integer(tree, leaves), 1))

    def _by_tree(self, expressions: Terms) -> Iterator[tuple[Terms, Tree, Linear, Terms]]:
        """For each tree: its positions among the expressions, its distinct leaves, and which each position has."""
        references = payloads(expressions)
        for members in groups(references >> 32):
            tree, leaves = self.instance.expressions[references[members[0]] >> 32]
            if tree.operator == "range":
                raise Unsupported("a range as an operand")
            leaves = leaves[references[members] & 0xFFFFFFFF]
            firsts, ranks = distinct(leaves) if tree.leaf_count <= 4 else (np.arange(len(leaves)),) * 2
            yield members, tree, self.values(leaves[firsts]), ranks

    def _integer(self, tree: Tree, leaves: Linear) -> Linear:
        problem, operator = self.problem, tree.operator
        if tree is LEAF:
            return leaves[..., 0].trimmed()
        if operator in _BOOLEAN:
            return indicators(problem, self._boolean(tree, leaves))
        if operator == "add":
            sums = [self._integer(child, own).sum() for child, own in _stacked(tree.children, leaves)]
            return sum(sums[1:], sums[0])
        if operator in ("min", "max"):
            return (arithmetic.minimum if operator == "min" else arithmetic.maximum)(problem, self._list(tree, leaves))
        if operator == "if":
            condition, *branches = _children(tree, leaves)
            return arithmetic.choose(problem, self._boolean(*condition), *(self._integer(*one) for one in branches))
        first, *others = [self._integer(*child) for child in _children(tree, leaves)]
        match operator:
            case "neg":
                return -first
            case "abs":
                return arithmetic.absolute(problem, first)
            case "sqr":
                first = arithmetic.affine(problem, first)
                return arithmetic.product(problem, first, first, self.largest_product)
            case "sub":
                return first - others[0]
            case "dist":
                return arithmetic.absolute(problem, first - others[0])
            case "mul":
                for factor in others:
                    first = arithmetic.product(problem, first, factor, self.largest_product)
                return first
            case "pow":
                return arithmetic.power(problem, first, others[0], self.largest_product)
        return _BINARY[operator](problem, first, others[0])

    def _boolean(self, tree: Tree, leaves: Linear) -> Formula:
        operator = tree.operator
        if operator not in _BOOLEAN:
            return equal(self.check_boolean(self._integer(tree, leaves)), 1)
        if operator in ("and", "or"):
            parts: list[Formula] = []
            for child, own in _stacked(tree.children, leaves):
                if own.shape[-2] >= _WORTH_STACKING:
                    parts.append(Junction(operator == "and", (self._boolean(child, own),), along=True))
                else:
                    parts += [self._boolean(child, own[..., i, :]) for i in range(own.shape[-2])]
            return Junction(operator == "and", tuple(parts))
        if operator == "xor":
            return arithmetic.odd(self.problem, self.check_boolean(self._list(tree, leaves)))
        if operator == "iff":
            return all_equal(self.check_boolean(self._list(tree, leaves)))
        if len(tree.children) > 2:
            return (all_equal if operator == "eq" else pairwise_different)(self._list(tree, leaves))
        first, *others = _children(tree, leaves)
        match operator:
            case "not":
                return ~self._boolean(*first)
            case "imp":
                is_logical = first[0].operator in _BOOLEAN
                premise = self._boolean(*first) if is_logical else self._is_nonzero(self._integer(*first))
                return implies(premise, self._boolean(*others[0]))
            case "in" | "notin":
                inside = member(self._integer(*first), self._list(*others[0]))
                return inside if operator == "in" else ~inside
        if first[0] is not LEAF and first[0] == others[0][0]:  # in one call, so that the sides share their parts
            sides = self._list(tree, leaves)
            return compare(sides[..., 0], operator, sides[..., 1])
        return compare(self._integer(*first), operator, self._integer(*others[0]))

    def _is_nonzero(self, value: Linear) -> Formula:
        low, high = self.problem.bounds(value)
        return equal(value, 1) if (low >= 0).all() and (high <= 1).all() else ~equal(value, 0)

    def check_boolean(self, value: Linear) -> Linear:
        low, high = self.problem.bounds(value)
        if (low < 0).any() or (high > 1).any():
            raise Unsupported("a logical operator on an operand that can be other than 0 and 1")
        return value

    def _list(self, tree: Tree, leaves: Linear) -> Linear:
        """The values of the operands along a last axis, in any order."""
        if not tree.children:
            return leaves
        return Linear.concatenate([self._integer(child, own) for child, own in _stacked(tree.children, leaves)])


def _first_leaves(children: Sequence[Tree]) -> Iterator[tuple[Tree, int]]:
    return zip(children, accumulate((child.leaf_count for child in children), initial=0), strict=False)


def _children(tree: Tree, leaves: Linear) -> list[tuple[Tree, Linear]]:
    return [(child, leaves[..., first : first + child.leaf_count]) for child, first in _first_leaves(tree.children)]


def _stacked(children: Sequence[Tree], leaves: Linear) -> Iterator[tuple[Tree, Linear]]:
    """Each distinct child, with the leaves of all its copies: a sum of 1,000 products is then one call."""
    firsts_by_child = defaultdict(list)
    for child, first in _first_leaves(children):
        firsts_by_child[child].append(first)
    for child, firsts in firsts_by_child.items():
        yield child, leaves[..., np.array(firsts)[:, None] + np.arange(child.leaf_count)]
