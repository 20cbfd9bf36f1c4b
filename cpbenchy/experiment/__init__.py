"""The parts of a session: which runs there are, how each is started, and where results are kept."""
