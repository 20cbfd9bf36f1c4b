"""Judging what a solver has printed: the protocol of its competition, and the solution on the instance as written."""
