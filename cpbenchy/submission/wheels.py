"""The wheels of an entry, at the versions that are installed here, and their licences."""

import json
import re
import subprocess
import sys
import zipfile
from collections.abc import Iterable
from email import message_from_bytes
from importlib.metadata import Distribution, PackageNotFoundError, distribution
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

from cpbenchy.support.errors import UsageError


def with_dependencies(names: Iterable[str]) -> list[Distribution]:
    """Without cpbenchy, whose name means another package to an index."""
    found: dict[str, Distribution] = {}
    try:
        wanted, seen = [Requirement(name) for name in names], set()
    except InvalidRequirement as error:
        raise UsageError(f"expected the name of a package: {error}") from None
    for requirement in wanted:
        name = canonicalize_name(requirement.name)
        if name == "cpbenchy" or (key := f"{name}{sorted(requirement.extras)}") in seen:
            continue
        seen.add(key)
        try:
            found[name] = distribution(name)
        except PackageNotFoundError:
            raise UsageError(f"the entry needs {name}, which is not installed: pip install {name}") from None
        for other in map(Requirement, found[name].requires or ()):
            if not other.marker or any(other.marker.evaluate({"extra": extra}) for extra in {"", *requirement.extras}):
                wanted.append(other)
    return [found[name] for name in sorted(found)]


def fetch(packages: list[Distribution], folder: Path) -> None:
    command = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", str(folder)]
    done = subprocess.run([*command, *map(_source, packages)], capture_output=True, text=True)
    if done.returncode:
        raise UsageError(f"pip cannot get the entry's wheels:\n{done.stderr.strip()[-2000:]}")


def _source(package: Distribution) -> str:
    """One that came from a folder or a URL comes from there again: an index may have a stranger's of that name."""
    if not (origin := json.loads(package.read_text("direct_url.json") or "{}")):
        return f"{package.name}=={package.version}"
    url = origin["url"]
    if vcs := origin.get("vcs_info"):
        url = f"{vcs['vcs']}+{url}@{vcs['commit_id']}"
    return url + (f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else "")


def copy_licences(wheel: Path, folder: Path) -> tuple[str, str, str]:
    """Returns the package's name, its version, and the licence that it declares."""
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        metadata = message_from_bytes(archive.read(next(n for n in names if re.fullmatch(r"[^/]+-info/METADATA", n))))
        for name in names:
            if re.search(r"(?i)-info/licenses/.*[^/]$|(^|/)(licen[cs]e|copying|notice)[^/]*(?<!\.py)$", name):
                archive.extract(name, folder / metadata["Name"])
    classified = [one.split(" :: ")[-1] for one in metadata.get_all("Classifier", ()) if one.startswith("License")]
    declared = metadata["License-Expression"] or ", ".join(classified) or metadata["License"] or "see its files"
    return metadata["Name"], metadata["Version"], str(declared).strip().splitlines()[0][:60]
