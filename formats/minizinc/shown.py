"""A solution in the terms of its model, as `minizinc --output-mode dzn --output-objective` prints it.

MiniZinc's own printing is slow on large solutions, and fails on some legal models. So a few constraints are added to
the model, which hand each shown variable over to the flat model. Its index sets and its enums come with it.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any

from cpbenchy.formats.minizinc import layout, recipe
from cpbenchy.formats.minizinc.interface import Interface, Type, spelt
from cpbenchy.formats.minizinc.outputs import Assignments, Outputs
from cpbenchy.formats.minizinc.reader import Model, Output, Set
from cpbenchy.formats.minizinc.words import Words
from cpbenchy.support.arrays import Ints
from cpbenchy.support.errors import EngineError

_KINDS = {"int": "int", "bool": "bool", "set": "set of int"}
_NOTHING = {"int": "0", "bool": "false", "set": "{}"}
_PREDICATES = "".join(
    f"predicate cpbenchy_shown_{kind}(int: number, array [int] of var {written}: items);\n"
    for kind, written in _KINDS.items()
)
_ENUM = re.compile(r"(?m)^cpbenchy enum (\d+)\t(.*)$")

Column = Callable[[Ints], list[Any]]  # from the values of all variables to the text of each of its entries


class Request:
    """What is added to the model, and then taken out of the flat model.

    Values of one type form a column, which is formatted at once. Its parts are lists, each with a path of field names.
    """

    def __init__(self, interface: Interface) -> None:
        self.names = list(interface.shown)
        self.computed = {  # by the recipe
            name: kind
            for name, kind in interface.shown.items()
            if name in interface.output_only or not kind.is_discrete
        }
        self.by_type: dict[Type, list[str]] = defaultdict(list)
        self.enums: dict[str, list[str]] = {}
        self.lists: dict[tuple[Type, str], list[Any]] = defaultdict(list)  # by the column's type and the path
        self.asked: list[tuple[Type, str, str]] = []  # for each constraint: the type, the path and the variable
        self.text = [_PREDICATES, recipe.request(self.computed)]
        for name, kind in interface.shown.items():
            if name not in self.computed:
                self.by_type[kind].append(name)
                self._ask(name, kind, kind, "", spelt(name), [])
        for number, enum in enumerate(self.enums):
            members = f'join("\\t", [showDzn(cpbenchy_member) | cpbenchy_member in {spelt(enum)}])'
            self.text.append(f'constraint trace_stdout("\\ncpbenchy enum {number}\\t" ++ {members} ++ "\\n", true);\n')

    def _ask(self, name: str, column: Type, kind: Type, path: str, value: str, loops: list[str]) -> None:
        def hand_over(base: str, suffix: str, items: str) -> None:
            self.text.append(f"constraint cpbenchy_shown_{base}({len(self.asked)}, {items});\n")
            self.asked.append((column, path + suffix, name))

        def each(item: str) -> str:
            return f"[{item} | {', '.join(loops)}]" if loops else f"[{item}]"

        self.enums |= {enum: [] for enum in (kind.enum, *kind.indices) if enum}
        base, item = "set" if kind.is_set else kind.base, f"cpbenchy_item{len(loops)}"
        if kind.indices:
            for axis, index_set in enumerate(kind.index_sets(value), 1):
                hand_over("set", f"#{axis}", each(index_set))
            if loops or kind.fields or kind.is_optional:
                self._ask(name, column, kind.item, f"{path}[]", item, [*loops, f"{item} in array1d({value})"])
            else:  # the same, but far quicker
                hand_over(base, "[]", f"array1d({value})")
        elif kind.fields:
            for field, part in kind.fields:
                selector = field if kind.base == "tuple" else spelt(field)
                self._ask(name, column, part, f"{path}.{field}", f"({value}).{selector}", loops)
        elif kind.is_optional:
            is_absent = f"if is_fixed(occurs({value})) then not fix(occurs({value})) else false endif"
            hand_over("bool", "?", each(f"occurs({value})"))
            hand_over(base, "", each(f"if {is_absent} then {_NOTHING[base]} else deopt({value}) endif"))
        else:
            hand_over(base, "", each(value))

    def take(self, model: Model, printed: str) -> list[Output]:
        """Remove the added constraints from the flat model. Returns their variables under the names of the model."""
        for number, members in _ENUM.findall(printed):
            self.enums[list(self.enums)[int(number)]] = members.split("\t")
        given = {one[1][0]: one[1][1] for one in model.constraints if one[0].startswith("cpbenchy_shown_")}
        model.constraints = [one for one in model.constraints if not one[0].startswith("cpbenchy_shown_")]
        outputs, index_sets = [], defaultdict[str, list[Set]](list)
        for number, (column, path, name) in enumerate(self.asked):
            self.lists[column, path] += (items := given.get(number, []))  # an inconsistent model has lost them
            if "#" in path:
                index_sets[name] += items
            elif items:
                label = name + path.replace("[]", "")
                if "[]" not in path:
                    outputs.append(Output(label, items[0]))
                else:
                    outputs.append(Output(label, items, index_sets[name] if path in ("[]", "[]?") else None))
        return outputs

    def objective_names(self, recipe_text: str) -> dict[int, str]:
        """MiniZinc prints a Boolean objective as such, and one from an enum by its name."""
        if re.search(r"(?m)^bool ?: _objective\b", recipe_text):
            return {0: "false", 1: "true"}
        enum = re.search(r"_toString_([^('\n]+)'?\(_objective,", recipe_text)
        return dict(enumerate(self.enums.get(enum[1], ()), 1)) if enum else {}

    def column(self, column: Type, kind: Type, path: str = "") -> Column:
        if kind.indices:
            return self._arrays(column, kind, path)
        if kind.fields:
            parts = [self.column(column, part, f"{path}.{field}") for field, part in kind.fields]
            labels = [f"{spelt(field).replace('%', '%%')}: " * (kind.base == "record") for field, _ in kind.fields]
            form = f"({', '.join(f'{label}%s' for label in labels)}{',' * (labels == [''])})"
            return lambda values: list(map(form.__mod__, zip(*(part(values) for part in parts), strict=True)))
        words = self._words(kind, self.lists[column, path])
        if not kind.is_optional:
            return words
        occurs = Words(self.lists[column, f"{path}?"])
        return lambda values: [
            str(a) if b == "true" else "<>" for a, b in zip(words(values), occurs(values), strict=True)
        ]

    def _words(self, kind: Type, items: list[Any]) -> Column:
        if not kind.enum:
            return Words(items, layout.integer_set)
        # An absent value can be any number.
        names = defaultdict(str, enumerate(self.enums[kind.enum], 1)).__getitem__
        words = Words(items, lambda members: "{" + ", ".join(map(names, members)) + "}")
        return words if kind.is_set else lambda values: list(map(names, words(values)))

    def _arrays(self, column: Type, kind: Type, path: str) -> Column:
        items = self.column(column, kind.item, f"{path}[]")
        by_axis = [
            [self._axis(one, enum) for one in self.lists[column, f"{path}#{axis}"]]
            for axis, enum in enumerate(kind.indices, 1)
        ]
        shapes = [(list(axes), math.prod(len(axis.labels) for axis in axes)) for axes in zip(*by_axis, strict=True)]

        def texts(values: Ints) -> Iterator[str]:
            words, start = items(values), 0
            for axes, size in shapes:
                yield layout.array(axes, words[start : (start := start + size)], is_nested=bool(path))

        return lambda values: list(texts(values))

    def _axis(self, index_set: Set, enum: str | None) -> layout.Axis:
        low, high = index_set.domain[0] if index_set.domain else (1, 0)
        return layout.Axis(self.enums[enum][low - 1 : high] if enum else range(low, high + 1))


class Shown:
    """The `structure` of a model's Problem."""

    def __init__(self, request: Request, outputs: Outputs, rest: recipe.Recipe | None, inputs: list[Output]) -> None:
        self.objective_names: dict[int, str] = {}
        self.request, self.outputs, self.rest, self.inputs = request, outputs, rest, Assignments(inputs)
        self.columns = [(names, request.column(kind, kind)) for kind, names in request.by_type.items()]
        self.starts = {name: f"{spelt(name)} = " for name in request.names}

    def show(self, own_values: list[int], objective: int | None = None) -> list[str]:
        values, texts, remarks = self.outputs.by_number(own_values), dict[str, Any](), []
        for names, column in self.columns:
            texts.update(zip(names, column(values), strict=True))
        try:
            if self.rest:
                texts |= self.rest.texts(self.inputs(values))
        except (EngineError, OSError) as error:  # the solution is worth printing without them
            remarks.append(f"% MiniZinc cannot compute {', '.join(self.request.computed)} for this solution: {error}")
        lines = [f"{start}{texts[name]};" for name, start in self.starts.items() if name in texts]
        if objective is not None:
            lines.append(f"_objective = {self.objective_names.get(objective, objective)};")
        text = "\n".join([*remarks, *lines])
        return text.split("\n") if text else []
