"""Instances of every format, for hypothesis."""

import bz2
import gzip
import lzma
from functools import partial
from random import Random
from typing import Any

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st

from cpbenchy.registry.formats import FORMATS
from cpbenchy.support.errors import UsageError, did_you_mean
from cpbenchy.support.importing import imported
from cpbenchy.testing.case import Case, Generator

# For tests that run solvers: they are slow, and should give the same verdict each time.
QUIET = settings(
    deadline=None,
    database=None,
    derandomize=True,
    phases=[Phase.explicit, Phase.generate, Phase.shrink],
    report_multiple_bugs=False,
    suppress_health_check=list(HealthCheck),
)
GOALS = ("optimisation", "decision")
TRAITS = (*GOALS, "unweighted", "products", "only-soft", "general")


def instances(format: str, *traits: str) -> st.SearchStrategy[Case]:
    """Small instances, each with its answer by brute force."""
    return generator_of(format).small(_narrowing(traits))


def edge_cases(format: str, *traits: str) -> list[Case]:
    """The corners that the competition's rules name."""
    return list(generator_of(format).edges(_narrowing(traits)))


def hard_case(format: str, *traits: str, size: int = 100, seed: int = 0) -> Case:
    """One that keeps a solver busy. If it has an objective, solutions are easy to find."""
    return generator_of(format).hard(_narrowing(traits), size, Random(seed))


@st.composite
def as_saved(draw: st.DrawFn, case: Case) -> bytes:
    """The same instance as some editor or tool would write it: line ends, spaces, comments, BOM, compression."""
    (first, *lines), comment = case.text.splitlines() or [""], generator_of(case.format).comment
    extras = ["", " \t", *([f"{comment} 1 0 ; é", comment] if comment else ())]
    for extra in draw(st.lists(st.sampled_from(extras), max_size=3)):
        lines.insert(draw(st.integers(0, len(lines))), extra)
    text = draw(st.sampled_from(["\n", "\r\n", " \n", "\r"])).join([first, *lines]) + draw(st.sampled_from(["\n", ""]))
    text = text.replace(" ", draw(st.sampled_from([" ", "\t", "  "])))
    compress: Any = draw(st.sampled_from([bytes, bytes, gzip.compress, bz2.compress, partial(lzma.compress, preset=0)]))
    return compress(text.encode(draw(st.sampled_from(["utf-8", "utf-8-sig"]))))


@st.composite
def damaged(draw: st.DrawFn, text: str) -> bytes:
    """With a few bytes changed or cut out, for fuzzing a reader."""
    data = text.encode()
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(data)))
        piece = draw(st.sampled_from([b"", b"\xff", *(bytes([byte]) for byte in b'0 -+hcp%\n;x~*[]=<:"\0')]))
        data = data[:start] + piece + data[start + draw(st.sampled_from([0, 1, 4, 999])) :]
    return data


def generator_of(format: str) -> Generator:
    if format not in FORMATS:
        raise UsageError(f"no instances of the format {format!r} can be made{did_you_mean(format, FORMATS)}")
    return imported(f"{FORMATS[format].package}.cases:GENERATORS")[format]


def _narrowing(traits: tuple[str, ...]) -> tuple[str, ...]:
    """A track with both goals has all instances, as one that names neither."""
    for trait in set(traits) - set(TRAITS):
        raise UsageError(f"no trait is named {trait!r}; the traits are: {', '.join(TRAITS)}")
    return tuple(trait for trait in traits if trait not in GOALS) if set(GOALS) <= set(traits) else traits
