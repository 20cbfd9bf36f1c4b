"""From a Problem to XCSP3-core. A global constraint stays whole if the competition allows its form."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, BinaryIO

import numpy as np

from cpbenchy.flatten import arithmetic
from cpbenchy.flatten.formulas import any_of, compare
from cpbenchy.flatten.logic import require
from cpbenchy.formats.integer_writer import IntegerWriter
from cpbenchy.formats.terms import merged_terms, tidied_clauses
from cpbenchy.formats.text import Text, digits, either, joined, listed, only, slices, words, write, write_lines
from cpbenchy.problem import FALSE, TRUE, Linear, Problem
from cpbenchy.problem import constraints as kinds
from cpbenchy.problem.domain import INFINITY, Domain, complement
from cpbenchy.problem.evaluation import are_within
from cpbenchy.problem.written import Written
from cpbenchy.support.arrays import Ints, Mask, groups, unique
from cpbenchy.support.tables import printable

_KEYWORDS = """neg abs add sub mul div mod sqr pow min max dist lt le ge gt ne eq set in notin not and or xor iff imp if
card union inter diff sdiff hull djoint subset subseq supseq supset convex PI E fdiv fmod sqrt nroot exp ln log
sin cos tan asin acos atan sinh cosh tanh others"""
_OPERATIONS = {"product": "mul", "quotient": "div", "remainder": "mod"}
_LONGEST_EXPRESSION = 4  # in terms. Solvers propagate a longer sum far better as a constraint of its own


def write_xcsp3(problem: Problem, file: BinaryIO) -> Written:
    return _Writer(problem, file).run()


class _Writer(IntegerWriter):
    taken = frozenset(
        {kinds.Clauses, kinds.LinearRows, kinds.Reified, kinds.Operation, kinds.Maximum, kinds.Element}
        | {kinds.VariableElement, kinds.DistinctCount, kinds.AllDifferent, kinds.Counts, kinds.Lex, kinds.Table}
        | {kinds.ShortTable, kinds.Automaton, kinds.Inverse, kinds.Circuit, kinds.Arcs, kinds.NoOverlap, kinds.Boxes}
        | {kinds.Cumulative, kinds.VariableCumulative}
    )
    reserved = frozenset(_KEYWORDS.split())
    counts_from_zero = True

    def begin(self) -> None:
        self.set_names(self.own, words(self.identifiers.names))
        self.emit(_line("intension", "eq(", self.names(np.array(0)), ",0)"))  # solvers need some constraint
        self.objective: Text | str = ""
        if (objective := self.problem.objective) is not None:
            tag = "maximize" if self.problem.maximize else "minimize"
            merged = objective.merged()
            variables, coefficients = merged.variables, merged.coefficients
            if merged.offset or not len(variables):  # a sum has no constant
                variables = np.append(variables, self.problem.add_variables((1,), merged.offset, merged.offset))
                coefficients = np.append(coefficients, 1)
            if (self.problem.low[variables] == self.problem.high[variables]).all():  # ACE fails on a constant objective
                variables = np.append(variables, self.problem.add_variables((1,)))
                coefficients = np.append(coefficients, 0)
            if coefficients.tolist() == [1]:
                goal = _line(tag, self.names(variables[0]))
            else:
                parts = self._list(variables), _tag("coeffs", listed(self.numbers(coefficients), " "))
                goal = joined(f'    <{tag} type="sum">', *parts, f"</{tag}>\n")
            self.objective = joined("  <objectives>\n", goal, "  </objectives>\n")

    def head(self, comments: Iterator[str]) -> None:
        file, is_alone = self.file, np.ones(self.problem.variable_count, bool)
        write_lines(file, (f"<!-- {_as_comment(line)} -->" for line in comments))
        write(file, f'<instance format="XCSP3" type="{"CSP" if self.problem.objective is None else "COP"}">\n')
        write(file, "  <variables>\n")
        for array in self.identifiers.arrays:
            cells = self.own[array.places]
            is_alone[cells] = False
            write(file, f'    <array id="{array.name}" size="{"".join(f"[{size}]" for size in array.shape)}">')
            for alike in self._with_same_domains(cells):
                domain = _spelt(self.problem.domain(cells[alike[0]]))
                if len(alike) == np.prod(array.shape):
                    write(file, f" {domain} ")
                else:
                    write(file, '<domain for="', listed(self.names(cells[alike]), " "), f'"> {domain} </domain>')
            write(file, "</array>\n")
        for index, alike in self.by_domain(np.flatnonzero(is_alone)):
            for variables in (alike[part] for part in slices(len(alike), len(self.problem.sparse_domains[index]))):
                low, high = self.problem.low[variables], self.problem.high[variables]
                ranges = joined(digits(low), only(low < high, "..", digits(high)))
                domains = _spelt(self.problem.sparse_domains[index]) if index else ranges
                write(file, '    <var id="', self.names(variables), '"> ', domains, " </var>\n")
        write(file, "  </variables>\n  <constraints>\n")

    def end(self) -> None:
        write(self.file, "  </constraints>\n", self.objective, "</instance>\n")

    def _with_same_domains(self, variables: Ints) -> Iterator[Ints]:
        """Groups of positions along the first axis."""
        columns = self.problem.sparse, self.problem.low, self.problem.high
        return groups(np.column_stack([column[variables] for column in columns]))

    # Parts of constraints

    def _variables(self, terms: Linear) -> Ints:
        """Many solvers mistreat a global constraint that has a variable twice."""
        variables = arithmetic.variables_of(self.problem, terms)
        return self.without_repeats(variables.reshape(len(terms), -1)).reshape(terms.shape)

    def _pointers(self, terms: Linear, size: int) -> Linear:
        """The terms, which must be positions in a list. Solvers expect that of the domains."""
        low, high = self.problem.bounds(terms)
        return terms if low.min() >= 0 and high.max() < size else Linear.of_variables(self.copies(terms, 0, size - 1))

    def _values(self, terms: Linear) -> Text:
        """All constants or all variables, since a list may not mix them."""
        return self.numbers(terms.offset) if terms.is_constant else self.names(self._variables(terms))

    def _list(self, variables: Ints, tag: str = "list") -> Text:
        return _tag(tag, listed(self.names(variables), " "))

    def _apart(self, *parts: Linear) -> list[Ints]:
        """Variables for each part, of which none is in two places."""
        variables = self._variables(Linear.concatenate([part.reshape(len(part), -1) for part in parts]))
        ends = np.cumsum([part.offset[0].size for part in parts])
        return [one.reshape(part.shape) for one, part in zip(np.hsplit(variables, ends), parts, strict=False)]

    def _expression(self, sums: Linear) -> Text:
        if (sums := sums.trimmed()).width > _LONGEST_EXPRESSION:
            return self.names(arithmetic.variables_of(self.problem, sums))
        sums = sums.padded(max(sums.width, 1))
        names, is_scaled = self.names(sums.variables), sums.coefficients != 1
        terms = joined(only(is_scaled, "mul("), names, only(is_scaled, ",", self.numbers(sums.coefficients), ")"))
        is_term = (sums.variables != 0) | (np.arange(sums.width) == 0)
        is_sum = (is_term.sum(axis=1) > 1) | (sums.offset != 0)
        constant = only(sums.offset != 0, ",", self.numbers(sums.offset))
        return joined(only(is_sum, "add("), listed(terms, ",", is_term), constant, only(is_sum, ")"))

    def _within(self, sums: Linear, domain: Domain) -> Text:
        if not domain:
            return self._truths(np.full(sums.shape, FALSE))
        value, tests = self._expression(Linear(sums.variables, sums.coefficients, 0 * sums.offset)), []
        is_point = len(domain) == 1 and domain[0][0] == domain[0][1]
        for first, last in () if is_point else complement(domain):
            sides = [("ne", first)] if first == last else [("lt", first), ("gt", last)]
            sides = [(relation, end) for relation, end in sides if abs(end) != INFINITY]
            parts = [joined(f"{one}(", value, ",", self.numbers(end - sums.offset), ")") for one, end in sides]
            tests.append(_applied("or", parts))
        if is_point:
            return joined("eq(", value, ",", self.numbers(domain[0][0] - sums.offset), ")")
        return _applied("and", tests or [self._truths(np.full(sums.shape, TRUE))])

    def _truths(self, literals: Ints) -> Text:
        values = np.where(literals < 0, np.uint8(ord("0")), np.uint8(ord("1")))[..., None]
        return joined("eq(", self.names(np.maximum(literals, ~literals)), ",", values, ")")

    # Expressions and sums

    def clauses(self, literals: Ints) -> None:
        literals = tidied_clauses(literals)[0] if literals.shape[1] else np.full((1, 1), FALSE)
        is_listed = literals != FALSE
        is_listed[:, 0] |= (counts := is_listed.sum(axis=1)) == 0
        tests = listed(self._truths(literals), ",", is_listed)
        self.emit(_line("intension", only(counts > 1, "or("), tests, only(counts > 1, ")")))

    def linear_rows(self, conditions: Ints, sums: Linear, domain: Domain) -> None:
        variables, coefficients = merged_terms(sums.variables, sums.coefficients)
        is_term = coefficients != 0
        is_sum = (is_term.sum(axis=1) > 1) & (bool(domain) and not conditions.shape[1])
        if not is_sum.all():
            unmet = self._truths(~conditions[~is_sum]).swapaxes(0, 1)
            self.emit(_line("intension", _applied("or", [*unmet, self._within(sums[~is_sum], domain)])))
        if is_sum.any():
            is_term, offsets = is_term[is_sum], sums.offset[is_sum]
            terms = _tag("list", listed(self.names(variables[is_sum]), " ", is_term))
            if (coefficients[is_sum][is_term] != 1).any():
                terms = joined(terms, _tag("coeffs", listed(self.numbers(coefficients[is_sum]), " ", is_term)))
            for relation, ends in _conditions(domain):
                operand = _between([self.numbers(end - offsets) for end in ends], "..")
                self.emit(_line("sum", terms, _condition(relation, operand)))

    def reified(self, result: Ints, sums: Linear, domain: Domain, relied_on: tuple[bool, ...]) -> None:
        self.emit(_line("intension", "iff(", self._truths(result), ",", self._within(sums, domain), ")"))

    def operation(self, operator: str, result: Ints, left: Linear, right: Linear) -> None:
        if operator != "product" and self.problem.bounds(right)[0].min() < 1:  # solvers fail on a divisor that can be 0
            right = Linear.of_variables(self.copies(right, 1, np.maximum(self.problem.bounds(right)[1], 1)))
        sides = [self.numbers(side.offset) if side.is_constant else self._expression(side) for side in (left, right)]
        value = _applied(_OPERATIONS[operator], sides)
        if operator != "product" and self.problem.bounds(left)[0].min() < 0:  # ACE refuses a negative dividend
            size = _applied(_OPERATIONS[operator], [joined("abs(", sides[0], ")"), sides[1]])
            value = joined("mul(if(lt(", sides[0], ",0),-1,1),", size, ")")
        self.emit(_line("intension", "eq(", self.names(result), ",", value, ")"))

    # Functions of lists

    def maximum(self, result: Ints, terms: Linear) -> None:
        results, variables = self._apart(Linear.of_variables(result), terms)
        self.emit(_line("maximum", self._list(variables), _condition("eq", self.names(results))))

    def element(self, result: Ints, position: Linear, items: Linear) -> None:
        parts = [Linear.of_variables(result), self._pointers(position, items.shape[1])]
        results, positions, *variables = self._apart(*parts, *[items] * (not items.is_constant))
        listing = self._list(variables[0]) if variables else _tag("list", listed(self.numbers(items.offset), " "))
        self.emit(_line("element", listing, _tag("index", self.names(positions)), _tag("value", self.names(results))))

    variable_element = element

    def distinct_count(self, result: Ints, terms: Linear, ignored: Linear) -> Any:
        if ignored.shape[1] > 1 or not ignored.is_constant:
            return NotImplemented
        results, variables = self._apart(Linear.of_variables(result), terms)
        exempt = _tag("except", self.numbers(ignored.offset[:, 0])) if ignored.shape[1] else ""
        return self.emit(_line("nValues", self._list(variables), exempt, _condition("eq", self.names(results))))

    # Comparing and counting

    def all_different(self, terms: Linear) -> None:
        if terms.shape[1] > 1:
            self.emit(_line("allDifferent", listed(self.names(self._variables(terms)), " ")))

    def counts(
        self, terms: Linear, weights: Ints, values: Linear, relations: tuple[str, ...], limits: tuple[Linear, ...]
    ) -> Any:
        if not values.is_constant or (np.diff(np.sort(values.offset), axis=2) == 0).any():
            return NotImplemented
        if (weights != 1).any():
            return self._bin_packing(terms, weights, values.offset, relations, limits)
        variables, members = self._variables(terms), listed(self.numbers(values.offset), " ")
        listing, most = self._list(variables), self._most_counts(variables, values.offset)
        if not most.all():  # ACE refuses values that no variable has, and limits that no count can reach
            return NotImplemented
        are_values = values.shape[1] > values.shape[2] == 1 and np.diff(np.sort(values.offset[..., 0])).all()
        if are_values and relations == ("eq",) and self.problem.bounds(limits[0])[1].min() >= 0:
            occurs = _tag("occurs", listed(self._values(limits[0]), " "))
            return self.emit(_line("cardinality", listing, _tag("values", listed(members, " ")), occurs))
        if are_values and relations == ("ge", "le") and limits[0].is_constant and limits[1].is_constant:
            ends = np.maximum(limits[0].offset, 0), np.minimum(limits[1].offset, most)
            if (ends[0] > ends[1]).any():
                return NotImplemented
            occurs = _tag("occurs", listed(_between([self.numbers(end) for end in ends], ".."), " "))
            return self.emit(_line("cardinality", listing, _tag("values", listed(members, " ")), occurs))
        for relation, limit in zip(relations, limits, strict=True):
            lowest, highest = int(relation in ("lt", "ne")), most - (relation in ("gt", "ne"))
            if limit.is_constant and ((limit.offset < lowest) | (limit.offset > highest)).any():
                return NotImplemented
        for relation, limit in zip(relations, limits, strict=True):
            condition = _condition(relation, self._values(limit))
            for part in slices(values.shape[1], terms.offset.size):
                self.emit(_line("count", listing[:, None], _tag("values", members[:, part]), condition[:, part]))
        return None

    def _most_counts(self, variables: Ints, values: Ints) -> Ints:
        """For each constraint and set of values, how many of its variables can take one of them."""
        most = np.zeros(values.shape[:2], np.int64)
        for alike in self._with_same_domains(variables.ravel()):
            rows, repeats = np.unique(alike // variables.shape[1], return_counts=True)
            domain = self.problem.domain(variables.flat[alike[0]])
            most[rows] += repeats[:, None] * are_within(values[rows], domain).any(axis=2)
        return most

    def _bin_packing(
        self, items: Linear, sizes: Ints, bins: Ints, relations: tuple[str, ...], limits: tuple[Linear, ...]
    ) -> Any:
        (low, high), count = self.problem.bounds(items), bins.shape[1]
        is_packing = bins.shape[2] == 1 and (bins[..., 0] == np.arange(count)).all() and sizes.min() > 0
        if not (is_packing and low.min() >= 0 and high.max() < count and relations in (("le",), ("eq",))):
            return NotImplemented
        require(self.problem, compare(limits[0], "ge", 0))  # also for the bins that stay empty
        amounts = _tag("limits" if relations == ("le",) else "loads", listed(self._values(limits[0]), " "))
        weights = _tag("sizes", listed(self.numbers(sizes), " "))
        return self.emit(_line("binPacking", self._list(self._variables(items)), weights, amounts))

    def lex(self, first: Linear, second: Linear, is_strict: bool) -> Any:
        if first.shape[1] < 2:
            return NotImplemented
        lists = map(self._list, self._apart(first, second))
        return self.emit(_line("lex", *lists, _tag("operator", "lt" if is_strict else "le")))

    # Tuples and words

    def table(self, variables: Ints, tuples: Ints, allowed: bool) -> None:
        self.short_table(Linear.of_variables(variables), tuples, np.zeros(tuples.shape, bool), allowed)

    def short_table(self, terms: Linear, tuples: Ints, stars: Mask, allowed: bool) -> Any:
        if not len(tuples) or stars.all(axis=1).any():
            return require(self.problem, np.full(int(allowed != bool(len(tuples))), FALSE))
        if stars.any() and not allowed:  # ACE takes `*` only in supports
            return NotImplemented
        variables = self._variables(terms)
        if allowed and not self._have_supports(variables, tuples, stars):  # the official parser fails on such a table
            return require(self.problem, np.array([FALSE]))
        tag, star = "supports" if allowed else "conflicts", int(tuples.max()) + 1
        tuples = unique(np.where(stars, np.int64(star), tuples) if stars.any() else tuples)  # sorted, as XCSP3 wants
        self.emit("    <group><extension>", _parameters(tuples.shape[1]), f"<{tag}> ")
        for rows in (tuples[part].astype(np.int64) for part in slices(*tuples.shape)):
            cells = listed(either(rows == star, "*", self.numbers(rows)) if stars.any() else self.numbers(rows), ",")
            self.emit(*(("(", cells, ")") if tuples.shape[1] > 1 else (cells, " ")))
        self.emit(f" </{tag}></extension>\n")
        return self._end_group(variables)

    def _have_supports(self, scopes: Ints, tuples: Ints, stars: Mask) -> bool:
        """Whether each scope has a tuple that lies within its domains."""
        for alike in self._with_same_domains(scopes):
            domains = map(self.problem.domain, scopes[alike[0]])
            fits = np.column_stack(list(map(are_within, tuples.T, domains)))
            if not (fits | stars).all(axis=1).any():
                return False
        return True

    def automaton(self, variables: Ints, transitions: Ints, finals: Ints) -> None:
        finals = finals[np.isin(finals, transitions[:, 2])]
        if not (len(finals) and (transitions[:, 0] == 0).any()):  # solvers know a state only from a transition
            return require(self.problem, np.array([FALSE]))
        self.emit("    <group><regular>", _parameters(variables.shape[1]), "<transitions> ")
        for sources, values, targets in (transitions[part].T for part in slices(len(transitions))):
            self.emit("(q", digits(sources), ",", self.numbers(values), ",q", digits(targets), ")")
        self.emit(" </transitions><start> q0 </start>", _tag("final", listed(joined("q", digits(finals)), " ")))
        self.emit("</regular>\n")
        self._end_group(self.without_repeats(variables))

    def _end_group(self, scopes: Ints) -> None:
        self.emit("      ", self._list(scopes, "args"), "\n")
        self.emit("    </group>\n")

    # Pointers

    def inverse(self, first: Linear, second: Linear) -> Any:
        if not 1 < first.shape[1] <= second.shape[1]:
            return NotImplemented
        second = self._pointers(second, first.shape[1]) if first.shape == second.shape else second
        return self.emit(
            _line("channel", *map(self._list, self._apart(self._pointers(first, second.shape[1]), second)))
        )

    def circuit(self, successors: Linear) -> None:
        """XCSP3 needs a cycle. Two more nodes form it when all others are their own successor."""
        count, size = successors.shape
        spare = self.problem.add_variables((count, 2), size, size + 1)
        variables = np.hstack([self._variables(self._pointers(successors, size)), spare])
        self.emit(_line("circuit", listed(self.names(variables), " ")))

    # Tasks and boxes

    def no_overlap(self, dimensions: tuple[kinds.Intervals, ...], present: Ints) -> None:
        if present.shape[1] < 2:
            return
        if (present != TRUE).any():  # noOverlap should ignore a task of length 0, but in ACE only cumulative does
            (tasks,) = dimensions
            ones = Linear.of(np.ones(present.shape, np.int64))
            return self._cumulative(tasks.starts, self._unless_absent(tasks.sizes, present), ones, ones[:, 0])
        starts, sizes = (Linear.concatenate([one[part][..., None] for one in dimensions]) for part in (0, 1))
        origins = self._variables(starts)
        parts = [listed(text, ",") for text in (self.names(origins), self._values(sizes))]
        lists = [listed(joined("(", part, ")")) if len(dimensions) > 1 else listed(part, " ") for part in parts]
        self.emit(_line("noOverlap", _tag("origins", lists[0]), _tag("lengths", lists[1])))

    def boxes(self, dimensions: tuple[kinds.Intervals, ...], present: Ints) -> Any:
        is_solid = all(self.problem.bounds(one.sizes)[0].min(initial=1) > 0 for one in dimensions)
        return self.no_overlap(dimensions, present) if is_solid and (present == TRUE).all() else NotImplemented

    def cumulative(self, tasks: kinds.Intervals, demands: Linear, capacity: Linear, present: Ints) -> None:
        self._cumulative(tasks.starts, tasks.sizes, self._unless_absent(demands, present), capacity)

    variable_cumulative = cumulative

    def _cumulative(self, starts: Linear, sizes: Linear, demands: Linear, capacity: Linear) -> None:
        can_load = (self.problem.bounds(sizes)[1] > 0) & (self.problem.bounds(demands)[1] > 0)
        if (is_alone := can_load.sum(axis=1) < 2).any():  # ACE refuses a single task, which only has to fit
            fits = compare(demands[is_alone], "le", capacity[is_alone][:, None])
            require(self.problem, any_of(compare(sizes[is_alone], "le", 0), fits))
            starts, sizes, demands, capacity = (part[~is_alone] for part in (starts, sizes, demands, capacity))
        if not len(starts):
            return
        amounts = {"lengths": sizes, "heights": demands}
        lists = [_tag(tag, listed(self._values(terms), " ")) for tag, terms in amounts.items()]
        earliest = self.problem.bounds(starts)[0].min(axis=1, initial=0)  # ACE refuses a negative start
        origins = self._list(self._variables(starts - earliest[:, None]), "origins")
        self.emit(_line("cumulative", origins, *lists, _condition("le", self._values(capacity))))

    def _unless_absent(self, amounts: Linear, present: Ints) -> Linear:
        if (present == TRUE).all():
            return amounts
        return arithmetic.product(self.problem, amounts, Linear.of_literals(present).broadcast_to(amounts.shape))


def _tag(name: str, *content: Text | str) -> Text:
    return joined(f"<{name}> ", *content, f" </{name}>")


def _line(name: str, *content: Text | str) -> Text:
    return joined(f"    <{name}> ", *content, f" </{name}>\n")


def _between(parts: list[Text], separator: str) -> Text:
    return joined(*(piece for part in parts for piece in (separator, part)))[..., len(separator) :]


def _applied(operator: str, operands: list[Text]) -> Text:
    return joined(f"{operator}(", _between(operands, ","), ")") if len(operands) > 1 else operands[0]


def _condition(relation: str, operand: Text) -> Text:
    return _tag("condition", f"({relation},", operand, ")")


def _conditions(domain: Domain) -> Iterator[tuple[str, tuple[int, ...]]]:
    """Relations that together say that a value is in the domain, each with a number or the ends of a range."""
    low, high = domain[0][0], domain[-1][1]
    if low == high:
        yield "eq", (low,)
    elif low != -INFINITY and high != INFINITY:
        yield "in", (low, high)
    elif low != -INFINITY or high != INFINITY:
        yield ("ge", (low,)) if high == INFINITY else ("le", (high,))
    for (_, below), (above, _) in pairwise(domain):
        yield ("ne", (below + 1,)) if below + 2 == above else ("notin", (below + 1, above - 1))


def _parameters(count: int) -> Text:
    return _tag("list", listed(joined("%", digits(np.arange(count))), " "))


def _spelt(domain: Domain) -> str:
    return " ".join(f"{low}..{high}" if low < high else str(low) for low, high in domain)


def _as_comment(line: str) -> str:
    """XML allows neither `--` nor the last two characters of Unicode's first plane in a comment."""
    return re.sub("-(?=-)|[\ufffe\uffff]", lambda match: "- " if match[0] == "-" else "?", printable(line))
