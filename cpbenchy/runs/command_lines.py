"""Any program as a solver: a command with placeholders, which never goes through a shell."""

import math
import os
import re
import shlex
import shutil
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from cpbenchy.runs.spec import RunSpec
from cpbenchy.support import files
from cpbenchy.support.errors import UsageError, did_you_mean

# The placeholders for the instance in another format: the name of that format, and the extension of the file.
ENCODED = {
    "cnf": ("cnf", ".cnf"),
    "wcnf": ("wcnf", ".wcnf"),
    "opb": ("opb", ".opb"),
    "fzn": ("flatzinc", ".fzn"),
    "xcsp3": ("xcsp3", ".xml"),
}
_LIMITS = ("time_limit", "cpu_time_limit", "memory_limit")
PLACEHOLDERS = ("instance", *ENCODED, "data", "seed", "cores", *_LIMITS, "tmpdir", "proof")
_HOW_TO_SET = {name: f"; give --{name.replace('_', '-')}" for name in _LIMITS}
_ENTRY_FOLDER = "CPBENCHY_ENTRY"  # in an archive, this variable has the folder that `{entry}` stands for
_QUOTED = re.compile(r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.""")
_SHELL_SYNTAX = re.compile(r"(?<!\S)(?:[12]?>>?|<|\|\|?|&&|;|2>&1)(?!\S)")  # as a word of its own
_PLACEHOLDER = re.compile(r"(?<!\$)\{(\w[\w-]*)\}")


def parse_solver(text: str) -> tuple[str, str | None]:
    """A name, and a command if it is a program."""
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
    if len(inputs := _inputs(command)) != 1:
        choices = ", ".join(f"{{{name}}}" for name in ENCODED)
        found = f"{{{inputs[0]}}} and {{{inputs[1]}}}" if inputs else repr(command)
        raise UsageError(f"expected {{instance}} in the command, or else one of {choices}, found {found}")
    if encoded_as(words[0]):
        raise UsageError(f"expected a program before {words[0]}, found none")
    if re.match(r"\w+=", words[0]):
        raise UsageError(f"{words[0]}: no such program; to set a variable, start the command with env")
    if shell_syntax := _SHELL_SYNTAX.search(_QUOTED.sub("quoted", command)):
        raise UsageError(f"{command}: no shell runs the command, so {shell_syntax[0]} has no effect; use a script")
    if "{" not in words[0] and not shutil.which(program := os.path.expanduser(words[0])):
        if not os.path.isfile(program):
            raise UsageError(f"{words[0]}: no such program")
        remedy = "make it executable with chmod +x" if "/" in program else f"name it as ./{program}"
        raise UsageError(f"{words[0]}: no such program, but a file; {remedy}")


def placeholders_in(command: str) -> list[str]:
    return list(dict.fromkeys(_PLACEHOLDER.findall(command)))


def _inputs(command: str) -> list[str]:
    return [name for name in placeholders_in(command) if name == "instance" or name in ENCODED]


def encoded_as(command: str) -> str | None:
    """Its placeholder for the encoded instance. None if it takes the instance as it is."""
    return next((name for name in _inputs(command) if name in ENCODED), None)


def command_of(spec: RunSpec, scratch: Path, given: Mapping[str, object] = {}) -> list[str]:
    """`given` has further values of placeholders."""
    walltime_s, cputime_s, memory_mib = (limit and math.ceil(limit) for limit in spec.limits)
    is_encoded = encoded_as(command := spec.command or "")
    instance, *data = [""] if is_encoded else [plain_path(path, scratch) for path in spec.instance.paths]
    values = {
        "instance": instance,
        "data": data[0] if len(data) == 1 else None,
        "seed": spec.seed or 0,
        "cores": spec.cores,
        "time_limit": walltime_s or cputime_s,
        "cpu_time_limit": math.ceil(spec.limits.most_cputime_s(spec.cores) or 0) or None,
        "memory_limit": memory_mib,
        "tmpdir": scratch,
        "proof": os.devnull,
        "entry": with_entry_folder("{entry}"),
        **given,
    }

    def filled(match: re.Match[str]) -> str:
        if (value := values.get(match[1], match[0])) is None:
            raise UsageError(f"{spec.solver} needs {match[0]}, which is not set{_HOW_TO_SET.get(match[1], '')}")
        return str(value)

    if data and "{data}" not in command:
        raise UsageError(f"{spec.solver} needs {{data}} in its command, to be given {spec.instance.data}")
    return [
        one for word in words_of(command) for one in (data if word == "{data}" else [_PLACEHOLDER.sub(filled, word)])
    ]


def with_entry_folder(word: str) -> str:
    return word.replace("{entry}", os.environ.get(_ENTRY_FOLDER, "{entry}"))


def canonical(command: str) -> str:
    """With one way of quoting."""
    return joined(words_of(command))


def joined(words: list[str]) -> str:
    return " ".join(word if _PLACEHOLDER.fullmatch(word) else shlex.quote(word) for word in words)


def with_full_paths(words: list[str]) -> list[str]:
    """An executor may start the command in another folder."""
    return [os.path.abspath(word) if re.search("[./]", word) and os.path.isfile(word) else word for word in words]


@cache
def words_of(command: str) -> list[str]:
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
    for path in spec.instance.paths:
        if (plain := plain_path(path, scratch)) != os.path.abspath(path):
            with open(plain, "wb") as file:
                file.writelines(files.chunks(path))
