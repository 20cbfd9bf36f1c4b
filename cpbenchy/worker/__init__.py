"""The measured process: the steps of a run, the race between its engines, and what plugins see of it."""
