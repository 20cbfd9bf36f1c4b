"""A solver's build: all code and files that decide its results, apart from the instance."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from cpbenchy.experiment.builds.code import SYSTEM_FOLDERS, Code, is_code, pieces_of
from cpbenchy.experiment.builds.mentions import Mention, is_shared, name_of
from cpbenchy.runs.identity import Snapshot, digest


@dataclass(eq=False)
class Build:
    parts: set[tuple[str, str]]  # of the code, each a name and a version or a digest
    files: list[Snapshot]  # of the code
    mentions: list[Mention] = field(default_factory=list)
    words: list[object] = field(default_factory=list)  # its command or options, with contents in the place of paths
    plugin_settings: str | None = None  # a digest of the plugins' order, arguments and options
    obstacle: str | None = None  # why it cannot run on this machine

    @staticmethod
    def of(code: Code, words: Sequence[str], notes: Path, holds_runs: Callable[[str], bool]) -> Build:
        """`holds_runs` tells a folder with the experiment's instances or results, which are no part of a solver."""
        words = list(map(without_working_folder, words))
        code.add_command(words)
        snapshot = code.identities.snapshot
        command, mentions, portable = digest([name_of(word) for word in words]), [], list[object]()
        for place, word in enumerate(words):
            contents = []
            for piece in pieces_of(word):
                content = None
                if is_code(piece) or (piece == words[0] and os.path.isfile(piece)):
                    name, content = name_of(piece), code.add_program(os.path.abspath(piece))
                elif is_shared(piece):
                    name = name_of(piece)
                elif holds_runs(piece):
                    is_project = os.path.abspath(piece) == os.getcwd() or _is_inside(notes, piece)
                    name = "." if is_project else name_of(piece)
                elif (program := code.program_named(piece)) and not os.path.isfile(piece):
                    name, content = piece, code.add_program(os.path.abspath(program))  # and not a folder of its name
                else:
                    note = notes / digest(command, place, name_of(piece))
                    mentions.append(Mention.of(piece, _within_project(piece, holds_runs), note, snapshot))
                    name, content = mentions[-1].meaning()
                word = word.replace(piece, name)
                contents += [content] if content else []
            portable.append([re.sub(r"(?<![\w.])\./", "", word), *contents])
        of_scripts = [
            Mention.of(path, name, notes / digest(snapshot(script).digest, name), snapshot)
            for script, own in code.words_of_scripts.items()
            for path, name in _data_of_script(own, os.path.dirname(script)).items()
            if path not in code.files
        ]
        portable += sorted({content for one in of_scripts if (content := one.meaning()[1])})
        return Build(code.parts, list(code.files.values()), mentions + of_scripts, portable)

    @cached_property
    def paths(self) -> set[str]:
        return {file.path for file in self.files}

    def has_changed(self) -> bool:
        mentions = (one for one in self.mentions if not one.is_output())
        return any(file.has_changed() for file in self.files) or any(one.has_changed() for one in mentions)

    def identity(self) -> str:
        """What it adds to a run's identity. That stays the same when a file turns out to be an output."""
        return digest(self._versions(), self.words)

    def inputs(self) -> list[tuple[str, str]]:
        """Its parts, and the data files that it is not known to write."""
        return sorted(self.parts | self._data())

    def name(self) -> str:
        """As the record has it."""
        return digest(self._versions(), sorted(self._data()))[:12]

    def _versions(self) -> list[str]:
        """Without their names, so that a plugin's file can be renamed."""
        return sorted(version for _, version in self.parts)

    def _data(self) -> set[tuple[str, str]]:
        return {(name_of(one.text), one.content()) for one in self.mentions if one.files and not one.is_output()}


def _data_of_script(words: list[str], folder: str) -> dict[str, str]:
    """The paths that a shell script in this folder may read, each with its name in the script.

    Those that are missing count too, since a run may show that the solver writes them.
    """
    files = {}
    for piece in (piece for word in dict.fromkeys(words) for piece in pieces_of(word) if re.search("[./]", piece)):
        places = [os.path.abspath(os.path.join(base, piece)) for base in ("", folder)]
        for path in list(filter(os.path.exists, places))[:1] or places:
            if not (is_shared(path) or path.startswith(SYSTEM_FOLDERS) or os.path.isdir(path)):
                files[path] = os.path.relpath(places[1], folder)
    return files


def _within_project(text: str, holds_runs: Callable[[str], bool]) -> str:
    """A path without the project's folder, so that it is spelt the same from any working folder."""
    if not text.startswith(("/", "./", "../")):
        return text
    folder = next((one for one in Path(text).parents if holds_runs(str(one))), Path())
    return text.removeprefix(f"{folder}/")


def _is_inside(path: Path, folder: str) -> bool:
    return path.resolve().is_relative_to(os.path.realpath(folder))


def without_working_folder(word: str) -> str:
    """With a relative path for each file in the project, which may move."""
    folders = {os.getcwd(), os.environ.get("PWD", "")} - {"/", ""}
    for folder in (one for one in folders if os.path.realpath(one) == os.getcwd()):
        word = re.sub(rf"(?:(?<![\w./-])|(?<=^-\w)){re.escape(folder)}(?![^/\s:,'\"])", ".", word)
    return word
