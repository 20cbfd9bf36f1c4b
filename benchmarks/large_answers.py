"""The time from a SIGTERM after the first solution to the end of a very long answer, which is then checked.

Each instance is a small hard one among many spare variables. A CNF has no `o` line, so a plugin tells the moment
when its solution arrives, which is before it is formatted. With --blocked, a plugin calls a SAT solver that holds
the GIL at the stop.
"""

import argparse
import itertools
import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import measuring

HOLES = 14
NESTS = [[pigeon * HOLES + hole + 1 for hole in range(HOLES)] for pigeon in range(HOLES + 1)]
CONFLICTS = [(a[hole], b[hole]) for hole in range(HOLES) for a, b in itertools.combinations(NESTS, 2)]
MARKS = 16
DISTANCES = list(itertools.combinations(range(MARKS), 2))
BLOCKER = """
import cpbenchy
from pysat.examples.genhard import PHP
from pysat.solvers import Cadical195

class Block(cpbenchy.Observer):
    def on_solution(self, ctx, objective):
        Cadical195(bootstrap_with=PHP(15).clauses).solve()
"""
TELLER = """
import threading, time
import cpbenchy

def tell(ctx):
    while not ctx.best:
        time.sleep(0.002)
    print("c solved")

@cpbenchy.hookimpl
def cpbenchy_worker_start(ctx):
    threading.Thread(target=tell, args=[ctx], daemon=True).start()
"""


def opb(count: int) -> Iterator[str]:
    yield f"* #variable= {count} #constraint= {len(CONFLICTS) + len(NESTS)}"
    placed = [count - pigeon for pigeon in range(len(NESTS))]
    yield "min: " + " ".join(f"-{9 + pigeon} x{flag}" for pigeon, flag in enumerate(placed)) + " ;"
    yield from (f"+1 ~x{a} +1 ~x{b} >= 1 ;" for a, b in CONFLICTS)
    yield from (
        f"+1 ~x{flag} {' '.join(f'+1 x{v}' for v in nest)} >= 1 ;" for flag, nest in zip(placed, NESTS, strict=True)
    )


def wcnf(count: int) -> Iterator[str]:
    yield from (f"h -{a} -{b} 0" for a, b in CONFLICTS)
    yield from (f"1 {' '.join(map(str, nest))} 0" for nest in NESTS)
    yield f"h {count} 0"


def cnf(count: int) -> Iterator[str]:
    yield f"p cnf {count} {len(CONFLICTS)}"
    yield from (f"-{a} -{b} 0" for a, b in CONFLICTS)


def xml(count: int) -> Iterator[str]:
    yield '<instance format="XCSP3" type="COP"><variables>'
    yield f'<array id="x" size="[{MARKS}]"> 0..600 </array><array id="y" size="[{count - MARKS}]"> 100..999 </array>'
    yield "</variables><constraints><ordered><list> x[] </list><operator> lt </operator></ordered>"
    yield f"<allDifferent> {' '.join(f'sub(x[{j}],x[{i}])' for i, j in DISTANCES)} </allDifferent>"
    yield f"</constraints><objectives><minimize> x[{MARKS - 1}] </minimize></objectives></instance>"


def fzn(count: int) -> Iterator[str]:
    yield from (f"var 0..600: x{i} :: output_var;" for i in range(count))
    yield from (f"var 1..600: d{i}_{j};" for i, j in DISTANCES)
    yield from (f"constraint int_lin_eq([1,1,-1],[x{i},d{i}_{j},x{j}],0);" for i, j in DISTANCES)
    yield f"constraint fzn_all_different_int([{','.join(f'd{i}_{j}' for i, j in DISTANCES)}]);"
    yield f"solve minimize x{MARKS - 1};"


def stop(command: list[str], trigger: bytes, wait_s: float) -> tuple[bytes, float, float]:
    """The output, and the times from the signal to its last byte and to the end of the process."""
    with measuring.running(command) as process:
        assert process.stdout
        descriptor, pieces = process.stdout.fileno(), [b"\n"]
        while trigger not in b"".join(pieces[-2:]):
            pieces.append(os.read(descriptor, 1 << 20))
            if not pieces[-1]:
                raise SystemExit(f"{' '.join(command)} gave no solution")
        time.sleep(wait_s)
        measuring.send(process, signal.SIGTERM)
        sent = answered = time.monotonic()
        while piece := os.read(descriptor, 1 << 20):
            pieces.append(piece)
            answered = time.monotonic()
        process.wait()
        return b"".join(pieces[1:]), answered - sent, time.monotonic() - sent


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--blocked", action="store_true")
    parser.add_argument("--after", type=float, nargs="+", default=[0, 0.3, 2], metavar="SECONDS")
    args = parser.parse_args()
    sizes = {opb: 5_000_000, wcnf: 5_000_000, cnf: 5_000_000, xml: 1_000_000, fzn: 1_000_000}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "block.py").write_text(BLOCKER)
        (folder / "tell.py").write_text(TELLER)
        for write, count in sizes.items():
            path, out = folder / f"large.{write.__name__}", folder / "out"
            path.write_text("\n".join([*write(count), ""]))
            command = [*measuring.CPBENCHY, str(path), *["-p", str(folder / "block.py")] * args.blocked]
            command += ["-p", str(folder / "tell.py")] * (write is cnf)
            trigger = {cnf: b"\nc solved", fzn: b"\nx0 = "}.get(write, b"\no ")
            delays = []
            for wait_s in [0] if write is cnf else args.after:
                text, *both = stop(command, trigger, wait_s)
                out.write_bytes(text)
                verdict = subprocess.run([measuring.CPBENCHY[0], "check", path, out], capture_output=True, text=True)
                if verdict.returncode or not (b"\nv " in text or b"\n----------" in text):
                    raise SystemExit(f"{path.name} has no whole solution: {verdict.stdout}{text[-200:]!r}")
                delays.append(both)
            answer_s, end_s = map(max, zip(*delays, strict=True))
            print(f"{write.__name__:5}{count:>10,} variables, {len(text) / 1e6:3.0f} MB: ", end="")
            print(f"the answer in {answer_s:.2f} s and the end in {end_s:.2f} s at most", flush=True)


if __name__ == "__main__":
    main()
