"""Reading `<var>` and `<array>`."""

import math
import re
from functools import lru_cache

import numpy as np
from lxml.etree import _Element as Element

from cpbenchy.formats.xcsp3.elements import check_attributes, children_of, text_of
from cpbenchy.formats.xcsp3.instance import CONSTANT, VARIABLE, Declaration, Instance, kinds, pack, payloads
from cpbenchy.formats.xcsp3.names import Names
from cpbenchy.formats.xcsp3.terms import TermReader
from cpbenchy.formats.xcsp3.tuples import read_domain
from cpbenchy.support.arrays import Ints
from cpbenchy.support.errors import FormatError, Unsupported, excerpt, located

MAX_VARIABLES = 50_000_000
_NO_DOMAIN = -1


class VariableReader:
    def __init__(self, instance: Instance, names: Names) -> None:
        self.instance, self.names = instance, names
        self.symbols: dict[str, int] = {}
        self.symbolic_names: set[str] = set()
        self.count = self.cell_count = 0
        self.domains_by_name: dict[str, Ints] = {}  # for each cell, its index in `instance.domains`
        self.domain_index = lru_cache(maxsize=None)(self._add_domain)

    def read(self, element: Element) -> None:
        if element.tag not in ("var", "array"):
            raise FormatError(f"expected <var> or <array>, found <{element.tag}>")
        check_attributes(element, ("type", "as", "size") if element.tag == "array" else ("type", "as"))
        name, kind = element.get("id", ""), element.get("type", "integer")
        if not re.fullmatch(r"[^\W\d]\w*", name):
            raise FormatError(f"expected an id of letters, digits and _, found {excerpt(name)}")
        if kind not in ("integer", "symbolic"):
            raise Unsupported(f"{kind} variables")
        shape = _shape(element.get("size", "")) if element.tag == "array" else ()
        self.cell_count += math.prod(shape)
        if self.cell_count > MAX_VARIABLES:
            raise Unsupported(f"more than {MAX_VARIABLES:,} variables")

        symbolic = kind == "symbolic"
        if (model := element.get("as")) is not None:
            if text_of(element).strip():
                raise FormatError("expected as= or a domain, found both")
            domains = self._domains_as(model, shape)
            symbolic = model in self.symbolic_names
        elif len(element):
            domains = self._domains_by_cell(element, name, shape, symbolic)
        else:
            domains = np.full(shape, self.domain_index(text_of(element), symbolic))
        defined = domains != _NO_DOMAIN
        variables = np.where(defined, self.count + defined.cumsum().reshape(shape), 0)
        self.count += int(defined.sum())
        self.names.declare(name, pack(VARIABLE, variables))
        self.domains_by_name[name] = domains
        if symbolic:
            self.symbolic_names.add(name)
        self.instance.declarations.append(Declaration(name, variables, symbolic))

    def finish(self) -> None:
        cells = np.concatenate([[_NO_DOMAIN], *(domains.ravel() for domains in self.domains_by_name.values())])
        self.instance.domain_indices = cells[cells != _NO_DOMAIN]
        self.instance.symbols = list(self.symbols)
        for symbol, value in self.symbols.items():
            if symbol in self.names.places:
                raise Unsupported(f"{symbol!r} as both a symbol and a variable")
            self.names.declare(symbol, pack(CONSTANT, np.array(value)))

    def _add_domain(self, text: str, symbolic: bool) -> int:
        if symbolic:
            for symbol in text.split():
                if not symbol.isidentifier():
                    raise FormatError(f"expected a symbol, found {excerpt(symbol)}")
                self.symbols.setdefault(symbol, len(self.symbols))
        domain = read_domain(text, self.symbols if symbolic else {})
        if not domain:
            raise FormatError("expected the values of a domain, found none")
        self.instance.domains.append(domain)
        return len(self.instance.domains) - 1

    def _domains_as(self, model: str, shape: tuple[int, ...]) -> Ints:
        if model not in self.domains_by_name:
            raise FormatError(f"expected a declared variable in as=, found {excerpt(model)}")
        domains = self.domains_by_name[model]
        if domains.shape == shape:
            return domains
        if domains.min() != domains.max():
            raise Unsupported("as= that names an array of another size with several domains")
        return np.full(shape, domains.min())

    def _domains_by_cell(self, array: Element, name: str, shape: tuple[int, ...], symbolic: bool) -> Ints:
        domains = np.full(math.prod(shape), _NO_DOMAIN)
        targets, indices, others = [], [], _NO_DOMAIN
        for child in children_of(array):
            with located(line=child.sourceline):
                if child.tag != "domain" or "for" not in child.attrib:
                    raise FormatError(f"expected <domain for=...>, found <{child.tag}>")
                is_others = check_attributes(child, ("for",))["for"] == "others"
                if is_others and others != _NO_DOMAIN:
                    raise FormatError('expected one <domain for="others">, found another')
                index = self.domain_index(text_of(child), symbolic)
            if is_others:
                others = index
            else:
                targets.append(child.get("for"))
                indices.append(index)
        if targets:
            own_cells = Names()
            own_cells.declare(name, pack(VARIABLE, np.arange(1, len(domains) + 1).reshape(shape)))
            (terms,), counts = TermReader(own_cells, []).read(targets)
            if (kinds(terms) != VARIABLE).any() or np.bincount(payloads(terms)).max(initial=0) > 1:
                raise FormatError(f"expected each for= to name other cells of {name!r}, found one that does not")
            domains[payloads(terms) - 1] = np.repeat(indices, counts)
        domains[domains == _NO_DOMAIN] = others
        return domains.reshape(shape)


def _shape(size: str) -> tuple[int, ...]:
    if not re.fullmatch(r"(\s*\[\s*0*[1-9][0-9]{0,17}\s*\]){1,30}\s*", size):
        raise FormatError(f"expected a size such as [3][4], found {excerpt(size)}")
    return tuple(map(int, re.findall(r"[0-9]+", size)))
