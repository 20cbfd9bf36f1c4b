"""Any competition binary as a solver: a command with placeholders, which never goes through a shell."""

import math
import os
import re
import shlex
import shutil
from functools import cache
from pathlib import Path

from cpbenchy.runs.spec import RunSpec
from cpbenchy.support import files
from cpbenchy.support.errors import UsageError, did_you_mean

PLACEHOLDERS = ("instance", "data", "seed", "cores", "time_limit", "cpu_time_limit", "memory_limit", "tmpdir")
_PLACEHOLDER = re.compile(r"(?<!\$)\{(\w[\w-]*)\}")


def parse_solver(text: str) -> tuple[str, str | None]:
    """A name, and a command if it is a rival."""
    name, equals, command = (part.strip() for part in text.partition("="))
    if not equals and re.fullmatch(r"[^\s{]+", name):
        return name.lower(), None
    if not (equals and re.fullmatch(r"[^{]+", name)) or " -" in name:  # the `=` is then that of an option
        raise UsageError(f"expected a solver's name or 'NAME=COMMAND {{instance}}', found {text!r}")
    check_command(command)
    return name, canonical(command)


def check_command(command: str) -> None:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise UsageError(f"{command}: {error}") from None
    for name in _PLACEHOLDER.findall(command):
        if name not in PLACEHOLDERS and (hint := did_you_mean(name, PLACEHOLDERS)):
            raise UsageError(f"{command}: no placeholder is named {name}{hint}")
    if "{instance}" not in command:
        raise UsageError(f"expected {{instance}} in the command, found {command!r}")
    if "{" not in words[0] and not shutil.which(os.path.expanduser(words[0])):
        raise UsageError(f"{words[0]}: no such program")


def command_of(spec: RunSpec, scratch: Path) -> list[str]:
    walltime_s, cputime_s, memory_mib = (limit and math.ceil(limit) for limit in spec.limits)
    values = {
        "instance": plain_path(spec.instance.path, scratch),
        "data": spec.instance.data and plain_path(spec.instance.data, scratch),
        "seed": spec.seed or 0,
        "cores": spec.cores,
        "time_limit": walltime_s or cputime_s,
        "cpu_time_limit": math.ceil(spec.limits.most_cputime_s(spec.cores) or 0) or None,
        "memory_limit": memory_mib,
        "tmpdir": scratch,
    }

    def filled(match: re.Match[str]) -> str:
        if (value := values.get(match[1], match[0])) is None:
            raise UsageError(f"{spec.solver} needs {match[0]}, which is not set")
        return str(value)

    words = _words(spec.command or "")
    if spec.instance.data and "{data}" not in str(spec.command):
        raise UsageError(f"{spec.solver} needs {{data}} in its command, to be given {spec.instance.data}")
    return [_PLACEHOLDER.sub(filled, word) for word in words if word != "{data}" or spec.instance.data]


def canonical(command: str) -> str:
    """With one way of quoting."""
    return " ".join(word if _PLACEHOLDER.fullmatch(word) else shlex.quote(word) for word in _words(command))


def with_full_paths(words: list[str]) -> list[str]:
    """An executor may start the command in another folder."""
    return [os.path.abspath(word) if re.search("[./]", word) and os.path.isfile(word) else word for word in words]


@cache
def _words(command: str) -> list[str]:
    return [os.path.expanduser(word) for word in shlex.split(command)]


def environment_of(spec: RunSpec, scratch: Path) -> dict[str, str]:
    """What the competitions set."""
    numbers = dict.fromkeys(("TIMELIMIT", "TIMEOUT"), spec.limits.most_cputime_s(spec.cores))
    numbers |= dict.fromkeys(("MEMLIMIT", "MEMORY_LIMIT"), spec.limits.memory_mib)
    numbers |= dict.fromkeys(("NBCORE", "NUM_CPUS"), spec.cores)
    return {name: str(math.ceil(number)) for name, number in numbers.items() if number} | {"TMPDIR": str(scratch)}


def plain_path(path: str, scratch: Path) -> str:
    """Competitions hand over instances that are not compressed."""
    stem, suffix = os.path.splitext(os.path.basename(path))
    return str(scratch / stem) if suffix.lower() in files.COMPRESSED_SUFFIXES else os.path.abspath(path)


def unpack(spec: RunSpec, scratch: Path) -> None:
    for path in filter(None, (spec.instance.path, spec.instance.data)):
        if (plain := plain_path(path, scratch)) != os.path.abspath(path):
            with open(plain, "wb") as file:
                file.writelines(files.chunks(path))
