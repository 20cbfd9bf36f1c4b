"""Opening the files of users, compressed or not."""

import importlib
import io
import os
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Generator, Iterator
from contextlib import closing
from itertools import chain
from typing import Any

from cpbenchy.support.errors import FormatError, Unsupported, UsageError

MAX_BYTES = 16 << 30
MAX_TEXT_BYTES = 2 << 30  # for a reader that holds the whole file
MAX_LINE_BYTES = 256 << 20  # also for a clause or a statement of many lines
MAX_SETTINGS_BYTES = 256 << 10
MAX_KEY_PARTS = 100  # tomllib needs memory that grows with their square
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".lzma")
BYTE_ORDER_MARK = b"\xef\xbb\xbf"
_MODULE_BY_MAGIC = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ": "lzma", b"\x5d\x00\x00": "lzma"}
_KEY_PART = r"""\.[ \t]*+(?:[\w-]++|"(?>[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""


def check_size(size: int, limit: int, what: str, path: str | None = None, line: int | None = None) -> None:
    if size > limit:
        shown = f"{limit >> 30} GiB" if limit >> 30 else f"{limit >> 20} MiB"
        raise Unsupported(f"{what} of more than {shown}", path, line)


def unpacked_name(path: str) -> str:
    """Its name without the folder and the extension of any compression."""
    stem, suffix = os.path.splitext(name := os.path.basename(path))
    return stem if suffix.lower() in COMPRESSED_SUFFIXES else name


def chunks(path: str, size: int = 1 << 18, limit: int | None = None) -> Generator[bytes, None, None]:
    """The decompressed content, in pieces small enough that a stop never waits for one."""
    return _chunks(path, size, limit or MAX_BYTES, is_measured=False)


def _chunks(path: str, size: int, limit: int, is_measured: bool) -> Generator[bytes, None, None]:
    try:
        with open(path, "rb") as raw:
            magic = raw.peek(8)
            module = next((name for start, name in _MODULE_BY_MAGIC.items() if magic.startswith(start)), None)
            file = importlib.import_module(module).open(raw) if module else raw
            check_size(0 if module else os.fstat(raw.fileno()).st_size, limit, "a file", path)
            total = 0
            while chunk := file.read(size):
                check_size(total := total + len(chunk), limit, "a file", path)
                # A file that swells like a bomb is first run through, so that a refusal costs no memory.
                if not is_measured and total > 4 << 20 and raw.seekable() and total > 100 * raw.tell():
                    is_measured = True
                    for _ in _chunks(path, 1 << 18, limit, is_measured):
                        pass
                yield chunk
    except (MemoryError, FormatError, Unsupported):
        raise
    except Exception as error:  # each decompressor has errors of its own
        raise FormatError(f"cannot be read: {getattr(error, 'strerror', None) or error}", path) from error


def line_blocks(path: str, size: int = 1 << 18) -> Iterator[tuple[int, bytes]]:
    """The content in blocks of whole lines that end in `\\n`, each with the number of its first line."""
    line, pending = 1, [b""]
    for chunk in chain(chunks(path, size), [b""]):
        end = (chunk.rfind(b"\n") + 1) or (chunk.rfind(b"\r", 0, -1) + 1)  # a last \r may be half of \r\n
        if chunk and not end:
            check_size(len(pending) * size, MAX_LINE_BYTES, "a line", path, line)
            pending.append(chunk)
            continue
        block, pending = b"".join([*pending, chunk[:end] or b"\n"]), [chunk[end:]]
        if line == 1:
            _refuse_utf16(block, path)
            block = block.removeprefix(BYTE_ORDER_MARK)
        if b"\r" in block:
            block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        yield line, _without_ctrl_z(block)
        line += block.count(b"\n")


def _without_ctrl_z(content: bytes) -> bytes:
    """DOS ended a file with that character, and many old collections still have it."""
    return content.rstrip(b"\x1a \t\r\n") + b"\n" if b"\x1a" in content else content


def _refuse_utf16(start: bytes, path: str) -> None:
    if start.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):  # as PowerShell's `>` writes it
        raise FormatError("expected text in UTF-8, found UTF-16", path, 1)


def head(path: str, size: int = 1 << 14) -> bytes:
    """The start of the decompressed content."""
    with closing(chunks(path, size)) as pieces:
        return next(pieces, b"")


def text(path: str, limit: int = MAX_TEXT_BYTES, errors: str = "strict") -> str:
    content = _without_ctrl_z(b"".join(chunks(path, limit=limit)))
    _refuse_utf16(content, path)
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig", errors=errors).read()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise FormatError("expected text in UTF-8, found other bytes", path, line) from None


def read_toml(path: str) -> dict[str, Any]:
    import tomllib

    try:
        with open(path, encoding="utf-8-sig") as file:
            content = file.read(MAX_SETTINGS_BYTES + 1)
        if len(content) > MAX_SETTINGS_BYTES:
            raise UsageError(f"{path}: a file of settings of more than {MAX_SETTINGS_BYTES >> 10} KiB")
        if content.count(".") >= MAX_KEY_PARTS and (key := re.search(f"(?:{_KEY_PART}){{{MAX_KEY_PARTS}}}", content)):
            line = content.count("\n", 0, key.start()) + 1
            raise UsageError(f"{path}:{line}: a key of more than {MAX_KEY_PARTS} parts")
        return tomllib.loads(content)
    except RecursionError:
        raise UsageError(f"{path}: arrays or tables nested hundreds deep") from None
    except UnicodeError:
        raise UsageError(f"{path}: expected UTF-8, as TOML demands, found another encoding") from None
    except (OSError, ValueError) as error:
        raise UsageError(f"{path}: {error}") from None
