"""The first thing that a process of cpbenchy does. Importing this takes almost no time."""

import _signal  # type: ignore[import-not-found]  # `signal` imports `enum`, and a SIGTERM may be on its way
import gc
import os
import sys
import time


def start_process() -> float:
    """Returns the time from which the limits count."""
    # The signals wait until a command is ready to answer them.
    _signal.pthread_sigmask(_signal.SIG_BLOCK, (_signal.SIGTERM, _signal.SIGINT))
    started = time.monotonic()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # numpy would start a thread for each core, and use none
    # Together these take a tenth off the imports, which are most of a small instance's time.
    gc.set_threshold(50_000)
    sys.setdlopenflags(os.RTLD_LAZY)
    return started
