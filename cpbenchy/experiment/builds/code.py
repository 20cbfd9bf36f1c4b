"""A set of programs, modules and packages, with all that they use in turn."""

from __future__ import annotations

import glob
import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import Any

from cpbenchy.experiment.builds import imports
from cpbenchy.experiment.builds.jars import class_path_of
from cpbenchy.runs.identity import Identities, Snapshot, digest
from cpbenchy.search.catalogue import requirements
from cpbenchy.support.errors import UsageError

ALL_ENGINES = ("numpy", "cpmpy", *(needed.module for needed in requirements()))  # their modules
SYSTEM_FOLDERS = ("/usr/", "/bin/", "/sbin/", "/lib/", "/lib64/", "/etc/")
_SUFFIXES = re.compile(r".*\.(jar|class|py|pyz|sh|so|dylib|dll|pl|rb|js|jl)")
_ELF, _MACH_O = b"\x7fELF", (b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_PYTHON, _SHELL = re.compile(r"(python|pypy)[\d.]*"), re.compile(r"(ba|da|k|z)?sh")
CLASS_PATH_OPTIONS = ("-cp", "-classpath", "--class-path", "CLASSPATH")
_LONGEST_SCRIPT = 1 << 20


def is_code(path: str) -> bool:
    """By its name or its start, since on some file systems every file is executable."""
    return os.path.isfile(path) and (
        bool(_SUFFIXES.fullmatch(path)) or head_of(path).startswith((b"#!", _ELF, *_MACH_O))
    )


def pieces_of(word: str) -> list[str]:
    """The word, and each part of it that may be a path: in `--opt=FILE`, `a.jar:b.jar`, `-IFILE` or a shell's line."""
    words = list(dict.fromkeys([word, *split_like_a_shell(word)]))
    values = [value for one in words for value in (one, one.partition("=")[2])]
    parts = [part for value in values for part in (value, *re.split("[=:,]", value))]
    pieces = (piece for part in parts for piece in (part, re.sub(r"^(@|-\w(?=.*[./]))", "", part)))
    return [piece for piece in dict.fromkeys(pieces) if piece and not piece.startswith("-") and "\0" not in piece]


def split_like_a_shell(line: str) -> list[str]:
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        return list(lexer)
    except ValueError:  # a quote is left open
        return line.split()


def files_under(folder: str) -> Iterator[str]:
    """Without hidden files and Python's caches."""
    for parent, folders, names in os.walk(folder, followlinks=True):
        is_loop = os.path.islink(parent) and Path(parent).parent.resolve().is_relative_to(Path(parent).resolve())
        folders[:] = [] if is_loop else sorted(name for name in folders if name[0] != "." and name != "__pycache__")
        paths = (os.path.join(parent, name) for name in sorted(names) if name[0] != ".")
        yield from filter(os.path.isfile, paths)


class Code:
    def __init__(self, identities: Identities, environment: Mapping[str, str]) -> None:
        self.identities, self.environment = identities, environment
        self.parts: set[tuple[str, str]] = set()  # each a name, and a version or a digest
        self.files: dict[str, Snapshot] = {}  # which must not change during a run
        self.words_of_scripts: dict[str, list[str]] = {}  # by the real path of each shell script
        self._followed: set[str] = set()

    def add_file(self, path: str) -> str:
        """Returns its digest."""
        # Some programs may be run, but not read.
        version = self._watch(path).digest if os.access(path, os.R_OK) else digest(os.path.getsize(path))
        if head_of(path).startswith(b"#!"):  # pip writes the full path of the interpreter there
            line, _, rest = Path(path).read_bytes().partition(b"\n")
            version = hashlib.sha256(line.rpartition(b"/")[2] + rest).hexdigest()
        self.parts.add((os.path.basename(path), version[:20]))
        return version

    def add_program(self, path: str) -> str:
        """With its interpreter or its own libraries, and what a script calls or imports. Returns its digest."""
        version, head = self.add_file(path), head_of(path)
        if path not in self._followed:
            self._followed.add(path)
            if head.startswith(b"#!"):
                words = os.fsdecode(head[2:].partition(b"\n")[0]).split()
                self.add_command([*words, path])
            elif head.startswith(_ELF):
                for library in _libraries_of(path):
                    self.add_file(library)
            elif path.endswith(".jar"):
                for other in class_path_of(path):
                    self.add_program(other)
        return version

    def program_named(self, word: str) -> str | None:
        """On the PATH."""
        return shutil.which(word, path=self.environment.get("PATH")) if "/" not in word else None

    def add_command(self, words: Sequence[str]) -> None:
        """The programs that the words name, and what they tell Python, a shell or Java to run."""
        python, folders = sys.executable, list[str]()
        for place, word in enumerate(words):
            name, rest = os.path.basename(word), words[place + 1 :]
            for piece in pieces_of(word):
                for path in filter(None, [self.program_named(piece), piece if is_code(piece) else None]):
                    self.add_program(os.path.abspath(path))
            if word.startswith("PYTHONPATH="):
                folders = word.partition("=")[2].split(":")
            elif _PYTHON.fullmatch(name) and (found := shutil.which(word, path=self.environment.get("PATH"))):
                self._add_python_command(python := found, rest, folders)
            elif _SHELL.fullmatch(name):
                self._add_shell_command(rest)
            elif name == "java":
                self._add_class_path(words)
            elif script := re.match(r".+?\.py(?=:|$)", word.rpartition("=")[2]):
                self._add_python_command(python, [script[0]], folders)

    def add_python(self, python: str, **request: Any) -> dict[str, Any]:
        """The files, modules and sources of the request, and all that they import. Returns the findings."""
        lists = dict.fromkeys(("files", "modules", "sources", "first_folders", "last_folders"), ())
        asked = json.dumps(lists | {"with_requirements": False} | request)
        try:
            done = subprocess.run(
                [python, imports.__file__], input=asked, env=self.environment, capture_output=True, text=True
            )
            found: dict[str, Any] = json.loads(done.stdout.splitlines()[-1])
        except OSError as error:
            raise UsageError(f"{python}: cannot be started: {error.strerror}") from None
        except (ValueError, IndexError):
            raise UsageError(f"{python} cannot list the modules that it would import: {done.stderr.strip()}") from None
        self.parts |= {("python", found["python"]), *found["packages"].items()}
        for path in found["files"]:
            self.add_file(path)
        for folder, text in found["commands"]:
            self._add_shell_script(text, folder)
        for path in found["records"]:
            self._watch(path)
        return found

    def add_cpbenchy(self, folder: str) -> None:
        """By its files, since those of an editable installation change under one version."""
        files = {os.path.relpath(path, folder): self._watch(path).digest for path in files_under(folder)}
        self.parts.add(("cpbenchy", digest(files)))

    def _watch(self, path: str) -> Snapshot:
        return self.files.setdefault(path, self.identities.snapshot(path))

    def _add_python_command(self, python: str, args: Sequence[str], folders: list[str]) -> None:
        for word, following in pairwise([*args, ""]):
            if match := re.fullmatch(r"-[BEIOPSbdqsuv]*([mc])(.*)", word, re.S):
                text, folder = match[2] or following, os.getcwd()
                request = {"modules": [text, f"{text}.__main__"]} if match[1] == "m" else {"sources": [text]}
                break
            if os.path.isfile(word):
                request, folder = {"files": [os.path.abspath(word)]}, os.path.dirname(os.path.realpath(word))
                break
        else:
            return
        if (key := repr(request)) in self._followed:
            return
        self._followed.add(key)
        more = {"first_folders": [folder, *map(os.path.abspath, folders)], "with_requirements": True}
        try:
            found = self.add_python(python, **request, **more)
        except UsageError:  # it is too old for the search, and this Python finds the local modules as well
            found = self.add_python(python := sys.executable, **request, **more)
        if found["cpbenchy"]:
            self.add_cpbenchy(found["cpbenchy"])
            self.add_python(python, modules=ALL_ENGINES)

    def _add_shell_command(self, args: Sequence[str]) -> None:
        for word, following in pairwise([*args, ""]):
            if re.fullmatch(r"-[a-z]*c", word):
                self._add_shell_script(following, os.getcwd())
                return
            if os.path.isfile(word):
                if (key := f"shell {os.path.realpath(word)}") not in self._followed:
                    self._followed.add(key)
                    self.add_file(os.path.abspath(word))
                    text = os.fsdecode(head_of(word, _LONGEST_SCRIPT))
                    script = os.path.realpath(word)
                    self.words_of_scripts[script] = self._add_shell_script(text, os.path.dirname(script))
                return

    def _add_shell_script(self, text: str, folder: str) -> list[str]:
        """Returns its words, except for the files to which it sends output.

        A path that starts with a variable is looked for beside the script, which is what most such ones mean.
        """
        values, inputs = dict(self.environment), list[str]()

        def expanded(match: re.Match[str]) -> str:
            return values.get(match[1] or match[2] or "", folder if match[3] else "")

        for line in text.replace("\\\n", " ").splitlines():
            line = re.sub(r"""\$\(.*\)(?=["']?/)|`.*`(?=["']?/)|\$\{0%/\*\}""", "$_HERE", line)
            words = [
                os.path.expanduser(re.sub(r"\$(?:(\w+)|\{(\w+)\})(?=(/)?)", expanded, word))
                for word in split_like_a_shell(line)
            ]
            assigned = (re.fullmatch(r"(\w+)=(.+)", word) for word in words)
            values |= {match[1]: match[2] for match in assigned if match and "$" not in match[2]}
            beside = [os.path.join(folder, word) for word in words]  # for a script that changes to its own folder
            self.add_command([near if is_code(near) else word for word, near in zip(words, beside, strict=True)])
            for before, word in pairwise(["", *words]):
                if before in (".", "source"):
                    self._add_shell_command([word, os.path.join(folder, word)])
                elif ">" not in before:
                    inputs.append(word)
        return inputs

    def _add_class_path(self, words: Sequence[str]) -> None:
        pairs = [*pairwise(words), *(word.partition("=")[::2] for word in words)]
        paths = [value for option, value in pairs if option in CLASS_PATH_OPTIONS and value]
        default = [] if "-jar" in words else [self.environment.get("CLASSPATH", ".")]
        for entry in (entry for path in paths or default for entry in path.split(":")):
            files: Iterable[str] = glob.glob(f"{glob.escape(entry[:-1])}*.jar") if entry.endswith("*") else [entry]
            if os.path.isdir(entry):
                files = (path for path in files_under(entry) if path.endswith(".class"))
            for path in filter(os.path.isfile, files):
                self.add_file(os.path.abspath(path))


def head_of(path: str, size: int = 256) -> bytes:
    with suppress(OSError), open(path, "rb") as file:
        return file.read(size)
    return b""


def shared_libraries(program: str) -> dict[str, str]:
    """The path of each by its name. It is empty for one that is missing here."""
    if not (shutil.which("ldd") and head_of(program).startswith(_ELF)):
        return {}
    listed = os.fsdecode(subprocess.run(["ldd", os.path.realpath(program)], capture_output=True).stdout)
    return dict(re.findall(r"(\S+) => (?:(.+) \(0x|not found)", listed))


def _libraries_of(program: str) -> list[str]:
    """Those of the system are left out: they belong to the machine, as its kernel does."""
    if os.path.realpath(program).startswith(("/usr/bin/", "/bin/")):
        return []
    paths = map(os.path.realpath, filter(None, shared_libraries(program).values()))
    return [path for path in paths if path.startswith("/usr/local/") or not path.startswith(SYSTEM_FOLDERS)]
