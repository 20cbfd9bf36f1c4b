"""The programs of an entry: the files that go in with them, and what the organisers' machine must have."""

import os
import re
import shutil
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from cpbenchy.experiment.builds.code import (
    CLASS_PATH_OPTIONS,
    SYSTEM_FOLDERS,
    Code,
    head_of,
    is_code,
    pieces_of,
    shared_libraries,
)
from cpbenchy.experiment.builds.mentions import is_shared
from cpbenchy.registry import formats
from cpbenchy.runs.command_lines import joined, words_of
from cpbenchy.runs.identity import Identities
from cpbenchy.support.errors import UsageError

_PYTHON = re.compile(r"python[\d.]*")
_OWN_PYTHON = ["env", "PYTHONPATH={entry}/../lib", "{entry}/../python", "-B"]  # the one with the entry's packages
# These only start another program, and most do not work away from their installation.
_LAUNCHERS = re.compile(
    r"(ba|da|k|z)?sh|java|(pypy|perl|ruby|lua)[\d.]*|node|julia|dotnet|mono|Rscript|picat|swipl"
    r"|env|nice|timeout|taskset|stdbuf|mpirun|mpiexec"
)


class Needs(NamedTuple):
    """What the programs need beyond the archive."""

    programs: set[str]
    libraries: set[str]
    left_out: set[str]  # files of the user's

    def sentences(self) -> list[str]:
        titles = (
            "The organisers' machine must have these programs",
            "The organisers' machine must have these shared libraries, unless you link statically",
            "Your program seems to use these files, which are left out; --include puts one in",
        )
        return [f"{title}: {', '.join(sorted(names))}" for title, names in zip(titles, self, strict=True) if names]


class Programs:
    def __init__(self, include: Callable[[Path], str]) -> None:
        """`include` puts a file or a folder in the archive, and returns its path in the entry's folder."""
        self._include, self._code = include, Code(Identities(), os.environ)

    def packed(self, command: str) -> str:
        """The command as it reads inside the archive."""
        words = words_of(command)
        if not _PYTHON.fullmatch(os.path.basename(words[0])):  # the entry finds the imports of its Python files itself
            self._code.add_command(words)
        packed = self._program(words[0])
        for before, word in pairwise(words):
            is_program = is_code(word) and _is_of_the_machine(word)
            packed += self._program(word) if is_program else [self._argument(word, before in CLASS_PATH_OPTIONS)]
        return joined(packed)

    def needs(self, packed: list[Path]) -> Needs:
        real = {os.path.realpath(path) for path in packed}
        libraries = {name for path in real for name in shared_libraries(path)}
        needs = Needs(set(), libraries - {path.name for path in packed}, set())
        for path in filter(is_code, self._code.files):
            if os.path.realpath(path) in real or "-packages/" in path or path.endswith(".py"):
                continue
            name = os.path.basename(path)
            if _is_of_the_machine(path) or (path.startswith(SYSTEM_FOLDERS) and shutil.which(name)):
                needs.programs.add(name)
            elif not path.startswith(SYSTEM_FOLDERS):
                needs.left_out.add(os.path.relpath(path))
                needs.libraries.discard(name)
        return needs

    def _program(self, word: str) -> list[str]:
        if "{" in word:
            return [word]
        if _PYTHON.fullmatch(name := os.path.basename(word)):
            return list(_OWN_PYTHON)
        if _is_of_the_machine(path := shutil.which(word) or word):
            return [name]
        return [self._place(path)]

    def _argument(self, word: str, is_class_path: bool) -> str:
        """With the place in the archive for each path in it, as in `--config=my.ini` or `a.jar:lib/*`."""
        places = {}
        for piece in pieces_of(word):
            path = piece.removesuffix("/*")
            is_folder = os.path.isdir(path) and (is_class_path or "/" in piece)
            if is_shared(path) or not (is_folder or os.path.isfile(path)):
                continue
            if is_folder and Path.cwd().is_relative_to(Path(path).resolve()):
                raise UsageError(f"{piece} would put all of this folder in the archive; move its files to a subfolder")
            places[path] = self._place(path)
        paths = "|".join(map(re.escape, sorted(places, key=len, reverse=True)))
        whole_paths = rf"(?:(?<![\w./{{-])|(?<=^-\w))(?:{paths})(?![\w.}}-])"
        return re.sub(whole_paths, lambda match: places[match[0]], word) if places else word

    def _place(self, path: str) -> str:
        place = self._include(Path(path))
        if head_of(path).startswith(b"#!") and os.fsencode(f"{os.getcwd()}/") in head_of(path, 1 << 20):
            raise UsageError(
                f"{path} names the folder {os.getcwd()}, which the organisers do not have; "
                'let it find its files beside itself, as in "$(dirname "$0")/solver"'
            )
        return f"{{entry}}/{place}" + "/" * path.endswith("/")


def _is_of_the_machine(path: str) -> bool:
    name = os.path.basename(path)
    is_launcher = _LAUNCHERS.fullmatch(name) or _PYTHON.fullmatch(name) or name in formats.programs().values()
    return bool(is_launcher) and Path(path).resolve().parent != Path.cwd()
