"""Reading lists of terms in bulk.

A large instance repeats a few forms with other numbers. So the numbers are taken out of the text in one pass,
each distinct form that remains, such as `x[0][0..0]` or `gt(x[0],0)`, is parsed once, and numpy does the rest.
"""

import re
from collections.abc import Hashable, Iterable, Sequence
from itertools import chain
from typing import TypeVar

import numpy as np

from cpbenchy.formats.numbers import saturated_naturals
from cpbenchy.formats.xcsp3.instance import (
    CONSTANT,
    EXPRESSION,
    MAX_INTEGER,
    STAR,
    Expressions,
    Terms,
    Tree,
    kinds,
    pack,
    payloads,
)
from cpbenchy.formats.xcsp3.names import REFERENCE, Names, check_size
from cpbenchy.formats.xcsp3.trees import RANGE, parse_tree
from cpbenchy.formats.xcsp3.tuples import without_an_end
from cpbenchy.support.arrays import Ints, Mask, distinct, groups, spans, starts_of
from cpbenchy.support.errors import FormatError, Unsupported, excerpt

T = TypeVar("T", bound=Hashable)

# XML forbids these characters, so no file holds them.
_END = "\x01"  # closes each text
_LEADING_ZERO = "\x02"  # keeps the names x01 and x1 apart
_UP_TO = "\x03"  # joins the ends of a run of parameters

_PLAIN_SPACES = bytes.maketrans(b"\t\r\n", b"   ")
_LEAF = re.compile(r"(?<![^(,])[^(),]+(?![^),])")
_RANGE = re.compile(r"([-+%]?\x02*0)\.\.([-+%]?\x02*0)")
_LITERAL = re.compile(r"(?:([-+%]?)\x02*0|(\*))(x0)?")


class TermReader:
    def __init__(self, names: Names, expressions: list[Expressions]) -> None:
        self.names, self.expressions = names, expressions
        self.range_indices: set[int] = set()  # the entries of `expressions` that hold ranges

    def read(self, texts: Sequence[str], arguments: Terms | None = None) -> tuple[Terms, Ints]:
        """The terms of the texts, end to end, and how many each text gave.

        The terms have one row, or one for each row of `arguments`, which replace the parameters `%0`, `%1`...
        """
        skeleton, numbers = _take_out_numbers(f" {_END} ".join([*texts, ""]))
        item_forms, items = _numbered(skeleton.split())
        trees, atoms_by_form = zip(*map(_parse_item, item_forms), strict=True)
        atom_forms, all_atoms = _numbered(list(chain.from_iterable(atoms_by_form)))
        sizes = np.array([len(atoms) for atoms in atoms_by_form])
        atoms = all_atoms[spans(starts_of(sizes)[items], sizes[items])]

        flat, widths, is_parameter = self._read_atoms(atom_forms, atoms, numbers)
        terms = _substitute(flat, is_parameter, arguments)

        # From here on, widths and starts are those of items: an item is an expression or a single atom.
        edges = np.concatenate([[0], widths.cumsum()])
        starts = edges[starts_of(sizes[items])]
        item_widths = edges[sizes[items].cumsum()] - starts
        if any(trees):
            tree_list, tree_numbers = _numbered(trees)
            for members in groups(tree_numbers[items]):
                if tree := tree_list[tree_numbers[items[members[0]]]]:
                    if (widths[spans(starts_of(sizes[items])[members], sizes[items[members]])] != 1).any():
                        raise Unsupported("a list of several variables as one operand of an expression")
                    terms[:, starts[members]] = self._add_expressions(tree, terms, starts[members])
                    item_widths[members] = 1
            terms = terms[:, spans(starts, item_widths)]
        ends = item_widths.cumsum()[items == item_forms.index(_END)]
        return terms, np.diff(ends, prepend=0)

    def _add_expressions(self, tree: Tree, terms: Terms, starts: Ints) -> Terms:
        if not tree.leaf_count:
            raise Unsupported("an expression without variables or constants")
        leaves = terms[:, starts[:, None] + np.arange(tree.leaf_count)].reshape(-1, tree.leaf_count)
        if (kinds(leaves) == STAR).any():
            raise FormatError("expected a variable or value as operand, found *")
        if self.range_indices.intersection((payloads(leaves[kinds(leaves) == EXPRESSION]) >> 32).tolist()):
            raise FormatError("expected a variable or value as operand, found a range")
        if tree is RANGE:
            self.range_indices.add(len(self.expressions))
        self.expressions.append(Expressions(tree, leaves))
        return pack(EXPRESSION, (len(self.expressions) - 1 << 32) + np.arange(len(leaves))).reshape(len(terms), -1)

    def _read_atoms(self, forms: list[str], atoms: Ints, numbers: Ints) -> tuple[Terms, Ints, Mask]:
        """The terms of all atoms, end to end, how many each atom gave, and which terms are parameters."""
        number_counts = np.array([form.count("0") for form in forms], np.int64)
        first_numbers = starts_of(number_counts[atoms])
        widths = np.zeros(len(atoms), np.int64)
        pieces, total = [], 0.0
        for members in groups(atoms):
            form = forms[atoms[members[0]]]
            own_numbers = numbers[first_numbers[members, None] + np.arange(form.count("0"))]
            terms, widths[members] = self._read_form(form, own_numbers)
            pieces.append((members, terms, form))
            check_size(np.array(total := total + widths[members].sum(dtype=float)))
        flat, is_parameter, starts = np.empty(widths.sum(), np.int64), np.zeros(widths.sum(), bool), starts_of(widths)
        for members, terms, form in pieces:
            if _LITERAL.fullmatch(form):  # repeats are written out only now that all are counted
                terms = terms.repeat(widths[members])
            places = spans(starts[members], widths[members])
            flat[places], is_parameter[places] = terms, form.startswith("%")
        return flat, widths, is_parameter

    def _read_form(self, form: str, numbers: Ints) -> tuple[Terms, Ints]:
        if literal := _LITERAL.fullmatch(form):
            sign, star, repeated = literal.groups()
            if star:
                terms = np.full(len(numbers), STAR)
            else:
                terms = numbers[:, 0] if sign == "%" else pack(CONSTANT, numbers[:, 0] * (-1 if sign == "-" else 1))
            counts = numbers[:, -1] if repeated else np.ones(len(numbers), np.int64)
            return terms, counts
        if form == f"%0{_UP_TO}0":
            counts = numbers[:, 1] - numbers[:, 0]
            check_size(counts)
            return spans(numbers[:, 0], counts), counts
        if reference := REFERENCE.fullmatch(form):
            name, in_name = reference[1], reference[1].count("0")
            firsts, which = distinct(numbers[:, :in_name])
            names = [_put_back(name, row) for row in numbers[firsts, :in_name].tolist()]
            brackets = [bracket.count("0") for bracket in reference[2].split("[")[1:]]
            return self.names.select(names, which, brackets, numbers[:, in_name:])
        found = _put_back(form, numbers[0].tolist())
        if infinite := re.search(r"[-+]?infinity", found):
            raise without_an_end(infinite[0])
        if re.fullmatch(r"[-+]?\d*\.\d+|\d+/\d+", found):
            raise Unsupported(f"the value {found}, which is no integer")
        raise FormatError(f"expected a variable, an integer or an expression, found {excerpt(found)}")


def spell_out(text: str, first: int, end: int) -> str:
    """Replace `%...` by the parameters that it stands for: one by one as operands, and elsewhere as one item."""
    if glued := re.search(r"%\.\.\.[^\s,)]+", text):
        raise FormatError(f"expected %... on its own, found {excerpt(glued[0])}")
    text = re.sub(r"([(,]\s*)%\.\.\.", lambda before: before[1] + ",".join(f"%{i}" for i in range(first, end)), text)
    return text.replace("%...", f"%{first}{_UP_TO}{end}")


def _take_out_numbers(text: str) -> tuple[str, Ints]:
    """The text with each number cut down to `0`, and those numbers."""
    data = text.encode().translate(_PLAIN_SPACES)
    chars = np.frombuffer(b" " + data + b" ", np.uint8)
    is_digit = chars - 48 < 10
    is_first = is_digit[1:-1] & ~is_digit[:-2]
    if (is_first & (chars[1:-1] == 48) & is_digit[2:]).any():
        return _take_out_numbers(re.sub(r"(?<![0-9])0+(?=[0-9])", lambda zeros: _LEADING_ZERO * len(zeros[0]), text))
    numbers = saturated_naturals(data)
    if numbers.max(initial=0) > MAX_INTEGER:
        raise Unsupported("an integer of more than 18 digits")
    skeleton = np.where(is_first, np.uint8(48), chars[1:-1])[is_first | ~is_digit[1:-1]].tobytes().decode()
    if "(" in skeleton and any(gap in skeleton for gap in ("( ", " (", " )", ", ", " ,")):
        skeleton = re.sub(r" ?([(,]) ?| (\))", r"\1\2", " ".join(skeleton.split())).replace(_END, f" {_END} ")
    return skeleton, numbers


def _put_back(form: str, numbers: Iterable[int]) -> str:
    return (form.replace("%", "%%").replace("0", "%d") % tuple(numbers)).replace(_LEADING_ZERO, "0")


def _numbered(items: Sequence[T]) -> tuple[list[T], Ints]:
    """The distinct items, and the position of each item among them."""
    positions = {item: i for i, item in enumerate(dict.fromkeys(items))}
    return list(positions), np.fromiter(map(positions.__getitem__, items), np.int64, len(items))


def _parse_item(form: str) -> tuple[Tree | None, Sequence[str]]:
    """The item's tree, if it has one, and its atoms."""
    if form == _END:
        return None, ()
    if "(" in form:
        shape = _LEAF.sub("?", form)
        if "0" in shape:
            raise FormatError(f"expected a well-formed expression, found one of the form {excerpt(form)}")
        return parse_tree(shape), _LEAF.findall(form)
    if ends := _RANGE.fullmatch(form):
        return RANGE, ends.groups()
    return None, (form,)


def _substitute(flat: Terms, is_parameter: Mask, arguments: Terms | None) -> Terms:
    wanted = flat[is_parameter]
    if arguments is None:
        if len(wanted):
            raise FormatError(f"expected parameters only in a group's or slide's template, found %{wanted[0]}")
        return flat[None]
    check_size(np.array(len(arguments) * len(flat)))
    terms = np.tile(flat, (len(arguments), 1))
    terms[:, is_parameter] = arguments[:, wanted]
    return terms
