"""The commands. Each is a module with `main(args)`, imported only when it is called."""

import importlib
import os
import signal
import sys

from cpbenchy import __version__
from cpbenchy.processes.supervisor import STOP_SIGNALS, supervise
from cpbenchy.support.errors import ExperimentError, UsageError, did_you_mean

COMMANDS = {
    "solve": "solve one instance, as a competition binary",
    "run": "run solvers on many instances, and store the results",
    "show": "print stored results as a table, CSV or JSON",
    "score": "rank stored results as a competition does",
    "report": "write one HTML page with the ranking, the runs and plots",
    "check": "check a solver's output, or a stored experiment",
    "conform": "test any binary against the rules of a competition",
    "submission": "build the archive of an entry, or test one",
    "rules": "list the competitions' tracks, or show one",
    "doctor": "say what this machine can do, and how to mend the rest",
    "prepare": "compile now what the first runs would compile",
    "worker": "do one run of an experiment, from its job file",
    "flatzinc": "solve with the flags of a MiniZinc solver; also called fzn-cpbenchy",
    "minizinc": "register cpbenchy as a MiniZinc solver, with `minizinc install`",
    "plugins": "list the plugins, and the hooks that each implements",
}
_SUPERVISED = ("solve", "flatzinc", "worker")


def dispatch(args: list[str], started: float) -> int:
    name, *rest = args or ["--help"]
    if name in _SUPERVISED:
        # The supervisor comes first, so that an answer is due even while plugins are being imported.
        return supervise(lambda supervisor: _call(name, rest, supervisor), started)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    if name in ("-h", "--help"):
        print("usage: cpbenchy COMMAND [options]\n")
        print(*(f"  {command:12}{summary}" for command, summary in COMMANDS.items()), sep="\n")
        print("\n`cpbenchy COMMAND --help` lists a command's options.")
        return 0
    if name == "--version":
        print("cpbenchy", __version__)
        return 0
    return _call(name, rest)


def _call(name: str, *args: object) -> int:
    try:
        if name not in COMMANDS:
            raise UsageError(f"unknown command {name!r}{did_you_mean(name, COMMANDS) or '; see cpbenchy --help'}")
        code = importlib.import_module(f"cpbenchy.commands.{name}").main(*args)
        if name not in _SUPERVISED:
            sys.stdout.flush()
        return code
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains when it exits
        return 0
    except (UsageError, ExperimentError) as error:
        print(f"cpbenchy: error: {error}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
