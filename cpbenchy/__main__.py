"""The `cpbenchy` command."""

import sys

from cpbenchy.processes.start import start_process


def main(*command: str) -> int:
    started = start_process()

    from cpbenchy.commands import dispatch

    return dispatch([*command, *sys.argv[1:]], started)


def flatzinc_main() -> int:
    """`fzn-cpbenchy`, which MiniZinc calls."""
    return main("flatzinc")


if __name__ == "__main__":
    sys.exit(main())
