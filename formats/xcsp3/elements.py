"""Taking XML elements apart so that nothing in them is overlooked."""

import re
from collections.abc import Container

from lxml.etree import _Element as Element

from cpbenchy.support.errors import FormatError, Unsupported, excerpt

REMARKS = ("id", "class", "note")  # attributes without meaning for a solver

_INTEGER, _COUNT, _BOOLEAN = "[-+]?[0-9]{1,18}", "0*[1-9][0-9]{0,8}", "true|false"
_VALUES = {
    **dict.fromkeys(("startIndex", "startRowIndex", "startColIndex"), (_INTEGER, "an integer")),
    **dict.fromkeys(("offset", "collect"), (_COUNT, "a positive integer")),
    **dict.fromkeys(("closed", "covered", "circular", "zeroIgnored"), (_BOOLEAN, "true or false")),
    "rank": ("any|first|last", "any, first or last"),
}


def check_attributes(element: Element, allowed: Container[str]) -> dict[str, str]:
    """The attributes that carry meaning."""
    attributes = {name: value.strip() for name, value in element.items() if name not in REMARKS}
    for name, value in attributes.items():
        if name not in allowed:
            raise Unsupported(f"the attribute {name} of <{element.tag}>")
        if name in _VALUES and not re.fullmatch(_VALUES[name][0], value):
            raise FormatError(f"expected {_VALUES[name][1]} for {name}, found {excerpt(value)}")
    return attributes


def text_of(element: Element) -> str:
    """The text of an element that must have no children."""
    if len(element):
        raise FormatError(f"expected text in <{element.tag}>, found <{element[0].tag}>", line=element[0].sourceline)
    return element.text or ""


def children_of(element: Element) -> list[Element]:
    """The children of an element that must have no text."""
    children = list(element)
    check_blank(element.text, element)
    for child in children:
        if child.tail:
            check_blank(child.tail, child)
    return children


def check_blank(text: str | None, near: Element) -> None:
    if text and not text.isspace():
        raise FormatError(f"expected an element, found the text {excerpt(text)}", line=near.sourceline)
