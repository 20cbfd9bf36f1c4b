"""The variables that MiniZinc shows for a model, with their types."""

import json
import re
from typing import Any, NamedTuple

from cpbenchy.formats.minizinc.syntax import KEYWORDS

OPTIONS = ("--model-interface-only", "--model-types-only")
_OUTPUT_ONLY = re.compile(r"(?:\b(\w++)|'([^'\n]*+)')\s*+(?:::\s*+\w++(?:\([^)]*+\))?\s*+)*?::\s*+output_only\b")


class Type(NamedTuple):
    base: str  # int, bool, float, string, tuple, record and so on
    enum: str | None = None  # which names its integers
    is_set: bool = False
    is_optional: bool = False
    indices: tuple[str | None, ...] = ()  # for each dimension of an array, its enum if it has one
    fields: tuple[tuple[str, "Type"], ...] = ()  # those of a tuple are named by their numbers

    @classmethod
    def of(cls, described: dict[str, Any]) -> "Type":
        fields = described.get("field_types", {})
        named = fields.items() if isinstance(fields, dict) else enumerate(fields, 1)
        return cls(
            described["type"],
            described.get("enum_type"),
            described.get("set", False),
            described.get("optional", False),
            tuple(None if index == "int" else index for index in described.get("dims", ())),
            tuple((str(name), cls.of(field)) for name, field in named),
        )

    def index_sets(self, array: str) -> list[str]:
        """As expressions of MiniZinc."""
        count = len(self.indices)
        return [f"index_set{f'_{axis}of{count}' * (count > 1)}({array})" for axis in range(1, count + 1)]

    @property
    def item(self) -> "Type":
        """Of an array. MiniZinc describes an array within an array as a tuple with that one field."""
        is_nested = self.base == "tuple" and len(self.fields) == 1 and self.fields[0][1].indices
        return self.fields[0][1] if is_nested else self._replace(indices=())

    @property
    def holds_array(self) -> bool:
        """In one of its fields or items."""
        return any(field.indices or field.holds_array for _, field in self.fields)

    @property
    def is_discrete(self) -> bool:
        return all(field.is_discrete for _, field in self.fields) if self.fields else self.base in ("int", "bool")


class Interface(NamedTuple):
    shown: dict[str, Type]  # in the order in which MiniZinc prints them
    output_only: set[str]  # those that are computed from a solution, and are no part of the constraints
    method: str  # sat, min or max

    @classmethod
    def of(cls, printed: str, texts: list[str]) -> "Interface":
        """From what `minizinc` prints with `OPTIONS` for a model, and from the texts of its files."""
        decoder, described = json.JSONDecoder(strict=False), dict[str, Any]()
        for start in re.finditer(r'(?m)^\{\s*"(?:type|var_types)"', printed):
            described |= decoder.raw_decode(printed, start.start())[0]
        shown = {name: Type.of(described["var_types"]["vars"][name]) for name in described["output"]}
        texts = [text for text in texts if "output_only" in text]
        output_only = {plain or quoted for text in texts for plain, quoted in _OUTPUT_ONLY.findall(text)}
        return cls(shown, output_only & shown.keys(), described["method"])


def spelt(name: str) -> str:
    """As a model or a data file must write it."""
    return name if re.fullmatch(r"_?[A-Za-z]\w*", name, re.A) and name not in KEYWORDS else f"'{name}'"
