"""The measured process: the steps of a run, what plugins see of it, and how it is stopped."""
