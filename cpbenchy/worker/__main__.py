"""`python -m cpbenchy.worker JOB`: one run of an experiment."""

import sys

from cpbenchy.processes.start import start_process


def main() -> int:
    started = start_process()

    from cpbenchy.processes.command import run_supervised
    from cpbenchy.processes.supervisor import Supervisor

    def work(supervisor: Supervisor) -> int:
        from cpbenchy.worker import command

        return command.main(sys.argv[1:], supervisor)

    return run_supervised(work, started)


sys.exit(main())
