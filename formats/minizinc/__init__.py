"""MiniZinc: FlatZinc, data files, and models through the `minizinc` program."""

import os

CONFIGURATION = os.path.join(os.path.dirname(__file__), "cpbenchy.msc")
