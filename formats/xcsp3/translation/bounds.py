"""Tighter bounds for an instance whose sums or products are too large for its declared domains."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from itertools import pairwise

from cpbenchy.flatten.formulas import DIFFERENCES
from cpbenchy.flatten.tightening import OPEN, Network
from cpbenchy.formats.xcsp3.instance import (
    CONSTANT,
    EXPRESSION,
    LEAF,
    VARIABLE,
    Batch,
    Instance,
    Table,
    Tree,
    kinds,
    pack,
    payloads,
)
from cpbenchy.problem.domain import INFINITY, Domain, clipped

WEIGHTED = ("sum", "minimize", "maximize")  # whose products of items and coefficients `largest_product` covers
# An expression is a term, or an operator with its operands.
Expression = int | tuple[str, list["Expression"]]


class Tightened:
    """`instance` has the tighter domains. In no solution is any product or power larger than `largest_product`."""

    def __init__(self, instance: Instance) -> None:
        self._instance, self._network = instance, Network()
        self._nodes: dict[int, int] = {}  # by term
        self._products: list[int] = []
        for batch in [*instance.constraints, *([instance.objective] if instance.objective else [])]:
            for row in range(len(batch)):
                self._add_constraint(batch, row)
        for index, (_, leaves) in enumerate(instance.expressions):  # wherever they stand, since all products count
            for row in range(len(leaves)):
                self._node(pack(EXPRESSION, index << 32 | row))
        self._network.tighten()
        domains, indices = list(instance.domains), instance.domain_indices.copy()
        for term, node in self._nodes.items():
            if kinds(term) == VARIABLE:
                indices[payloads(term) - 1] = len(domains)
                domains.append(clipped(self._declared(payloads(term)), *self._network.bounds[node]))
        self.instance = replace(instance, domains=domains, domain_indices=indices)
        self.is_feasible = self._network.is_feasible and all(domains)
        self.largest_product = min(max(map(self._network.size, self._products), default=0), INFINITY)

    def _declared(self, variable: int) -> Domain:
        return self._instance.domains[int(self._instance.domain_indices[variable - 1])]

    def _add_constraint(self, batch: Batch, row: int) -> None:
        def terms(tag: str) -> list[Expression]:
            return list(batch[tag][row].ravel().tolist())

        def weighted() -> list[Expression]:
            if "coeffs" not in batch:
                return terms("list")
            return [("mul", list(pair)) for pair in zip(terms("list"), terms("coeffs"), strict=False)]

        match batch.name:
            case "intension":
                self._require(terms("function")[0])
            case "sum" | "minimum" | "maximum" if "condition" in batch:
                operator, operand = batch["condition"]
                value = self._node(("add" if batch.name == "sum" else batch.name[:3], weighted()))
                lows, highs = ([*map(self._node, end[row].tolist())] for end in operand)
                if operator in DIFFERENCES:
                    self._compare(operator, value, lows[0])
                elif operator == "in" and lows:
                    self._compare("ge", value, self._function("min", lows))
                    self._compare("le", value, self._function("max", highs))
            case "ordered" if "lengths" not in batch and len(batch.all("list")) == 1:
                self._require((batch["operator"], terms("list")))
            case "instantiation":
                for pair in zip(terms("list"), terms("values"), strict=False):
                    self._require(("eq", list(pair)))
            case "extension" if "supports" in batch:
                for term, (low, high) in zip(terms("list"), _column_bounds(batch["supports"]), strict=False):
                    self._network.narrow(self._node(term), low, high)
            case "minimize" | "maximize":
                self._node(("mul" if batch.attributes.get("type") == "product" else "add", weighted()))

    def _written_out(self, expression: Expression) -> Expression:
        if not isinstance(expression, int) or kinds(expression) != EXPRESSION:
            return expression
        tree, leaves = self._instance.expressions[payloads(expression) >> 32]
        return _filled(tree, iter(leaves[payloads(expression) & 0xFFFFFFFF].tolist()))

    def _require(self, expression: Expression) -> None:
        """It takes a term's place, so that the products in it are those that the constraint confines."""
        written = self._written_out(expression)
        if isinstance(expression, int) and written is not expression:
            if expression in self._nodes:
                return
            self._nodes[expression] = self._network.add(1, 1)
        match written:
            case "and", operands:
                for operand in operands:
                    self._require(operand)
            case operator, operands if operator in DIFFERENCES:
                for left, right in pairwise(map(self._node, operands)):
                    self._compare(operator, left, right)
            case "in", [value, ("set", members)]:
                self._network.one_of([*map(self._node, members)], self._node(value))
            case _:
                self._network.narrow(self._node(written), 1, 1)

    def _compare(self, operator: str, left: int, right: int) -> None:
        if len(differences := DIFFERENCES[operator]) == 1:
            low, high = (end // INFINITY * OPEN if abs(end) == INFINITY else end for end in differences[0])
            self._network.linear((1, -1), (left, right), low, high)

    def _node(self, expression: Expression) -> int:
        if not isinstance(expression, int):
            return self._function(expression[0], [*map(self._node, expression[1])])
        if expression not in self._nodes:
            kind, payload = kinds(expression), payloads(expression)
            if kind == EXPRESSION:
                self._nodes[expression] = self._node(self._written_out(expression))
            elif kind == VARIABLE:
                domain = self._declared(payload)
                self._nodes[expression] = self._network.add(domain[0][0], domain[-1][1])
            else:
                self._nodes[expression] = self._network.add(*(payload, payload) if kind == CONSTANT else ())
        return self._nodes[expression]

    def _product(self, left: int, right: int) -> int:
        self._network.product(left, right, result := self._network.add())
        self._products.append(result)
        return result

    def _function(self, operator: str, operands: list[int]) -> int:
        if operator in ("mul", "sqr"):
            return reduce(self._product, operands * (2 if operator == "sqr" else 1))
        if operator == "dist":
            return self._function("abs", [self._function("sub", operands)])
        network, result = self._network, self._network.add()
        match operator, operands:
            case "add" | "sub" | "neg", _:
                weights = {"add": [1] * len(operands), "sub": [1, -1], "neg": [-1]}[operator]
                network.linear([*weights, -1], [*operands, result], 0, 0)
            case "abs", [operand]:
                network.absolute(operand, result)
            case "div", [dividend, divisor]:
                network.division(dividend, divisor, result, network.add())
            case "mod", [dividend, divisor]:
                network.division(dividend, divisor, network.add(), result)
            case "pow", [base, exponent]:
                network.power(base, exponent, result)
                self._products.append(result)
            case "min" | "max", _:
                network.extremum(operands, result, is_maximum=operator == "max")
            case "if", [_, *branches]:
                network.one_of(branches, result)
            case _:  # a truth value, or a set, whose node nothing uses
                network.narrow(result, 0, 1)
        return result


def _filled(tree: Tree, leaves: Iterator[int]) -> Expression:
    return next(leaves) if tree is LEAF else (tree.operator, [_filled(child, leaves) for child in tree.children])


def _column_bounds(supports: Table | Domain) -> list[tuple[int, int]]:
    if not isinstance(supports, Table):
        return [(supports[0][0], supports[-1][1])] if supports else []
    if supports.stars is not None or not len(supports.rows):
        return []
    return list(zip(supports.rows.min(axis=0).tolist(), supports.rows.max(axis=0).tolist(), strict=True))
