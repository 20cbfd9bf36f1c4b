"""Checking the proof that a SAT solver has written for an unsatisfiable instance."""

from pathlib import Path

import dratify

from cpbenchy.checking.checker import Violation
from cpbenchy.support.errors import Unsupported


def check_proof(cnf: str, path: Path) -> None:
    """Raises `Violation` if it is no DRAT proof, and `Unsupported` if it is a proof of another legal kind."""
    if not path.is_file():
        raise Violation(f"it claims UNSATISFIABLE, and wrote no {path.name}")
    proof = path.read_bytes()
    if proof.lstrip().startswith(b"pseudo-Boolean proof"):
        raise Unsupported(f"its {path.name} is a VeriPB proof, and cpbenchy can check only DRAT")
    try:
        # Each clause of a binary proof ends in a zero byte, which no text has.
        text = _as_text(proof) if b"\0" in proof else proof.decode(errors="replace")
        result = dratify.check_proof(dratify.parse_dimacs(cnf), text)
        reason = None if result.ok else result.reason
    except ValueError as error:
        reason = str(error)
    if reason is not None:
        raise Violation(f"its {path.name} is no DRAT proof of unsatisfiability: {reason}")


def _as_text(binary: bytes) -> str:
    """A clause is the byte `a` or `d`, and its literals. Each has 7 bits a byte, and its sign in the lowest bit."""
    *clauses, rest = binary.split(b"\0")
    if rest:
        raise ValueError("the binary proof ends in the middle of a clause")
    lines = []
    for position, clause in enumerate(clauses, 1):
        if clause[:1] not in (b"a", b"d") or clause[-1] > 127:
            raise ValueError(f"clause {position} of the binary proof is malformed")
        words, number, shift = ["d"] * clause.startswith(b"d"), 0, 0
        for byte in clause[1:]:
            number, shift = number | (byte & 127) << shift, shift + 7
            if byte < 128:
                words.append(f"{'-' * (number & 1)}{number >> 1}")
                number = shift = 0
        lines.append(" ".join([*words, "0\n"]))
    return "".join(lines)
