"""Bin packing. A file has the number of items, the capacity of a bin, and then the weight of each item."""

from cpbenchy.formats import Format

FORMAT = Format(
    load="binpacking.loading:PackingLoader",
    checker="binpacking.checker:PackingChecker",
    output="binpacking.output:PackingOutput",
    suffixes=(".bpp",),
    rules="binpacking-2027",
)
