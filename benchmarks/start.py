"""The time from process start to the `solving` line, and the peak memory until then, beside a rival.

For CaDiCaL, it is the time until it has parsed the file.

A run that is cut off counts with the time and memory that it had reached. Needs Linux, and `pycsp3` for CPMpy.
"""

import os
import re
import select
import signal
import statistics
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

import measuring
from cpbenchy import formats

RIVALS = {"CPMpy": [sys.executable, str(Path(__file__).with_name("cpmpy_entry.py"))], "cadical": ["cadical", "-n"]}


def start(command: list[str], cut_off_s: float, line: bytes = rb"c (solving|parsed)") -> tuple[float, float]:
    """Seconds and MiB."""
    began, output = time.monotonic(), b""
    with measuring.running(command) as process:
        assert process.stdout
        while not re.search(line, output):
            if not select.select([process.stdout], [], [], max(began + cut_off_s - time.monotonic(), 0))[0]:
                break
            if not (more := os.read(process.stdout.fileno(), 1 << 16)):
                raise ChildProcessError(f"{' '.join(command)} ended without solving")
            output += more
        seconds = time.monotonic() - began
        measuring.send(process, signal.SIGSTOP)
        return seconds, peak_mib(psutil.Process(process.pid))


def whole_run(command: list[str], cut_off_s: float) -> tuple[float, float]:
    began = time.monotonic()
    with measuring.running(command) as process:
        _, status, usage = os.wait4(process.pid, 0)
        if os.waitstatus_to_exitcode(status) not in (0, 10, 20, 30):
            raise ChildProcessError(f"{' '.join(command)} failed")
        return time.monotonic() - began, usage.ru_maxrss / 2**10


def peak_mib(root: psutil.Process) -> float:
    """The peak of the largest process, plus the memory that each other one does not share."""
    sizes = []
    for process in [root, *root.children(recursive=True)]:
        with suppress(psutil.Error, OSError, TypeError):  # it has ended
            peak_kib = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])
            sizes.append((peak_kib / 2**10, process.memory_full_info().uss / 2**20))
    (peak, _), *others = sorted(sizes, reverse=True)
    return peak + sum(own for _, own in others)


def main() -> None:
    parser = measuring.parser(__doc__)
    parser.add_argument("--cut-off", type=float, default=45, metavar="SECONDS")
    parser.add_argument("--repeat", type=int, default=3, help="runs to take the median of, while they take under 5 s")
    parser.add_argument("--rival", choices=[*RIVALS, "none"], default="CPMpy")
    parser.add_argument("--to-the-end", action="store_true", help="time whole runs instead, of tiny instances")
    parser.add_argument("--first-schedule", action="store_true", help="time the first `o` line instead")
    args = parser.parse_args()
    measure = whole_run if args.to_the_end else partial(start, line=rb"(?m)^o ") if args.first_schedule else start

    def median(command: list[str]) -> tuple[float, float]:
        runs = [measure(command, args.cut_off)]
        while len(runs) < args.repeat and runs[0][0] < 5:
            runs.append(measure(command, args.cut_off))
        return statistics.median_high(runs)

    print(f"{'':44}{'cpbenchy':>16}{args.rival:>17}{'sooner':>8}{'memory':>8}")
    sooner, shares = [], []
    for path in measuring.instances(args):
        our_s, our_mib = median([*measuring.CPBENCHY, str(path)])
        if args.rival == "none":
            print(f"{path.name[:43]:44}{our_s:6.2f} s{our_mib:5.0f} MiB", flush=True)
            continue
        told = ["--format", str(formats.detect(str(path)))] if args.first_schedule else []
        try:
            their_s, their_mib = median([*RIVALS[args.rival], str(path), *told])
        except ChildProcessError:
            print(f"{path.name}: left out, since {args.rival} fails on it")
            continue
        sooner.append(their_s / our_s)
        shares.append(our_mib / their_mib)
        figures = (
            f"{our_s:6.2f} s{our_mib:4.0f} MiB{their_s:6.2f} s{their_mib:5.0f} MiB{sooner[-1]:7.1f}x{shares[-1]:8.2f}"
        )
        print(f"{path.name.partition('.xml')[0][:43]:44}{figures}", flush=True)
    if not sooner:
        return
    print(f"{len(sooner)} instances, in geometric mean and at worst:")
    print(f"{statistics.geometric_mean(sooner):.1f} and {min(sooner):.1f} times sooner")
    print(f"{statistics.geometric_mean(shares):.2f} and {max(shares):.2f} of the rival's memory")


if __name__ == "__main__":
    main()
