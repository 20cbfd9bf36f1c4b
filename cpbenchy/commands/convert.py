"""`cpbenchy convert`: write an instance in another format."""

import os
import signal
from argparse import Namespace

from cpbenchy.config.options import ArgumentParser
from cpbenchy.problem import Problem
from cpbenchy.problem.written import Written
from cpbenchy.processes.supervision import STOP_SIGNALS
from cpbenchy.registry.detection import detect
from cpbenchy.registry.formats import FORMATS
from cpbenchy.runs.spec import Instance
from cpbenchy.support import files
from cpbenchy.support.errors import ExperimentError, InstanceError, Unsupported, UsageError, located, writing_to
from cpbenchy.support.importing import imported
from cpbenchy.support.replacing import replacing
from cpbenchy.support.tables import printable
from cpbenchy.worker.loading import load_by_format, with_loader


def main(args: list[str]) -> int:
    usage = "cpbenchy convert FILE [DATA...] -o OUT [options]"
    parser = ArgumentParser("cpbenchy convert", usage, "Write an instance in another format.")
    parser.add_argument("paths", nargs="+", metavar="FILE", help="the instance, and its data files if it has any")
    about = f"the file to write; its extension gives the format: {_extensions()}"
    parser.add_argument("-o", "--out", required=True, metavar="OUT", help=about)
    parser.add_argument("--format", type=str.lower, help="the format of FILE (default: from its content)")
    parser.add_argument("--loader", metavar="FILE.py:CLASS", help="read FILE with this loader")
    options = parser.parse_intermixed_args(args)
    writer = _writer_for(options.out)
    _check_paths(options.paths, options.out)
    stops = _Stops()
    try:
        written = _convert(options, writer, stops)
    except KeyboardInterrupt:
        return 128 + (stops.number or signal.SIGINT)
    print(*map(printable, [f"Wrote {options.out}", *written.notes]), sep="\n")
    return 0


class _Stops:
    """Turns the signals that end a program into an exception, which removes the unfinished file."""

    def __init__(self) -> None:
        self.number = 0
        for number in (*STOP_SIGNALS, signal.SIGHUP):
            if signal.getsignal(number) is not signal.SIG_IGN:
                signal.signal(number, self._hear)

    def _hear(self, number: int, _: object) -> None:
        self.number = number
        self.check()

    def check(self) -> None:
        """A script may have caught the exception, and gone on with half of its model."""
        if self.number:
            raise KeyboardInterrupt


def _extensions() -> str:
    suffixes = ", ".join(row.suffixes[0] for row in FORMATS.values() if row.write and row.suffixes)
    return f"one of {suffixes}, optionally followed by one of {', '.join(files.COMPRESSED_SUFFIXES)}"


def _writer_for(path: str) -> str:
    suffix = os.path.splitext(files.unpacked_name(path))[1].lower()
    for row in FORMATS.values():
        if row.write and suffix in row.suffixes:
            return row.write
    raise UsageError(f"{path}: cpbenchy cannot write such a file. The name must end in {_extensions()}")


def _check_paths(inputs: list[str], out: str) -> None:
    for path in inputs:
        if not os.path.exists(path):
            raise UsageError(f"{path}: no such file")
        if os.path.exists(out) and os.path.samefile(path, out):
            raise UsageError(f"{out}: the output would overwrite the input {path}; give it another name")
    if os.path.exists(out) and not os.path.isfile(out):
        raise UsageError(f"{out}: expected the name of a file to write, found a folder, a pipe or a device")


def _convert(options: Namespace, writer: str, stops: _Stops) -> Written:
    paths, out = options.paths, options.out
    target = os.path.abspath(out)  # a script may change the working directory
    try:
        with located(paths[0]):
            problem = _load(Instance.of_files(paths, options.format or detect(paths[0])), options.loader)
            stops.check()
            with writing_to(out), replacing(target) as file:
                written: Written = imported(writer)(problem, file)
                stops.check()
    except Unsupported as error:
        raise ExperimentError(f"cannot write {out}, because of something that is not supported: {error}") from None
    except InstanceError as error:
        raise ExperimentError(str(error)) from None
    except MemoryError:
        raise ExperimentError(f"cannot write {out}: there is not enough memory") from None
    return written


def _load(instance: Instance, loader: str | None) -> Problem:
    if not loader or (loaded := with_loader(loader, instance)) is None:
        loaded = load_by_format(instance)
        if name_constants := FORMATS[str(instance.format)].name_constants:
            imported(name_constants)(loaded)
    if isinstance(loaded, Problem):
        return loaded
    if not hasattr(loaded, "has_objective"):
        raise UsageError(f"expected a Problem or a cpmpy.Model from the loader, found a {type(loaded).__name__}")
    from cpbenchy.cpmpy_bridge.translation import problem_of

    return problem_of(loaded)
