"""The time from a SIGTERM to the end of the answer, and to the end of the process."""

import signal
import statistics
import threading
import time

import measuring


def delays(command: list[str], after_s: float) -> tuple[float, float] | None:
    """None if the answer came before the signal."""
    sent: list[float] = []
    with measuring.running(command) as process:
        timer = threading.Timer(
            after_s, lambda: (sent.append(time.monotonic()), measuring.send(process, signal.SIGTERM))
        )
        timer.start()
        answered = [time.monotonic() for line in process.stdout or () if line.startswith(("s ", "v "))]
        process.wait()
        ended = time.monotonic()
        timer.cancel()
    if not answered:
        raise SystemExit(f"{' '.join(command)} gave no answer to a signal after {after_s} s")
    return (answered[-1] - sent[0], ended - sent[0]) if sent and sent[0] < answered[0] else None


def main() -> None:
    parser = measuring.parser(__doc__)
    parser.add_argument("--solver", default="auto")
    parser.add_argument("--after", type=float, nargs="+", default=[0.1, 0.6, 3], metavar="SECONDS")
    args = parser.parse_args()
    paths, command = measuring.instances(args), [*measuring.CPBENCHY, "-s", args.solver]
    for after_s in args.after:
        runs = [(*both, path.name) for path in paths if (both := delays([*command, str(path)], after_s))]
        answers, ends, _ = zip(*runs, strict=True)
        print(
            f"SIGTERM after {after_s} s, {len(runs)} runs: answer in {statistics.median(answers):.3f} s (median),",
            end=" ",
        )
        print(f"{max(answers):.3f} s at most ({max(runs)[2]}); all processes gone in {max(ends):.3f} s at most")


if __name__ == "__main__":
    main()
