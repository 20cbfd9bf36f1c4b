"""A solver's build: all code and files that decide its results, apart from the instance."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from cpbenchy.builds.code import Code, is_code, pieces_of
from cpbenchy.builds.mentions import Mention, is_shared, name_of
from cpbenchy.identity import Snapshot, digest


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
        command, mentions, portable = digest([name_of(word) for word in words]), [], list[object]()
        for place, word in enumerate(words):
            contents = []
            for piece in pieces_of(word):
                content = None
                if is_code(piece) or (piece == words[0] and os.path.isfile(piece)):
                    name, content = name_of(piece), code.add_program(os.path.abspath(piece))
                elif is_shared(piece) or holds_runs(piece):
                    name = "." if os.path.abspath(piece) == os.getcwd() else name_of(piece)
                elif code.program_named(piece) and not os.path.isfile(piece):
                    continue  # the folder of a program's sources often has its name
                else:
                    note = notes / digest(command, place, name_of(piece))
                    mentions.append(Mention.of(piece, note, code.identities.snapshot))
                    name, content = mentions[-1].meaning()
                word = word.replace(piece, name)
                contents += [content] if content else []
            portable.append([re.sub(r"(?<![\w.])\./", "", word), *contents])
        return Build(code.parts, list(code.files.values()), mentions, portable)

    @cached_property
    def paths(self) -> set[str]:
        return {file.path for file in self.files}

    def has_changed(self) -> bool:
        mentions = (one for one in self.mentions if not one.is_output())
        return any(file.has_changed() for file in self.files) or any(one.has_changed() for one in mentions)

    def identity(self) -> str:
        """What it adds to a run's identity. That stays the same when a file turns out to be an output."""
        return digest(sorted(self.parts), self.words)

    def inputs(self) -> list[tuple[str, str]]:
        """Its parts, and the data files that it is not known to write."""
        data = {(name_of(one.text), one.content()) for one in self.mentions if one.files and not one.is_output()}
        return sorted(self.parts | data)

    def name(self) -> str:
        """As the record has it."""
        return digest(self.inputs())[:12]


def without_working_folder(word: str) -> str:
    """With a relative path for each file in the project, which may move."""
    folders = {os.getcwd(), os.environ.get("PWD", "")} - {"/", ""}
    for folder in (one for one in folders if os.path.realpath(one) == os.getcwd()):
        word = re.sub(rf"(?:(?<![\w./-])|(?<=^-\w)){re.escape(folder)}(?![^/\s:,'\"])", ".", word)
    return word
