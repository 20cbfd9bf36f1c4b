"""Laying out a Problem in the solver's memory, many records at a time."""

import numpy as np

from cpbenchy.engines.domains import memory as at
from cpbenchy.engines.domains.recasting import Recast
from cpbenchy.problem import Linear, Problem
from cpbenchy.problem import constraints as kinds
from cpbenchy.problem.domain import INFINITY, Domain, complement
from cpbenchy.problem.fields import count_of
from cpbenchy.support.arrays import Ints, groups, side_by_side, spans, starts_of
from cpbenchy.support.errors import Unsupported

_OPERATIONS = {"product": at.PRODUCT, "quotient": at.QUOTIENT, "remainder": at.REMAINDER}
_WIDEST_BITS, _WIDEST_MEASURED_BITS, _MOST_BITS = 1 << 16, 1 << 21, 1 << 29
_MANY_WATCHERS = 24
_MOST_WORDS = 1 << 28
_LEAST_TRAIL = 1 << 24  # only the part that is used takes memory


def address_of(variables: Ints) -> Ints:
    return at.VARIABLES + variables * at.VARIABLE_WIDTH


def _literals(literals: Ints) -> tuple[Ints, Ints]:
    """Their variables, and the values that make them true."""
    return np.where(literals < 0, ~literals, literals), (literals >= 0).astype(np.int64)


def _event_for(width: int, domain: Domain) -> int:
    """What has to happen to a term of a sum before there is anything to deduce."""
    if width <= 3 and _is_one_value(domain):
        return at.ON_CHANGE
    return at.ON_FIXING if width < at.LONG_SUM and _is_one_value(complement(domain)) else at.ON_BOUNDS


def _is_one_value(domain: Domain) -> bool:
    return len(domain) == 1 and domain[0][0] == domain[0][1]


def _columns(*values: Ints | int) -> Ints:
    return np.stack(np.broadcast_arrays(*map(np.atleast_1d, values)), axis=-1)


class Loader:
    def __init__(self, original: Problem, measured: Ints | None = None) -> None:
        """The search goes by the holes of the `measured` variables, so those get bits even if they are wide."""
        recast = Recast(original)
        self.problem, self.objective = recast.problem, recast.objective
        self.blocks: list[Ints] = []
        self.end = int(address_of(np.array(self.problem.variable_count)))
        self.propagators: list[Ints] = [np.zeros(0, np.int64)]
        self.watchers: list[Ints] = [np.zeros((0, 4), np.int64)]  # variable, event, propagator, coefficient
        self.records = np.zeros((self.problem.variable_count, at.VARIABLE_WIDTH), np.int64)
        self.scratch = 1024
        self._add_domains(measured)
        for place, constraint in enumerate(self.problem.constraints):
            if isinstance(constraint, kinds.Arcs):
                self._add_arcs(constraint, recast.cycle_lengths[place])
            elif count_of(constraint):
                self._add(constraint)
        self._add_relays()
        self.m = self._assemble(original.own_variables(), recast.cost)

    def _append(self, block: Ints) -> int:
        self.blocks.append(block.ravel())
        self.end += block.size
        if self.end > _MOST_WORDS:
            raise Unsupported("an instance of this size with the engine domains")
        return self.end - block.size

    def _add_domains(self, measured: Ints | None) -> None:
        problem, records = self.problem, self.records
        low, high = problem.low, problem.high
        records[:, at.LOW] = records[:, at.ORIGIN] = low
        records[:, at.HIGH], records[:, at.SIZE] = high, high - low + 1
        widest = np.full(len(low), _WIDEST_BITS)
        if measured is not None:
            widest[measured] = _WIDEST_MEASURED_BITS
        has_bits = (high - low >= 2) & (high - low < widest)
        has_bits &= ((high - low + 64) * has_bits).cumsum() < _MOST_BITS
        counts = ((high - low) // 64 + 1) * has_bits
        words, starts = np.full(counts.sum(), -1), starts_of(counts)
        records[has_bits, at.BITS] = self._append(words) + starts[has_bits]
        holed = problem.sparse.nonzero()[0]
        for alike in groups(2 * problem.sparse[holed] + has_bits[holed]):
            variables = holed[alike]
            firsts, lasts = np.array(problem.domain(variables[0])).T
            if has_bits[variables[0]]:
                bits = np.zeros(64 * counts[variables[0]], bool)
                bits[spans(firsts - firsts[0], lasts - firsts + 1)] = True
                places = starts[variables, None] + np.arange(counts[variables[0]])
                words[places], records[variables, at.SIZE] = (
                    np.packbits(bits, bitorder="little").view("<i8"),
                    bits.sum(),
                )
            else:  # one sum for each keeps its bounds out of the holes
                nothing = np.zeros((len(variables), 0), np.int64)
                self._add_sums(kinds.LinearRows(nothing, Linear.of_variables(variables), problem.domain(variables[0])))

    def _post(self, kind: int, scopes: Ints, data: Ints, events: Ints | int, running: Ints | int = 0) -> None:
        """`running` are the coefficients of a sum that is kept up to date."""
        count, arity = scopes.shape
        is_costly = kind in (at.TABLE, at.CONFLICTS) or arity >= at.LONG_SUM
        queue = at.COSTLY_QUEUE if is_costly else at.CHEAP_QUEUE
        if count:
            records = side_by_side(np.array([[kind, 1, 0, queue, arity]]), address_of(scopes), data)
            self.propagators.append(self._append(records) + records.shape[1] * np.arange(count))
            watchers = _columns(scopes, events, self.propagators[-1][:, None], running).reshape(-1, 4)
            self.watchers.append(watchers[self.records[watchers[:, 0], at.SIZE] > 1])

    def _add(self, constraint: kinds.Constraint) -> None:
        nothing = np.zeros((1, 0), np.int64)
        match constraint:
            case kinds.Clauses(literals):
                self._post(at.CLAUSE, *_literals(literals), at.ON_FIXING)
            case kinds.LinearRows():
                if not self._add_members(constraint):
                    self._add_sums(constraint)
            case kinds.Operation(operator, result, left, right):
                scopes = side_by_side(result[:, None], left.variables, right.variables)
                self._post(_OPERATIONS[operator], scopes, nothing, at.ON_CHANGE)
            case kinds.Maximum(result, terms):
                event = at.ON_CHANGE if terms.shape[1] <= 2 else at.ON_BOUNDS
                self._post(at.MAXIMUM, side_by_side(result[:, None], terms.variables[..., 0]), nothing, event)
            case kinds.AllDifferent(terms):
                self._post(at.ALL_DIFFERENT, terms.variables[..., 0], _columns(0), at.ON_FIXING)
            case kinds.Table(variables, tuples, False):
                start = self._append(tuples.astype(np.int64))
                self._post(at.CONFLICTS, variables, _columns(start, self.end), at.ON_FIXING)
            case kinds.Table(variables, tuples):
                self._add_tables(variables, tuples.astype(np.int64))
            case kinds.Cumulative(tasks, demands, capacity, present):
                presence, wanted = _literals(present)
                scopes = _columns(*(part.variables[..., 0] for part in tasks), presence).reshape(len(present), -1)
                data = _columns(demands.offset, wanted, 0, 0).reshape(len(present), -1)
                self._post(at.CUMULATIVE, side_by_side(capacity.variables, scopes), data, at.ON_BOUNDS)
            case _:
                raise Unsupported(f"{type(constraint).__name__} with the engine domains")

    def _add_members(self, rows: kinds.LinearRows) -> bool:
        """If the rows are of that form."""
        conditions, sums, domain = rows
        is_inside = len(domain) == 1
        ranges = domain if is_inside else complement(domain)
        if sums.width != 1 or conditions.shape[1] != 1 or len(ranges) != 1 or (np.abs(sums.coefficients) != 1).any():
            return False
        ends = np.sort((np.array(ranges).clip(-INFINITY, INFINITY) - sums.offset[:, None]) * sums.coefficients, axis=1)
        condition, wanted = _literals(conditions)
        events = np.array([at.ON_BOUNDS if INFINITY in np.abs(ranges) else at.ON_CHANGE, at.ON_FIXING])
        data = side_by_side(wanted, ends, _columns(int(is_inside)))
        self._post(at.MEMBER, side_by_side(sums.variables, condition), data, events)
        return True

    def _add_sums(self, rows: kinds.LinearRows) -> None:
        conditions, sums, domain = rows
        start, (condition, wanted) = self._append(np.array(domain, np.int64)), _literals(conditions)
        widths = np.abs(sums.coefficients) * (self.problem.high - self.problem.low)[sums.variables]
        order = np.argsort(-widths, axis=1, kind="stable")
        variables, coefficients, widths = (
            np.take_along_axis(part, order, 1) for part in (sums.variables, sums.coefficients, widths)
        )
        fields = _columns(*self.problem.bounds(sums), sums.width, sums.offset, start, self.end)
        events = np.repeat([_event_for(sums.width, domain), at.ON_FIXING], [sums.width, conditions.shape[1]])
        running = side_by_side(coefficients * (sums.width >= at.LONG_SUM), conditions * 0)
        data = side_by_side(fields, coefficients, wanted, widths)
        self._post(at.SUM, side_by_side(variables, condition), data, events, running)
        self.scratch = max(self.scratch, 2 * sums.width)

    def _add_tables(self, scopes: Ints, tuples: Ints) -> None:
        (count, arity), words = tuples.shape, len(tuples) // 64 + 1
        entries = [np.zeros((0, at.ENTRY_WIDTH), np.int64)] * arity
        for column, values in enumerate(tuples.T if count else ()):
            rows = np.argsort(values, kind="stable")
            is_new_value = np.append(True, np.diff(values[rows]) != 0)
            firsts = (is_new_value | np.append(True, np.diff(rows >> 6) != 0)).nonzero()[0]
            start = self._append(_columns(rows[firsts] >> 6, np.bitwise_or.reduceat(1 << (rows & 63), firsts)))
            starts = start + 2 * is_new_value[firsts].nonzero()[0]
            entries[column] = _columns(values[rows][is_new_value], starts, np.append(starts[1:], self.end), starts)
        limits = self._append(np.concatenate(entries)) + np.cumsum([0, *(column.size for column in entries)])
        live = np.append(np.full(words - 1, -1), (1 << count % 64) - 1)
        data = np.concatenate([np.zeros(arity, np.int64), limits, [words], live])
        self._post(at.TABLE, scopes, data[None], at.ON_CHANGE)
        self.scratch = max(self.scratch, words)

    def _add_arcs(self, circuit: kinds.Arcs, length: int) -> None:
        order = np.argsort(circuit.tails, kind="stable")
        tails, heads, literals = circuit.tails[order], circuit.heads[order], circuit.literals[0, order]
        degrees = np.bincount(tails, minlength=heads.max(initial=0) + 1)
        nodes = self.end + at.NODE_WIDTH * np.arange(len(degrees))
        arcs = nodes[-1] + at.NODE_WIDTH + (at.SCOPE + 5) * np.append(0, degrees.cumsum())
        self._append(_columns(nodes, 1, arcs[:-1], arcs[1:]))
        variables, wanted = _literals(literals)
        data = _columns(wanted, nodes[tails], nodes[heads], address_of(np.array(length)))
        self._post(at.ARC, variables[:, None], data, at.ON_FIXING)

    def _add_relays(self) -> None:
        """Or else a variable that loses its values one by one would take quadratic time."""
        watchers = np.concatenate(self.watchers)
        is_of_changes = (watchers[:, 1] == at.ON_CHANGE) & (watchers[:, 3] == 0)
        counts = np.bincount(watchers[is_of_changes, 0], minlength=len(self.records))
        is_busy = counts >= _MANY_WATCHERS
        is_relayed, busy = is_of_changes & is_busy[watchers[:, 0]], is_busy.nonzero()[0]
        relayed, self.watchers = watchers[is_relayed], [watchers[~is_relayed]]
        starts = self._append(relayed[np.argsort(relayed[:, 0], kind="stable"), 2]) + starts_of(counts[busy])
        self._post(at.RELAY, busy[:, None], _columns(starts, starts + counts[busy]), at.ON_CHANGE)

    def _assemble(self, own: Ints, cost: int) -> Ints:
        records, header = self.records, np.zeros(at.VARIABLES, np.int64)
        watchers = np.concatenate(self.watchers)
        keys = 3 * watchers[:, 0] + watchers[:, 1] - at.ON_FIXING
        counts = np.bincount(keys, minlength=3 * len(records))
        starts = self._append(watchers[np.argsort(keys, kind="stable"), 2:]) + 2 * np.append(0, counts.cumsum())
        records[:, at.ON_FIXING : at.WATCHERS_END] = starts[:-1].reshape(-1, 3)
        records[:, at.WATCHERS_END] = starts[3::3]
        records[:, at.WEIGHT], records[:, at.PHASE] = 16, -INFINITY
        records[own, at.IS_OWN] = 1
        records[self.objective.variables, at.DIRECTION] = -np.sign(self.objective.coefficients)

        own, others = (address_of((records[:, at.IS_OWN] == flag).nonzero()[0]) for flag in (1, 0))
        header[at.ORDER] = header[at.FIRST_OPEN] = self._append(own)
        header[at.ORDER_OTHERS], header[at.ORDER_END] = self._append(others), self.end
        propagators = np.concatenate(self.propagators)
        header[at.QUEUE_LENGTH] = length = 1 << len(propagators).bit_length()
        ring = np.pad(propagators, (0, length - len(propagators)))
        header[at.CHEAP_QUEUE] = self._append(np.append([0, len(propagators)], ring))
        header[at.COSTLY_QUEUE] = self.end
        header[at.SCRATCH] = self.end + at.RING + length
        header[at.DECISIONS] = header[at.SCRATCH] + self.scratch
        header[at.DECISIONS_END] = header[at.DECISIONS] + at.DECISION_WIDTH * (2 * len(records) + 1000)
        header[at.TRAIL] = header[at.TRAIL_TOP] = header[at.DECISIONS_END]
        header[at.OPEN_COUNT] = (records[:, at.IS_OWN] * (records[:, at.SIZE] > 1)).sum()
        header[at.COST] = address_of(np.array(cost))
        m = np.zeros(header[at.TRAIL] + max(_LEAST_TRAIL, 4 * self.end), np.int64)
        np.concatenate([header, records.ravel(), *self.blocks], out=m[: self.end])
        self.blocks.clear()
        self.watchers.clear()
        return m
