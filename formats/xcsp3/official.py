"""The organisers' own checker, which comes inside the package pycsp3."""

import re
import shutil
import subprocess
import tempfile
from importlib.util import find_spec
from pathlib import Path

from cpbenchy.checking.checker import Violation
from cpbenchy.support import files
from cpbenchy.support.errors import Unsupported, UsageError

_CLASS = "org.xcsp.parser.callbacks.SolutionChecker"


def official_jar() -> Path:
    spec = find_spec("pycsp3")  # importing it would run its command line
    jars = sorted(Path(spec.origin).parent.glob("solvers/ace/*.jar")) if spec and spec.origin else []
    if not (jars and shutil.which("java")):
        raise UsageError("the official checker needs Java and `pip install pycsp3`")
    return jars[-1]


def official_command(instance: str, output: str) -> list[str]:
    return ["java", "-Xss64m", "-cp", str(official_jar()), _CLASS, instance, output, "-cm"]


def check_officially(path: str, output: str) -> None:
    """Raises `Violation` if it objects, and `Unsupported` if it gives no verdict. It exits with 0 either way."""
    with tempfile.TemporaryDirectory() as folder:
        instance, answer = Path(folder, "instance.xml"), Path(folder, "answer.txt")
        with instance.open("wb") as file:
            file.writelines(files.chunks(path))
        answer.write_text(output, encoding="utf-8")
        command = official_command(str(instance), str(answer))
        done = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    said = " ".join((done.stdout + done.stderr).split())[:400]
    if "INVALID" in done.stdout:
        raise Violation(f"the official checker says: {said}")
    if not re.search(r"^OK\b", done.stdout, re.M):  # as on a form that it lacks, or without enough memory
        raise Unsupported(f"the official checker gives no verdict: {said}", path)
