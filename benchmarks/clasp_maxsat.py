"""clasp as a MaxSAT entry. It reads only the format before 2022, and prints its model as literals.

clasp_maxsat.py FILE
"""

import signal
import subprocess
import sys
import tempfile
from pathlib import Path


def with_header(text: str) -> str:
    rows = [line.split() for line in text.splitlines() if line.strip() and not line.startswith("c")]
    if rows and rows[0][0] == "p":
        return text
    top = sum(int(row[0]) for row in rows if row[0] != "h") + 1
    count = max((abs(int(literal)) for row in rows for literal in row[1:]), default=0)
    return f"p wcnf {count} {len(rows)} {top}\n" + "".join(" ".join(row).replace("h", str(top)) + "\n" for row in rows)


def main() -> None:
    with tempfile.NamedTemporaryFile("w") as file:
        print(with_header(Path(sys.argv[1]).read_text()), file=file, flush=True)
        clasp = subprocess.Popen(["clasp", "--quiet=1,0", file.name], stdout=subprocess.PIPE, text=True)
        signal.signal(signal.SIGTERM, lambda *_: clasp.terminate())
        lines = clasp.communicate()[0].splitlines()
    print(*(line for line in lines if line.startswith(("o ", "s "))), sep="\n")
    if literals := [word for line in lines if line.startswith("v ") for word in line.split()[1:]]:
        print("v", "".join("0" if word.startswith("-") else "1" for word in literals[:-1]))
    sys.exit(clasp.returncode // 10 * 10)


if __name__ == "__main__":
    main()
