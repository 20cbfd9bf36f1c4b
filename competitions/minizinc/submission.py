"""A solver configuration, its library, and the Dockerfile of an image in which it is the default solver."""

import json
from pathlib import Path

from cpbenchy.engines import auto
from cpbenchy.formats.minizinc import CONFIGURATION
from cpbenchy.rules import Track
from cpbenchy.submission.layout import Layout, script

_DOCKERFILE = """FROM python:@PYTHON@-slim-bookworm AS python
FROM minizinc/mznc2026:latest
COPY --from=python /usr/local /opt/python
ENV PYTHON=/opt/python/bin/python@PYTHON@
COPY . /opt/entry
WORKDIR /opt/entry
RUN ./build.sh
RUN ./register.sh
"""
_REGISTER = """#!/bin/sh
# Makes this entry MiniZinc's default solver. The user's other preferences stay.
top=$(CDPATH= cd -- "$(dirname -- "$0")" && pwd)
mkdir -p "$HOME/.minizinc"
exec "$top/code/python" -I -S - "$top" "$HOME/.minizinc/Preferences.json" << 'END'
import json, os, pathlib, sys
top, file = sys.argv[1], pathlib.Path(sys.argv[2])
own = json.loads(file.read_bytes()) if file.exists() else {}
own["mzn_solver_path"] = [top, *(path for path in own.get("mzn_solver_path", []) if path != top)]
own["tagDefaults"] = [["", "org.cpbenchy.entry"], *(pair for pair in own.get("tagDefaults", []) if pair[0])]
file.write_bytes(os.fsencode(json.dumps(own, indent=2, ensure_ascii=False)))
END
"""
_MEMORY = '${MEMORY_LIMIT:+"--memory-limit=$MEMORY_LIMIT"}'  # the Challenge sets this variable
_INSTRUCTIONS = """Unpack the archive, run `docker build -t IMAGE .` in its folder, and try the image:

    docker run --rm IMAGE minizinc /minizinc/free.mpc /minizinc/test.mzn /minizinc/2.dzn

Then push it to Docker Hub, and fill in the web form with the description."""


def layout(track: Track) -> Layout:
    own = Path(CONFIGURATION)
    changes = {"id": "org.cpbenchy.entry", "version": "@VERSION@", "executable": "./fzn-exec", "mznlib": "./mzn-lib"}
    files = {
        "entry.msc": json.dumps(json.loads(own.read_bytes()) | changes, indent=2) + "\n",
        "fzn-exec": script("fzn-exec [MiniZinc's flags] FILE", f'{_MEMORY} "$@"', command="flatzinc"),
        "Dockerfile": _DOCKERFILE,
        "register.sh": _REGISTER,
        **{f"mzn-lib/{path.name}": path.read_text() for path in sorted(own.parent.glob("library/*.mzn"))},
    }
    call = f"minizinc -i --output-mode dzn --output-objective {track.call or ''} {{instance}}"
    return Layout(files, _INSTRUCTIONS, {call: None}, always=auto.FOR_FIXED_SEARCH)
