"""Standard globals in a FlatZinc file that was compiled for another solver, in terms of the predicates that we know."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

from cpbenchy.formats.minizinc.other_globals import OTHER_CONSTRAINTS, OTHER_RELATIONS
from cpbenchy.formats.minizinc.predicates import CONSTRAINTS
from cpbenchy.formats.minizinc.reader import Model, Set, Variable
from cpbenchy.support.errors import FormatError, InstanceError, Unsupported

Call = tuple[str, list[Any]]

# Before MiniZinc 2.3 the globals had no `fzn_` in front, and some had these names.
_OLDER_NAMES = {
    "all_different": "all_different_int",
    "alldifferent": "all_different_int",
    "all_different_except_0": "alldifferent_except_0",
    "count": "count_eq",
    "lex_lesseq": "lex_lesseq_int",
    "lex_less": "lex_less_int",
}
_KNOWN = {*CONSTRAINTS, *OTHER_CONSTRAINTS, *OTHER_RELATIONS}
_BUILTINS = ("int_", "bool", "array_", "set_", "cpbenchy_")


def rewrite_standard_globals(model: Model) -> None:
    if all(name.startswith(_BUILTINS) or name in _KNOWN for name in {name for name, _, _ in model.constraints}):
        return
    rewriter, constraints = _Rewriter(model), []
    for name, arguments, place in model.constraints:
        try:
            calls = [(name, arguments)] if name.startswith(_BUILTINS) else list(rewriter.calls(name, arguments))
        except InstanceError as error:
            error.line = model.line(place)
            raise
        except (TypeError, ValueError):
            raise FormatError(f"expected other kinds of arguments for {name}", line=model.line(place)) from None
        constraints += [(*call, place) for call in calls]
    model.constraints = constraints


class _Rewriter:
    def __init__(self, model: Model) -> None:
        self.shown_from = {
            tuple(value): index_sets[0].domain[0][0]
            for _, value, index_sets in model.outputs
            if index_sets and len(index_sets) == 1 and index_sets[0].domain
        }

    def calls(self, name: str, arguments: list[Any]) -> Iterator[Call]:
        plain = _OLDER_NAMES.get(name, name).removeprefix("fzn_")
        match plain, arguments:
            case "table_int" | "table_bool", _:
                yield "cpbenchy_table_int", arguments
            case "regular", [word, _, symbols, *rest]:
                yield "cpbenchy_regular", [word, symbols, *rest]
            case "circuit" | "subcircuit", [successors]:
                if successors:
                    yield f"cpbenchy_{plain}", [successors, self._first_index(name, successors, successors)]
            case "inverse", [f, g] if len(f) != len(g):
                yield "bool_eq", [True, False]
            case "inverse", [f, g]:
                if f:
                    yield "cpbenchy_inverse", [f, self._first_index(name, f, g), g, self._first_index(name, g, f)]
            case "symmetric_all_different", [x]:
                yield from self.calls("inverse", [x, x])
            case "bin_packing_load" | "bin_packing_capa", [bins, items, _]:
                yield f"cpbenchy_{plain}", [*arguments, self._first_index(name, bins, items, takes_all=False)]
            case "maximum_arg_int" | "maximum_arg_bool" | "minimum_arg_int" | "minimum_arg_bool", [items, index]:
                yield f"cpbenchy_{plain[:11]}", [*arguments, self._first_index(name, items, [index], takes_all=False)]
            case "maximum_int" | "minimum_int", _:
                yield f"array_int_{plain[:7]}", arguments
            case "disjoint", [a, b]:
                yield "set_intersect", [a, b, Set(())]
            case "all_disjoint", [sets]:
                yield from (("set_intersect", [*pair, Set(())]) for pair in combinations(sets, 2))
            case "all_different_set", [sets]:
                yield from (("set_ne", list(pair)) for pair in combinations(sets, 2))
            case _:
                is_known = f"fzn_{plain}".removesuffix("_reif").removesuffix("_imp") in _KNOWN
                yield f"fzn_{plain}" if is_known else name, arguments

    def _first_index(self, name: str, array: list[Any], pointers: list[Any], takes_all: bool = True) -> int:
        """The pointers are indices of the array in the model. FlatZinc keeps its index set only if it is an output.

        With `takes_all`, the pointers take each index once.
        """
        domains = [one.domain if type(one) is Variable else ((int(one), int(one)),) for one in pointers]
        firsts = {self.shown_from[tuple(array)]} if tuple(array) in self.shown_from else set()
        if domains and all(domains):
            low, high = min(domain[0][0] for domain in domains if domain), max(one[-1][1] for one in domains if one)
            if high - low + 1 == len(array):
                firsts.add(low)
            elif takes_all and high - low + 1 < len(array):
                return low  # there is no solution, wherever the indices start
        if len(firsts) != 1:
            raise Unsupported(
                f"{name} on an array whose first index the file does not tell. "
                "Solve the MiniZinc model itself, or compile it with --solver cpbenchy"
            )
        return firsts.pop()
