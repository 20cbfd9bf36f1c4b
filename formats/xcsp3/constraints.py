"""Reading constraints into batches: the rows of a group or slide, and single constraints that look alike."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar

import numpy as np
from lxml.etree import _Element as Element

from cpbenchy.formats.xcsp3.elements import REMARKS, check_attributes, children_of, text_of
from cpbenchy.formats.xcsp3.grammar import ATTRIBUTES, FORMS, check_children, check_shapes
from cpbenchy.formats.xcsp3.instance import (
    CONSTANT,
    EXPRESSION,
    STAR,
    Batch,
    Condition,
    Instance,
    Part,
    Ranges,
    Terms,
    kinds,
    pack,
    payloads,
)
from cpbenchy.formats.xcsp3.names import Names, check_size
from cpbenchy.formats.xcsp3.sets import sets_last, split_at_sets, with_members
from cpbenchy.formats.xcsp3.terms import TermReader, spell_out
from cpbenchy.formats.xcsp3.trees import RANGE
from cpbenchy.formats.xcsp3.tuples import read_table, read_transitions
from cpbenchy.support.arrays import Ints, groups, spans, starts_of
from cpbenchy.support.errors import FormatError, InstanceError, Unsupported, excerpt, located

T = TypeVar("T")
Instantiate = Callable[[Terms, Ints, Mapping[int, range]], None]  # takes arguments, lines, and the places of sets

_VERBATIM = frozenset(("supports", "conflicts", "transitions", "start", "final", "operator"))
_TUPLES = re.compile(r"(?>\s*\(\s*[^(),\s]+\s*(?>,\s*[^(),\s]+\s*)*+\))*+\s*")
_REPEATS = re.compile(r"[(,]\s*[-+%]?[0-9]+x([0-9]{1,18})")  # the 3 of (0x3,1), which stands for (0,0,0,1)
_CONDITION = re.compile(r"\s*\(\s*(lt|le|ge|gt|eq|ne|in|notin)\s*,\s*+(.+)\)\s*", re.DOTALL | re.IGNORECASE)


class Layout(NamedTuple):
    """What the constraints of a batch have in common.

    Each piece is a child's tag and position, and a detail: the text of a child without terms, the operator of a
    condition, the width of tuples, or None for a plain list.
    """

    name: str
    attributes: dict[str, str]
    child_attributes: list[dict[str, str]]
    pieces: Sequence[tuple[str, int, Any]]


class ConstraintReader:
    def __init__(self, instance: Instance, names: Names) -> None:
        self.instance, self.names = instance, names
        self.terms = TermReader(names, instance.expressions)
        self.symbols = {symbol: i for i, symbol in enumerate(instance.symbols)}
        self.waiting: dict[object, tuple[Layout, list[str], list[int]]] = {}
        self.waiting_size = 0
        self.table = lru_cache(maxsize=2)(lambda text, arity: read_table(text, arity, self.symbols))

    def read(self, element: Element) -> None:
        if element.tag == "group":
            self.read_group(element, complete=True)
        elif element.tag == "slide":
            self._read_slide(element)
        else:
            self._read_single(element)

    def read_group(self, group: Element, complete: bool) -> None:
        """Read and drop the rows that the parser has finished."""
        check_attributes(group, ())
        template, *rows = children_of(group) or [group]
        if template is group or template.tag == "args":
            raise FormatError("expected a constraint at the start of <group>, found none")
        instantiate = self._template(template)[0]
        if rows := rows if complete else rows[:-1]:
            if stray := [row for row in rows if row.tag != "args" or len(row)]:
                raise FormatError(f"expected <args> with text, found <{stray[0].tag}>", line=stray[0].sourceline)
            for row in filter(Element.keys, rows):
                with located(line=row.sourceline):
                    check_attributes(row, ())
            self._read_arguments([row.text or "" for row in rows], [row.sourceline for row in rows], instantiate)
        finished = len(rows)
        del rows  # lxml frees an element at once only if Python holds none
        del group[1 : 1 + finished]

    def read_objective(self, element: Element) -> Batch:
        key, texts = self._take_apart(element)
        (batch,) = self._single_batches(_layout(element, key[2]), texts, [element.sourceline])
        return batch

    def flush(self) -> None:
        """Read the single constraints that have been waiting for others of their layout."""
        for waiting in self.waiting.values():
            self.instance.constraints += self._single_batches(*waiting)
        self.waiting.clear()
        self.waiting_size = 0

    def _read_single(self, element: Element) -> None:
        key, texts = self._take_apart(element)
        if (waiting := self.waiting.get(key)) is None:
            waiting = self.waiting[key] = (_layout(element, key[2]), [], [])
            self.waiting_size += sum(len(detail) for _, _, detail in key[2] if isinstance(detail, str))
        waiting[1].extend(texts)
        waiting[2].append(element.sourceline)
        self.waiting_size += sum(map(len, texts))
        if self.waiting_size > 1 << 20:
            self.flush()

    def _take_apart(self, element: Element) -> tuple[tuple[Any, ...], list[str]]:
        """A key that constraints of one layout share, and for each piece the text of its terms."""
        attributes = [item for item in element.items() if item[0] not in REMARKS]
        pieces: list[tuple[str, int, Any]] = []
        texts = []
        if element.tag not in FORMS:
            raise Unsupported(f"the constraint <{element.tag}>")
        for position, child in enumerate(children_of(element) if len(element) else [element]):
            tag, text = _tag(child, element), text_of(child)
            if child is not element and child.attrib:
                attributes += [(position, item) for item in child.items() if item[0] not in REMARKS]
            if tag in _VERBATIM or tag == "matrix" or "(" in text or tag.startswith("condition"):
                with located(line=child.sourceline):
                    for detail, terms in self._details(tag, text):
                        pieces.append((tag, position, detail))
                        texts.append(terms)
            else:
                pieces.append((tag, position, None))
                texts.append(text)
        if attributes and element.tag == "element" and (literal := element.get("reifiedBy")) is not None:
            attributes.remove(("reifiedBy", literal))  # it is a term, like the text of a child
            pieces.append(("reifiedBy", 0, None))
            texts.append(literal)
        return (element.tag, tuple(attributes), tuple(pieces)), texts

    def _details(self, tag: str, text: str) -> list[tuple[Any, str]]:
        if tag in _VERBATIM:
            return [(text, "")]
        if tag.startswith("condition"):
            return [
                _split_condition(one) for one in (re.split(r"(?<=\))\s*(?=\()", text) if tag[-1] == "s" else [text])
            ]
        if text.lstrip().startswith("(") and tag != "function":
            return [_split_tuples(text)]
        return [(self.names.matrix_width(text.strip()) if tag == "matrix" else None, text)]

    def _single_batches(self, layout: Layout, texts: list[str], lines: list[int]) -> Iterator[Batch]:
        terms, counts = self._read_rows(texts, len(layout.pieces), lines)
        for rows, alike in _by_length(terms, counts):
            yield from self._batches(layout, alike, counts[rows[0]], np.array(lines)[rows])

    def _read_rows(self, texts: list[str], width: int, lines: list[int]) -> tuple[Terms, Ints]:
        """The terms of `width` texts for each line, end to end, and how many each text gave, as lines x width."""
        (terms,), counts = _blaming_a_line(
            lambda start, stop: self.terms.read(texts[start * width : stop * width]), lines
        )
        return terms, counts.reshape(len(lines), width)

    def _read_arguments(self, texts: list[str], lines: list[int], instantiate: Instantiate) -> None:
        for width, pieces, own_lines in split_at_sets(texts, lines):
            terms, counts = self._read_rows(pieces, width, own_lines)
            all_lines = np.array(own_lines)
            for rows, alike in _by_length(terms, counts):
                arguments, sets = sets_last(alike, counts[rows[0]])
                instantiate(arguments, all_lines[rows], sets)

    def _read_slide(self, slide: Element) -> None:
        circular = check_attributes(slide, ("circular",)).get("circular") == "true"
        *lists, template = children_of(slide) or [slide]
        if not lists or any(child.tag != "list" for child in lists):
            raise FormatError("expected lists and then one constraint in <slide>, found other children")
        instantiate, arity = self._template(template)
        windows = []
        for child in lists:
            attributes = check_attributes(child, ("offset", "collect"))
            (terms,) = _values_in(self._ranges(self.terms.read([text_of(child)])[0]))
            size = int(attributes.get("collect", 0)) or (arity if len(lists) == 1 else 1)
            if not size:
                raise FormatError("expected collect= on the list of a <slide> whose template has only %..., found none")
            starts = np.arange(0, len(terms) if circular else len(terms) - size + 1, int(attributes.get("offset", 1)))
            check_size(np.array(len(starts) * size))
            windows.append(terms[(starts[:, None] + np.arange(size if len(starts) else 0)) % max(len(terms), 1)])
        count = len(windows[0])
        if any(len(window) < count for window in windows):
            raise FormatError(f"expected {count} windows in each list of <slide> as in the first, found fewer")
        if count:
            instantiate(np.hstack([window[:count] for window in windows]), np.full(count, slide.sourceline), {})

    def _template(self, template: Element) -> tuple[Instantiate, int]:
        """A function that adds the template's constraints for rows of arguments, and its number of parameters."""
        with located(line=template.sourceline):
            key, texts = self._take_apart(template)
            layout = _layout(template, key[2])
        arity = max(map(int, re.findall(r"%([0-9]{1,18})", " ".join(texts))), default=-1) + 1
        variadic = any("%..." in text for text in texts)

        def instantiate(arguments: Terms, lines: Ints, sets: Mapping[int, range]) -> None:
            given = arguments.shape[1] - sum(map(len, sets.values()))
            if given < arity or (given > arity and not variadic):
                raise FormatError(f"expected {arity} arguments for the template, found {given}", line=int(lines[0]))
            with located(line=template.sourceline):
                if max(sets, default=-1) >= arity:
                    raise Unsupported("a set among the arguments that %... stands for", line=int(lines[0]))
                spelt_out = [
                    with_members(spell_out(text, arity, given), sets, is_bare=detail in ("in", "notin"))
                    for text, (_, _, detail) in zip(texts, layout.pieces, strict=True)
                ]
                try:
                    terms, counts = self.terms.read(spelt_out, arguments)
                except FormatError:
                    self.terms.read(spelt_out, arguments[:1] * 0)  # fails if the template is at fault, and no row
                    _blaming_a_line(
                        lambda start, stop: self.terms.read(spelt_out, arguments[start:stop]), lines.tolist()
                    )
                    raise
            self.instance.constraints += self._batches(layout, terms, counts, lines)

        return instantiate, arity

    def _batches(self, layout: Layout, terms: Terms, counts: Ints, lines: Ints) -> Iterator[Batch]:
        """One batch, or several where ranges that must be written out differ in length from row to row."""
        if not self.terms.range_indices:
            yield self._batch(layout, terms, counts, lines)
            return
        written_out = np.repeat([not _keeps_ranges(tag, detail) for tag, _, detail in layout.pieces], counts)
        low, high = self._ranges(terms[:, written_out])
        for rows in groups(high - low):
            yield self._batch(layout, terms[rows], counts, lines[rows])

    def _batch(self, layout: Layout, terms: Terms, counts: Ints, lines: Ints) -> Batch:
        parts: list[Part] = []
        with located(line=int(lines[0])):
            for (tag, position, detail), end, count in zip(layout.pieces, counts.cumsum(), counts, strict=True):
                own_terms = terms[:, end - count : end]
                if (layout.name, tag) != ("instantiation", "values") and (stars := kinds(own_terms) == STAR).any():
                    line = int(lines[stars.any(axis=1).argmax()])
                    raise FormatError(f"expected variables or values in <{tag}> of <{layout.name}>, found *", line=line)
                value = self._value(tag, detail, own_terms, parts)
                parts.append(Part(tag, layout.child_attributes[position], value))
            batch = Batch(layout.name, layout.attributes, parts, lines)
            check_shapes(batch)
        return batch

    def _value(self, tag: str, detail: Any, terms: Terms, earlier: list[Part]) -> Any:
        if tag in ("supports", "conflicts"):
            return self.table(detail, max(earlier[0].value.shape[1], 1))
        if tag == "transitions":
            return read_transitions(detail, self.symbols)
        if tag in _VERBATIM:
            return _words(tag, detail)
        ranges = self._ranges(terms)
        has_ranges = ranges.low is not terms
        if tag.startswith("condition"):
            if not _keeps_ranges(tag, detail) and (has_ranges or terms.shape[1] != 1):
                raise FormatError(f"expected one value or variable after ({detail}, in a condition, found a set")
            return Condition(detail, ranges)
        if _keeps_ranges(tag, detail):
            return ranges
        if has_ranges:
            terms = _values_in(ranges)
        if detail is None:
            return terms
        if terms.shape[1] % detail:
            raise FormatError(f"expected full rows of {detail} items in <{tag}>, found {terms.shape[1]} items")
        return terms.reshape(len(terms), -1, detail)

    def _ranges(self, terms: Terms) -> Ranges:
        low = high = terms
        rows, columns = (kinds(terms) == EXPRESSION).nonzero()
        references = payloads(terms[rows, columns])
        for members in groups(references >> 32) if len(rows) else ():
            tree, leaves = self.instance.expressions[references[members[0]] >> 32]
            if tree is RANGE:
                low, high, places = low.copy(), high.copy(), (rows[members], columns[members])
                low[places], high[places] = leaves[references[members] & 0xFFFFFFFF].T
        return Ranges(low, high)


def _tag(child: Element, constraint: Element) -> str:
    """The child's tag. The text of a constraint without children counts as its main child."""
    if child is not constraint:
        return child.tag
    return "function" if constraint.tag == "intension" else "list"


def _keeps_ranges(tag: str, detail: Any) -> bool:
    return tag in ("occurs", "widths") or (tag.startswith("condition") and detail in ("in", "notin"))


def _layout(element: Element, pieces: Sequence[tuple[str, int, Any]]) -> Layout:
    name = element.tag
    check_children(name, [_tag(child, element) for child in list(element) or [element]])
    of_children = [check_attributes(child, ATTRIBUTES.get(f"{name} {child.tag}", ())) for child in element]
    return Layout(name, check_attributes(element, ATTRIBUTES.get(name, ())), of_children or [{}], pieces)


def _by_length(terms: Terms, counts: Ints) -> Iterator[tuple[Ints, Terms]]:
    """The rows whose pieces have the same lengths, with their terms as a matrix."""
    totals = counts.sum(axis=1)
    starts = starts_of(totals)
    for rows in groups(counts):
        yield rows, terms[starts[rows, None] + np.arange(totals[rows[0]])]


def _blaming_a_line(read: Callable[[int, int], T], lines: list[int]) -> T:
    """Read all rows at once. After an error, halve them until the first row at fault is found."""
    start, stop = 0, len(lines)
    try:
        return read(start, stop)
    except InstanceError as first_error:
        error = first_error
    while stop - start > 1:
        middle = (start + stop) // 2
        try:
            read(start, middle)
            start = middle
        except InstanceError:
            stop = middle
    with located(line=lines[start]):
        read(start, stop)
        raise error


def _split_condition(text: str) -> tuple[str, str]:
    if not (match := _CONDITION.fullmatch(text)):
        raise FormatError(f"expected a condition such as (le,5), found {excerpt(text)}")
    operand = match[2].strip()
    if members := re.fullmatch(r"\{(.*)\}|set\(([^()]*)\)", operand, re.DOTALL):
        operand = (members[1] or members[2] or "").replace(",", " ")
    return match[1].lower(), operand


def _split_tuples(text: str) -> tuple[int, str]:
    """The width of the tuples, and their items as a plain list."""
    if not _TUPLES.fullmatch(text):
        if re.search(r"\w\(", text):
            raise Unsupported("an expression inside a tuple")
        raise FormatError(f"expected tuples such as (a,b)(c,d), found {excerpt(text)}")
    if re.search(r"\[\]|\.\.", text):
        raise Unsupported("a range inside a tuple")
    widths = {
        row.count(",") + 1 + sum(int(times) - 1 for times in _REPEATS.findall(row))
        for row in re.findall(r"\([^()]*\)", text)
    }
    if len(widths) > 1 or 0 in widths:
        raise FormatError(f"expected tuples of one length, found {excerpt(text)}")
    return widths.pop(), re.sub(r"[(),]", " ", text)


def _words(tag: str, text: str) -> str | list[str]:
    words = text.split()
    if "%" in text:
        raise Unsupported(f"a parameter in <{tag}>")
    if tag == "operator":
        if text.strip().lower() not in ("lt", "le", "ge", "gt"):
            raise FormatError(f"expected the operator lt, le, ge or gt, found {excerpt(text)}")
        return words[0].lower()
    if tag == "start" and len(words) != 1:
        raise FormatError(f"expected one state in <start>, found {excerpt(text)}")
    return words


def _values_in(ranges: Ranges) -> Terms:
    """Write out the ranges in lists of values. Those of one column have the same length."""
    low, high = ranges
    counts = np.where(low == high, 1, payloads(high) - payloads(low) + 1)
    if (kinds(low | high)[low != high] != CONSTANT).any():
        raise Unsupported("a range with a variable as one of its ends in a list")
    if (counts < 1).any():
        raise FormatError("expected a range from low to high, found one from high to low")
    check_size(counts)
    return low.repeat(counts[0], axis=1) + pack(CONSTANT, spans(counts[0] * 0, counts[0]))
