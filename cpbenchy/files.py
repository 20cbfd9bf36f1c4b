"""Opening the files of users, compressed or not."""

import importlib
import io
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import chain
from typing import Any

from cpbenchy.errors import FormatError, Unsupported, UsageError

MAX_BYTES = 16 << 30
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".lzma")
BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_MODULE_BY_MAGIC = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ": "lzma", b"\x5d\x00\x00": "lzma"}


def chunks(path: str, size: int = 1 << 18) -> Generator[bytes, None, None]:
    """The decompressed content, in pieces small enough that a stop never waits for one."""
    try:
        with open(path, "rb") as raw:
            magic = raw.peek(8)
            module = next((name for start, name in _MODULE_BY_MAGIC.items() if magic.startswith(start)), None)
            file = importlib.import_module(module).open(raw) if module else raw
            total = 0
            while (chunk := file.read(size)) and (total := total + len(chunk)) <= MAX_BYTES:
                yield chunk
    except MemoryError:
        raise
    except Exception as error:  # each decompressor has errors of its own
        raise FormatError(f"cannot be read: {getattr(error, 'strerror', None) or error}", path) from error
    if total > MAX_BYTES:
        raise Unsupported(f"a file of more than {MAX_BYTES >> 30} GiB", path)


def line_blocks(path: str, size: int = 1 << 18) -> Iterator[tuple[int, bytes]]:
    """The content in blocks of whole lines that end in `\\n`, each with the number of its first line."""
    line, pending = 1, [b""]
    for chunk in chain(chunks(path, size), [b""]):
        end = chunk.rfind(b"\n") + 1
        if chunk and not end:
            pending.append(chunk)
            continue
        block, pending = b"".join([*pending, chunk[:end] or b"\n"]), [chunk[end:]]
        if line == 1:
            block = block.removeprefix(BYTE_ORDER_MARK)
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        yield line, block
        line += block.count(b"\n")


def head(path: str, size: int = 1 << 14) -> bytes:
    """The start of the decompressed content."""
    with closing(chunks(path, size)) as pieces:
        return next(pieces, b"")


def text(path: str) -> str:
    content = b"".join(chunks(path))
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise FormatError("expected text in UTF-8, found other bytes", path, line) from None


def read_toml(path: str) -> dict[str, Any]:
    import tomllib

    try:
        with open(path, encoding="utf-8-sig") as file:
            return tomllib.loads(file.read())
    except UnicodeError:
        raise UsageError(f"{path}: expected UTF-8, as TOML demands, found another encoding") from None
    except (OSError, ValueError, RecursionError) as error:
        raise UsageError(f"{path}: {error}") from None
