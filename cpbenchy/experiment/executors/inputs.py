"""Seeing that a run's files are those that its identity stands for, from its start to the end of its check."""

from __future__ import annotations

import os
import socket
from collections.abc import Iterable
from typing import TYPE_CHECKING

from cpbenchy.experiment.builds.code import SYSTEM_FOLDERS
from cpbenchy.runs.identity import Snapshot, stamp_of
from cpbenchy.support.errors import EngineError

if TYPE_CHECKING:
    from cpbenchy.experiment.run import Run


class Postponed(EngineError):
    """The run gets no result, for a reason that is not the solver's and that leaves other runs alone."""


class Inputs:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.files = [*run.instance_files, *(file for build in run.builds for file in build.files)]
        self.mentions = [one for build in run.builds for one in build.mentions if not one.is_output()]
        self._has_been_repeated = False
        self._written: set[str] = set()  # the mentions that have changed during an attempt

    def before_attempt(self) -> None:
        for build in self.run.builds:
            if build.obstacle:
                raise Postponed(build.obstacle)
        self._stamps = [stamp_of(file.path) for file in self.run.instance_files]
        self._stamps_of_mentions = [one.stamps() for one in self.mentions]
        self.verify(self.files)

    def note_new_outputs(self) -> None:
        """A file that was missing or empty, and has changed during the run, is one that the solver writes."""
        for mention, stamps in zip(self.mentions, self._stamps_of_mentions, strict=True):
            if mention.was_empty() and mention.stamps() != stamps:
                mention.mark_as_output()

    def attempt_counts(self) -> bool:
        """False if the run has to be repeated.

        Either the user or the solver may have written a data file that has changed. The solver will do so again.
        """
        self.verify(self.files)
        counts = True
        for mention, stamps in zip(self.mentions, self._stamps_of_mentions, strict=True):
            is_written = mention.stamps() != stamps
            if is_written and mention.text in self._written:
                mention.mark_as_output()
            elif is_written and not mention.is_output():
                self._written.add(mention.text)
                counts = False
            elif not mention.is_output() and mention.has_changed():
                raise Postponed(_change_of(mention.text))
        # An instance that has been written, and has its old content again, may have had another meanwhile.
        if self._stamps != [stamp_of(file.path) for file in self.run.instance_files] and not self._has_been_repeated:
            self._has_been_repeated, counts = True, False
        return counts

    def verify(self, files: Iterable[Snapshot]) -> None:
        for file in files:
            if file.has_changed() and not self._is_the_nodes_own(file.path):
                raise Postponed(_change_of(file.path))

    def _is_the_nodes_own(self, path: str) -> bool:
        """Each node of a cluster has its own copy of the system's programs, which may be of another update."""
        is_elsewhere = self.run.planned_on != socket.gethostname()
        return is_elsewhere and os.path.isfile(path) and os.path.realpath(path).startswith(SYSTEM_FOLDERS)


def _change_of(path: str) -> str:
    if os.path.exists(path):
        return f"{path} has changed since the experiment started"
    return f"{path}: no such file any more on {socket.gethostname()}"
