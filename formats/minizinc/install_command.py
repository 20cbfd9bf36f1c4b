"""`cpbenchy minizinc install`: make `minizinc --solver cpbenchy` work."""

import argparse
import json
import os
import shutil
import sysconfig
from pathlib import Path

from cpbenchy.formats.minizinc import CONFIGURATION
from cpbenchy.support import installation
from cpbenchy.support.errors import UsageError


def main(args: list[str]) -> int:
    parser = argparse.ArgumentParser("cpbenchy minizinc", description="Register cpbenchy as a MiniZinc solver.")
    parser.add_argument("action", choices=["install"])
    default = Path.home() / ".minizinc" / "solvers"
    parser.add_argument("--folder", type=Path, default=default, help="a folder in which MiniZinc looks for solvers")
    path = parser.parse_args(args).folder / "cpbenchy.msc"

    configuration, own = json.loads(Path(CONFIGURATION).read_text()), Path(CONFIGURATION).parent
    script = configuration["executable"]
    if not (executable := shutil.which(script, path=sysconfig.get_path("scripts")) or shutil.which(script)):
        raise UsageError(f"cannot find the script {script}; install cpbenchy with pip again")
    configuration |= {
        "version": installation.VERSION,
        "executable": executable,
        "mznlib": str(own / configuration["mznlib"]),
    }
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(os.fsencode(json.dumps(configuration, indent=2, ensure_ascii=False)))  # MiniZinc reads no \u
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
    print(f"Wrote {path}. Try: minizinc --solver cpbenchy model.mzn")
    return 0
