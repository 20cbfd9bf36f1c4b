"""`cpbenchy worker JOB`, which is also `python -m cpbenchy.worker JOB`."""

from cpbenchy.processes.supervisor import Supervisor
from cpbenchy.support.errors import UsageError
from cpbenchy.worker.job import Job
from cpbenchy.worker.steps import work


def main(args: list[str], supervisor: Supervisor) -> int:
    supervisor.release_stdout()
    if args in (["-h"], ["--help"]):
        print("usage: cpbenchy worker logs/RUN_ID.job.json\n\nDo one run of an experiment. `cpbenchy run` calls this.")
        return 0
    if len(args) != 1:
        raise UsageError("expected one job file, as in logs/<run_id>.job.json")
    job = Job.read(args[0])
    if job.options["terminate"]:
        supervisor.watch(job.spec.limits, job.options["grace"])
    return work(job.context(supervisor))
