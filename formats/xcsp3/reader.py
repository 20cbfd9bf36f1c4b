"""Streaming an XCSP3 file: each element is read as soon as it is complete, and then dropped."""

import re

from lxml import etree
from lxml.etree import _Element as Element

from cpbenchy.formats.xcsp3.constraints import ConstraintReader
from cpbenchy.formats.xcsp3.elements import check_attributes, check_blank
from cpbenchy.formats.xcsp3.instance import Instance
from cpbenchy.formats.xcsp3.names import Names
from cpbenchy.formats.xcsp3.variables import VariableReader
from cpbenchy.support import files
from cpbenchy.support.errors import FormatError, InstanceError, Unsupported, located

MAX_BLOCK_DEPTH = 100
# What lxml has to hold at once: a declaration, a constraint, some rows of a group, or the annotations.
MAX_ELEMENT_BYTES = 512 << 20
MAX_ELEMENT_TAGS = 2_000_000
_OPEN_ROWS = 3000  # a longer group is read in parts, since lxml needs 400 bytes for each row
_SECTIONS = ("variables", "constraints", "objectives", "annotations")


def read_xcsp3(path: str) -> Instance:
    """Read an XCSP3 file, compressed or not. Raises `FormatError` or `Unsupported`."""
    parser = etree.XMLPullParser(
        events=("start",),
        tag="instance",
        resolve_entities=False,
        no_network=True,
        huge_tree=True,  # a table can be one text of many megabytes
        remove_blank_text=True,
        remove_comments=True,
        remove_pis=True,
        # Not collect_ids=False: libxml2 takes that as leave to load external DTDs and parameter entities.
    )
    reader, root = _Reader(path), None
    with located(path):
        try:
            for chunk in files.chunks(path):
                reader.count(chunk)
                parser.feed(chunk)
                for _, element in parser.read_events():
                    if root is None:
                        root = _checked_root(element.getroottree().getroot())
                if root is not None:
                    reader.drain(root, complete=False)
            root = _checked_root(parser.close())
        except etree.XMLSyntaxError as error:
            if "Excessive depth" in error.msg:
                raise Unsupported("elements nested more than 2,048 deep", line=error.lineno) from None
            cause = re.sub(r", line \d+, column \d+$", "", error.msg).strip()
            raise FormatError(f"expected well-formed XML, found an error: {cause}", line=error.lineno or 1) from None
        reader.drain(root, complete=True)
        return reader.finish(root)


def _checked_root(root: Element) -> Element:
    with located(line=root.sourceline):
        if root.tag != "instance":
            raise FormatError(f"expected <instance>, found <{root.tag}>")
        if root.getroottree().docinfo.doctype:
            raise Unsupported("a DOCTYPE: entities are never resolved")
        if root.get("format", "XCSP3").upper() != "XCSP3":
            raise Unsupported(f"the format {root.get('format')}")
        if root.get("type", "CSP").upper() not in ("CSP", "COP"):
            raise Unsupported(f"the framework {root.get('type')}")
    return root


class _Reader:
    def __init__(self, path: str) -> None:
        self.instance, self.names = Instance(path), Names()
        self.variables = VariableReader(self.instance, self.names)
        self.constraints: ConstraintReader | None = None
        self.open_bytes = self.open_tags = 0  # since the last element was dropped
        self.open_line = 1

    def count(self, chunk: bytes) -> None:
        self.open_bytes += len(chunk)
        self.open_tags += chunk.count(b"<")
        files.check_size(self.open_bytes, MAX_ELEMENT_BYTES, "an element", line=self.open_line)
        if self.open_tags > MAX_ELEMENT_TAGS:
            raise Unsupported(f"an element with more than {MAX_ELEMENT_TAGS:,} tags", line=self.open_line)

    def drain(self, parent: Element, complete: bool) -> None:
        """Read and drop the children that the parser has finished: all, or all but the last."""
        check_blank(parent.text, parent)
        children = list(parent)
        finished = len(children) if complete else len(children) - 1
        if finished > 0:
            self.open_bytes = self.open_tags = 0
        if children:
            self.open_line = children[-1].sourceline
        in_constraints = parent.tag in ("constraints", "block")
        for i, child in enumerate(children):
            try:
                if parent.tag == "instance" or (in_constraints and child.tag == "block"):
                    self._drain_container(child, parent, complete=i < finished)
                elif i < finished:
                    self._read(child, parent.tag)
                elif in_constraints and child.tag == "group" and len(child) > _OPEN_ROWS:
                    self._constraint_reader().read_group(child, complete=False)
                    self.open_bytes = self.open_tags = 0
                if child.tail:
                    check_blank(child.tail, child)
            except InstanceError as error:  # `located`, without its cost for each constraint
                error.line = error.line or child.sourceline
                raise
        children = child = None  # type: ignore[assignment]  # lxml frees an element at once only if Python holds none
        del parent[: max(finished, 0)]

    def _drain_container(self, container: Element, parent: Element, complete: bool) -> None:
        if parent.tag == "instance" and container.tag not in _SECTIONS:
            raise Unsupported(f"the section <{container.tag}>")
        if container.tag == "block" and sum(1 for _ in container.iterancestors("block")) >= MAX_BLOCK_DEPTH:
            raise Unsupported(f"blocks nested more than {MAX_BLOCK_DEPTH} deep")
        if container.tag != "annotations":  # hints for a search, which change no answer
            check_attributes(container, ("combination",) if container.tag == "objectives" else ())
            self.drain(container, complete)

    def _read(self, element: Element, section: str) -> None:
        if section == "variables":
            if self.constraints:
                raise FormatError("expected all variables before the constraints, found one after them")
            self.variables.read(element)
            return
        constraints = self._constraint_reader()
        if (element.tag in ("minimize", "maximize")) != (section == "objectives"):
            raise FormatError(f"expected {section} in <{section}>, found <{element.tag}>")
        if section != "objectives":
            constraints.read(element)
        elif self.instance.objective:
            raise Unsupported("more than one objective")
        else:
            self.instance.objective = constraints.read_objective(element)

    def _constraint_reader(self) -> ConstraintReader:
        if not self.constraints:
            self.variables.finish()
            self.constraints = ConstraintReader(self.instance, self.names)
        return self.constraints

    def finish(self, root: Element) -> Instance:
        self._constraint_reader().flush()
        if not self.variables.count:
            raise FormatError("expected variables in the instance, found none", line=root.sourceline)
        if root.get("type", "").upper() == "COP" and not self.instance.objective:
            raise FormatError("expected an objective in an instance of type COP, found none", line=root.sourceline)
        return self.instance
