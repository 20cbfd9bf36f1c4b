"""A Problem as CP-SAT's model proto.

The proto's Python interface costs microseconds for each field. Its text format is parsed in C++, and one `%`
writes thousands of constraints, so a template is filled from columns of numbers instead.
"""

from collections.abc import Iterable
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from ortools.sat.python.cp_model_helper import CpModelProto

from cpbenchy.engines.cpsat.kinds import KINDS
from cpbenchy.engines.cpsat.strategies import Strategies, Strategy, nearest
from cpbenchy.flatten.lowering import lowered
from cpbenchy.problem import TRUE, Linear, Problem
from cpbenchy.problem import constraints as kinds
from cpbenchy.problem.domain import INFINITY, Domain
from cpbenchy.support.arrays import Ints, distinct, side_by_side

_NUMBERS_AT_ONCE = 20_000  # keeps the text small, and the GIL free for a stop
_VARIABLES_AT_ONCE = 500
_LONG_ROW = 40
_OPERATIONS = {"product": "int_prod", "quotient": "int_div", "remainder": "int_mod"}
_OPEN_ENDS = {-INFINITY: str(-(2**63)), INFINITY: str(2**63 - 1)}


class Text(NamedTuple):
    """A template, and for each constraint the row of numbers that fills it."""

    template: str
    numbers: Ints


def _text(*pieces: str | Text) -> Text:
    template = "".join(piece if isinstance(piece, str) else piece.template for piece in pieces)
    return Text(template, side_by_side(*(piece.numbers for piece in pieces if isinstance(piece, Text))))


def _repeated(field: str, numbers: Ints) -> Text:
    """A list of numbers. If all constraints have the same, it is written into the template once."""
    if not numbers.shape[1]:
        return Text("", numbers)
    if len(numbers) > 1 and (numbers[0] == numbers[-1]).all() and (numbers == numbers[0]).all():
        return Text(_list(field, list(map(str, numbers[0].tolist()))), numbers[:, :0])
    return Text(_list(field, ["%d"] * numbers.shape[1]), numbers)


def _list(field: str, items: list[str]) -> str:
    return f"{field}:{items[0]} " if len(items) == 1 else f"{field}:[{','.join(items)}]"  # the parser pays per token


def _expressions(field: str, linear: Linear) -> Text:
    """One field for each expression along the second axis, if there is one."""
    linear = linear.reshape(len(linear), -1).trimmed()
    template, columns = "", []
    if linear.width:
        plain = (linear.coefficients == 1).all()
        template = _list("vars", ["%d"] * linear.width) + _list("coeffs", ["1" if plain else "%d"] * linear.width)
        columns = [linear.variables] if plain else [linear.variables, linear.coefficients]
    if not columns or linear.offset.any():
        template += "offset:%d"
        columns.append(linear.offset[..., None])
    return Text(f"{field}{{{template}}}" * linear.shape[1], side_by_side(*columns).reshape(len(linear), -1))


def _shifted(domain: Domain, offsets: Ints) -> Text:
    """The domain, less each row's offset."""
    ends = list(chain.from_iterable(domain))
    closed = np.array([end for end in ends if end not in _OPEN_ENDS], np.int64)
    template = f"domain:[{','.join(_OPEN_ENDS.get(end, '%d') for end in ends)}]"
    return Text(template, closed - offsets[:, None])


def build_proto(problem: Problem, hint: Ints | None = None, fixed_search: Strategies | None = None) -> Any:
    """For a fixed search the proto may get more variables, and the hint only bounds the objective."""
    proto = _Writer(*(fixed_search.encode() if fixed_search else (problem, list(map(nearest, problem.search))))).proto
    if hint is not None:
        if not fixed_search:
            _fill(proto.solution_hint, vars=np.arange(len(hint)), values=hint)
        if (objective := problem.objective) is not None:  # from this bound, presolve tightens the domains
            worst = (int(objective.value(hint)) - int(objective.offset)) * (-1 if problem.maximize else 1)
            proto.objective.domain.extend([-INFINITY, worst])
    return proto


class _Writer:
    def __init__(self, problem: Problem, strategies: list[Strategy]) -> None:
        self.proto, problem = CpModelProto(), lowered(problem, KINDS)
        self._variables(problem)
        for constraint in problem.constraints:
            self._constraints(constraint)
        for variables, which, value in strategies:
            choice = f"variable_selection_strategy:{which} domain_reduction_strategy:{value}"
            self._merge(f"search_strategy{{variables:{variables.tolist()} {choice}}}")
        if problem.objective is not None:
            self._objective(problem.objective, -1 if problem.maximize else 1)

    def _merge(self, text: str) -> None:
        if not self.proto.merge_text_format(text):
            raise RuntimeError(f"CP-SAT cannot parse {text[:200]}")

    def _add(self, *pieces: str | Text) -> None:
        template, numbers = _text("constraints{", *pieces, "}")
        step = _NUMBERS_AT_ONCE // (numbers.shape[1] + len(template) // 20 + 1) + 1
        for start in range(0, len(numbers), step):
            rows = numbers[start : start + step]
            self._merge((template * len(rows)) % tuple(rows.ravel().tolist()))

    def _variables(self, problem: Problem) -> None:
        keys = np.stack([problem.low, problem.high, problem.sparse], axis=1)
        firsts, ranks = distinct(keys)
        domains: Iterable[Domain] = (problem.sparse_domains[s] or ((lo, hi),) for lo, hi, s in keys[firsts].tolist())
        texts = [f"variables{{domain:{list(chain.from_iterable(domain))}}}" for domain in domains]
        # Most variables come in long runs with one domain, and copying is 15 times quicker than parsing.
        last, block = ranks[:0], CpModelProto()
        for start in range(0, len(ranks), _VARIABLES_AT_ONCE):
            if not np.array_equal(last, last := ranks[start : start + _VARIABLES_AT_ONCE]):
                block.parse_text_format("".join(map(texts.__getitem__, last.tolist())))
            self.proto.merge_from(block)

    def _objective(self, objective: Linear, sign: int) -> None:
        # The offset is left out: CP-SAT keeps it as a double, and the true value is recomputed anyway.
        objective = objective.merged()
        _fill(self.proto.objective, vars=objective.variables, coeffs=sign * objective.coefficients)

    def _constraints(self, constraint: kinds.Constraint) -> None:
        match constraint:
            case kinds.Clauses(literals):
                self._add("bool_or{", _repeated("literals", literals), "}")
            case kinds.Implications(conditions, literals):
                self._add(
                    _repeated("enforcement_literal", conditions), "bool_and{", _repeated("literals", literals), "}"
                )
            case kinds.LinearRows(conditions, sums, domain) if sums.width >= _LONG_ROW:
                enforced = _repeated("enforcement_literal", conditions)
                for row, message in enumerate(self._add_bare("linear", enforced, _shifted(domain, sums.offset))):
                    _fill(message, vars=sums.variables[row], coeffs=sums.coefficients[row])
            case kinds.LinearRows(conditions, sums, domain):
                terms = _repeated("vars", sums.variables), _repeated("coeffs", sums.coefficients)
                enforced = _repeated("enforcement_literal", conditions)
                self._add(enforced, "linear{", *terms, _shifted(domain, sums.offset), "}")
            case kinds.Soft():
                self._constraints(constraint.relaxed())
            case kinds.Operation(operator, result, left, right):
                operands = _expressions("exprs", left), _expressions("exprs", right)
                self._add(
                    _OPERATIONS[operator] + "{", _expressions("target", Linear.of_variables(result)), *operands, "}"
                )
            case kinds.Maximum(result, terms):
                self._add(
                    "lin_max{", _expressions("target", Linear.of_variables(result)), _expressions("exprs", terms), "}"
                )
            case kinds.Element(result, index, items):
                target = _expressions("linear_target", Linear.of_variables(result))
                self._add("element{", _expressions("linear_index", index), target, _expressions("exprs", items), "}")
            case kinds.AllDifferent(terms):
                self._add("all_diff{", _expressions("exprs", terms), "}")
            case kinds.Table(variables, tuples, allowed):
                self._copies("table", variables, {"values": tuples}, f"negated:{not allowed}")
            case kinds.Automaton(variables, transitions, finals):
                names = ("transition_tail", "transition_label", "transition_head", "final_states")
                self._copies("automaton", variables, dict(zip(names, (*transitions.T, finals), strict=True)))
            case kinds.Arcs(literals, tails, heads):
                for row in literals:
                    _fill(self.proto.constraints.add().circuit, literals=row, tails=tails, heads=heads)
            case kinds.NoOverlap((tasks,), present):
                self._add("no_overlap{", _repeated("intervals", self._intervals(tasks, present)), "}")
            case kinds.NoOverlap((across, up)):
                x, y = self._intervals(across), self._intervals(up)
                self._add("no_overlap_2d{", _repeated("x_intervals", x), _repeated("y_intervals", y), "}")
            case kinds.Cumulative(tasks, demands, capacity, present):
                loads = _repeated("intervals", self._intervals(tasks, present)), _expressions("demands", demands)
                self._add("cumulative{", _expressions("capacity", capacity), *loads, "}")
            case _:
                raise TypeError(f"no CP-SAT form for {type(constraint).__name__}")

    def _intervals(self, tasks: kinds.Intervals, present: Ints | None = None) -> Ints:
        first = len(self.proto.constraints)
        fields = map(_expressions, ("start", "size", "end"), (part.reshape(-1) for part in tasks))
        always = present is None or (present == TRUE).all()
        enforced = "" if present is None or always else _repeated("enforcement_literal", present.reshape(-1, 1))
        self._add(enforced, "interval{", *fields, "}")
        return first + np.arange(tasks.starts.offset.size).reshape(tasks.starts.shape)

    def _copies(self, kind: str, scopes: Ints, shared: dict[str, Ints], settings: str = "") -> None:
        """Constraints that share their data. All but the smallest data are copied in C++, not written again."""
        scope = _expressions("exprs", Linear.of_variables(scopes))
        if sum(numbers.size for numbers in shared.values()) <= 24:
            data = "".join(f"{field}:{numbers.ravel().tolist()}" for field, numbers in shared.items())
            return self._add(kind + "{", scope, data, settings, "}")
        messages = self._add_bare(kind, "", scope, settings)
        data = type(messages[0])() if len(messages) > 1 else messages[0]
        _fill(data, **shared)
        for message in messages if len(messages) > 1 else ():
            message.merge_from(data)

    def _add_bare(self, kind: str, enforcement: str | Text, *fields: str | Text) -> list[Any]:
        """Add constraints without their long lists, and return their messages."""
        constraints = self.proto.constraints
        first = len(constraints)
        self._add(enforcement, kind + "{", *fields, "}")
        return [getattr(constraints[index], kind) for index in range(first, len(constraints))]


def _fill(message: Any, **fields: Ints) -> None:
    """A long list is quicker through the Python interface, which takes it in one call."""
    for field, numbers in fields.items():
        flat, target = numbers.ravel(), getattr(message, field)
        for start in range(0, len(flat), _NUMBERS_AT_ONCE):
            target.extend(flat[start : start + _NUMBERS_AT_ONCE].tolist())
