"""FlatZinc as text or as JSON, with its names resolved."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

from cpbenchy.formats.minizinc.syntax import MAX_DEPTH, TOO_DEEP, Call, Name, Parser
from cpbenchy.problem.domain import Domain, of_values, union
from cpbenchy.support.errors import FormatError, InstanceError, Unsupported

MAX_SET_VALUES = 1_000_000
MAX_SET_CELLS = 50_000_000  # sets times values, each of which becomes a variable
_FLOATS = "floats: cpbenchy solves models with integer, Boolean and set variables"


@dataclass(eq=False, slots=True)
class Variable:
    kind: str  # bool, int or set
    domain: Domain | None  # for a set, the values that it can hold
    number: Any = None  # in the Problem; for a set, one for each value


class Set(NamedTuple):
    domain: Domain


class Output(NamedTuple):
    name: str
    value: Any  # an integer, a Boolean, a `Set`, a `Variable`, or a list of them
    index_sets: list[Set] | None = None


@dataclass
class Model:
    variables: list[Variable] = field(default_factory=list)
    constraints: list[tuple[str, list[Any], int]] = field(default_factory=list)  # predicate, arguments, place
    defined: dict[int, Variable] = field(default_factory=dict)  # by the place of the constraint that defines it
    outputs: list[Output] = field(default_factory=list)
    goal: str = "satisfy"
    objective: Any = None
    search: list[Any] = field(default_factory=list)
    parser: Parser | None = None

    def line(self, place: int) -> int | None:
        """A place is a position in the text. A constraint that has none gets a negative one."""
        return self.parser.line(place) if self.parser and place >= 0 else None


def variables_in(arguments: list[Any]) -> Iterator[Variable]:
    items = (item for argument in arguments for item in (argument if type(argument) is list else [argument]))
    return (item for item in items if type(item) is Variable)


def size_of(domain: Domain | None) -> int:
    return sum(high - low + 1 for low, high in domain or ())


def set_size(domain: Domain | None) -> int:
    if (size := size_of(domain)) > MAX_SET_VALUES:
        raise Unsupported(f"a set variable over more than {MAX_SET_VALUES:,} values")
    return size


def check_set_cells(cells: int) -> None:
    if cells > MAX_SET_CELLS:
        raise Unsupported(f"sets over more than {MAX_SET_CELLS:,} values together")


def check_flat(value: Any) -> Any:
    if type(value) is list and list in map(type, value):
        raise FormatError("expected a flat array, found an array within one")
    return value


def parse_flatzinc(text: str) -> Model:
    return _JsonReader().read(text) if text.lstrip().startswith("{") else _TextReader(text).read()


class _Reader:
    def __init__(self) -> None:
        self.model = Model()
        self.names: dict[str, Any] = {}
        self.set_cells = 0

    def declare(self, name: str, value: Any) -> None:
        if name in self.names:
            raise FormatError(f"expected a new name, found {name!r} again")
        self.names[name] = check_flat(value)

    def variable(self, kind: str, domain: Domain | None, value: Any) -> Any:
        """A new variable, or the value that it is given, kept to the domain."""
        if kind == "set" and domain is None and value is None:
            raise Unsupported("a set variable without bounds")
        if value is None:
            if kind == "set":
                self.set_cells += set_size(domain)
                check_set_cells(self.set_cells)
            self.model.variables.append(variable := Variable(kind, ((0, 1),) if kind == "bool" else domain))
            return variable
        if domain is not None:
            self.model.constraints.append(("set_subset" if kind == "set" else "set_in", [value, Set(domain)], -1))
        return value

    def note_definition(self, place: int, name: Any) -> None:
        """It is only a hint, so one that names no integer or Boolean variable is ignored."""
        variable = self.names.get(name) if isinstance(name, str) else None
        if type(variable) is Variable and variable.kind != "set":
            self.model.defined[place] = variable

    def resolve(self, value: Any, is_annotation: bool = False) -> Any:
        if type(value) is int:
            if abs(value) >> 61:
                raise Unsupported("an integer of more than 61 bits")
            return value
        if isinstance(value, Name):
            if value not in self.names and not is_annotation:
                raise FormatError(f"expected a declared name, found {value!r}")
            return self.names.get(value, value)
        if isinstance(value, list):
            return [self.resolve(item, is_annotation) for item in value]
        if isinstance(value, Call) and value.name in ("..", "{}"):
            members = self.resolve(value.arguments, is_annotation)
            if all(type(member) is int for member in members):
                return Set(union([members]) if value.name == ".." else of_values(members))
        if is_annotation:
            return Call(value.name, self.resolve(value.arguments, True)) if isinstance(value, Call) else value
        if isinstance(value, float):
            raise Unsupported(_FLOATS)
        if not isinstance(value, bool):
            raise FormatError("expected an integer, a Boolean, a set, a name or an array, found something else")
        return value


class _TextReader(_Reader):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.parser = self.model.parser = Parser(text)
        self.types: dict[tuple[str, ...], tuple[str, Domain | None]] = {}  # by their tokens

    def read(self) -> Model:
        parser, is_over = self.parser, False
        while not is_over:
            start = parser.position
            try:
                if parser.accept("constraint"):
                    self._constraint(start)
                elif parser.accept("predicate"):
                    while parser.next not in (";", ""):
                        parser.position += 1
                elif is_over := parser.accept("solve"):
                    self._goal()
                elif parser.next:
                    self._declaration()
                else:
                    raise parser.fault("a solve item")
                parser.expect(";")
            except RecursionError:  # long chains of operators, in brackets within each other
                raise Unsupported(TOO_DEEP, line=parser.line(start)) from None
            except InstanceError as error:
                error.line = error.line or parser.line(start)
                raise
        if parser.next:
            raise parser.fault("the end of the file after the solve item")
        return self.model

    def _constraint(self, place: int) -> None:
        parser = self.parser
        name = parser.name()
        parser.expect("(")
        self.model.constraints.append((str(name), self.resolve(parser.items(")")), place))
        while parser.accept("::"):
            match parser.tokens[parser.position : parser.position + 4]:
                case "defines_var", "(", defined, ")":  # most constraints have it, and this is quicker than parsing
                    self.note_definition(place, defined.strip("'"))
                    parser.position += 4
                case _:
                    parser.expression()

    def _goal(self) -> None:
        self.model.search = self.resolve(self._annotations(), is_annotation=True)
        if self.parser.next not in ("satisfy", "minimize", "maximize"):
            raise self.parser.fault("satisfy, minimize or maximize")
        self.model.goal = self.parser.name()
        if self.model.goal != "satisfy":
            self.model.objective = self.resolve(self.parser.expression())

    def _annotations(self) -> list[Any]:
        annotations = []
        while self.parser.accept("::"):
            annotations.append(self.parser.expression())
        return annotations

    def _declaration(self) -> None:
        parser = self.parser
        if is_array := parser.accept("array"):
            parser.expect("[")
            declared = self.resolve(parser.items("]"), is_annotation=True)
            parser.expect("of")
        is_variable, (kind, domain) = parser.accept("var"), self._type()
        parser.expect(":")
        name, annotations = parser.name(), self._annotations()
        if is_array or not is_variable:
            parser.expect("=")
            value = self.resolve(parser.expression())
            if isinstance(value, list) != is_array:
                raise FormatError(f"expected {'an' if is_array else 'no'} array for {name}, found the opposite")
            if is_array and declared != [Set(union([(1, len(value))]))]:
                raise FormatError(f"expected the index set 1..{len(value)} for the items of {name}, found another")
            for item in value if is_array and is_variable and domain is not None else ():
                self.variable(kind, domain, item)
        else:
            value = self.variable(kind, domain, self.resolve(parser.expression()) if parser.accept("=") else None)
        self.declare(name, value)
        for annotation in annotations:
            if annotation == "output_var":
                self.model.outputs.append(Output(name, value))
            elif isinstance(annotation, Call) and annotation.name == "output_array":
                index_sets = self.resolve(annotation.arguments)[0] if annotation.arguments else None
                if not (is_array and isinstance(index_sets, list) and all(isinstance(one, Set) for one in index_sets)):
                    raise FormatError("expected an array with a list of ranges in output_array, found something else")
                self.model.outputs.append(Output(name, value, index_sets))

    def _type(self) -> tuple[str, Domain | None]:
        """Most variables have one of a few ranges, so each of those is read only once."""
        parser, start = self.parser, self.parser.position
        if known := self.types.get(tokens := tuple(parser.tokens[start : start + 4])):
            parser.position += 3
            return known
        found = self._new_type()
        if parser.position == start + 3:
            self.types[tokens] = found
        return found

    def _new_type(self) -> tuple[str, Domain | None]:
        parser = self.parser
        if is_set := parser.accept("set"):
            parser.expect("of")
        if parser.accept("float"):
            raise Unsupported(_FLOATS)
        if parser.next in ("bool", "int"):
            kind = parser.name()
            return "set" if is_set else str(kind), None
        written = parser.expression()
        if not isinstance(written, Call) or not isinstance(values := self.resolve(written), Set):
            raise FormatError("expected a type or a set of integers, found something else")
        return "set" if is_set else "int", values.domain


class _JsonReader(_Reader):
    def read(self, text: str) -> Model:
        try:
            self._read(json.loads(text))
        except json.JSONDecodeError as error:
            raise FormatError(f"expected JSON, found an error: {error.msg}", line=error.lineno) from None
        except RecursionError:
            raise Unsupported(TOO_DEEP) from None
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise FormatError(f"expected the fields of FlatZinc, found an error: {error!r}") from None
        return self.model

    def _read(self, data: dict[str, Any]) -> None:
        for name, fields in data["variables"].items():
            if fields["type"] == "float":
                raise Unsupported(_FLOATS)
            kind = {"int": "int", "bool": "bool", "set of int": "set"}[fields["type"]]
            domain = self._value({"set": fields["domain"]}).domain if "domain" in fields else None
            self.declare(name, self.variable(kind, domain, None))
        for name, fields in data.get("arrays", {}).items():
            self.declare(name, self._value(fields["a"]))
        for name, fields in data["variables"].items():
            if "rhs" in fields:
                predicate = "set_eq" if self.names[name].kind == "set" else "int_eq"
                self.model.constraints.append((predicate, [self.names[name], self._value(fields["rhs"])], -1))
        for place, one in zip(count(-2, -1), data["constraints"]):
            self.model.constraints.append((str(one["id"]), self._value([*one["args"]]), place))
            self.note_definition(place, one.get("defines"))
        self.model.outputs = [Output(name, self._value(name)) for name in data.get("output", ())]
        solve = data["solve"]
        self.model.goal = {goal: goal for goal in ("satisfy", "minimize", "maximize")}[solve["method"]]
        self.model.objective = None if self.model.goal == "satisfy" else self._value(solve["objective"])
        self.model.search = self._value(solve.get("ann", []), is_annotation=True)

    def _value(self, value: Any, is_annotation: bool = False, depth: int = 0) -> Any:
        if depth > MAX_DEPTH:
            raise Unsupported(TOO_DEEP)
        if isinstance(value, list):
            return [self._value(item, is_annotation, depth + 1) for item in value]
        if isinstance(value, dict) and "set" in value:
            return Set(union(self.resolve(value["set"], is_annotation)))
        if isinstance(value, dict) and is_annotation:
            return Call(value.get("id", ""), self._value(value.get("args", []), True, depth))
        return self.resolve(Name(value) if isinstance(value, str) else value, is_annotation)
