"""Telling the format of a file."""

import os
import re
from contextlib import suppress

from cpbenchy.registry.formats import FORMATS
from cpbenchy.support import files
from cpbenchy.support.errors import FormatError, InstanceError
from cpbenchy.support.importing import imported

_LARGEST_TO_TRY = 1 << 28
_HEAD_SIZES = (1 << 14, 1 << 22)  # the second is for files that open with long comments


def detect(path: str) -> str | None:
    """The format that the content decides, or else the extension, which real files often get wrong."""
    return names[0] if len(names := candidates(path)) == 1 else None


def remark_on(path: str, format: str, named: str | None) -> str | None:
    """The format and the reason for it, if the extension does not stand for it. `named` is the user's choice."""
    by_suffix = _by_suffix(path)
    if format in by_suffix or (named and not by_suffix):
        return None
    reason = "as --format or the rules say" if named else "judging by the file's content"
    return f"{format}, {reason}" + "".join(f", though the extension stands for {name}" for name in by_suffix[:1])


def _by_suffix(path: str) -> list[str]:
    suffix = os.path.splitext(files.unpacked_name(path))[1].lower()
    return [name for name, row in FORMATS.items() if suffix in row.suffixes]


def candidates(path: str, is_instance: bool = True) -> list[str]:
    """More than one if the file is ambiguous. A broken file needs its extension, unless it surely is an instance."""
    by_suffix = _by_suffix(path)
    if any(FORMATS[name].runs_code for name in by_suffix):
        return by_suffix if is_instance else []
    if not os.path.isfile(path):  # a pipe can be read only once
        return by_suffix
    for size in _HEAD_SIZES:
        with suppress(FormatError):  # loading will say what is wrong
            head = files.head(path, size).removeprefix(files.BYTE_ORDER_MARK)
            for name, row in FORMATS.items():
                if row.signature and re.match(row.signature, head):
                    return [one for one in by_suffix if FORMATS[one].also_reads == name] or [name]
    if (by_suffix and not FORMATS[by_suffix[0]].parse) or os.path.getsize(path) > _LARGEST_TO_TRY:
        return by_suffix
    return _by_parsing(path, by_suffix, is_instance)


def _by_parsing(path: str, by_suffix: list[str], is_instance: bool) -> list[str]:
    fitting, error_lines = [], {}
    for name in dict.fromkeys([*by_suffix, *FORMATS]):
        try:
            if parse := FORMATS[name].parse:
                is_certain = imported(parse)(path, name)
                if is_certain or not by_suffix or name in by_suffix:
                    fitting.append(name)
        except InstanceError as error:
            error_lines[name] = error.line or 0
        if fitting and fitting == by_suffix:
            break
    # A broken file belongs to the reader that gets furthest in it, whose message will be the most useful.
    furthest = [name for name, line in error_lines.items() if line == max(error_lines.values()) > 1]
    is_data = any(path.lower().endswith(row.data_suffixes) for row in FORMATS.values())
    return fitting or by_suffix or (furthest[:1] if is_instance and not is_data else [])
