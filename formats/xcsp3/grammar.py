"""The forms that each constraint can take."""

import re
from typing import NamedTuple

from cpbenchy.formats.xcsp3.instance import Batch, Ranges
from cpbenchy.support.errors import FormatError, Unsupported


class Form(NamedTuple):
    children: str  # a regular expression over the children's tags, each followed by a space
    same_length: tuple[str, ...] = ()  # groups of children that have an item for each item of the others
    tuples: str = ""  # children that may hold tuples


_OBJECTIVE = Form("list (coeffs )?", ("list coeffs",))
_EXTREMUM = Form("list (index (condition )?|condition )")
FORMS = {
    "intension": Form("function "),
    "extension": Form("list (supports|conflicts) "),
    "regular": Form("list transitions start final "),
    "mdd": Form("list transitions "),
    "allDifferent": Form("((list )+|matrix )(except )?", ("list",), "matrix except"),
    "allEqual": Form("(list (except )?|(list )+)", ("list",)),
    "ordered": Form("list (lengths )?operator "),
    "lex": Form("((list )+|matrix )operator ", ("list",), "matrix"),
    "precedence": Form("list (values )?"),
    "sum": Form("list (coeffs )?condition ", ("list coeffs",)),
    "count": Form("list values condition "),
    "nValues": Form("list (except )?condition "),
    "cardinality": Form("list values occurs ", ("values occurs",)),
    "minimum": _EXTREMUM,
    "maximum": _EXTREMUM,
    "minimumArg": Form("list condition "),
    "maximumArg": Form("list condition "),
    "element": Form("(list (index )?|matrix index )(value|condition) ", tuples="matrix"),
    "channel": Form("list (list |value )?"),
    "stretch": Form("list values widths (patterns )?", ("values widths",), "patterns"),
    "noOverlap": Form("origins lengths ", ("origins lengths",), "origins lengths"),
    "cumulative": Form("origins lengths (ends )?heights condition ", ("origins lengths ends heights",)),
    "binPacking": Form("list sizes (condition|conditions|limits|loads) ", ("list sizes",)),
    "knapsack": Form("list weights condition profits condition ", ("list weights profits",)),
    "flow": Form("list balance arcs (weights condition )?", ("list weights",), "arcs"),
    "instantiation": Form("list values ", ("list values",)),
    "circuit": Form("list (size )?"),
    "clause": Form("list "),
    "minimize": _OBJECTIVE,
    "maximize": _OBJECTIVE,
}

# By constraint, or by constraint and child.
ATTRIBUTES = {
    "element": ("reifiedBy",),
    "circuit": ("startIndex",),  # where pycsp3 writes it
    "noOverlap": ("zeroIgnored",),
    "minimize": ("type",),
    "maximize": ("type",),
    "instantiation": ("type",),
    "precedence": ("covered",),
    "precedence values": ("covered",),
    "cardinality values": ("closed",),
    "element matrix": ("startRowIndex", "startColIndex"),
    **{f"{name} list": ("startIndex",) for name in ("minimum", "maximum", "element", "channel", "circuit")},
    **{f"{name} index": ("rank",) for name in ("minimum", "maximum", "element")},
    **dict.fromkeys(("minimumArg", "maximumArg"), ("rank",)),
}
OBJECTIVE_TYPES = ("expression", "sum", "product", "minimum", "maximum", "nValues")


def check_children(name: str, tags: list[str]) -> None:
    pattern = FORMS[name].children
    if strangers := set(tags) - set(re.findall(r"\w+", pattern)):
        raise Unsupported(f"<{min(strangers)}> in <{name}>")
    if not re.fullmatch(pattern, "".join(tag + " " for tag in tags)):
        if len(tags) > len(set(tags)):
            raise Unsupported(f"<{name}> with the children {' '.join(tags[:8])}")
        expected = re.sub(r" \)([?+]?)", r")\1 ", pattern).replace(" |", "|").strip()
        raise FormatError(f"expected the children {expected} in <{name}>, found {' '.join(tags)}")


def check_shapes(batch: Batch) -> None:
    """Check that the lists of the constraints fit together."""
    form = FORMS[batch.name]
    shapes = [
        (part.tag, (part.value.low if isinstance(part.value, Ranges) else part.value).shape[1:])
        for part in batch.parts
        if isinstance(part.value, Ranges) or hasattr(part.value, "shape")
    ]
    shape_of = dict(shapes)

    def expect(tag: str, expected: tuple[int, ...], found: tuple[int, ...]) -> None:
        if found != expected:
            wanted, got = ("x".join(map(str, shape)) for shape in (expected, found))
            raise FormatError(f"expected {wanted} items in <{tag}> of <{batch.name}>, found {got}")

    for tag, shape in shapes:
        if len(shape) > 1 and tag not in form.tuples.split():
            raise FormatError(f"expected a list in <{tag}> of <{batch.name}>, found tuples")
        if not shape[0] and tag in ("list", "matrix", "origins") and batch.name not in ("sum", "count", "clause"):
            raise FormatError(f"expected items in <{tag}> of <{batch.name}>, found none")
        if tag in ("function", "index", "value", "size", "reifiedBy"):
            expect(tag, (2 if tag == "index" and "matrix" in batch else 1,), shape)
    for group in form.same_length:
        members = [(tag, shape) for tag, shape in shapes if tag in group.split()]
        for tag, shape in members[1:]:
            expect(tag, members[0][1], shape)

    if batch.name == "ordered" and "lengths" in batch:
        expect("lengths", (shape_of["list"][0] - 1,), shape_of["lengths"])
    if "reifiedBy" in batch and "index" in batch:
        raise Unsupported("reifiedBy on an <element> with an index")
    if batch.name == "flow":
        expect("arcs", (shape_of["list"][0], 2), shape_of["arcs"])
    if "patterns" in batch:
        expect("patterns", (shape_of["patterns"][0], 2), shape_of["patterns"])
    if batch.name == "allDifferent" and "except" in batch:
        tuple_shape = shape_of["list"] if len(batch.all("list")) > 1 else ()
        expect("except", (shape_of["except"][0], *tuple_shape), shape_of["except"])
    if batch.name in ("minimize", "maximize"):
        kind = batch.attributes.get("type", "expression")
        if kind not in OBJECTIVE_TYPES:
            raise Unsupported(f"an objective of type {kind}")
        if kind == "expression":
            expect("list", (1,), shape_of["list"])
