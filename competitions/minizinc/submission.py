"""A solver configuration, its library, and the Dockerfile of an image in which it is the default solver."""

import json
from pathlib import Path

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
# Makes this entry MiniZinc's default solver, in place of any preferences of this user.
top=$(CDPATH= cd -- "$(dirname -- "$0")" && pwd)
mkdir -p "$HOME/.minizinc"
"$top/code/python" -I -S -c 'import json, sys
print(json.dumps({"mzn_solver_path": [sys.argv[1]], "tagDefaults": [["", sys.argv[2]]]}))' \\
    "$top" org.cpbenchy.entry > "$HOME/.minizinc/Preferences.json"
"""
_INSTRUCTIONS = """Unpack the archive, run `docker build -t IMAGE .` in its folder, and try the image:

    docker run --rm IMAGE minizinc /minizinc/free.mpc /minizinc/test.mzn /minizinc/2.dzn

Then push it to Docker Hub, and fill in the web form with the description."""


def layout(track: Track) -> Layout:
    own = Path(CONFIGURATION)
    changes = {"id": "org.cpbenchy.entry", "version": "@VERSION@", "executable": "./fzn-exec", "mznlib": "./mzn-lib"}
    files = {
        "entry.msc": json.dumps(json.loads(own.read_bytes()) | changes, indent=2) + "\n",
        "fzn-exec": script("fzn-exec [MiniZinc's flags] FILE", '"$@"', command="flatzinc"),
        "Dockerfile": _DOCKERFILE,
        "register.sh": _REGISTER,
        **{f"mzn-lib/{path.name}": path.read_text() for path in sorted(own.parent.glob("library/*.mzn"))},
    }
    call = f"minizinc -i --output-mode dzn --output-objective {track.call or ''} {{instance}}"
    return Layout(files, _INSTRUCTIONS, {call: None})
