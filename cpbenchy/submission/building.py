"""Writing the archive."""

import hashlib
import json
import os
import platform
import shutil
import sys
import tarfile
import tempfile
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

from cpbenchy.config import Config
from cpbenchy.registry import ENGINES, competitions
from cpbenchy.registry.formats import FORMATS
from cpbenchy.rules import Rules
from cpbenchy.runs.command_lines import encoded_as
from cpbenchy.search.catalogue import has_choice
from cpbenchy.search.engine import Engine
from cpbenchy.search.policy import policy
from cpbenchy.search.preparing import is_installed
from cpbenchy.submission import wheels
from cpbenchy.submission.entry import Entry, as_toml
from cpbenchy.submission.layout import Layout
from cpbenchy.support import installation
from cpbenchy.support.errors import UsageError, writing_to
from cpbenchy.support.importing import imported
from cpbenchy.worker.portfolio import arguments_for

MANIFEST = "code/submission.json"
SETTINGS = "code/entry/entry-settings.toml"
_TEMPLATES = Path(__file__).with_name("templates")
_SOURCE_SUFFIXES = (".py", ".toml", ".mzn", ".msc", ".typed")
_TAR_MODES = {".tar": "w", ".tar.gz": "w:gz", ".tgz": "w:gz", ".tar.xz": "w:xz"}
_REHEARSED_OPTIONS = ("format", "memory-limit", "cores", "grace")
_NEEDS_A_FILE = """These rules forbid writing files, but the entry writes the encoded instance to a temporary file for
your program. Ask the organisers to allow that, or give the program {instance}."""
_ALWAYS = ("numpy", "pluggy", "psutil")


def layout_of(rules: Rules) -> Layout:
    if rules.track.competition not in (known := competitions()):
        raise UsageError(f"{rules.name}: expected one of {', '.join(known)} as the competition in [track]")
    return imported(f"{known[rules.track.competition]}.submission:layout")(rules.track)


def build(config: Config, rules: Rules, archive: Path) -> str:
    """Returns the instructions for handing it in."""
    if not archive.name.endswith((".zip", *_TAR_MODES)):
        raise UsageError(f"{archive}: expected the extension .zip or {', '.join(_TAR_MODES)}")
    layout, entry = layout_of(rules), Entry(config)
    for package in {FORMATS[name].package.partition(".")[0] for name in rules.formats if name in FORMATS} - {
        "cpbenchy"
    }:
        entry.need_module(package)
        entry.has_own_code = True
    _add_solver_packages(entry, rules, layout)
    packages = wheels.with_dependencies([*_ALWAYS, *layout.packages, *entry.packages])
    with writing_to(archive), tempfile.TemporaryDirectory() as folder:
        top = Path(folder, "entry")
        wheels.fetch(packages, top / "code/wheels")
        _copy_code(entry, top, config.getoption("carry_python"))
        licences = [wheels.copy_licences(wheel, top / "licences") for wheel in sorted(top.glob("code/wheels/*.whl"))]
        for name, text in _texts(entry, rules, layout, licences).items():
            (path := top / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
            path.chmod(0o755 if text.startswith("#!") else 0o644)
        _write_checksums(top)
        shutil.move(_pack(top, Path(folder, archive.name)), archive)
    files = "".join(f"\n    {path}" for path in entry.files.values()) or " none"
    instructions = _instructions(entry, rules, layout)
    return f"Wrote {archive}, with {len(packages)} wheels. Your files in it:{files}\n\n{instructions}"


def _instructions(entry: Entry, rules: Rules, layout: Layout) -> str:
    needs = entry.needs.sentences()
    if not rules.track.may_write_files and any(map(encoded_as, entry.catalogue.programs.values())):
        needs.append(_NEEDS_A_FILE)
    return "\n\n".join([*needs, layout.instructions])


def _engines(entry: Entry, rules: Rules, layout: Layout) -> list[Engine]:
    """Beside a named one, a SAT solver gives first solutions, and CP-SAT serves CPMpy and `task.solve`."""
    solver, catalogue = entry.solver, entry.catalogue
    named = [engine.name for engine in catalogue.named_in(solver) if engine.name in catalogue.names()]
    chosen = policy().of_general_models if layout.engines is None else layout.engines
    chosen = [name for name in chosen if not rules.track.needs_proof or catalogue.engine(name).writes_proofs]
    beside = [name for name in chosen if name in (policy().first_solutions, policy().main)] + [policy().main] * bool(
        {*named} - {*ENGINES}
    )
    names = [*named, *(chosen if has_choice(solver) else beside), *layout.always]
    return list(filter(is_installed, map(catalogue.engine, dict.fromkeys(names))))


def _add_solver_packages(entry: Entry, rules: Rules, layout: Layout) -> None:
    solver, catalogue = entry.solver.lower(), entry.catalogue
    catalogue.check(solver)
    main = catalogue.main_of(solver)
    if rules.track.needs_proof and catalogue.programs and not main.writes_proofs:
        raise UsageError(f"{rules.name} needs a proof, so expected {{instance}} and {{proof}} in the program's command")
    for engine in {one.label: one for one in [main, *catalogue.named_in(solver)]}.values():
        params = arguments_for(engine.parameter_prefix, entry.params, main.parameter_prefix, catalogue.prefixes(solver))
        if params:
            engine.prepare(params)
        for module in engine.modules_in_use() if engine.name not in catalogue.names() else ():
            entry.need_module(module)
    for engine in _engines(entry, rules, layout):
        entry.need_engine(engine)
    if entry.has_own_code or solver not in policy().choices:
        entry.need_module("cpmpy")


def _copy_code(entry: Entry, top: Path, python: str | None) -> None:
    """cpbenchy goes in as the files that are running now, wherever they came from."""
    own = Path(installation.FOLDER)
    sources = [path for part in (own, *filter(Path.is_symlink, own.iterdir())) for path in part.rglob("*")]
    copies = {f"lib/cpbenchy/{path.relative_to(own)}": path for path in sources if path.suffix in _SOURCE_SUFFIXES}
    copies |= {f"entry/{name}": path for name, path in entry.files.items()}
    for name, path in copies.items():
        (target := top / "code" / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, target)
    if python:
        if not Path(python, f"bin/python{_version()}").is_file():
            raise UsageError(f"{python}: expected a Python that can be moved, with bin/python{_version()} in it")
        shutil.copytree(python, top / "code/interpreter", True, shutil.ignore_patterns("site-packages", "__pycache__"))


def _texts(entry: Entry, rules: Rules, layout: Layout, licences: list[tuple[str, str, str]]) -> dict[str, str]:
    if clash := entry.files.get(Path(SETTINGS).name):
        raise UsageError(f"{clash}: the archive needs that name for its own settings")
    manifest = {
        "rules": Path(rules.name).stem,
        "options": {key: rules.options[key] for key in _REHEARSED_OPTIONS if key in rules.options},
        "track": rules.track._replace(scoring="solved")._asdict(),  # a scoring may be a path of this machine
        "engines": [engine.name for engine in _engines(entry, rules, layout)],
        "solver": entry.solver.lower(),
        "programs": list(entry.catalogue.programs),
        "needs": sorted(entry.needs.programs),
        "python": _version(),
        "machine": platform.machine(),
    }
    values = {
        "title": rules.track.title or manifest["rules"],
        "python": _version(),
        "platform": f"{platform.system()} on {platform.machine()}",
        "version": installation.VERSION,
        "solver": entry.solver,
        "instructions": _instructions(entry, rules, layout),
        "packages": "\n".join("| " + " | ".join(row) + " |" for row in licences),
    }
    texts = {"build.sh": "build.sh", "README.md": "README.md", layout.description: "DESCRIPTION.md"}
    texts |= {"code/install.py": "install.py", "code/start.py": "start.py"}
    filled = {name: (_TEMPLATES / template).read_text(encoding="utf-8") for name, template in texts.items()}
    filled |= layout.files
    with suppress(PackageNotFoundError):  # it runs from a folder that was never installed
        filled["licences/cpbenchy/LICENSE"] = distribution("cpbenchy").read_text("licenses/LICENSE") or "MIT\n"
    for key, value in values.items():
        filled = {name: text.replace(f"@{key.upper()}@", str(value)) for name, text in filled.items()}
    return filled | {
        MANIFEST: json.dumps(manifest, indent=2) + "\n",
        SETTINGS: as_toml(entry.settings),
    }


def _write_checksums(top: Path) -> None:
    """Of the code. The documents are there to be edited."""
    paths = sorted(path for path in top.glob("code/**/*") if path.is_file() and not path.is_symlink())
    with (top / "SHA256SUMS").open("wb") as file:
        for path in paths:
            name = os.fsencode(path.relative_to(top))
            escaped = name.replace(b"\\", b"\\\\").replace(b"\n", b"\\n")  # as sha256sum does, and it marks the line
            checksum = hashlib.sha256(path.read_bytes()).hexdigest().encode()
            file.write(b"\\" * (escaped != name) + checksum + b"  " + escaped + b"\n")


def _pack(top: Path, archive: Path) -> Path:
    def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        return member

    if archive.suffix == ".zip":
        return Path(shutil.make_archive(str(archive.with_suffix("")), "zip", top))
    mode = next(mode for suffix, mode in _TAR_MODES.items() if archive.name.endswith(suffix))
    # Wheels are compressed already.
    effort = {"w:gz": {"compresslevel": 1}, "w:xz": {"preset": 0}}.get(mode, {})
    with tarfile.open(archive, mode, **effort) as file:  # type: ignore[call-overload]
        for path in sorted(top.iterdir()):
            file.add(path, path.name, filter=anonymous)
    return archive


def _version() -> str:
    return f"{sys.version_info.major}.{sys.version_info.minor}"
