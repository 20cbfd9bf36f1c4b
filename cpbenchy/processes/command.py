"""Running a command, whose errors become a message and an exit code. Each starts with the stop signals blocked."""

import os
import signal
import sys
from collections.abc import Callable

from cpbenchy.processes.supervisor import STOP_SIGNALS, Supervisor, supervise
from cpbenchy.support.errors import ExperimentError, UsageError


def run_supervised(main: Callable[[Supervisor], int], started: float) -> int:
    return supervise(lambda supervisor: _exit_code_of(lambda: main(supervisor)), started)


def run_plainly(main: Callable[[], int]) -> int:
    def run() -> int:
        code = main()
        sys.stdout.flush()
        return code

    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    return _exit_code_of(run)


def _exit_code_of(main: Callable[[], int]) -> int:
    try:
        return main()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains when it exits
        return 0
    except (UsageError, ExperimentError) as error:
        print(f"cpbenchy: error: {error}", file=sys.stderr)
        return 2 if isinstance(error, UsageError) else 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
