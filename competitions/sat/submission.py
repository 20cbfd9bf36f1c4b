"""`build.sh` and `run.sh INSTANCE OUTDIR` at the top of a repository."""

from cpbenchy.engines import auto
from cpbenchy.rules import Track
from cpbenchy.submission.layout import Layout, script

_INSTRUCTIONS = """Unpack the archive into a private GitHub repository, and hand that in with the description.
The call is `run.sh INSTANCE OUTDIR`."""
_PROOF = " `OUTDIR/proof.out` is text DRAT, so choose a checker that reads it, such as dpr-trim with cake_lpr."
_PARALLEL = """This archive is not yet an entry for the Parallel track. It holds the solver, which you can test:
the call is `run.sh INSTANCE OUTDIR`. But the track takes a repository with a Dockerfile and a solver_cmd.py for the
organisers' setup on AWS, and everything in it must be built from source. So write those two files, and have the
Dockerfile compile the packages that `code/wheels` holds as binaries. The organisers' instructions are at
https://github.com/aws-samples/aws-batch-comp-infrastructure-sample"""
_PARALLEL_UNTESTED = "the setup for AWS, which this track demands and the archive lacks; its README.md says more"


def layout(track: Track) -> Layout:
    is_parallel = track.call == "Parallel"
    arguments = '"--proof=${2:?expected OUTDIR}/proof.out" ' * track.needs_proof + '-- "$1"'
    return Layout(
        {"run.sh": script("run.sh INSTANCE OUTDIR", arguments)},
        _PARALLEL if is_parallel else _INSTRUCTIONS + _PROOF * track.needs_proof,
        {"{top}/run.sh {instance} {tmpdir}": None},
        engines=auto.candidates("sat"),
        missing=_PARALLEL_UNTESTED if is_parallel else None,
    )
