"""Running engines: the task that each gets, and the race between them. The engines themselves are in `engines/`."""
