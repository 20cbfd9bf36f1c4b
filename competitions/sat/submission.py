"""`build.sh` and `run.sh INSTANCE OUTDIR` at the top of a repository."""

from cpbenchy.errors import UsageError
from cpbenchy.rules import Track
from cpbenchy.submission.layout import Layout, script

_INSTRUCTIONS = """Unpack the archive into a private GitHub repository, and hand that in with the description.
The call is `run.sh INSTANCE OUTDIR`."""
_PROOF = " `OUTDIR/proof.out` is text DRAT, so choose a checker that reads it, such as dpr-trim with cake_lpr."
_NO_PARALLEL = """cpbenchy cannot make an entry for the SAT Competition's Parallel track.
That track takes no run.sh, but a repository with a Dockerfile and a solver_cmd.py for the organisers' setup on AWS.
Everything in it must be built from source, and cpbenchy's archives hold compiled wheels. The instructions are at
https://github.com/aws-samples/aws-batch-comp-infrastructure-sample"""


def layout(track: Track) -> Layout:
    if track.call == "Parallel":
        raise UsageError(_NO_PARALLEL)
    arguments = '"--proof=${2:?expected OUTDIR}/proof.out" ' * track.needs_proof + '-- "$1"'
    return Layout(
        {"run.sh": script("run.sh INSTANCE OUTDIR", arguments)},
        _INSTRUCTIONS + _PROOF * track.needs_proof,
        {"{top}/run.sh {instance} {tmpdir}": None},
        engines=["pysat"] if track.needs_proof else ["pysat", "walk", "choices"],
    )
