"""clasp as a MaxSAT entry. It reads only the format before 2022, and prints its model as literals.

clasp_maxsat.py FILE
"""

import signal
import subprocess
import sys
import tempfile
from pathlib import Path


def clauses_of(text: str) -> tuple[list[list[str]], int]:
    """Each starts with its weight, which is the top weight for a hard one."""
    rows = [line.split() for line in text.splitlines() if line.strip() and not line.startswith("c")]
    header = rows.pop(0) if rows and rows[0][0] == "p" else []
    rows = [["1", *row] for row in rows] if "cnf" in header else rows
    top = int(header[4]) if header[4:] else sum(int(row[0]) for row in rows if row[0] != "h") + 1
    return [[row[0].replace("h", str(top)), *row[1:]] for row in rows], top


def main() -> None:
    clauses, top = clauses_of(Path(sys.argv[1]).read_text())
    count = max((abs(int(literal)) for row in clauses for literal in row[1:]), default=0)
    with tempfile.NamedTemporaryFile("w") as file:
        print(f"p wcnf {count} {len(clauses)} {top}", *map(" ".join, clauses), sep="\n", file=file, flush=True)
        clasp = subprocess.Popen(["clasp", "--quiet=1", file.name], stdout=subprocess.PIPE, text=True)
        signal.signal(signal.SIGTERM, lambda *_: clasp.terminate())
        lines = clasp.communicate()[0].splitlines()
    if literals := [word for line in lines if line.startswith("v ") for word in line.split()[1:]][:-1]:
        true = set(literals)  # clasp's own cost can be too high, since it may relax a clause that holds
        print("o", sum(int(weight) for weight, *clause in clauses if true.isdisjoint(clause)))
        print("v", "".join("0" if word.startswith("-") else "1" for word in literals))
    print(*(line for line in lines if line.startswith("s ")))
    sys.exit(clasp.returncode // 10 * 10)


if __name__ == "__main__":
    main()
