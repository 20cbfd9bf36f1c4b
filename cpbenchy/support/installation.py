"""Which cpbenchy this is."""

import os

VERSION = "0.5.0"
FOLDER = os.path.dirname(os.path.dirname(__file__))
