import re

import cpbenchy
from project import ROOT


def test_a_star_import_gives_the_public_names():
    names = {}
    exec("from cpbenchy import *", names)
    assert names["Observer"] is cpbenchy.Observer
    assert {"FormatError", "Instance", "Limits", "Loader", "Problem", "RunSpec", "Unsupported", "hookimpl"} < set(names)


def test_each_group_that_is_repeated_possessively_is_atomic():
    """Before 3.11.5, Python does not undo a repetition of `(?:...)*+` that fails halfway. It does undo `(?>...)*+`."""
    sources = (path.read_text() for tree in ("cpbenchy", "formats") for path in (ROOT / tree).rglob("*.py"))
    lines = [line for source in sources for line in source.splitlines() if re.search(r"\)[*+?]\+", line)]
    assert lines
    assert [line for line in lines if line.count("(?>") < len(re.findall(r"\)[*+?]\+", line))] == []
