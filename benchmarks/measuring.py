"""What the benchmarks share: choosing instances, and running a command alone on one core."""

import argparse
import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from cpbenchy.support import files

CPBENCHY = [str(Path(sys.executable).with_name("cpbenchy")), "solve"]


def parser(description: str | None) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    result.add_argument("paths", nargs="+", type=Path, metavar="INSTANCE")
    result.add_argument("--above", type=float, default=0, metavar="KB", help="only those larger than this, unpacked")
    result.add_argument("--below", type=float, default=float("inf"), metavar="KB", help="only those smaller than this")
    return result


def instances(args: argparse.Namespace) -> list[Path]:
    return [path for path in args.paths if args.above < sum(map(len, files.chunks(str(path)))) / 1000 < args.below]


@contextmanager
def running(command: list[str]) -> Iterator[subprocess.Popen[str]]:
    """The command in a process group of its own, which is killed at the end."""
    core = max(os.sched_getaffinity(0))
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        start_new_session=True,
        preexec_fn=lambda: os.sched_setaffinity(0, {core}),
    ) as process:
        try:
            yield process
        finally:
            send(process, signal.SIGKILL)


def seconds(*command: object) -> float:
    began = time.monotonic()
    subprocess.run(list(map(str, command)), check=True, stdout=subprocess.DEVNULL)
    return time.monotonic() - began


def send(process: subprocess.Popen[str], number: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(process.pid, number)
