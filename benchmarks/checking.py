"""`cpbenchy check` beside the official XCSP3 checker, on the solutions of a stored experiment.

checking.py FOLDER [EVERY_NTH]
"""

import statistics
import sys
import tempfile
import time
from pathlib import Path

import cpbenchy
import measuring
from cpbenchy.formats.xcsp3.official import official_command
from cpbenchy.support import files


def seconds(command: list[str], sign_of_success: str) -> float:
    began = time.monotonic()
    with measuring.running(command) as process:
        said = process.communicate()[0]
    assert sign_of_success in said, (command, said)
    return time.monotonic() - began


def main() -> None:
    folder, step = Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 1
    results = [one for one in cpbenchy.load(folder) if one.checked and one.format == "xcsp3" and not one.command]
    ratios = []
    for result in sorted(results, key=lambda result: result.path)[::step]:
        output = str(folder / f"logs/{result.run_id}.out")
        with tempfile.NamedTemporaryFile(suffix=".xml") as plain:
            plain.writelines(files.chunks(result.path))
            plain.flush()
            ours = seconds([measuring.CPBENCHY[0], "check", plain.name, output], "right: ")
            theirs = seconds(official_command(plain.name, output), "OK")
        ratios.append(theirs / ours)
        print(f"{result.instance[:50]:52}{ours:6.2f} s{theirs:7.2f} s{ratios[-1]:6.1f}x", flush=True)
    print(f"{len(ratios)} solutions: {statistics.geometric_mean(ratios):.1f} times as fast, {min(ratios):.1f} at worst")


if __name__ == "__main__":
    main()
