"""`build.sh` and `run.sh INSTANCE OUTDIR` at the top of a repository."""

from cpbenchy.rules import Track
from cpbenchy.submission.layout import Layout, script

_INSTRUCTIONS = """Unpack the archive into a private GitHub repository, and hand that in with the description.
The call is `run.sh INSTANCE OUTDIR`."""
_PROOF = " `OUTDIR/proof.out` is text DRAT, so choose a checker that reads it, such as dpr-trim with cake_lpr."


def layout(track: Track) -> Layout:
    arguments = '"--proof=${2:?expected OUTDIR}/proof.out" ' * track.needs_proof + '-- "$1"'
    return Layout(
        {"run.sh": script("run.sh INSTANCE OUTDIR", arguments)},
        _INSTRUCTIONS + _PROOF * track.needs_proof,
        {"{top}/run.sh {instance} {tmpdir}": None},
        engines=["pysat"] if track.needs_proof else ["pysat", "walk", "choices"],
    )
