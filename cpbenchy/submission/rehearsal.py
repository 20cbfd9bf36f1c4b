"""Setting up an archive as its organisers would: elsewhere, offline, and with nothing of this environment."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tarfile
import tomllib
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cpbenchy.registry import formats
from cpbenchy.rules import Rules, Track
from cpbenchy.submission.building import MANIFEST, SETTINGS, layout_of
from cpbenchy.submission.entry import as_toml
from cpbenchy.support.errors import UsageError

_OFFLINE = ["unshare", "--map-root-user", "--net"]
_COVERED = "CPBENCHY_COVERED_FOLDER"  # with a number, a variable that names a folder to hide


class BuildFailure(Exception):
    """The archive does not set itself up."""


class Rehearsal:
    def __init__(self, archive: Path, folder: Path) -> None:
        self.top, self.home, programs = folder / "the entry", folder / "home", folder / "bin"
        _unpack(archive, self.top)
        try:
            manifest = json.loads((self.top / MANIFEST).read_bytes())
            self.rules = Rules(manifest["rules"], archive, manifest["options"], Track(**manifest["track"]))
        except (OSError, ValueError, KeyError, TypeError):
            raise UsageError(
                f"{archive}: expected an archive of `cpbenchy submission build`, with {MANIFEST}"
            ) from None
        self.layout = layout_of(self.rules)
        self.has_dockerfile = (self.top / "Dockerfile").exists()
        self.home.mkdir()
        programs.mkdir()
        # The machine's Python, and no environment's. The entry looks at none of its packages.
        own = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
        (programs / f"python{sys.version_info.major}.{sys.version_info.minor}").symlink_to(own)
        for name in {*formats.programs().values(), *manifest.get("needs", ())}:
            if (path := shutil.which(name)) and "/" not in name and not name.startswith("python"):
                (programs / name).symlink_to(path)
        self.env = {"PATH": f"{programs}{os.pathsep}{os.defpath}", "HOME": str(self.home)}
        self.can_go_offline = self._works(_OFFLINE)
        self.solver, self.programs = manifest.get("solver"), manifest.get("programs", [])
        # A program must not pass because it finds its original files, which are likely to be in one of these folders.
        likely = {Path.cwd(), archive.parent.resolve(), Path.home().resolve()} if self.programs else set()
        needed = [one.resolve() for one in [folder, *programs.iterdir()]]
        spare = sorted(one for one in likely if one.is_dir() and not any(path.is_relative_to(one) for path in needed))
        self.hidden = [one for one in spare if not set(one.parents).intersection(spare)]
        self.env |= {f"{_COVERED}{number}": str(one) for number, one in enumerate(self.hidden)}
        if self.hidden and not self._works(self._covering()):
            self.hidden = []

    def _covering(self) -> list[str]:
        """The start of a command for which empty folders cover the hidden ones."""
        mounts = "".join(f'mount -t tmpfs none "${_COVERED}{number}" && ' for number in range(len(self.hidden)))
        return ["unshare", "--map-root-user", "--mount", "/bin/sh", "-c", f'{mounts}exec "$@"', "sh"]

    def _works(self, prefix: list[str]) -> bool:
        has_it = shutil.which(prefix[0], path=self.env["PATH"])
        return bool(has_it) and not subprocess.run([*prefix, "true"], env=self.env, capture_output=True).returncode

    def build(self) -> None:
        for step in self._steps():
            command = [*_OFFLINE * self.can_go_offline, "/bin/sh", "-c", step]
            done = subprocess.run(command, cwd=self.top, env=self.env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
            if done.returncode:
                raise BuildFailure(f"{step} has failed:\n{done.stdout.decode(errors='replace').strip()[-3000:]}")

    def calls(self) -> dict[str, str | None]:
        return {call.replace("{top}", shlex.quote(str(self.top))): rules for call, rules in self.layout.calls.items()}

    def command_for(self, call: str) -> str:
        return f"{shlex.join(self._covering())} {call}" if self.hidden else call

    def solvers(self) -> list[str | None]:
        """None is the entry as it is. In a portfolio a program may get no turn, so it is also tried alone."""
        return [*(name for name in self.programs if name != self.solver), None]

    @contextmanager
    def with_only(self, program: str | None) -> Iterator[None]:
        text = (path := self.top / SETTINGS).read_text(encoding="utf-8")
        if program:
            settings = tomllib.loads(text)
            alone = settings | {"solver": [*settings["solver"], program], "params": []}
            path.write_text(as_toml(alone), encoding="utf-8")
        yield
        path.write_text(text, encoding="utf-8")

    def files(self) -> set[Path]:
        return {path for folder in (self.top, self.home) for path in folder.rglob("*")}

    def _steps(self) -> list[str]:
        if not self.has_dockerfile:
            return ["./build.sh"]
        lines = (self.top / "Dockerfile").read_text().splitlines()
        return [line.removeprefix("RUN ") for line in lines if line.startswith("RUN ")]


def _unpack(archive: Path, top: Path) -> None:
    if archive.suffix != ".zip" and not hasattr(tarfile, "data_filter"):
        raise UsageError(f"{archive}: this Python cannot unpack a tar archive safely; use Python 3.11.4 or later")
    try:
        if archive.suffix != ".zip":
            with tarfile.open(archive) as file:
                return file.extractall(top, filter="data")
        with zipfile.ZipFile(archive) as zipped:
            for member in zipped.infolist():  # as `unzip` does, and Python's own extraction does not
                os.chmod(zipped.extract(member, top), member.external_attr >> 16 & 0o755 | 0o600)
    except (OSError, EOFError, tarfile.TarError, zipfile.BadZipFile) as error:
        raise UsageError(f"{archive}: cannot be unpacked: {' '.join(str(error).split())[:200]}") from None
