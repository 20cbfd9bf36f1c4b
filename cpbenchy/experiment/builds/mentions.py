"""The data files that a command, a script or an option names. One that the solver writes is no part of its identity.

Only a run can show which those are. Its keeper then leaves a note in the output folder, with what the word has stood
for in the identity so far. Later sessions take that from the note, and so find the same identity.
"""

from __future__ import annotations

import glob
import json
import os
import re
import stat
import uuid
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from cpbenchy.experiment.builds.code import files_under, is_code
from cpbenchy.runs.identity import Snapshot, Stamp, digest, stamp_of

_NUMBER = re.compile(r"\{(?:seed|cores|time_limit|cpu_time_limit|memory_limit)\}")
MOST_FILES = 10_000  # in a folder that counts with its content


class Mention(NamedTuple):
    """A piece of a command that may be the path of a file or a folder, now or after a run."""

    text: str
    spelling: str  # what stands for it in the identity while there is no such file
    files: list[Snapshot]
    note: Path  # exists once the solver is known to write there

    @staticmethod
    def of(text: str, spelling: str, note: Path, snapshot: Callable[[str], Snapshot]) -> Mention:
        return Mention(text, spelling, [] if note.exists() else list(map(snapshot, files_named(text))), note)

    def is_output(self) -> bool:
        return self.note.exists()

    def meaning(self) -> tuple[str, str | None]:
        """What stands for it in the identity: a name, and a digest of the content if there is some."""
        if self.is_output():
            name, content = json.loads(self.note.read_bytes())
            return name, content
        return (name_of(self.text), self.content()) if self.files else (self.spelling, None)

    def content(self) -> str:
        return digest([(os.path.basename(file.path), file.digest) for file in self.files])

    def stamps(self) -> dict[str, Stamp]:
        return {path: stamp_of(path) for path in files_named(self.text)}

    def has_changed(self) -> bool:
        return files_named(self.text) != [file.path for file in self.files] or any(
            file.has_changed() for file in self.files
        )

    def was_empty(self) -> bool:
        return not any(file.stamp and file.stamp[0] for file in self.files)

    def mark_as_output(self) -> None:
        self.note.parent.mkdir(parents=True, exist_ok=True)
        draft = self.note.with_name(uuid.uuid4().hex)  # other keepers may be at it too
        draft.write_text(json.dumps(self.meaning()))
        draft.replace(self.note)


def name_of(path: str) -> str:
    return os.path.basename(os.path.normpath(path))


def files_named(text: str) -> list[str]:
    """A placeholder for a number stands for any, so that all seeds of a solver belong to one build."""
    paths = sorted(glob.glob(_NUMBER.sub("[0-9]*", glob.escape(text)))) if _NUMBER.search(text) else [text]
    files = (
        file for path in paths for file in (islice(files_under(path), MOST_FILES) if os.path.isdir(path) else [path])
    )
    is_named_code = is_code(text)  # which is followed as a program
    return [file for file in files if not is_named_code and os.path.isfile(file) and os.access(file, os.R_OK)]


def is_shared(path: str) -> bool:
    """A place such as /tmp or /dev/stdout, whose content is not the solver's."""
    is_sticky = os.path.isdir(path) and os.stat(path).st_mode & stat.S_ISVTX
    return bool(is_sticky) or bool(re.match(r"/(dev(?!/shm/)|proc|sys)(/|$)", path))
