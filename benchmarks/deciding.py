"""How many decision problems each solver closes, alone on one core. The answers are not checked."""

import subprocess
import time
from contextlib import suppress
from pathlib import Path

from measuring import CPBENCHY, instances, parser, running

SOLVERS = ["pysat", "cpmpy:pysat:cadical195", "cpmpy:pindakaas"]
ANSWERS = ("s SATISFIABLE", "s UNSATISFIABLE")


def answer(path: Path, solver: str, seconds: float, mebibytes: int) -> tuple[str, float] | None:
    began = time.monotonic()
    command = [*CPBENCHY, str(path), "-s", solver, "-t", str(seconds), "-m", str(mebibytes)]
    with running(command) as process, suppress(subprocess.TimeoutExpired):
        for line in process.communicate(timeout=seconds + 5)[0].splitlines():
            if line in ANSWERS:
                return line[2:], time.monotonic() - began
    return None


def main() -> None:
    options = parser(__doc__)
    options.add_argument("-s", "--solver", action="append", help=f"by default {', '.join(SOLVERS)}")
    options.add_argument("-t", "--time-limit", type=float, default=20, metavar="SECONDS")
    options.add_argument("-m", "--memory-limit", type=int, default=8192, metavar="MIB")
    args = options.parse_args()
    solvers, rows = args.solver or SOLVERS, []
    print("| Instance |", *(f"{solver} |" for solver in solvers))
    for path in instances(args):
        rows.append(row := [answer(path, solver, args.time_limit, args.memory_limit) for solver in solvers])
        print(f"| {path.name} |", *(f"{one[0]} in {one[1]:.1f} s |" if one else "open |" for one in row), flush=True)
    print(f"| Closed, of {len(rows)} |", *(f"{sum(map(bool, column))} |" for column in zip(*rows, strict=True)))


if __name__ == "__main__":
    main()
