"""Compiling cpbenchy's own engines ahead of the runs, so that none spends its time on that.

As a script it loads the engines that are named, and prints the cached files that they have used.
"""

import json
import os
import platform
import re
import subprocess
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from cpbenchy.registry import ENGINES
from cpbenchy.runs.identity import digest
from cpbenchy.search.catalogue import Catalogue, parts_of
from cpbenchy.search.engine import Engine
from cpbenchy.search.policy import policy
from cpbenchy.support.errors import UsageError, describe

SPARE_CACHE = "CPBENCHY_SPARE_CACHE"  # names the folder for compiled code where no other can be written


def load_engines(engines: Iterable[Engine]) -> None:
    """Those that are not installed are passed over."""
    for engine in filter(is_installed, engines):
        try:
            engine.prepare({})
        except Exception as error:
            raise UsageError(f"the engine {engine.name} does not work here: {describe(error)}") from None


def is_installed(engine: Engine) -> bool:
    with suppress(UsageError):
        engine.check_installed()
        return True
    return False


def compiled_engines(solver: str) -> list[str]:
    """Those that a run of this solver may start."""
    names = {name for part in parts_of(solver) for name in policy().possible_engines(part)}
    return [name for name in ENGINES if name in names and Catalogue().engine(name).is_compiled]


def prepare(
    engines: list[str], python: str, environment: Mapping[str, str], announce: Callable[[], object] = lambda: None
) -> None:
    """Even from a full cache, loading them takes two seconds. A list of the files that it took spares that."""
    settings = {name: value for name, value in environment.items() if name.startswith("NUMBA_")}
    name = f"prepared-{digest(sorted(engines), python, __file__, _processor(), settings)}.json"
    home = environment.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    lists = [Path(__file__).with_name("__pycache__") / name, Path(home, "cpbenchy", name)]
    lists.append(Path(environment[SPARE_CACHE], name))
    if not engines or any(_is_current(path, environment) for path in lists):
        return
    announce()
    command = [python, "-P", "-m", __name__, *engines]
    done = subprocess.run(command, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise UsageError(done.stderr.strip() or f"{python} has failed to prepare the engines")
    for path in lists[-1:] if environment.get("CPBENCHY_READ_ONLY_CACHE") else lists:
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(done.stdout.splitlines()[-1])
            return


def _is_current(path: Path, environment: Mapping[str, str]) -> bool:
    with suppress(OSError, ValueError):
        listed = json.loads(path.read_bytes())
        is_in_reach = listed["spare"] in (None, environment[SPARE_CACHE])
        return is_in_reach and all(os.stat(file).st_mtime_ns == time for file, time in listed["files"].items())
    return False


def _processor() -> str:
    """Compiled code is for one model."""
    with suppress(OSError):
        return " ".join(re.findall(r"(?m)^(?:model name|flags|Features)\s*:.*", Path("/proc/cpuinfo").read_text())[:2])
    return platform.machine()


def _files_in_use(engines: Iterable[Engine]) -> dict[str, object]:
    files = {path for engine in filter(is_installed, engines) for path in engine.compiled_files()}
    spare = os.environ[SPARE_CACHE]
    return {
        "files": {path: os.stat(path).st_mtime_ns for path in sorted(files)},
        "spare": spare if not files or any(path.startswith(spare) for path in files) else None,
    }


if __name__ == "__main__":
    try:
        load_engines(named := list(map(Catalogue().engine, sys.argv[1:])))
    except UsageError as error:
        sys.exit(str(error))
    print(json.dumps(_files_in_use(named)))
