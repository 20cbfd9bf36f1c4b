"""The commands. Each is a module with `main(args)`, imported only when it is called."""

import importlib

from cpbenchy.processes.command import run_plainly, run_supervised
from cpbenchy.support.errors import UsageError, did_you_mean
from cpbenchy.support.installation import VERSION

COMMANDS = {
    "solve": "solve one instance, as a competition binary",
    "run": "run solvers on many instances, and store the results",
    "show": "print stored results as a table, CSV or JSON",
    "score": "rank stored results as a competition does",
    "report": "write one HTML page with the ranking, the runs and plots",
    "check": "check a solver's output, or a stored experiment",
    "convert": "write an instance in another format",
    "conform": "test any binary against the rules of a competition",
    "submission": "build the archive of an entry, or test one",
    "rules": "list the competitions' tracks, or show one",
    "doctor": "say what this machine can do, and how to mend the rest",
    "prepare": "compile now what the first runs would compile",
    "worker": "do one run of an experiment, from its job file",
    "plugins": "list the plugins, and the hooks that each implements",
}
_ELSEWHERE = {"worker": "cpbenchy.worker.command"}
_SUPERVISED = ("solve", "worker")


def dispatch(args: list[str], started: float) -> int:
    name, *rest = args or ["--help"]
    if name in COMMANDS:
        return _run(_ELSEWHERE.get(name, f"{__name__}.{name}"), rest, started, name in _SUPERVISED)
    from cpbenchy.registry import COMMANDS as OF_FORMATS

    if row := OF_FORMATS.get(name):
        return _run(row.module, rest, started, row.is_supervised)
    summaries = COMMANDS | {name: row.summary for name, row in OF_FORMATS.items()}
    return run_plainly(lambda: _explain(name, summaries))


def _run(module: str, args: list[str], started: float, is_supervised: bool) -> int:
    if is_supervised:
        # The supervisor comes first, so that an answer is due even while plugins are being imported.
        return run_supervised(lambda supervisor: importlib.import_module(module).main(args, supervisor), started)
    return run_plainly(lambda: importlib.import_module(module).main(args))


def _explain(name: str, summaries: dict[str, str]) -> int:
    if name in ("-h", "--help"):
        print("usage: cpbenchy COMMAND [options]\n")
        print(*(f"  {command:12}{summary}" for command, summary in summaries.items()), sep="\n")
        print("\n`cpbenchy COMMAND --help` lists a command's options.")
    elif name == "--version":
        print("cpbenchy", VERSION)
    else:
        raise UsageError(f"unknown command {name!r}{did_you_mean(name, summaries) or '; see cpbenchy --help'}")
    return 0
