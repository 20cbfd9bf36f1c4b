"""The files of a model, as the program `minizinc` gets them."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from cpbenchy.formats.minizinc.pairing import included_files, is_model, model_text
from cpbenchy.formats.minizinc.powers import with_right_powers
from cpbenchy.processes.system import shelter
from cpbenchy.support import files
from cpbenchy.support.errors import InstanceError, UsageError

_POWER = os.path.join(os.path.dirname(__file__), "corrections", "cpbenchy_pow.mzn")


@contextmanager
def minizinc_command(path: str, *data: str) -> Iterator[list[str]]:
    """The program and its files. If MiniZinc would refuse or misread one of them, it gets corrected copies."""
    if not (program := shutil.which("minizinc")):
        raise UsageError(f"{path}: a model needs the program minizinc: apt install minizinc, or see minizinc.org")
    given = [os.path.normpath(one) for one in (path, *data)]
    texts = model_texts([given[0], *filter(is_model, given[1:])])
    corrected = {one: with_right_powers(text) for one, text in texts.items()}
    has_powers = corrected != texts
    names = {one: os.path.basename(one) for one in texts} | {one: _accepted_name(one, one in texts) for one in given}
    refused = {one for one, name in names.items() if name != os.path.basename(one) or not _is_plain(one)}
    if not (copied := refused | texts.keys() if has_powers or refused & texts.keys() else refused):
        yield [program, *(os.path.join(os.curdir, one) for one in (path, *data))]
        return
    with tempfile.TemporaryDirectory() as folder:
        # The copies keep their places to each other, so that they include each other.
        copies = {one: os.path.join(folder + os.path.dirname(os.path.abspath(one)), names[one]) for one in copied}
        for one, copy in copies.items():
            os.makedirs(os.path.dirname(copy), exist_ok=True)
            with open(copy, "w", encoding="utf-8") as file:
                file.write(corrected[one] if one in texts else files.text(one))
        try:
            yield [program, *(copies.get(one, os.path.join(os.curdir, one)) for one in given), *[_POWER] * has_powers]
        except InstanceError as error:
            for one, copy in copies.items():
                error.message = error.message.replace(copy, one)
                error.path = one if error.path == copy else error.path
            raise


def start(command: list[str], descriptors: list[int], complaints: Any = subprocess.PIPE) -> subprocess.Popen[str]:
    """A signal to the process group does not end the program, but the end of this process does."""
    return subprocess.Popen(
        command,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=complaints,
        encoding="utf-8",
        errors="replace",
        pass_fds=descriptors,
        preexec_fn=shelter,
    )


def model_texts(paths: list[str]) -> dict[str, str]:
    """Of these files, and of those beside them that they include. A pipe can be read only once."""
    included = [one for path in paths if os.path.isfile(path) for one in included_files(path)]
    return {one: model_text(one) for one in (*paths, *included)}


def _accepted_name(path: str, is_model: bool) -> str:
    stem, suffix = os.path.splitext(files.unpacked_name(path))
    return stem + (".mzn" if is_model else suffix.lower())


def _is_plain(path: str) -> bool:
    """MiniZinc refuses a byte order mark. It is also run twice, which a pipe does not allow."""
    return os.path.isfile(path) and not files.head(path).startswith(files.BYTE_ORDER_MARK)
