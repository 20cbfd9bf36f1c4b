"""Writing a file so that it appears whole or not at all."""

import bz2
import gzip
import lzma
import os
import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import partial
from typing import Any, BinaryIO

# The default levels of gzip and xz take several times as long, and gain little on such text.
_COMPRESSORS: dict[str, Callable[[BinaryIO], Any]] = {
    ".gz": lambda raw: gzip.GzipFile("", "wb", 4, raw, mtime=0),
    ".bz2": partial(bz2.BZ2File, mode="wb"),
    ".xz": partial(lzma.LZMAFile, mode="wb", preset=2),
    ".lzma": partial(lzma.LZMAFile, mode="wb", format=lzma.FORMAT_ALONE, preset=2),
}


@contextmanager
def replacing(path: str) -> Iterator[BinaryIO]:
    """A file that takes this path if the block ends without an exception. It is compressed as the extension says."""
    compressor = _COMPRESSORS.get(os.path.splitext(path)[1].lower(), nullcontext)
    path = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(path), f".cpbenchy-{secrets.token_hex(8)}")
    try:
        with open(draft, "xb") as raw, compressor(raw) as file:
            yield file
        os.replace(draft, path)
    finally:
        with suppress(FileNotFoundError):
            os.remove(draft)
