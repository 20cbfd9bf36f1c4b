"""The measured process: the steps of a run, and what plugins see of it."""
