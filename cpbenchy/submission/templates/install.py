"""Unpacks the entry's wheels beside cpbenchy, and prepares all that a run would otherwise compile."""

import compileall
import hashlib
import json
import os
import platform
import re
import subprocess
import sys
import zipfile
from pathlib import Path


def verify(top: Path) -> None:
    for line in os.fsdecode((top / "SHA256SUMS").read_bytes()).removesuffix("\n").split("\n"):
        checksum, escaped = line.removeprefix("\\").split("  ", 1)
        name = "\\".join(part.replace("\\n", "\n") for part in escaped.split("\\\\"))
        if not (top / name).is_file() or hashlib.sha256((top / name).read_bytes()).hexdigest() != checksum:
            sys.exit(f"build.sh: {name} is missing, or differs from its checksum")
    if (machine := json.loads((top / "code/submission.json").read_bytes())["machine"]) != platform.machine():
        sys.exit(f"build.sh: this entry is built for {machine}, and this machine is {platform.machine()}")


def unpack(wheel: Path, library: Path) -> None:
    with zipfile.ZipFile(wheel) as archive:
        for member in archive.infolist():
            member.filename = re.sub(r"^[^/]+\.data/(purelib|platlib)/", "", member.filename)
            if member.filename:
                os.chmod(
                    archive.extract(member, library),
                    member.external_attr >> 16 & 0o755 | 0o644 | 0o111 * member.is_dir(),
                )


def main() -> None:
    code = Path(__file__).resolve().parent
    verify(code.parent)
    for wheel in sorted(code.glob("wheels/*.whl")):
        unpack(wheel, code / "lib")
    compileall.compile_dir(code / "lib", quiet=2, rx=re.compile(re.escape(str(code)) + "/.*/tests?/"))
    (link := code / "python").unlink(missing_ok=True)
    engines = json.loads((code / "submission.json").read_bytes())["engines"]
    python = Path(sys.executable).resolve()
    link.symlink_to(python.relative_to(code) if python.is_relative_to(code) else python)
    if subprocess.call([link, "-I", "-S", "-B", code / "start.py", "prepare", *engines]):
        link.unlink()
        sys.exit("build.sh: the entry does not work on this machine")
    print("The entry is ready.")


if __name__ == "__main__":
    main()
