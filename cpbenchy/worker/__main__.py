"""`python -m cpbenchy.worker JOB`: one run of an experiment."""

import sys

from cpbenchy.__main__ import main

sys.exit(main("worker"))
