"""From a Problem to FlatZinc with only the standard builtins, since solvers agree on the name of no global constraint.

Every variable has a name as an integer and one as a Boolean. Those that are used are declared, and tied by `bool2int`.
"""

import math
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np

from cpbenchy.flatten import arithmetic, connection
from cpbenchy.flatten.formulas import Formula, Within, all_of, any_of, between, compare, equal
from cpbenchy.flatten.logic import indicators, literals, require
from cpbenchy.formats.integer_writer import IntegerWriter
from cpbenchy.formats.minizinc.reserved import RESERVED
from cpbenchy.formats.notes import write_comments
from cpbenchy.formats.text import Text, digits, either, joined, listed, only, slices, words, write
from cpbenchy.problem import FALSE, TRUE, Linear, Problem
from cpbenchy.problem import constraints as kinds
from cpbenchy.problem.domain import INFINITY, Domain, complement
from cpbenchy.problem.written import Written
from cpbenchy.support.arrays import Ints, as_rows, side_by_side
from cpbenchy.support.errors import Unsupported

MAX_PARTS = 20_000_000  # of the decomposition of one global constraint
_OPERATIONS = {"product": "int_times", "quotient": "int_div", "remainder": "int_mod"}


def write_flatzinc(problem: Problem, file: BinaryIO) -> Written:
    return _Writer(problem, file).run()


class _Writer(IntegerWriter):
    taken = frozenset(
        {kinds.Clauses, kinds.LinearRows, kinds.Reified, kinds.Conjunction, kinds.Operation, kinds.Maximum}
        | {kinds.Element, kinds.VariableElement, kinds.AllDifferent, kinds.Table, kinds.Circuit, kinds.Arcs}
        | {kinds.Cumulative}
    )
    reserved = RESERVED
    counts_from_zero = False

    def begin(self) -> None:
        problem, identifiers = self.problem, self.identifiers
        self.uses = np.zeros((2, 0), bool)  # as an integer, and as a Boolean
        self.constant_arrays: dict[bytes, str] = {}
        is_alone = np.ones(len(self.own), bool)
        for array in identifiers.arrays:
            is_alone[array.places] = False
        self.shown, names = (
            self.own[is_alone],
            [identifiers.names[place] for place in np.flatnonzero(is_alone).tolist()],
        )
        self.goal = "satisfy"
        if problem.objective is not None:
            self.shown = np.append(
                self.shown, self.copies(problem.objective[None], *problem.bounds(problem.objective[None]))
            )
            names.append(identifiers.new("objective"))
            self.goal = f"{'maximize' if problem.maximize else 'minimize'} {names[-1]}"
        self.set_names(np.append(self.shown, 0), words([*names, "0"]))
        # FlatZinc lists each value of a domain with holes, so a large one becomes a range and constraints.
        self.as_ranges = {0}
        for index, variables in self.by_domain(np.flatnonzero(problem.sparse)):
            domain = problem.sparse_domains[index]
            if sum(high - low for low, high in domain) > 100 * len(domain):
                self.as_ranges.add(index)
                problem.add(kinds.LinearRows(variables[:, None][:, :0], Linear.of_variables(variables), domain))

    def head(self, comments: Iterator[str]) -> None:
        problem, file, prefix = self.problem, self.file, self.identifiers.prefix
        write_comments(file, "%", comments)
        gapped = (array.name for array in self.identifiers.arrays if len(array.places) < math.prod(array.shape))
        write_comments(file, "%", (f"In {name}, a cell that has no variable holds 0." for name in gapped))
        for values, name in self.constant_arrays.items():
            items = digits(np.frombuffer(values, np.int64))
            write(file, f"array [1..{len(items)}] of int: {name} = [", listed(items, ","), "];\n")
        self._use(0, np.append(self.own, self.shown))
        is_integer, is_boolean = self.uses[:, : problem.variable_count]
        is_integer |= is_boolean & (problem.low == problem.high)
        is_integer[0] = is_boolean[0] = False
        is_shown, is_own = (np.bincount(one, minlength=len(is_integer)) > 0 for one in (self.shown, self.own))
        for index, alike in self.by_domain(np.flatnonzero(is_integer)):
            for variables in (alike[part] for part in slices(len(alike), len(problem.sparse_domains[index]))):
                is_introduced = ~(is_own[variables] | is_shown[variables])
                role = joined(only(is_shown[variables], " :: output_var"), only(is_introduced, " :: var_is_introduced"))
                write(file, "var ", self._domains(index, variables), ": ", self.names(variables), role, ";\n")
        booleans = np.flatnonzero(is_boolean)
        for part in slices(len(booleans)):
            write(file, f"var bool: {prefix}b", digits(booleans[part]), " :: var_is_introduced;\n")
        for name, places, indices, first, shape in self.identifiers.arrays:
            cells = np.zeros(shape, np.int64)
            cells[tuple((indices - first).T)] = self.own[places]
            ranges = ",".join(f"{low}..{low + size - 1}" for low, size in zip(first.tolist(), shape, strict=True))
            start = f"array [1..{cells.size}] of var int: {name} :: output_array([{ranges}]) = ["
            write(file, start, listed(self.names(cells.ravel()), ","), "];\n")
        tied = np.flatnonzero(is_integer & is_boolean)
        for part in slices(len(tied)):
            write(file, f"constraint bool2int({prefix}b", digits(tied[part]), ",", self.names(tied[part]), ");\n")

    def _domains(self, index: int, variables: Ints) -> Text | str:
        if index in self.as_ranges:
            return joined(digits(self.problem.low[variables]), "..", digits(self.problem.high[variables]))
        values = (value for low, high in self.problem.sparse_domains[index] for value in range(low, high + 1))
        return f"{{{','.join(map(str, values))}}}"

    def end(self) -> None:
        write(self.file, f"solve {self.goal};\n")

    # Arguments

    def _use(self, way: int, variables: Ints) -> None:
        if (missing := self.problem.variable_count - self.uses.shape[1]) > 0:
            self.uses = np.pad(self.uses, ((0, 0), (0, missing + self.uses.shape[1])))
        self.uses[way, variables] = True

    def _integers(self, variables: Ints) -> Text:
        self._use(0, variables)
        return self.names(variables)

    def _booleans(self, variables: Ints) -> Text:
        self._use(1, variables)
        names = joined(f"{self.identifiers.prefix}b", digits(variables))
        return names if variables.all() else either(variables != 0, names, "false")

    def _values(self, terms: Linear) -> Text:
        """A variable or a constant for each term."""
        is_constant, variables = ~terms.variables.any(axis=-1), np.zeros(terms.shape, np.int64)
        variables[~is_constant] = arithmetic.variables_of(self.problem, terms[~is_constant])
        return either(np.asarray(is_constant), self.numbers(terms.offset * is_constant), self._integers(variables))

    def _constant_array(self, values: Ints) -> str:
        """The name of an array that is declared once."""
        self.largest = max(self.largest, int(values.max()), -int(values.min()))
        name = f"{self.identifiers.prefix}a{len(self.constant_arrays)}"
        return self.constant_arrays.setdefault(values.astype(np.int64).tobytes(), name)

    def _call(self, predicate: str, first: Text, *others: Text | str) -> None:
        self.emit(f"constraint {predicate}(", first, *(part for other in others for part in (",", other)), ");\n")

    # Builtins

    def clauses(self, rows: Ints) -> None:
        rows = rows[(rows != TRUE).all(axis=1)]
        names = self._booleans(np.maximum(rows, ~rows))
        self._call("bool_clause", _array(names, rows > 0), _array(names, rows < 0))

    def conjunction(self, result: Ints, conjuncts: Ints, relied_on: tuple[bool, ...]) -> Any:
        if (conjuncts < 0).any():
            return NotImplemented
        return self._call("array_bool_and", _array(self._booleans(conjuncts)), self._booleans(result))

    def linear_rows(self, conditions: Ints, sums: Linear, domain: Domain) -> None:
        if conditions.shape[1]:
            holds = literals(self.problem, Within(sums, domain))
            self.problem.add(kinds.Clauses(side_by_side(~conditions, holds[:, None])))
        elif not self._compare(sums, domain):
            require(self.problem, _gap_by_gap(sums, domain))

    def reified(self, result: Ints, sums: Linear, domain: Domain, relied_on: tuple[bool, ...]) -> None:
        if not self._compare(sums, domain, self._booleans(result)):
            self.problem.add(kinds.Conjunction(result, literals(self.problem, _gap_by_gap(sums, domain))[:, None]))

    def _compare(self, sums: Linear, domain: Domain, *truth: Text) -> bool:
        """Returns False, and writes nothing, if no single builtin stands for this domain."""
        match domain:
            case [(low, high)] if low == high:
                relation, bound = "eq", low
            case [(low, high)] if (low == -INFINITY) != (high == INFINITY):
                relation, sums, bound = ("le", sums, high) if low == -INFINITY else ("le", -sums, -low)
            case [(low, below), (above, high)] if (low, below + 2, high) == (-INFINITY, above, INFINITY):
                relation, bound = "ne", below + 1
            case _:
                return False
        sums, suffix = sums.trimmed().padded(max(sums.trimmed().width, 1)), "_reif" * len(truth)
        variables, bounds = self._integers(sums.variables), self.numbers(bound - sums.offset)
        if sums.width == 1 and (sums.coefficients == 1).all():  # solvers propagate this on the whole domain
            self._call(f"int_{relation}{suffix}", variables[:, 0], bounds, *truth)
        else:
            is_term = (sums.variables != 0) | (np.arange(sums.width) == 0)
            coefficients = _array(self.numbers(sums.coefficients), is_term)
            self._call(f"int_lin_{relation}{suffix}", coefficients, _array(variables, is_term), bounds, *truth)
        return True

    def operation(self, operator: str, result: Ints, left: Linear, right: Linear) -> None:
        if operator != "product":
            require(self.problem, compare(right, "gt", 0))
        self._call(_OPERATIONS[operator], self._values(left), self._values(right), self._integers(result))

    def maximum(self, result: Ints, terms: Linear) -> None:
        while (half := terms.shape[1] // 2) and terms.shape[1] > 2:
            larger = arithmetic.maximum(self.problem, terms[:, : 2 * half].reshape(len(terms), half, 2))
            terms = Linear.concatenate([larger, terms[:, 2 * half :]])
        self._call("int_max", self._values(terms[:, 0]), self._values(terms[:, -1]), self._integers(result))

    def element(self, result: Ints, position: Linear, items: Linear) -> None:
        arrays = words([self._constant_array(row) for row in items.offset])
        self._call("array_int_element", self._values(position + 1), arrays, self._integers(result))

    def variable_element(self, result: Ints, position: Linear, items: Linear) -> None:
        arguments = self._values(position + 1), _array(self._values(items)), self._integers(result)
        self._call("array_var_int_element", *arguments)

    # Global constraints

    def all_different(self, terms: Linear) -> None:
        _check_size("an all-different constraint", terms.shape[1] ** 2 // 2)
        values = self._values(terms)
        for first in range(terms.shape[1] - 1):
            self._call("int_ne", values[:, first, None], values[:, first + 1 :])

    def table(self, variables: Ints, tuples: Ints, allowed: bool) -> None:
        if not len(tuples):
            require(self.problem, np.full(int(allowed), FALSE))
        elif allowed:
            chosen = self._integers(self.problem.add_variables((len(variables),), 1, len(tuples)))
            for column, values in zip(variables.T, tuples.T, strict=True):
                self._call("array_int_element", chosen, self._constant_array(values), self._integers(column))
        else:
            for part in slices(len(variables), tuples.size):
                takes = literals(
                    self.problem, equal(Linear.of_variables(variables[part, None]), tuples.astype(np.int64))
                )
                self.clauses(as_rows(~takes))

    def circuit(self, successors: Linear) -> None:
        """Ranks rise along a cycle until it comes to the root. So each cycle has the root, and there is one."""
        problem, (count, size) = self.problem, successors.shape
        _check_size("a circuit", size**2)
        nodes, roots = np.arange(size), Linear.of_variables(problem.add_variables((count, 1), 0, size - 1))
        ranks = Linear.of_variables(problem.add_variables((count, size), 0, size - 1))
        next_ranks = connection.element(problem, ranks[:, None].broadcast_to((count, size, size)), successors)
        is_loop = literals(problem, equal(successors, nodes))
        problem.add(kinds.AllDifferent(successors))
        require(problem, between(successors, 0, size - 1))
        require(problem, any_of(is_loop, equal(successors, roots), equal(next_ranks, ranks + 1)))
        require(problem, equal(ranks, 0), when=literals(problem, any_of(is_loop, equal(roots, nodes))))

    def cumulative(self, tasks: kinds.Intervals, demands: Linear, capacity: Linear, present: Ints) -> None:
        """The load is greatest at the start of some task."""
        _check_size("a cumulative constraint", 3 * present.shape[1] ** 2)
        for row in range(len(present)):
            is_relevant = (demands.offset[row] != 0) & (present[row] != FALSE)
            starts, ends = tasks.starts[row][is_relevant], tasks.ends[row][is_relevant]
            has_begun, goes_on = compare(starts, "le", starts[:, None]), compare(ends, "gt", starts[:, None])
            if len(starts):
                runs = indicators(self.problem, all_of(present[row, is_relevant], has_begun, goes_on))
                require(self.problem, compare((runs * demands.offset[row, is_relevant]).sum(), "le", capacity[row]))


def _array(items: Text, where: Any = None) -> Text:
    return joined("[", listed(items, ",", where), "]")


def _gap_by_gap(sums: Linear, domain: Domain) -> Formula:
    """That the sums lie in the domain, in terms of domains for which there are builtins."""
    parts: list[Formula] = [np.full(sums.shape, TRUE)]
    for first, last in complement(domain):
        sides = [Within(sums, (side,)) for side in complement(((first, last),))]
        parts.append(
            Within(sums, complement(((first, last),))) if first == last else any_of(np.full(sums.shape, FALSE), *sides)
        )
    return all_of(*parts)


def _check_size(what: str, parts: int) -> None:
    if parts > MAX_PARTS:
        raise Unsupported(f"{what} that would become more than {MAX_PARTS:,} FlatZinc builtins")
