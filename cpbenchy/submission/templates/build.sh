#!/bin/sh
# Sets up the entry inside its own folder. It needs Python @PYTHON@, and no network, pip or compiler.
top=$(CDPATH= cd -- "$(dirname -- "$0")" && pwd)
for python in "${PYTHON:-}" "$top/code/interpreter/bin/python@PYTHON@" python@PYTHON@ python3 python; do
    if "$python" -c 'import sys; sys.exit("%d.%d" % sys.version_info[:2] != "@PYTHON@")' 2> /dev/null; then
        exec "$python" -I -S -B "$top/code/install.py"
    fi
done
echo "build.sh: this entry is built for Python @PYTHON@, and there is none on the PATH." >&2
echo "Install it, or name it: PYTHON=/path/to/python@PYTHON@ ./build.sh" >&2
exit 1
