"""`start.py COMMAND ...` is `cpbenchy COMMAND ...` with the entry's own packages and settings."""

import os
import sys

if __name__ == "__main__":
    code = os.path.dirname(os.path.abspath(__file__))
    sys.path[:0] = [os.path.join(code, "lib")]
    sys.path.append(os.path.join(code, "entry"))
    os.environ["CPBENCHY_DISABLE_PLUGIN_AUTOLOAD"] = "1"
    os.environ["CPBENCHY_ENTRY"] = os.path.join(code, "entry")  # for `{entry}` in a program's command
    os.environ["CPBENCHY_READ_ONLY_CACHE"] = "" if sys.argv[1] == "prepare" else "1"  # some rules forbid writing
    sys.argv[2:2] = ["--rules", os.path.join(code, "entry", "entry-settings.toml")]

    from cpbenchy.__main__ import main

    sys.exit(main())
