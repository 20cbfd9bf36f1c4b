"""Tighter bounds for variables that are plain `var int` or very wide, and assumed ones where none follow."""

from contextlib import suppress
from typing import Any, NamedTuple

from cpbenchy.flatten.tightening import OPEN, Bounds, Network, Range
from cpbenchy.formats.minizinc.reader import Model, Variable, size_of, variables_in
from cpbenchy.problem.domain import clipped

ASSUMED = 2**30  # the product of two such values still fits in an engine's integers
_ASSUMED_FOR_LARGE = 2**50  # for a power, and where the constraints give a bound that is too large
_WIDE, _TOO_WIDE = 2**31, 2**60
_FEW_CONSTRAINTS = 5000


class Assumptions(NamedTuple):
    """What a search within the assumed bounds cannot show. See the fields of `Problem` with these names."""

    unprovable: set[str]
    best_outside: int | None = None


def tighten(model: Model, everything: bool = False) -> Assumptions:
    """Set the variables' domains. To save time, a large model by default uses only the constraints on wide ones."""
    wide = {one for one in model.variables if not one.domain or max(-one.domain[0][0], one.domain[-1][1]) > _WIDE}
    if not (wide or everything):
        return Assumptions(set())
    relations, everything = _Relations(), everything or len(model.constraints) <= _FEW_CONSTRAINTS
    for name, arguments, _ in model.constraints:
        if everything or not wide.isdisjoint(variables_in(arguments)):
            with suppress(TypeError, ValueError, AttributeError):  # the translation will say what is wrong with it
                relations.add(name, arguments)
    for variable in model.variables:
        if variable.domain is None:
            relations.node(variable)
    relations.network.tighten()
    network, assumptions = _assume(model, relations)
    for variable in model.variables:
        if variable.kind == "int" and (node := relations.nodes.get(variable)) is not None:
            declared = ((-OPEN, OPEN),) if variable.domain is None else variable.domain
            variable.domain = clipped(declared, *network.bounds[node]) if network.is_feasible else ()
    return assumptions


def _assume(model: Model, relations: "_Relations") -> tuple[Network, Assumptions]:
    """Close the ends that are open or too far out."""
    goal = relations.nodes.get(model.objective) if type(model.objective) is Variable else None
    unbounded = [node for one, node in relations.nodes.items() if type(one) is Variable and one.domain is None]
    # Cutting off the worst solutions loses no optimum, and often bounds all other variables.
    stages = [[(goal, model.goal == "minimize")] if goal is not None and goal in unbounded else []]
    for nodes in [one for one in unbounded if one in relations.powers], unbounded:
        stages.append([(node, is_upper) for node in nodes for is_upper in (False, True)])
    network, cuts = relations.network, list[Range]()
    for ends in stages if network.is_feasible else ():
        if new := [cut for node, is_upper in ends if (cut := _cut(network, node, is_upper, node in relations.powers))]:
            network, cuts = network.supposing(new), cuts + new
    if not cuts:
        return network, Assumptions(set())
    sign = -1 if model.goal == "maximize" else 1
    best = None if goal is None else _best_outside(relations.network, cuts, goal, network.bounds[goal], sign)
    return network, Assumptions({"unsat", "optimal"}, best)


def _cut(network: Network, node: int, is_upper: bool, is_power: bool) -> Range | None:
    low, high = network.bounds[node]
    reach = _ASSUMED_FOR_LARGE if is_power or (high if is_upper else -low) < OPEN else ASSUMED
    if is_upper:
        return (node, -OPEN, max(low, 0) + reach) if high > _TOO_WIDE else None
    return (node, min(high, 0) - reach, OPEN) if low < -_TOO_WIDE else None


def _best_outside(network: Network, cuts: list[Range], goal: int, within: Bounds, sign: int) -> int | None:
    """A bound on the objective of the solutions that the cuts lose. A cost is the objective times `sign`."""

    def loses_none(most_cost: int) -> bool:
        better = network.supposing([(goal, -OPEN, most_cost) if sign > 0 else (goal, -most_cost, OPEN)])
        bounds = better.bounds
        return not better.is_feasible or all(low <= bounds[x][0] and bounds[x][1] <= high for x, low, high in cuts)

    least, most = sorted(sign * end for end in within)
    if loses_none(most):
        return sign * (most + 1)
    if len(network.bounds) > _FEW_CONSTRAINTS or not loses_none(least):
        return None
    while least + 1 < most:
        middle = (least + most) // 2
        least, most = (middle, most) if loses_none(middle) else (least, middle)
    return sign * most


class _Relations:
    """What the constraints say about bounds."""

    def __init__(self) -> None:
        self.network = Network()
        self.nodes: dict[Variable | int, int] = {}
        self.powers: set[int] = set()

    def node(self, term: Any) -> int:
        if term not in self.nodes:
            domain = term.domain if type(term) is Variable else ((int(term), int(term)),)
            self.nodes[term] = self.network.add(domain[0][0], domain[-1][1]) if domain else self.network.add()
        return self.nodes[term]

    def add(self, name: str, arguments: list[Any]) -> None:
        network, node = self.network, self.node
        match name, arguments:
            case "int_lin_eq" | "int_lin_le" | "bool_lin_eq" | "bool_lin_le", [weights, terms, total]:
                nodes = [*map(node, terms), node(total)]
                network.linear([*map(int, weights), -1], nodes, 0 if name.endswith("eq") else -OPEN, 0)
            case "int_eq" | "bool2int", [a, b]:
                self.add("int_lin_eq", [[1, -1], [a, b], 0])
            case "int_le" | "int_lt", [a, b]:
                self.add("int_lin_le", [[1, -1], [a, b], -(name == "int_lt")])
            case "int_ge" | "int_gt", [a, b]:
                self.add(name.replace("g", "l"), [b, a])
            case "int_plus", [a, b, total]:
                self.add("int_lin_eq", [[1, 1], [a, b], total])
            case "int_times", [a, b, result]:
                network.product(node(a), node(b), node(result))
            case "int_div", [a, b, result]:
                network.division(node(a), node(b), node(result), network.add())
            case "int_mod", [a, b, result]:
                network.division(node(a), node(b), network.add(), node(result))
            case "int_pow" | "int_pow_fixed", [a, b, result]:
                network.power(node(a), node(b), node(result))
                self.powers.add(node(result))
            case "int_abs", [a, result]:
                network.absolute(node(a), node(result))
            case ("int_max" | "int_min", [*items, result]) | (
                "array_int_maximum" | "array_int_minimum",
                [result, items],
            ):
                network.extremum([*map(node, items)], node(result), is_maximum="max" in name)
            case "array_int_element" | "array_var_int_element", [index, items, result]:
                network.one_of([*map(node, items)], node(result))
                self._within([index], 1, len(items))
            case "array_bool_element" | "array_var_bool_element" | "array_set_element" | "array_var_set_element", [
                index,
                items,
                _,
            ]:
                self._within([index], 1, len(items))
            case "set_in", [a, values] if values.domain:
                self._within([a], values.domain[0][0], values.domain[-1][1])
            case "set_card", [values, size]:
                self._within([size], 0, size_of(values.domain))
            case "cpbenchy_table_int", [scope, cells]:
                for place, x in enumerate(scope):
                    self._within([x], min(column := cells[place :: len(scope)]), max(column))
            case "cpbenchy_regular", [word, symbols, *_]:
                self._within(word, 1, symbols)
            case "cpbenchy_circuit" | "cpbenchy_subcircuit", [successors, first]:
                self._within(successors, first, first + len(successors) - 1)
            case "cpbenchy_inverse", [f, f_first, g, g_first]:
                self._within(f, g_first, g_first + len(g) - 1)
                self._within(g, f_first, f_first + len(f) - 1)
            case "fzn_count_eq" | "cpbenchy_count_eq", [items, _, count]:
                self._within([count], 0, len(items))
            case "fzn_nvalue" | "fzn_among" | "cpbenchy_nvalue" | "cpbenchy_among", [count, items, *_]:
                self._within([count], 0, len(items))
            case "fzn_global_cardinality" | "fzn_global_cardinality_closed" | "cpbenchy_global_cardinality", [
                items,
                _,
                counts,
            ]:
                self._within(counts, 0, len(items))
            case "cpbenchy_bin_packing_load", [loads, _, weights, _]:
                self._within(loads, sum(min(one, 0) for one in weights), sum(max(one, 0) for one in weights))
            case "cpbenchy_maximum_arg" | "cpbenchy_minimum_arg", [items, index, first]:
                self._within([index], first, first + len(items) - 1)

    def _within(self, terms: list[Any], low: int, high: int) -> None:
        for term in terms:
            self.network.narrow(self.node(term), low, high)
