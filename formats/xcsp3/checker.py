"""The answers of the XCSP3 competition."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
from lxml import etree

from cpbenchy.checking.checker import Checker, Cost, Malformed, Posed
from cpbenchy.formats.xcsp3 import instance as xcsp3
from cpbenchy.formats.xcsp3.evaluator import evaluate
from cpbenchy.formats.xcsp3.evaluator.description import describe_variable, term_arrays
from cpbenchy.formats.xcsp3.reader import read_xcsp3
from cpbenchy.problem.problem import NamedArray
from cpbenchy.runs.spec import Instance
from cpbenchy.support.arrays import Mask
from cpbenchy.support.errors import excerpt

if TYPE_CHECKING:
    from cpbenchy.checking.checker import Decoder

_REFERENCE = re.compile(r"(\w+)((?:\[(?:[0-9]{1,18}(?:\.\.[0-9]{1,18})?)?\])*)")
_VALUE = re.compile(r"(\*|[-+]?[0-9]{1,19})(?:x([1-9][0-9]{0,9}))?")


class XCSP3Checker(Checker):
    can_decode = True
    last_line = re.compile(r"[os] |v .*</instantiation>")

    def decoder(self, posed: Posed) -> Decoder:
        written = read_xcsp3(posed.path)
        arrays = [NamedArray(one.name, one.variables) for one in written.declarations]
        variables = [pair for one in arrays for pair in zip(one.cell_names(), one.defined().tolist(), strict=True)]

        def decode(solution: list[str]) -> dict[str, int]:
            names, words = _last_instantiation(solution)
            values = _assignment(written, list(_cells(written, names)), words)
            return {name: values[variable] for name, variable in variables}

        return decode

    def evaluate(self, instance: Instance, solution: list[str]) -> Cost | None:
        names, words = _last_instantiation(solution)
        written = read_xcsp3(instance.path)
        cost = evaluate(written, _assignment(written, list(_cells(written, names)), words))
        return None if cost is None or not written.objective else Cost(cost, written.objective.name[:3])

    def check_officially(self, instance: Instance, output: str) -> None:
        from cpbenchy.formats.xcsp3.official import check_officially

        check_officially(instance.path, output)


def _last_instantiation(lines: list[str]) -> tuple[list[str], list[str]]:
    start = max((i for i, line in enumerate(lines) if line.lstrip().startswith("<instantiation")), default=0)
    try:
        root = etree.fromstring(
            " ".join(lines[start:]).encode(), etree.XMLParser(huge_tree=True, resolve_entities=False)
        )
    except etree.XMLSyntaxError as error:
        raise Malformed(f"expected a whole <instantiation> in the v lines: {error.msg}") from None
    if root.tag != "instantiation" or [child.tag for child in root] != ["list", "values"]:
        raise Malformed("expected an <instantiation> with a <list> and then <values> in the v lines")
    return (root[0].text or "").split(), (root[1].text or "").split()


def _cells(instance: xcsp3.Instance, references: list[str]) -> Iterator[int]:
    """The variable in each cell that the references cover, or 0 where there is none."""
    arrays = {declaration.name: declaration.variables for declaration in instance.declarations}
    for reference in references:
        match = _REFERENCE.fullmatch(reference)
        brackets = match[2][1:-1].split("][") if match and match[2] else []
        if not match or match[1] not in arrays or arrays[match[1]].ndim != len(brackets):
            raise Malformed(f"expected a variable of the instance in <list>, found {excerpt(reference)}")
        array, index = arrays[match[1]], []
        for bracket, size in zip(brackets, array.shape, strict=True):
            low, _, high = bracket.partition("..")
            index.append(slice(int(low), int(high or low) + 1) if low else slice(0, size))
            if not index[-1].start < index[-1].stop <= size:
                raise Malformed(f"expected indices within the array in <list>, found {excerpt(reference)}")
        yield from array[tuple(index)].ravel().tolist()


def _assignment(instance: xcsp3.Instance, cells: list[int], words: list[str]) -> list[int]:
    """A variable that nothing constrains may lack a value, and then gets its lowest."""
    given: dict[int, int] = {}
    for variable, value in zip(cells, _values(instance, words, len(cells)), strict=True):
        if value is not None and not variable:
            raise Malformed(f"expected * for a cell without a variable, found {value}")
        if value is not None and given.setdefault(variable, value) != value:
            raise Malformed(f"expected one value, found also {describe_variable(instance, variable, value)}")
    lowest = [0, *(instance.domains[index][0][0] for index in instance.domain_indices.tolist())]
    if len(given) < len(lowest) - 1:
        lacking = _is_constrained(instance)
        lacking[[0, *given]] = False
        if lacking.any():
            raise Malformed(f"{describe_variable(instance, int(lacking.argmax()), 0).partition('=')[0]} has no value")
    return [given.get(variable, low) for variable, low in enumerate(lowest)]


def _values(instance: xcsp3.Instance, words: list[str], count: int) -> list[int | None]:
    symbols = {symbol: value for value, symbol in enumerate(instance.symbols)}
    values: list[int | None] = []
    for word in words:
        if word in symbols:
            values.append(symbols[word])
        elif match := _VALUE.fullmatch(word):
            repeats = min(int(match[2] or 1), max(count + 1 - len(values), 1))
            values += [None if match[1] == "*" else int(match[1])] * repeats
        else:
            raise Malformed(f"expected a value in <values>, found {excerpt(word)}")
    if len(values) != count:
        raise Malformed(f"expected {count} values as in <list>, found {len(values) if len(values) < count else 'more'}")
    return values


def _is_constrained(instance: xcsp3.Instance) -> Mask:
    is_constrained = np.zeros(len(instance.domain_indices) + 1, bool)
    batches = filter(None, [*instance.constraints, instance.objective])
    for terms in [
        *(array for batch in batches for array in term_arrays(batch)),
        *(e.leaves for e in instance.expressions),
    ]:
        is_constrained[xcsp3.payloads(terms[xcsp3.kinds(terms) == xcsp3.VARIABLE])] = True
    return is_constrained
