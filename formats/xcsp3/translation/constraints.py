"""The meaning of each XCSP3 constraint, and of objectives."""

import re

import numpy as np

from cpbenchy.flatten import arithmetic, comparison, connection, counting, scheduling, tables
from cpbenchy.flatten.formulas import (
    Formula,
    Within,
    all_along,
    all_of,
    any_along,
    any_of,
    between,
    compare,
    equal,
    implies,
    member,
)
from cpbenchy.flatten.logic import indicators, literals, require
from cpbenchy.formats.xcsp3.instance import STAR, Batch, Condition, Ranges, Table, kinds
from cpbenchy.formats.xcsp3.translation.bounds import WEIGHTED
from cpbenchy.formats.xcsp3.translation.expressions import Expressions
from cpbenchy.problem import FALSE, Linear
from cpbenchy.problem.domain import INFINITY
from cpbenchy.support.arrays import Ints, groups
from cpbenchy.support.errors import Unsupported

_MAX_LISTED_VALUES = 1_000_000


class Constraints:
    """One method per constraint, named after its tag. Each translates the whole batch."""

    def __init__(self, batch: Batch, expressions: Expressions) -> None:
        self.batch, self.expressions, self.problem = batch, expressions, expressions.problem

    def translate(self) -> None:
        getattr(self, re.sub("[A-Z]", lambda capital: "_" + capital[0].lower(), self.batch.name))()

    # Parts

    def _terms(self, tag: str = "list") -> Linear:
        return self.expressions.values(self.batch[tag])

    def _optional(self, tag: str) -> Linear | None:
        return self._terms(tag) if tag in self.batch else None

    def _lists(self) -> Linear:
        return self.expressions.values(np.stack(self.batch.all("list"), axis=1))

    def _ranges(self, ranges: Ranges) -> tuple[Linear, Linear]:
        low = self.expressions.values(ranges.low)
        return low, low if ranges.high is ranges.low else self.expressions.values(ranges.high)

    def _constants(self, value: Linear, tag: str) -> Ints:
        if not value.is_constant:
            raise Unsupported(f"variables in <{tag}> of <{self.batch.name}>")
        return value.offset

    def _start(self, nth: int = 0) -> int:
        return self.batch.start_index(nth)

    def _weighted(self, tag: str) -> Linear:
        terms = self._terms()
        limit = self.expressions.largest_product if self.batch.name in WEIGHTED else INFINITY
        return arithmetic.product(self.problem, terms, self._terms(tag), limit) if tag in self.batch else terms

    def _meets(self, value: Linear, condition: Condition | None = None) -> Formula:
        """Where the value meets the condition. Its first axis counts the constraints, and it may have more."""
        if condition is None and "value" in self.batch:
            condition = Condition("eq", Ranges(self.batch["value"], self.batch["value"]))
        operator, operand = condition or self.batch["condition"]
        low, high = (end[:, *[None] * (len(value.shape) - 1), :] for end in self._ranges(operand))
        if operator not in ("in", "notin"):
            return compare(value, operator, low[..., 0])
        inside = member(value, low, None if operand.high is operand.low else high)
        return inside if operator == "in" else ~inside

    def _limit_counts(self, terms: Linear, sets: Linear, condition: Condition, weights: Linear | None = None) -> None:
        """For each set of values, the count or the total weight of the terms that take one meets the condition."""
        operator, operand = condition
        low, high = self._ranges(operand)
        if operator == "notin" or low.shape[1] != 1:
            return self._require(self._meets(counting.total_weights(self.problem, terms, sets, weights), condition))
        limits = {"ge": low, "le": high} if operator == "in" else {operator: low}
        counting.limit_counts(self.problem, terms, sets, limits, weights)

    def _require(self, formula: Formula) -> None:
        require(self.problem, formula)

    # Generic and language-based constraints

    def intension(self) -> None:
        self.expressions.require(self.batch["function"][:, 0])

    def extension(self) -> None:
        allowed = "supports" in self.batch
        tuples = self.batch["supports" if allowed else "conflicts"]
        if isinstance(tuples, Table):
            tables.table(self.problem, self._terms(), tuples.rows, tuples.stars, allowed)
        else:
            inside = Within(self._terms(), tuples)
            self._require(inside if allowed else ~inside)

    def regular(self) -> None:
        """Also serves <mdd>, whose root opens its first transition, and where every full path counts."""
        written = self.batch["transitions"]
        start = self.batch["start"] if "start" in self.batch else [state for state, _, _ in written[:1]]
        states = dict.fromkeys([*start, *(state for source, _, target in written for state in (source, target))])
        numbers = {state: number for number, state in enumerate(states)}
        transitions = np.array([(numbers[a], value, numbers[b]) for a, value, b in written], np.int64).reshape(-1, 3)
        finals = numbers.keys() & self.batch["final"] if "final" in self.batch else states
        tables.regular(self.problem, self._terms(), transitions, np.array(sorted(numbers[s] for s in finals), np.int64))

    mdd = regular

    def stretch(self) -> None:
        """A run that starts lasts for its least width, and no window beyond its greatest width is all one run."""
        if "patterns" in self.batch:
            raise Unsupported("<patterns> in <stretch>, on which the specification and the official checker disagree")
        if (np.diff(np.sort(self._constants(self._terms("values"), "values"))) == 0).any():
            raise Unsupported("a value that is listed twice in <stretch>")
        length = self.batch["list"].shape[1]
        takes = literals(self.problem, equal(self._terms()[:, None, :], self._terms("values")[..., None]))
        self._require(any_along(takes.swapaxes(1, 2)))
        takes = takes.reshape(-1, length)
        widths = np.stack(
            [self._constants(end, "widths").ravel() for end in self._ranges(self.batch["widths"])], axis=1
        )
        for rows in groups(widths := widths.clip(0, length + 1)):
            least, most = widths[rows[0]].tolist()
            padded = np.pad(takes[rows], ((0, 0), (1, length + 1)), constant_values=FALSE)
            positions = 1 + np.arange(length)[:, None]
            begins = all_of(takes[rows], ~padded[:, :length])
            self._require(implies(begins, all_along(padded[:, positions + np.arange(least)])))
            self._require(any_along(~padded[:, positions + np.arange(most + 1)]))

    def clause(self) -> None:
        self._require(any_along(equal(self.expressions.check_boolean(self._terms()), 1)))

    def instantiation(self) -> None:
        given = kinds(self.batch["values"]) != STAR
        self._require(equal(self._terms()[given], self.expressions.values(self.batch["values"][given])))

    # Comparison

    def all_different(self) -> None:
        exempt = self._optional("except")
        if len(self.batch.all("list")) > 1:
            return comparison.different_lists(self.problem, self._lists(), exempt)
        rows = self._terms("matrix") if "matrix" in self.batch else self._terms()[:, None]
        for terms in [rows, rows.transposed()] if "matrix" in self.batch else [rows]:
            if exempt is None:
                comparison.all_different(self.problem, terms)
            else:
                comparison.all_different_except(self.problem, terms, exempt[:, None])

    def all_equal(self) -> None:
        if "except" in self.batch:
            self._require(equal(counting.distinct_count(self.problem, self._terms(), self._terms("except")), 1))
        elif len(self.batch.all("list")) > 1:
            self._require(comparison.all_equal(self._lists().transposed()))
        else:
            self._require(comparison.all_equal(self._terms()))

    def ordered(self) -> None:
        terms, lengths = self._terms(), self._optional("lengths")
        earlier = terms[:, :-1] if lengths is None else terms[:, :-1] + lengths
        self._require(compare(earlier, self.batch["operator"], terms[:, 1:]))

    def lex(self) -> None:
        rows = self._terms("matrix") if "matrix" in self.batch else self._lists()
        for lists in [rows, rows.transposed()] if "matrix" in self.batch else [rows]:
            comparison.lex_ordered(self.problem, lists, self.batch["operator"])

    def precedence(self) -> None:
        terms, covered = self._terms(), self.batch.attributes.get("covered", "false")
        if "values" in self.batch:
            covered = self.batch.attribute("values", "covered", covered)
            return comparison.precedence(self.problem, terms, self._terms("values"), covered == "true")
        for row in range(len(terms)):
            values = self._values_of(terms[row])[: terms.shape[1] + 1]  # each item can bring only one new value
            self._require(compare(terms[row], "le", values[-1]))
            comparison.precedence(self.problem, terms[row], Linear.of(values), covered == "true")

    def _values_of(self, terms: Linear) -> Ints:
        values = arithmetic.possible_values(self.problem, terms, _MAX_LISTED_VALUES)
        if values is None:
            raise Unsupported(f"<{self.batch.name}> over more than {_MAX_LISTED_VALUES:,} values")
        return values

    # Counting and summing

    def sum(self) -> None:
        self._require(self._meets(self._weighted("coeffs").sum()))

    def count(self) -> None:
        self._limit_counts(self._terms(), self._terms("values")[:, None], self.batch["condition"])

    def n_values(self) -> None:
        operator, operand = self.batch["condition"]
        if operator in ("gt", "ge", "ne") and "except" not in self.batch:
            bound = self.expressions.values(operand.low)
            if bound.is_constant and (bound.offset == (2 if operator == "ge" else 1)).all():
                return comparison.not_all_equal(self.problem, self._terms())
        self._require(self._meets(counting.distinct_count(self.problem, self._terms(), self._optional("except"))))

    def cardinality(self) -> None:
        terms, values = self._terms(), self._terms("values")
        low, high = self._ranges(self.batch["occurs"])
        limits = {"eq": low} if high is low else {"ge": low, "le": high}
        counting.limit_counts(self.problem, terms, values[..., None], limits)
        if self.batch.attribute("values", "closed", "false") == "true":
            self._require(member(terms, values[:, None]))

    # Connection

    def maximum(self) -> None:
        """Also serves <minimum>."""
        terms = self._terms()
        extremum = self._extremum(terms)
        if "condition" in self.batch:
            self._require(self._meets(extremum))
        if "index" in self.batch:
            self._point_at(equal(terms, extremum[:, None]))

    minimum = maximum

    def maximum_arg(self) -> None:
        """Also serves <minimumArg>."""
        terms = self._terms()
        extreme = literals(self.problem, equal(terms, self._extremum(terms)[:, None]))
        candidates = connection.ranked(self.problem, extreme, self.batch.attributes.get("rank", "any"))
        positions = Linear.of(np.arange(terms.shape[1])).broadcast_to(terms.shape)
        self._require(any_along(all_of(candidates, self._meets(positions))))

    minimum_arg = maximum_arg

    def _extremum(self, terms: Linear) -> Linear:
        return (arithmetic.maximum if self.batch.name.startswith("max") else arithmetic.minimum)(self.problem, terms)

    def _point_at(self, fits: Formula) -> None:
        rank = self.batch.attribute("index", "rank", "any")
        candidates = connection.ranked(self.problem, literals(self.problem, fits), rank)
        connection.points_at(self.problem, self._terms("index")[:, 0] - self._start(), candidates)

    def element(self) -> None:
        if "reifiedBy" in self.batch:
            truth = self.expressions.check_boolean(self._terms("reifiedBy"))[:, 0]
            return self._require(equal(truth, indicators(self.problem, any_along(self._meets(self._terms())))))
        if "index" not in self.batch:
            return self._require(any_along(self._meets(self._terms())))
        rank = self.batch.attribute("index", "rank", "any")
        if "matrix" in self.batch:
            if rank != "any":
                raise Unsupported("rank in an <element> on a matrix")
            starts = [int(self.batch.attribute("matrix", name, "0")) for name in ("startRowIndex", "startColIndex")]
            index = self._terms("index") - np.array(starts)
            item = connection.matrix_element(self.problem, self._terms("matrix"), index[:, 0], index[:, 1])
        elif rank == "any":
            item = connection.element(self.problem, self._terms(), self._terms("index")[:, 0] - self._start())
        else:
            return self._point_at(self._meets(self._terms()))
        self._require(self._meets(item))

    def channel(self) -> None:
        first = self._terms()
        if "value" in self.batch:
            chosen = equal(self._terms("value") - self._start(), np.arange(first.shape[1]))
            self._require(between(self._terms("value") - self._start(), 0, first.shape[1] - 1))
            self._require(equal(indicators(self.problem, chosen), indicators(self.problem, equal(first, 1))))
        elif len(self.batch.all("list")) == 1:
            connection.channel(self.problem, first - self._start(), first - self._start())
        else:
            second = self.expressions.values(self.batch.all("list")[1])
            connection.channel(self.problem, first - self._start(1), second - self._start(0))

    def circuit(self) -> None:
        successors = self._terms() - self._start()
        connection.circuit(self.problem, successors)
        if "size" in self.batch:
            on_circuit = indicators(self.problem, ~equal(successors, np.arange(successors.shape[1])))
            self._require(equal(on_circuit.sum(), self._terms("size")[:, 0]))

    # Packing and scheduling

    def no_overlap(self) -> None:
        origins, lengths = (self._terms(tag) for tag in ("origins", "lengths"))
        if len(origins.shape) == 2:
            origins, lengths = origins[..., None], lengths[..., None]
        scheduling.check_sizes(self.problem, lengths)
        scheduling.no_overlap(self.problem, origins, lengths, self.batch.attributes.get("zeroIgnored") != "false")

    def cumulative(self) -> None:
        origins, lengths, heights = (self._terms(tag) for tag in ("origins", "lengths", "heights"))
        if "ends" in self.batch:
            self._require(equal(origins + lengths, self._terms("ends")))
        operator, operand = self.batch["condition"]
        if operator in ("le", "lt"):
            capacity = self.expressions.values(operand.low)[:, 0] - int(operator == "lt")
            scheduling.cumulative(self.problem, origins, lengths, heights, capacity)
        else:
            self._require(self._meets(scheduling.loads(self.problem, origins, lengths, heights)))

    def bin_packing(self) -> None:
        items, sizes = self._terms(), self._terms("sizes")
        if "conditions" in self.batch:
            for number, condition in enumerate(self.batch.all("conditions")):
                self._limit_counts(items, Linear.of(np.array([[number]])), condition, sizes)
        elif "condition" not in self.batch:
            relation, bounds = ("le", self._terms("limits")) if "limits" in self.batch else ("eq", self._terms("loads"))
            bins = Linear.of(np.arange(bounds.shape[1])[:, None])
            counting.limit_counts(self.problem, items, bins, {relation: bounds}, sizes)
        elif (values := arithmetic.few_values(self.problem, items)) is None:  # for the bin of each item instead
            self._limit_counts(items, items[..., None], self.batch["condition"], sizes)
        # The condition is for the bins in use. An empty bin meets an upper limit anyway if any other does.
        elif self.batch["condition"].operator in ("le", "lt") and (self.problem.bounds(sizes)[0] >= 0).all():
            self._limit_counts(items, Linear.of(values[:, None]), self.batch["condition"], sizes)
        else:
            fits = self._meets(counting.occurrences(self.problem, items, Linear.of(values), sizes))
            self._require(any_of(all_along(~equal(items[:, None, :], values[:, None])), fits))

    def knapsack(self) -> None:
        for tag, condition in zip(("weights", "profits"), self.batch.all("condition"), strict=True):
            self._require(self._meets(self._weighted(tag).sum(), condition))

    def flow(self) -> None:
        flows, balances = self._terms(), self._terms("balance")
        for row, arcs in enumerate(self._constants(self._terms("arcs"), "arcs")):
            nodes = arcs - arcs.min()
            if nodes.max() >= balances.shape[1]:
                raise Unsupported("<flow> with a node that has no balance")
            for node in range(balances.shape[1]):
                leaving, entering = (flows[row][ends == node].sum() for ends in nodes.T)
                self._require(equal(leaving - entering, balances[row, node]))
        if "weights" in self.batch:
            self._require(self._meets(self._weighted("weights").sum()))

    # Objectives

    def minimize(self) -> None:
        """Also serves <maximize>."""
        problem, kind = self.problem, self.batch.attributes.get("type", "expression")
        is_plain = kind == "expression" and "coeffs" not in self.batch
        terms = self.expressions.value(self.batch["list"][0])[None] if is_plain else self._weighted("coeffs")
        match kind:
            case "minimum":
                value = arithmetic.minimum(problem, terms)
            case "maximum":
                value = arithmetic.maximum(problem, terms)
            case "nValues":
                value = counting.distinct_count(problem, terms)
            case "product":
                value = terms[:, 0]
                for position in range(1, terms.shape[1]):
                    value = arithmetic.product(problem, value, terms[:, position], self.expressions.largest_product)
            case _:
                value = terms.sum()
        problem.bounds(value)  # refuses an objective that could overflow
        problem.objective, problem.maximize = value[0], self.batch.name == "maximize"

    maximize = minimize
