"""`cpbenchy check` must accept each right answer, and reject each mutation of it that the independent judge rejects."""

import argparse
import csv
import fnmatch
import random
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

from cpbenchy import Instance
from cpbenchy.checking.verdict import judge, read_answer

WORDS = ["0", "1", "-1", "*", "x1", "s", "v", "o", "SATISFIABLE", "1.5", "99999", ""]


def mutation_of(output: str, draw: random.Random) -> str:
    lines = output.split("\n")
    place = draw.choice([i for i, line in enumerate(lines) if not line.startswith(("c ", "%"))])
    line, kind = lines[place], draw.randrange(8)
    if kind < 4 and (numbers := list(re.finditer(r"-?x?\d+", line))):
        found = draw.choice(numbers)
        flipped = found[0][1:] if found[0][0] == "-" else f"-{found[0]}"
        at = draw.randrange(len(found[0]))
        other_digit = found[0][:at] + draw.choice("0011239") + found[0][at + 1 :]
        lines[place] = line[: found.start()] + (flipped, other_digit, other_digit, "")[kind] + line[found.end() :]
    elif kind == 4:
        lines[place : place + 1] = draw.choice([[], [line, line]])
    elif kind == 5:
        return output[: draw.randrange(len(output))]
    else:
        words = line.split(" ")
        at = draw.randrange(len(words))
        lines[place] = " ".join([*words[:at], draw.choice(WORDS), *words[at + kind - 6 :]])
    return "\n".join(lines)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("-k", action="append", default=[], metavar="GLOB")
    parser.add_argument("--each", type=int, default=20, help="mutations of each output")
    args = parser.parse_args()
    sys.path.append(str(args.shared / "tools"))
    import judge as independent

    counts: Counter[str] = Counter()
    for row in csv.DictReader(args.manifest.read_text().splitlines()):
        if row["status"] == "error" or not any(fnmatch.fnmatch(row["path"], glob) for glob in args.k or "*"):
            continue
        path, data = (row[key] and args.manifest.parent / row[key] for key in ("path", "data"))
        instance, draw = Instance(str(path), row["format"], data and str(data)), random.Random(row["path"])
        command = [sys.executable, "-m", "cpbenchy", "solve", *filter(None, (path, data)), "-t1"]
        output = subprocess.run(command, capture_output=True, text=True).stdout
        if not read_answer(instance.format, output).has_solution:
            continue
        # Without a known answer, the judge too looks only at the protocol and the solution.
        unknown = row | {"status": "unknown", "objective": ""}
        for text in [output, *(mutation_of(output, draw) for _ in range(args.each))]:
            verdict = judge(instance, read_answer(instance.format, text))
            if verdict.faults:
                outcome = "FAULT: a right answer is rejected" if text is output else "rejected"
            else:
                try:
                    independent.judge(unknown, path, data or None, independent.Outcome(out=text), False, False)
                    outcome = f"FAULT: {verdict.obstacle}" if verdict.obstacle else "accepted by both"
                except Exception as error:  # its checkers also crash on what they cannot read
                    outcome = f"FAULT: only the judge rejects it: {error}"
            if outcome.startswith("FAULT"):
                print(outcome, row["path"], verdict.faults, text[-600:], sep="\n")
            counts[outcome.partition(":")[0]] += 1
    print(dict(counts))
    return int("FAULT" in counts or not counts["rejected"])


if __name__ == "__main__":
    sys.exit(main())
