"""The errors that reach users as a message, without a traceback."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from cpbenchy.support import installation

_INSTALLED = (
    installation.FOLDER + os.sep,
    *(os.path.join(root, "lib") for root in (sys.prefix, sys.base_prefix)),
)


class UsageError(Exception):
    """The command, its settings or one of its plugins cannot work as given."""


class EngineError(Exception):
    """A solver has crashed or failed."""


class PluginError(EngineError):
    """A plugin has failed in a step that decides the run's result."""


class ExperimentError(Exception):
    """An experiment cannot go on for now. No result is lost, and the same command resumes it."""


class InstanceError(Exception):
    """Something about an instance, with its place in the file as far as that is known."""

    def __init__(self, message: str, path: str | None = None, line: int | None = None) -> None:
        super().__init__(message)
        self.message, self.path, self.line = message, path, line

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.path, self.line) if part)
        return f"{place}: {self.message}" if place else self.message


class FormatError(InstanceError):
    """The file is broken. The message says what was expected and what was found."""


class Unsupported(InstanceError):
    """The file may be legal, but cpbenchy or the engine lacks the construct that the message names."""


@contextmanager
def located(path: str | None = None, line: int | None = None) -> Iterator[None]:
    """Give errors about the instance this place, unless they know a better one."""
    try:
        yield
    except InstanceError as error:
        error.path, error.line = error.path or path, error.line or line
        raise


@contextmanager
def writing_to(path: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ExperimentError(f"cannot write {path}: {error.strerror}") from None


def excerpt(text: str) -> str:
    """Quote the start of a user's text, for a message of one line."""
    words = " ".join(text[:1000].split())
    return repr(words if len(words) <= 60 else words[:57] + "...")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def nearest(name: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    from difflib import get_close_matches

    return next(iter(get_close_matches(name, list(choices), n=1, cutoff=cutoff)), None)


def did_you_mean(name: str, choices: Iterable[str]) -> str:
    """The end of a message about a misspelt name; empty if nothing is near."""
    return f"; did you mean {match}?" if (match := nearest(name, choices)) else ""


def describe(error: BaseException) -> str:
    """An error in one line. One that is not meant for users gets its type, and the place where it was raised."""
    if isinstance(error, UsageError | EngineError | ExperimentError | InstanceError):
        return str(error)
    import traceback

    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if not frame.filename.startswith("<")]
    outside = [frame for frame in frames if not frame.filename.startswith(_INSTALLED)]
    place = f" ({outside[-1].filename}:{outside[-1].lineno})" if outside else ""
    return f"{type(error).__name__}: {' '.join(str(error).split())}{place}"
