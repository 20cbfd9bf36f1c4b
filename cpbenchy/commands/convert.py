"""`cpbenchy convert`: write an instance in another format."""

import os
import signal
import sys

from cpbenchy.config.options import ArgumentParser
from cpbenchy.problem import Problem
from cpbenchy.problem.written import Written
from cpbenchy.registry.detection import detect
from cpbenchy.registry.formats import FORMATS, runs_code
from cpbenchy.runs.spec import Instance
from cpbenchy.support import files
from cpbenchy.support.errors import ExperimentError, InstanceError, Unsupported, UsageError, located, writing_to
from cpbenchy.support.importing import imported
from cpbenchy.support.replacing import replacing
from cpbenchy.support.tables import printable
from cpbenchy.worker.loading import load_by_format


def main(args: list[str]) -> int:
    usage = "cpbenchy convert FILE [DATA...] -o OUT [options]"
    parser = ArgumentParser("cpbenchy convert", usage, "Write an instance in another format.")
    parser.add_argument("paths", nargs="+", metavar="FILE", help="the instance, and its data files if it has any")
    about = f"the file to write; its extension gives the format: {_extensions()}"
    parser.add_argument("-o", "--out", required=True, metavar="OUT", help=about)
    parser.add_argument("--format", type=str.lower, help="the format of FILE (default: from its content)")
    options = parser.parse_intermixed_args(args)
    writer = _writer_for(options.out)
    _check_paths(options.paths, options.out)
    for stop in (signal.SIGTERM, signal.SIGHUP):  # as an exception, which removes the unfinished file
        if signal.getsignal(stop) is signal.SIG_DFL:
            signal.signal(stop, lambda number, _: sys.exit(128 + number))
    written = _convert(options.paths, options.format, writer, options.out)
    print(*map(printable, [f"Wrote {options.out}", *written.notes]), sep="\n")
    return 0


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


def _convert(paths: list[str], format: str | None, writer: str, out: str) -> Written:
    try:
        with located(paths[0]):
            problem = _load(Instance.of_files(paths, format or detect(paths[0])))
            with writing_to(out), replacing(out) as file:
                return imported(writer)(problem, file)
    except Unsupported as error:
        raise ExperimentError(f"cannot write {out}, because of something that is not supported: {error}") from None
    except InstanceError as error:
        raise ExperimentError(str(error)) from None
    except MemoryError:
        raise ExperimentError(f"cannot write {out}: there is not enough memory") from None


def _load(instance: Instance) -> Problem:
    loaded = None if runs_code(instance.format) else load_by_format(instance)
    if not isinstance(loaded, Problem):
        raise UsageError(
            f"{instance.path}: the format {instance.format} gives a CPMpy model, which cannot be converted"
        )
    return loaded
