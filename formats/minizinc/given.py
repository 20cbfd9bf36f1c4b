"""Values of a solution that MiniZinc prints but cannot read back, in a form that it can read."""

import re

from cpbenchy.formats.minizinc.interface import Type, spelt


class Given:
    """`data` has a value for each name, and `text` is more of the model.

    With `is_flat`, the arrays within other values lack their index sets, as MiniZinc prints them.
    """

    def __init__(self, statements: list[tuple[str, str]], kinds: dict[str, Type], is_flat: bool = False) -> None:
        self.data: list[tuple[str, str]] = []
        self.text = ""
        for name, value in statements:
            kind = kinds.get(name.strip("'"), Type("int"))
            if len(kind.indices) > 1 and value.strip() == "[]":  # which would make all its index sets empty
                self.text += f"constraint length({name}) = 0;\n"
            elif is_flat and kind.holds_array:
                self.text += _as_constraint(name, kind, value)
            elif kind.is_optional and kind.indices:
                self.data.append((name, self._optional_array(kind, value)))
            else:
                self.data.append((name, value))

    def _optional_array(self, kind: Type, value: str) -> str:
        """MiniZinc 2.6 cannot read one in which all values are absent and lack a type, or one with index labels."""
        absent, base = f"cpbenchy_absent{len(self.data)}", spelt(kind.enum) if kind.enum else kind.base
        self.text += f"opt {'set of ' * kind.is_set}{base}: {absent} = <>;\n"
        if ":" not in value or kind.is_set or not kind.is_discrete:
            return _filled(value, absent)
        # It reads the array twice, with two different values in the place of each absent one.
        first, second = (_filled(value, one) for one in (("false", "true") if kind.base == "bool" else ("0", "1")))
        item = f"to_enum({base}, cpbenchy_a[cpbenchy_i])" if kind.enum else "cpbenchy_a[cpbenchy_i]"
        return f""" let {{
            any: cpbenchy_shaped = {first}\n;
            any: cpbenchy_a = array1d(cpbenchy_shaped);
            any: cpbenchy_b = array1d({second}\n);
        }} in arrayXd(cpbenchy_shaped, [
            if cpbenchy_a[cpbenchy_i] = cpbenchy_b[cpbenchy_i] then {item} else {absent} endif
            | cpbenchy_i in index_set(cpbenchy_a)])"""


def _filled(value: str, stand_in: str) -> str:
    return re.sub(r"('[^']*')|<>", lambda match: match[1] or stand_in, value)


def _as_constraint(name: str, kind: Type, value: str) -> str:
    same = [f"{a} = {b}" for a, b in zip(kind.index_sets(name), kind.index_sets("cpbenchy_given"), strict=True)]
    conditions = " /\\ ".join([*same, _equal(kind, name, "cpbenchy_given", 0)])
    return f"constraint let {{ any: cpbenchy_given = {value}\n}} in {conditions};\n"


def _equal(kind: Type, left: str, right: str, depth: int) -> str:
    if kind.indices:
        index = f"cpbenchy_index{depth}"
        items = _equal(kind.item, f"array1d({left})[{index}]", f"array1d({right})[{index}]", depth + 1)
        return f"length({left}) = length({right}) /\\ forall({index} in 1..length({left}))({items})"
    selectors = [(field if kind.base == "tuple" else spelt(field), part) for field, part in kind.fields]
    parts = [_equal(part, f"({left}).{field}", f"({right}).{field}", depth) for field, part in selectors]
    return " /\\ ".join(parts) or f"{left} = {right}"
